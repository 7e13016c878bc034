// Chooses what is done with the reference's fields for each encode. docs/internals/fields.md gives the rules.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "score/field_evidence.h"
#include "score/files.h"
#include "score/stream.h"

namespace isobit::score {

// A choice depends on the reference and one encode, and is the same for every range, thread count and fabric.
class FieldChooser {
 public:
  // The reference is as it is stored. It and the options must outlive the chooser.
  FieldChooser(Stream& reference, const FileOptions& options) : reference_(reference), options_(options) {}

  // Neither stream has been started. Throws InputError for a filter that --strict refuses.
  media::FieldFilter choose(Stream& encode);
  // Whether that choice has found progressive pictures in a reference that is flagged as interlaced.
  bool is_only_flagged(Stream& encode);

 private:
  // How long the reference is searched for signs of interlacing.
  enum class Effort : uint8_t { kSuspected, kFlagged, kThorough };

  struct Survey {
    FieldSigns signs;
    bool is_cut_short = false;  // Whether a bound ended it before the pictures told anything.
    // The frames around the clearest signs, or else the most combing, and the number of the first.
    std::vector<Frame> frames;
    int64_t first = 0;
  };

  struct Runs {
    std::vector<Frame> source;
    std::vector<Frame> encode;
  };

  media::FieldFilter choose_by_pictures(Stream& encode);
  Effort effort_for(Stream& encode);
  bool starts_combed();
  const Survey& survey(Effort effort);
  // The survey's frames and the encode's of that moment. If the encode starts after them, both are later
  // ones. The rate is in hundredths of the reference's.
  Runs read_runs(Stream& encode, const Survey& found, int64_t rate);
  std::vector<Frame> read(Stream& stream, int64_t first, size_t count);

  Stream& reference_;
  const FileOptions& options_;
  std::optional<bool> starts_combed_;
  std::map<Effort, Survey> surveys_;
};

}  // namespace isobit::score
