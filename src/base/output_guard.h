// The one check that every output named by a user must pass, so that a slip in a command loses no file.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace isobit {

// Tells what isobit wrote earlier, which it may replace, from a user's own file.
struct OutputKind {
  std::string_view name;  // Such as "a CSV report of isobit".
  // The start of such a file matches this ECMAScript regular expression, within its first 4 KiB.
  std::string_view start;
  std::function<bool(const std::filesystem::path&)> further_test{};
};

// Its calls throw UsageError for what they refuse. As an input, "-" is standard input.
class OutputGuard {
 public:
  // With `force` it refuses nothing.
  explicit OutputGuard(const std::vector<std::string>& inputs = {}, bool force = false);

  // Refuses a path that is an input, an output claimed earlier, inside a package, or a file that is neither
  // empty nor of that kind. Links of either sort are seen through.
  void claim(const std::filesystem::path& path, const OutputKind& kind);
  // As claim(), and throws InputError if the path cannot be written.
  void admit(const std::filesystem::path& path, const OutputKind& kind);
  // Refuses only an input.
  void spare_inputs(const std::filesystem::path& path) const;

 private:
  std::vector<std::filesystem::path> inputs_;
  std::vector<std::filesystem::path> outputs_;
  bool force_;
};

// Throws UsageError if writing there would change a package.
void require_outside_packages(const std::filesystem::path& path);

}  // namespace isobit
