// One reading of a run's inputs. A run takes more than one where the pictures show that the times mislead.
#pragma once

#include <vector>

#include "score/alignment_store.h"
#include "score/files.h"

namespace isobit::score {

struct Pass {
  struct Outcome {
    Joint joint;
    // If not, the encode has no scores: its pairs are those of the joint's alignment or, where it has none,
    // are in doubt near this reference frame.
    bool is_done = true;
    int64_t doubt = 0;
    StoredAlignment stored;
  };

  Report report;  // A range has no joints yet, and the run has no account.
  std::vector<Outcome> outcomes;
};

// `can_start_over` is set while frames may be on a device and can all be read again.
Pass score_once(const metrics::Suite& requested, const FileOptions& options, Run& run, bool& can_start_over);

}  // namespace isobit::score
