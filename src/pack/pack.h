// What can be done to packages (docs/guide/packages.md).
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "metrics/arithmetic.h"
#include "metrics/suite.h"
#include "pack/claim.h"
#include "score/files.h"

namespace isobit::pack {

struct Options {
  // Packing reads these members: `reference` (the source), `raw`, `conform.reshape`, `fabric`, `placing`,
  // `decode`, `threads` and the callbacks.
  score::FileOptions files;
  metrics::Request request;             // When verifying, the files of models that isobit does not know.
  std::vector<std::string> renditions;  // Files to pack, or names or numbers of renditions to read.
  std::string key;
  std::string parent;
  std::string output;
  bool floor_only = false;
  bool force = false;  // It lets `output` replace any file.
  bool refine = false;
  int base_width = 0;  // 0 means the default.
  int base_height = 0;
  int quantiser = 16;
  int search = 16;
  double piece_seconds = 0;
  // verify() can repeat the scores of these versions. Tests give those of a later release.
  metrics::Versions arithmetic = metrics::arithmetic_versions();

  void notify(const std::string& text) const {
    if (files.notice) files.notice(text);
  }
};

struct Outcome {
  struct Digest {
    std::string rendition;
    size_t piece = 0;
    int64_t frames = 0;
    std::string pixel_format;
    std::string sha256;
    std::string decoder;
  };

  // Adds where steps ran.
  void note(const std::map<std::string, std::set<std::string>>& ran,
            const std::vector<std::string>& fell_back);
  // Each step's fabrics, joined by "+".
  std::map<std::string, std::string> joined_steps() const;

  std::string command;
  Receipt receipt;  // Both are empty if they could not be read.
  Index index;
  std::optional<Claim> claim;
  bool trusted = false;                // Whether the receipt's key is one that the user gave.
  std::vector<std::string> faults;     // "FILE: cause".
  std::vector<std::string> checked;    // Kinds of claim.
  std::vector<std::string> unchecked;  // Claims that could not be checked, and why.
  std::vector<Digest> digests;
  int64_t reused_base_pieces = 0;
  int64_t reused_renditions = 0;
  std::map<std::string, std::set<std::string>> steps;
  std::vector<std::string> fallbacks;
  plan::Account account;
};

// They throw UsageError, InputError and DeviceError, but verify() puts a package's faults in its outcome.
Outcome pack(const std::string& folder, const Options& given);
Outcome verify(const std::string& folder, const Options& options);
Outcome unpack(const std::string& folder, const Options& options);
Outcome decode_renditions(const std::string& folder, const Options& options);

// `more_of_run` is a JSON object whose members join those of "run".
std::string to_json(const Outcome& outcome, const std::string& more_of_run = "{}");
// `claimed_energy` is the lines that describe the energy of its claim.
std::string summarise(const Outcome& outcome, std::string_view claimed_energy);

}  // namespace isobit::pack
