#include "compat/messages.h"

#include <atomic>
#include <cstdio>
#include <exception>

#include <fmt/core.h>

#include "base/printable.h"
#include "base/version.h"

namespace isobit::compat {
namespace {

std::atomic<Level> most_verbose = Level::kWarning;

void print(Level level, const char* label, std::string_view text) noexcept try {
  if (level <= most_verbose) std::fprintf(stderr, "libvmaf %s %s\n", label, printable(text).c_str());
} catch (const std::exception&) {
  std::fputs("libvmaf ERROR out of memory\n", stderr);
}

}  // namespace

const std::string& version_line() {
  static const std::string line = fmt::format("{}+isobit.{}", ISOBIT_LIBVMAF_VERSION, version());
  return line;
}

void set_level(Level level) { most_verbose = level; }
void report_error(std::string_view text) noexcept { print(Level::kError, "ERROR", text); }
void warn(std::string_view text) noexcept { print(Level::kWarning, "WARNING", text); }

}  // namespace isobit::compat
