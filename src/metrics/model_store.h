// Netflix's models: their names, and where this machine has them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace isobit::metrics {

inline constexpr std::string_view kDefaultModel = "vmaf_v0.6.1";

struct KnownModel {
  std::string_view name;  // libvmaf's version name. The file is NAME.json.
  std::string_view sha256;
  std::string_view built_in;  // The file's contents, or empty if the build did not find it.
  std::string_view path{};    // Within Netflix's repository, or a mirror of it.
  std::string_view url{};
};

// The models of cmake/models.sha256.
std::vector<KnownModel> model_catalogue();

struct ShortName {
  std::string_view name;
  std::string_view model;
  bool transform = false;  // Whether it turns the model's transform on.
};
std::span<const ShortName> short_names();

struct ModelStatus {
  enum Place : uint8_t { kBuiltIn, kFolder, kMissing };

  std::string name;
  std::string sha256;
  std::vector<std::string> short_names;
  Place place = kMissing;
  std::filesystem::path path;  // With kFolder, the file.
};

class ModelStore {
 public:
  // A model that is not built in is looked for in `extra_folder`, then in `user_folder`. Either may be empty.
  ModelStore(std::vector<KnownModel> known, std::filesystem::path extra_folder,
             std::filesystem::path user_folder);
  // model_catalogue(), $ISOBIT_MODEL_DIR, and models/ in the user's data folder.
  static ModelStore standard();

  const std::filesystem::path& user_folder() const { return user_folder_; }
  std::vector<ModelStatus> list() const;
  // Null for a name that is not a version name.
  const KnownModel* find(std::string_view name) const;
  bool installed(const KnownModel& model) const { return !model.built_in.empty() || search(model).found; }
  // The file's contents. Throws InputError, saying how to add it, if there is no copy with the right hash.
  std::string read(const KnownModel& model) const;

  // Copies known models into the user's folder, and returns their names. A path is a model under any name, or
  // a folder that is searched to a depth of three for NAME.json. Throws InputError, before any is copied, for
  // a file with an unknown hash and for a folder with no model. Only `force` lets it replace a file that is
  // not that model.
  std::vector<std::string> add(std::span<const std::filesystem::path> paths, bool force = false) const;

  // Downloads the models that are missing to the user's folder, and returns their names. `mirror` is a base
  // URL, or "" for Netflix's repository. Throws InputError at the first that fails or has the wrong hash.
  std::vector<std::string> fetch(const std::string& mirror, bool force = false) const;

 private:
  struct Copy {
    bool found = false;
    std::filesystem::path path;  // If not found, a file of the right name and wrong contents, if any.
    std::string contents;
  };

  // Throws InputError unless the user's folder may get this model.
  std::filesystem::path claim(const KnownModel& model, bool force) const;
  Copy search(const KnownModel& model) const;
  std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder) const;

  std::vector<KnownModel> known_;
  std::filesystem::path extra_folder_;
  std::filesystem::path user_folder_;
};

// How to get a model that is missing, as the end of a sentence.
std::string how_to_add(std::string_view name);

}  // namespace isobit::metrics
