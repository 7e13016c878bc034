#include "costs/store.h"

#include <cstdlib>
#include <fstream>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "base/files.h"
#include "base/sha256.h"
#include "base/version.h"
#include "meter/kernel_files.h"

namespace isobit::costs {
namespace {

namespace fs = std::filesystem;
using meter::entries_of;
using meter::first_line;

constexpr size_t kMostBytes = 4 << 20;
constexpr std::string_view kKernelsHash =
#include "kernels_hash.inc"
    ;

// What follows the colon on the first line that starts with one of the keys.
std::string field(const fs::path& file, std::initializer_list<std::string_view> keys) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    for (const std::string_view key : keys) {
      const size_t value = line.find_first_not_of(": \t", key.size());
      if (line.starts_with(key) && value != std::string::npos) return line.substr(value);
    }
  }
  return "";
}

// On older kernels, opening /proc/cpuinfo sleeps to find each core's clock.
std::string describe_processor(const fs::path& root) {
  const fs::path cpus = root / "sys/devices/system/cpu";
  const std::string alias = first_line(cpus / "modalias");
  if (alias.empty()) return field(root / "proc/cpuinfo", {"model name", "CPU part"});
  return alias.substr(0, alias.find("feature")) + first_line(cpus / "cpu0/regs/identification/midr_el1");
}

}  // namespace

std::string describe_machine(const fs::path& root) {
  std::vector<std::string> parts = {describe_processor(root),
                                    field(root / "proc/driver/nvidia/version", {"NVRM version"})};
  // Only names are read, since a GPU's own files may wake it.
  for (const fs::path& gpu : entries_of(root / "proc/driver/nvidia/gpus")) parts.push_back(gpu.filename());
  for (const fs::path& node : entries_of(root / "dev", "nvidia")) {
    const std::string name = node.filename();
    if (name.find_first_not_of("0123456789", sizeof("nvidia") - 1) == std::string::npos)
      parts.push_back(name);
  }
  const std::vector<fs::path> nodes = entries_of(root / "dev/dri", "renderD");
  for (const fs::path& node : nodes) {
    const fs::path device = root / "sys/class/drm" / node.filename() / "device";
    parts.push_back(first_line(device / "vendor") + ":" + first_line(device / "device"));
  }
  if (!nodes.empty()) parts.push_back(first_line(root / "proc/sys/kernel/osrelease"));
  for (const char* variable : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "VK_DRIVER_FILES",
                               "VK_ICD_FILENAMES", "ONEAPI_DEVICE_SELECTOR", "ISOBIT_FORCE_FLOOR"}) {
    if (const char* value = std::getenv(variable)) parts.push_back(fmt::format("{}={}", variable, value));
  }
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, "; "));
}

Table blank_table() { return {fmt::format("{}+{}", version(), kKernelsHash), describe_machine()}; }

fs::path kept_file(const Table& blank) {
  const fs::path folder = cache_folder();
  return folder.empty() ? folder : folder / "costs" / (sha256(blank.machine).substr(0, 16) + ".json");
}

Table load_table(const fs::path& file, const Table& blank) {
  const std::string text = read_file(file, kMostBytes);
  try {
    Table table = parse_table(text);
    if (!table.program.empty() && !blank.program.empty() && table.program != blank.program)
      throw InputError("it is stale: it is for isobit {}, and this is {}", table.program, blank.program);
    if (!table.machine.empty() && !blank.machine.empty() && table.machine != blank.machine)
      throw InputError("it is stale: it is for other devices or drivers");
    return table;
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.string(), error.what());
  }
}

void keep(const Table& added) {
  const fs::path file = kept_file(added);
  if (file.empty()) throw InputError("there is no cache folder: set HOME or XDG_CACHE_HOME");
  Table table{added.program, added.machine};
  try {
    table.merge(load_table(file, added));
  } catch (const InputError&) {
    // A kept table that cannot be used is replaced.
  }
  table.merge(added);
  std::error_code ignored;
  fs::create_directories(file.parent_path(), ignored);
  write_file(file, to_json(table));
}

}  // namespace isobit::costs
