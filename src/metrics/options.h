// An extractor's options, and the suffix that they give to the names of its series.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace isobit::metrics {

struct Option {
  enum Type : uint8_t { kFlag, kInteger, kReal, kChoice, kText };
  // What becomes of an option without a tag when two requests for the same series disagree on it.
  enum Merge : uint8_t { kRefuse, kEither, kBoth };

  std::string_view name;
  std::string_view tag;  // Stands for it in a suffix. If empty, the option does not show in names.
  Type type = kFlag;
  double fallback = 0;
  double min = 0;
  double max = 1;
  Merge merge = kRefuse;
  std::span<const std::string_view> choices{};  // With kChoice. The number is an index into these.

  // As a user would give it, or "" if it is unset.
  std::string default_text() const;
  // What it takes, in words.
  std::string range_text() const;
};

// Adds the intermediate sums to an extractor's outputs.
inline constexpr Option kDebugOption = {.name = "debug", .tag = "", .merge = Option::kEither};

// "true" or "false". Throws UsageError, naming `option`.
bool parse_flag(std::string_view option, std::string_view text);

// A value for each option of a table. Failures throw UsageError.
class OptionValues {
 public:
  // The table is sorted by name, which is the order of a suffix, and outlives this object.
  OptionValues(std::string_view extractor, std::span<const Option> table);

  // As in libvmaf, only six significant digits of a number count.
  void set(std::string_view name, std::string_view text);
  // Sets a number, or a choice by its index, unless set() has.
  void suggest(std::string_view name, double value);
  bool is_given(std::string_view name) const { return given_[index(name)]; }

  // Makes these options serve another request with the same suffix too.
  void merge(const OptionValues& other);

  double number(std::string_view name) const { return values_[index(name)]; }
  bool flag(std::string_view name) const { return number(name) != 0; }
  // The word chosen for a kChoice option, or the value of a kText one, which is empty unless set.
  std::string_view text(std::string_view name) const;
  // Such as "_egl_1"; empty for the defaults.
  std::string suffix() const;
  // Equal for equal values.
  std::string key() const;

 private:
  size_t index(std::string_view name) const;

  std::string_view extractor_;
  std::span<const Option> table_;
  std::vector<double> values_;
  std::vector<std::string> texts_;
  std::vector<bool> given_;
};

}  // namespace isobit::metrics
