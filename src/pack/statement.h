// What a signed report states of its run, and its signature. docs/internals/signed-reports.md gives the form.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "base/files.h"
#include "cmaf/boxes.h"
#include "metrics/arithmetic.h"
#include "pack/crypto.h"
#include "pack/index.h"

namespace isobit::pack {

struct Statement {
  struct File {
    std::string path;
    Blob blob;
  };
  enum class Role : uint8_t { kReference, kDistorted, kModel, kAlignment };
  struct Input {
    Role role;
    std::string path;  // As a command would name it. For a model without files, it is the model's name.
    std::string modifiers{};
    std::vector<File> files{};
  };

  std::filesystem::path folder;                                // Relative paths start there.
  std::vector<Input> inputs{};                                 // The first is the only reference.
  std::vector<std::pair<std::string, std::string>> options{};  // Names and values, but for the models.
  metrics::Versions arithmetic{};
};

struct Signer {
  // Passes on the JSON that `produce` gives, with the statement and the signature as its last members. Paths
  // are made relative to the folder of `destination`, or to the current one if that is "" or a pipe.
  void sign(const std::function<void(const ByteSink&)>& produce, const std::string& destination,
            const ByteSink& sink) const;

  Key key;
  Statement statement;
};

// A report whose signature is right. Its text is untrusted, and failures throw its Fault.
struct SignedReport {
  explicit SignedReport(const std::string& path);
  // The path is only for messages, and the statement has no folder.
  SignedReport(const cmaf::File& file, const std::string& path);

  std::string text;
  std::string id;  // The hash that is signed.
  std::string key;
  Statement statement;
};

// Throws the Fault of a path that JSON cannot hold.
void require_nameable(const std::string& path);

// Both are absolute, and have no links.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace isobit::pack
