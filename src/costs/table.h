// What each step costs on each fabric. docs/internals/placement.md specifies the stored form.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/variant.h"

namespace isobit::costs {

// The resolution classes.
enum class Size : uint8_t { kSmall, kMedium, kLarge };
inline constexpr std::array<std::string_view, 3> kSizeNames = {"small", "medium", "large"};
Size size_of(int64_t luma_pixels);

struct Line {
  double per_call = 0;
  double per_unit = 0;

  double at(double calls, double units) const { return per_call * calls + per_unit * units; }
  friend bool operator==(const Line&, const Line&) = default;
};

struct Sample {
  double units;
  double cost;  // Of one call.
};
// The nearest line, by least squares, that has no negative term. Calls of one size give a cost per unit.
Line fit(std::span<const Sample> samples);

struct Entry {
  // On the CPU, the cost per unit is for one thread while all are busy; that of "read" is for all together.
  Line seconds;
  std::optional<Line> joules = {};
  engine::Variant variant = {};

  friend bool operator==(const Entry&, const Entry&) = default;
};

// A step has an entry for each resolution class.
using Step = std::array<std::optional<Entry>, kSizeNames.size()>;

struct Fabric {
  // Times and joules each come from the nearest class that has them, but a variant only from its own.
  std::optional<Entry> find(const std::string& step, Size size) const;
  void set(const std::string& step, Size size, const Entry& entry);
  void set_for_any_size(const std::string& step, const Entry& entry) { steps[step].fill(entry); }

  // These are as in DeviceInfo, and are empty in a table that suits any device.
  std::string device = {};
  std::string driver = {};
  bool is_software = false;
  std::map<std::string, Step> steps = {};

  friend bool operator==(const Fabric&, const Fabric&) = default;
};

struct Table {
  // Takes the other's entries, and drops those of a device or driver that it replaces.
  void merge(const Table& newer);

  // These are empty in a table that suits any program and machine.
  std::string program = {};
  std::string machine = {};
  std::map<std::string, Fabric> fabrics = {};  // By "cpu" or a device's id.

  friend bool operator==(const Table&, const Table&) = default;
};

// Throws InputError with the cause.
Table parse_table(std::string_view text);
std::string to_json(const Table& table);

}  // namespace isobit::costs
