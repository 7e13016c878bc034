#include "metrics/options.h"

#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "metrics/text.h"

namespace isobit::metrics {
namespace {

// libvmaf keeps a number as the text that %g makes of its nearest float.
std::optional<double> parse_six_digits(std::string_view text) {
  const std::optional<double> value = parse_number(text);
  if (!value || std::abs(*value) > std::numeric_limits<float>::max()) return std::nullopt;
  if (static_cast<float>(*value) == 0) return 0;
  return parse_number(fmt::format("{:g}", static_cast<double>(static_cast<float>(*value))));
}

double parse_choice(const Option& option, std::string_view text) {
  const auto found = std::ranges::find(option.choices, text);
  if (found != option.choices.end()) return static_cast<double>(found - option.choices.begin());
  std::string names;
  for (const std::string_view choice : option.choices) append_item(names, choice);
  throw UsageError("{} must be one of {}, not {}", option.name, names, quote(text));
}

double parse_value(const Option& option, std::string_view text) {
  if (option.type == Option::kFlag) return parse_flag(option.name, text) ? 1 : 0;
  if (option.type == Option::kChoice) return parse_choice(option, text);
  const bool whole = option.type == Option::kInteger;
  const std::optional<double> value = parse_six_digits(text);
  if (!value || *value < option.min || *value > option.max || (whole && *value != std::floor(*value))) {
    throw UsageError("{} must be a {}number from {:g} to {:g}, not {}", option.name, whole ? "whole " : "",
                     option.min, option.max, quote(text));
  }
  return *value;
}

}  // namespace

bool parse_flag(std::string_view option, std::string_view text) {
  if (text != "true" && text != "false") {
    throw UsageError("{} must be true or false, not {}", option, quote(text));
  }
  return text == "true";
}

OptionValues::OptionValues(std::string_view extractor, std::span<const Option> table)
    : extractor_(extractor), table_(table), texts_(table.size()), given_(table.size()) {
  for (const Option& option : table) values_.push_back(option.fallback);
}

size_t OptionValues::index(std::string_view name) const {
  const auto found = std::ranges::find(table_, name, &Option::name);
  if (found != table_.end()) return found - table_.begin();
  std::string names;
  for (const Option& option : table_) append_item(names, option.name);
  throw UsageError("{} has no option {}; it has {}", extractor_, quote(name), names.empty() ? "none" : names);
}

void OptionValues::set(std::string_view name, std::string_view text) {
  const size_t i = index(name);
  given_[i] = true;
  if (table_[i].type != Option::kText) {
    values_[i] = parse_value(table_[i], text);
    return;
  }
  if (text.empty()) throw UsageError("{} needs a value", name);
  texts_[i] = text;
}

void OptionValues::suggest(std::string_view name, double value) {
  if (!is_given(name)) values_[index(name)] = value;
}

std::string OptionValues::key() const { return fmt::format("{} {} {}", extractor_, values_, texts_); }

std::string_view OptionValues::text(std::string_view name) const {
  const size_t i = index(name);
  if (table_[i].type == Option::kChoice) return table_[i].choices[static_cast<size_t>(values_[i])];
  return texts_[i];
}

void OptionValues::merge(const OptionValues& other) {
  for (size_t i = 0; i < table_.size(); ++i) {
    if (other.given_[i]) given_[i] = true;
    if (texts_[i].empty()) texts_[i] = other.texts_[i];
    if (values_[i] == other.values_[i] && (other.texts_[i].empty() || texts_[i] == other.texts_[i])) continue;
    if (table_[i].merge == Option::kRefuse) {
      throw UsageError("{} is asked for with two values of {}, whose series would have the same names",
                       extractor_, table_[i].name);
    }
    values_[i] = table_[i].merge == Option::kEither ? 1 : 0;
  }
}

std::string OptionValues::suffix() const {
  std::string ending;
  for (size_t i = 0; i < table_.size(); ++i) {
    const Option& option = table_[i];
    if (option.tag.empty() || values_[i] == option.fallback) continue;
    ending += fmt::format("_{}", option.tag);
    if (option.type == Option::kChoice) {
      ending += fmt::format("_{}", text(option.name));
    } else if (option.type != Option::kFlag) {
      ending += fmt::format("_{:g}", values_[i]);
    }
  }
  return ending;
}

std::string Option::default_text() const {
  if (type == kFlag) return fallback != 0 ? "true" : "false";
  if (type == kChoice) return std::string(choices[static_cast<size_t>(fallback)]);
  return type == kText || fallback < min || fallback > max ? "" : fmt::format("{:g}", fallback);
}

std::string Option::range_text() const {
  if (type == kFlag) return "true, false";
  if (type == kText) return "text";
  if (type == kChoice) return fmt::format("{}", fmt::join(choices, ", "));
  const bool unbounded = max >= std::numeric_limits<int>::max();
  return fmt::format("{:g} {}{}", min, unbounded ? "or more" : fmt::format("to {:g}", max),
                     type == kInteger ? ", whole" : "");
}

}  // namespace isobit::metrics
