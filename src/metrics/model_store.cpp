#include "metrics/model_store.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <utility>

#include "base/download.h"
#include "base/error.h"
#include "base/files.h"
#include "base/output_guard.h"
#include "base/sha256.h"
#include "metrics/model.h"

namespace isobit::metrics {
namespace {

namespace fs = std::filesystem;

constexpr auto kShortNames = std::to_array<ShortName>({
    {"v0", kDefaultModel},
    {"phone", kDefaultModel, true},
    {"neg", "vmaf_v0.6.1neg"},
    {"4k", "vmaf_4k_v0.6.1"},
    {"4k-neg", "vmaf_4k_v0.6.1neg"},
    {"bootstrap", "vmaf_b_v0.6.3"},
    {"v1-hd-sfr", "vmaf_v1.0.16_3d0h"},
    {"v1-hd-hfr", "vmaf_v1.0.16_hfr_3d0h"},
    {"v1-phone-sfr", "vmaf_v1.0.16_5d0h"},
    {"v1-phone-hfr", "vmaf_v1.0.16_hfr_5d0h"},
    {"v1-4k-sfr", "vmaf_v1.0.16_1d5h_2160"},
    {"v1-4k-hfr", "vmaf_v1.0.16_hfr_1d5h_2160"},
    {"v1-4k-3h-sfr", "vmaf_v1.0.16_3d0h_2160"},
    {"v1-4k-3h-hfr", "vmaf_v1.0.16_hfr_3d0h_2160"},
    {"hdr-hd-sfr", "hdr_vmaf_v1.1.8_3d0h"},
    {"hdr-hd-hfr", "hdr_vmaf_v1.1.8_hfr_3d0h"},
    {"hdr-phone-sfr", "hdr_vmaf_v1.1.8_5d0h"},
    {"hdr-phone-hfr", "hdr_vmaf_v1.1.8_hfr_5d0h"},
    {"hdr-4k-sfr", "hdr_vmaf_v1.1.8_1d5h_2160"},
    {"hdr-4k-hfr", "hdr_vmaf_v1.1.8_hfr_1d5h_2160"},
    {"hdr-4k-3h-sfr", "hdr_vmaf_v1.1.8_3d0h_2160"},
    {"hdr-4k-3h-hfr", "hdr_vmaf_v1.1.8_hfr_3d0h_2160"},
});

std::string file_name(const KnownModel& model) { return fmt::format("{}.json", model.name); }

// Upstream keeps the v1 and HDR models in a folder for each family, named as the models are without their
// display.
std::string_view family(std::string_view name) {
  constexpr std::string_view kHighRate = "_hfr";
  const size_t end = name.find('_', name.find('.'));
  if (end == std::string_view::npos) return name;
  return name.substr(0, end + (name.substr(end).starts_with(kHighRate) ? kHighRate.size() : 0));
}

}  // namespace

std::span<const ShortName> short_names() { return kShortNames; }

std::string how_to_add(std::string_view name) {
  return fmt::format(
      "run \"isobit models fetch\", or get {0}.json from github.com/Netflix/vmaf and run \"isobit models add "
      "{0}.json\"",
      name);
}

ModelStore::ModelStore(std::vector<KnownModel> known, fs::path extra_folder, fs::path user_folder)
    : known_(std::move(known)),
      extra_folder_(std::move(extra_folder)),
      user_folder_(std::move(user_folder)) {}

ModelStore ModelStore::standard() {
  const char* extra = std::getenv("ISOBIT_MODEL_DIR");
  const fs::path data = data_folder();
  return {model_catalogue(), extra == nullptr ? "" : extra, data.empty() ? data : data / "models"};
}

const KnownModel* ModelStore::find(std::string_view name) const {
  const auto found = std::ranges::find(known_, name, &KnownModel::name);
  return found == known_.end() ? nullptr : &*found;
}

ModelStore::Copy ModelStore::search(const KnownModel& model) const {
  Copy copy;
  for (const fs::path& folder : {extra_folder_, user_folder_}) {
    if (folder.empty()) continue;
    for (const fs::path& path : {folder / file_name(model), folder / family(model.name) / file_name(model)}) {
      std::error_code ignored;
      if (!fs::is_regular_file(path, ignored)) continue;
      copy.path = path;
      try {
        copy.contents = read_file(path, kMaxModelBytes);
      } catch (const InputError&) {
        continue;  // The next place may have a copy that can be read.
      }
      copy.found = sha256(copy.contents) == model.sha256;
      if (copy.found) return copy;
    }
  }
  return copy;
}

std::string ModelStore::read(const KnownModel& model) const {
  if (!model.built_in.empty()) return std::string(model.built_in);
  Copy copy = search(model);
  if (copy.found) return std::move(copy.contents);
  if (copy.path.empty())
    throw InputError("the model {} is not installed; {}", model.name, how_to_add(model.name));
  throw InputError("{}: unreadable, or its SHA-256 is not that of {}; {}", copy.path.string(), model.name,
                   how_to_add(model.name));
}

std::vector<ModelStatus> ModelStore::list() const {
  std::vector<ModelStatus> statuses;
  for (const KnownModel& model : known_) {
    ModelStatus& status = statuses.emplace_back();
    status.name = model.name;
    status.sha256 = model.sha256;
    for (const ShortName& alias : kShortNames) {
      if (alias.model == model.name) status.short_names.emplace_back(alias.name);
    }
    if (!model.built_in.empty()) {
      status.place = ModelStatus::kBuiltIn;
    } else if (const Copy copy = search(model); copy.found) {
      status.place = ModelStatus::kFolder;
      status.path = copy.path;
    }
  }
  return statuses;
}

std::vector<fs::path> ModelStore::files_in(const fs::path& folder) const {
  std::vector<fs::path> files;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
  for (; !error && entry != fs::end(entry); entry.increment(error)) {
    if (entry.depth() == 2) entry.disable_recursion_pending();
    const fs::path& path = entry->path();
    std::error_code ignored;
    if (path.extension() == ".json" && find(path.stem().string()) != nullptr &&
        entry->is_regular_file(ignored)) {
      files.push_back(path);
    }
  }
  if (error) throw InputError("{}: cannot list: {}", folder.string(), error.message());
  if (files.empty())
    throw InputError("{}: holds no known model, such as {}.json", folder.string(), kDefaultModel);
  return files;
}

fs::path ModelStore::claim(const KnownModel& model, bool force) const {
  if (user_folder_.empty()) throw InputError("there is no data folder for models: set HOME or XDG_DATA_HOME");
  const auto is_same = [&](const fs::path& old) {
    return fs::file_size(old) <= kMaxModelBytes && sha256(read_file(old, kMaxModelBytes)) == model.sha256;
  };
  fs::path path = user_folder_ / file_name(model);
  OutputGuard({}, force).claim(path, {"that model", "", is_same});
  return path;
}

std::vector<std::string> ModelStore::fetch(const std::string& mirror, bool force) const {
  std::vector<std::string> names;
  for (const KnownModel& model : known_) {
    if (installed(model)) continue;
    const fs::path path = claim(model, force);
    const std::string url = mirror.empty()
                                ? std::string(model.url)
                                : fmt::format("{}{}{}", mirror, mirror.ends_with('/') ? "" : "/", model.path);
    const std::string contents = download(url, kMaxModelBytes);
    if (sha256(contents) != model.sha256)
      throw InputError("{}: its SHA-256 is not that of {}", url, model.name);
    write_file(path, contents);
    names.emplace_back(model.name);
  }
  return names;
}

std::vector<std::string> ModelStore::add(std::span<const fs::path> paths, bool force) const {
  std::map<const KnownModel*, std::string> verified;
  std::error_code error;
  for (const fs::path& path : paths) {
    for (const fs::path& file : fs::is_directory(path, error) ? files_in(path) : std::vector{path}) {
      std::string contents = read_file(file, kMaxModelBytes);
      const auto model = std::ranges::find(known_, sha256(contents), &KnownModel::sha256);
      if (model == known_.end()) {
        throw InputError(
            "{}: its SHA-256 is that of no known model; to use it as it is, give its path to --model",
            file.string());
      }
      verified[&*model] = std::move(contents);
    }
  }
  for (const auto& [model, contents] : verified) claim(*model, force);
  std::vector<std::string> names;
  for (const auto& [model, contents] : verified) {
    write_file(user_folder_ / file_name(*model), contents);
    names.emplace_back(model->name);
  }
  return names;
}

}  // namespace isobit::metrics
