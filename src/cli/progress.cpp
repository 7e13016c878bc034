#include "cli/progress.h"

#include <cstdio>
#include <string>

#include <fmt/core.h>
#include "base/process.h"

namespace isobit::cli {

Progress::Progress() : on_terminal_(standard_error_is_terminal()) {}

Progress::~Progress() {
  if (next_ != start_) std::fputs("\r\x1b[K", stderr);
}

void Progress::update(int64_t frames, int64_t expected) {
  if (!on_terminal_ || frames == 0 || Clock::now() < next_) return;
  next_ = Clock::now() + std::chrono::milliseconds(100);
  const double rate =
      static_cast<double>(frames) / std::chrono::duration<double>(Clock::now() - start_).count();
  std::string line = fmt::format("frame {}", frames);
  if (expected >= frames) {
    const auto left = static_cast<int64_t>(static_cast<double>(expected - frames) / rate);
    line +=
        fmt::format(" of {} ({}%), {}:{:02} left", expected, 100 * frames / expected, left / 60, left % 60);
  }
  std::fprintf(stderr, "\r%s, %.0f fps\x1b[K", line.c_str(), rate);
}

}  // namespace isobit::cli
