#include "base/shortage.h"

#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <optional>
#include <system_error>
#include <utility>

#include <fmt/core.h>

namespace isobit {
namespace {

// Less is not worth the reading of the kernel's files.
constexpr uint64_t kLeastChecked = 8 << 20;

// Of a line such as "VmSize:  1024 kB".
std::optional<uint64_t> bytes_in(const char* file, std::string_view key) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with(key)) return std::strtoull(line.c_str() + key.size(), nullptr, 10) << 10;
  }
  return std::nullopt;
}

// It lasts until the thread's next call.
const char* unforeseen_shortage() noexcept try {
  thread_local std::string text;
  text = fmt::format("out of memory: the job took {} MB, and needs more; {} MB are available now",
                     bytes_in("/proc/self/status", "VmHWM:").value_or(0) / 1'000'000,
                     available_memory() / 1'000'000);
  return text.c_str();
} catch (const std::exception&) {
  return "out of memory";
}

}  // namespace

uint64_t available_memory() {
  uint64_t least = std::numeric_limits<uint64_t>::max();
  if (const std::optional<uint64_t> free = bytes_in("/proc/meminfo", "MemAvailable:"))
    least = *free + bytes_in("/proc/meminfo", "SwapFree:").value_or(0);
  const auto allow = [&](uint64_t limit, std::string_view use) {
    least = std::min(least, limit - std::min(limit, bytes_in("/proc/self/status", use).value_or(0)));
  };
  for (const auto& [resource, use] : {std::pair(RLIMIT_AS, "VmSize:"), std::pair(RLIMIT_DATA, "VmData:")}) {
    if (rlimit limit{}; ::getrlimit(resource, &limit) == 0) allow(limit.rlim_cur, use);
  }
  for (const char* file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (uint64_t limit = 0; std::ifstream(file) >> limit) allow(limit, "RssAnon:");
  }
  return least;
}

void require_memory(uint64_t bytes, std::string_view work) {
  if (bytes >= kLeastChecked && bytes > available_memory()) run_out_of_memory(bytes, work);
}

void run_out_of_memory(uint64_t bytes, std::string_view work) {
  throw MemoryError(
      fmt::format("{} needs about {} MB of memory beyond what the job holds, and {} MB are available", work,
                  (bytes + 999'999) / 1'000'000, available_memory() / 1'000'000));
}

const char* shortage_of(const std::exception& error) noexcept {
  if (dynamic_cast<const MemoryError*>(&error) != nullptr) return error.what();
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return unforeseen_shortage();
  // As std::thread throws it.
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  if (system != nullptr && system->code() == std::errc::resource_unavailable_try_again)
    return "cannot start a thread: out of memory, or at the limit of threads";
  return nullptr;
}

}  // namespace isobit
