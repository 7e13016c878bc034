// A few pairs of frames from the start of two videos, for choices that are made before a run. They are the
// same for every range, thread count and fabric. Nothing is read until one is asked for.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "score/cursor.h"

namespace isobit::score {

// Whole frames in host memory, with their chroma, as their inputs give them.
struct SampledPair {
  NumberedFrame reference;
  NumberedFrame distorted;
};

// The first sample is the first pair whose reference is not flat, and the gaps between the others double. A
// file's first frame is at hand already, and for later ones it is opened again. A pipe is read ahead, within
// a bound. Damage ends the samples, and is left for the run to report.
class Sampler {
 public:
  static constexpr size_t kMostSamples = 10;

  // Gives the distorted frame that goes with a reference frame, or nothing if none does. The numbers never
  // fall.
  using Partner = std::function<std::optional<int64_t>(int64_t)>;

  // Frames pair as a Pairer has them, from reference frame n and distorted frame n + offset on. The streams
  // must outlive it, and not be started before its last use.
  Sampler(Stream& reference, Stream& distorted, Pairing pairing, int64_t offset);
  // Frames pair as `partner` says, from reference frame `first` on.
  Sampler(Stream& reference, Stream& distorted, int64_t first, Partner partner);
  Sampler(const Sampler&) = delete;
  ~Sampler();

  // Null if there are not so many. It is valid as long as the sampler is.
  const SampledPair* at(size_t index);

 private:
  bool find_next();
  std::optional<NumberedFrame> partner_of(const NumberedFrame& reference);

  std::unique_ptr<Cursor> reference_;
  std::unique_ptr<Cursor> distorted_;
  std::optional<Pairer> pairer_;
  Partner partner_;
  std::deque<SampledPair> samples_;
  int64_t due_ = 0;   // How many pairs to pass before the next sample.
  int64_t seen_ = 0;  // How many reference frames have been looked at.
  bool ended_ = false;
};

}  // namespace isobit::score
