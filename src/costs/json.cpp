// The stored form of a table. Members that are not known are skipped, so that later versions can add some.
#include <algorithm>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/json_extent.h"
#include "base/shortage.h"
#include "costs/table.h"
#include "engine/placement.h"

namespace isobit::costs {
namespace {

using Json = nlohmann::json;

constexpr int kFormat = 1;
constexpr int kMostDepth = 16;
// No sum of such costs over any job overflows.
constexpr double kMostCost = 1e9;

// A value and its path, for messages.
struct Node {
  [[noreturn]] void refuse(std::string_view expected) const {
    throw InputError("{} is not {}", path.empty() ? "it" : path, expected);
  }

  const Json& object() const {
    if (!value->is_object()) refuse("an object");
    return *value;
  }

  std::optional<Node> find(const std::string& key) const {
    const auto found = object().find(key);
    if (found == value->end()) return std::nullopt;
    return Node{&*found, path.empty() ? key : path + "." + key};
  }

  Node at(const std::string& key) const {
    const std::optional<Node> found = find(key);
    if (!found) throw InputError("{} lacks {}", path.empty() ? "it" : path, key);
    return *found;
  }

  std::string text(const std::string& key) const {
    const std::optional<Node> found = find(key);
    if (found && !found->value->is_string()) found->refuse("a string");
    return found ? found->value->get<std::string>() : "";
  }

  double number(const std::string& key, double most) const {
    const std::optional<Node> found = find(key);
    if (!found) return 0;
    const double number = found->value->is_number() ? found->value->get<double>() : -1;
    if (number < 0 || number > most) found->refuse(fmt::format("a number from 0 to {}", most));
    return number;
  }

  const Json* value;
  std::string path;
};

Line read_line(const Node& node) {
  return {node.number("per_call", kMostCost), node.number("per_unit", kMostCost)};
}

Entry read_entry(const Node& node) {
  Entry entry{read_line(node.at("seconds"))};
  if (const std::optional<Node> joules = node.find("joules")) entry.joules = read_line(*joules);
  if (const std::optional<Node> variant = node.find("variant")) {
    entry.variant = {.local_bytes = static_cast<uint32_t>(variant->number("local_bytes", 1 << 20)),
                     .registers = static_cast<uint32_t>(variant->number("registers", 255)),
                     .batch_pixels = static_cast<uint32_t>(variant->number("batch_pixels", 1 << 30))};
  }
  return entry;
}

Step read_step(const Node& node) {
  Step step;
  if (const std::optional<Node> any = node.find("any")) step.fill(read_entry(*any));
  for (size_t size = 0; size < step.size(); ++size) {
    if (const std::optional<Node> own = node.find(std::string(kSizeNames[size])))
      step[size] = read_entry(*own);
  }
  if (std::ranges::none_of(step, [](const auto& entry) { return entry.has_value(); }))
    node.refuse("a step with any, small, medium or large");
  return step;
}

Fabric read_fabric(const Node& node) {
  Fabric fabric{node.text("device"), node.text("driver")};
  if (const std::optional<Node> software = node.find("software")) {
    if (!software->value->is_boolean()) software->refuse("true or false");
    fabric.is_software = software->value->get<bool>();
  }
  const Node steps = node.at("steps");
  for (const auto& item : steps.object().items()) fabric.steps[item.key()] = read_step(steps.at(item.key()));
  return fabric;
}

// Returns nothing for a kind of fabric that this version lacks.
std::optional<std::string> id_of(const std::string& key) try {
  const engine::FabricName name = engine::FabricName::parse(key);
  return name.is_device() || name.kind == "cpu" ? std::optional(name.id()) : std::nullopt;
} catch (const UsageError&) {
  return std::nullopt;
}

Json parse_json(std::string_view text) try {
  const JsonExtent extent(text);
  if (extent.depth > kMostDepth) throw InputError("it is nested too deeply");
  require_memory(extent.tree_bytes, "reading the table of costs");
  return Json::parse(text);
} catch (const Json::parse_error& error) {
  throw InputError("it is not JSON in UTF-8, from byte {}", error.byte);
} catch (const Json::exception&) {
  throw InputError("it has a number that is out of range");
}

std::string in_quotes(const std::string& text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string print(const Line& line) {
  return fmt::format(R"({{"per_call": {:.4g}, "per_unit": {:.4g}}})", line.per_call, line.per_unit);
}

std::string print(const Entry& entry) {
  std::string text = R"({"seconds": )" + print(entry.seconds);
  if (entry.joules) text += R"(, "joules": )" + print(*entry.joules);
  if (const engine::Variant& variant = entry.variant; variant != engine::Variant()) {
    text += fmt::format(R"(, "variant": {{"local_bytes": {}, "registers": {}, "batch_pixels": {}}})",
                        variant.local_bytes, variant.registers, variant.batch_pixels);
  }
  return text + '}';
}

// An object with a member on each line.
std::string block(const std::vector<std::string>& members, size_t depth) {
  const std::string indent = '\n' + std::string(2 * depth, ' ');
  return fmt::format("{{{0}  {1}{0}}}", indent, fmt::join(members, "," + indent + "  "));
}

std::string print(const Step& step) {
  const bool alike = std::ranges::count(step, step.front()) == std::ssize(step);
  std::vector<std::string> members;
  for (size_t size = 0; size < (alike ? 1 : step.size()); ++size) {
    if (const std::optional<Entry>& entry = step[size])
      members.push_back(fmt::format(R"("{}": {})", alike ? "any" : kSizeNames[size], print(*entry)));
  }
  return block(members, 4);
}

std::string print(const Fabric& fabric) {
  std::vector<std::string> steps;
  for (const auto& [name, step] : fabric.steps) steps.push_back(in_quotes(name) + ": " + print(step));
  return block({R"("device": )" + in_quotes(fabric.device), R"("driver": )" + in_quotes(fabric.driver),
                fmt::format(R"("software": {})", fabric.is_software), R"("steps": )" + block(steps, 3)},
               2);
}

}  // namespace

Table parse_table(std::string_view text) {
  const Json json = parse_json(text);
  const Node root{&json, ""};
  if (const Node format = root.at("format"); *format.value != kFormat) format.refuse(std::to_string(kFormat));
  Table table{root.text("program"), root.text("machine")};
  const Node fabrics = root.at("fabrics");
  for (const auto& item : fabrics.object().items()) {
    if (const std::optional<std::string> id = id_of(item.key()))
      table.fabrics[*id] = read_fabric(fabrics.at(item.key()));
  }
  return table;
}

std::string to_json(const Table& table) {
  std::vector<std::string> fabrics;
  for (const auto& [id, fabric] : table.fabrics) fabrics.push_back(in_quotes(id) + ": " + print(fabric));
  return block({fmt::format(R"("format": {})", kFormat), R"("program": )" + in_quotes(table.program),
                R"("machine": )" + in_quotes(table.machine), R"("fabrics": )" + block(fabrics, 1)},
               0) +
         '\n';
}

}  // namespace isobit::costs
