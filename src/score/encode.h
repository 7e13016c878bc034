// One distorted video on its way through a run. Its faults end it, and leave the others running.
#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "score/alignment.h"
#include "score/events.h"
#include "score/files.h"
#include "score/stream.h"

namespace isobit::score {

class Encode {
 public:
  // Starts to open the input. The options must outlive it.
  Encode(const media::Location& location, const FileOptions& options, const media::OpenOptions& open);

  // Runs a step unless one has failed. An InputError becomes the result.
  template <class Step>
  void attempt(Step step) {
    try {
      if (!result_.failed()) step();
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

  Stream& stream() { return stream_; }
  Result& result() { return result_; }
  const Joint& joint() const { return joint_; }
  bool ended() const { return ended_; }

  // Decides the format and the offset, before the calls below. The reference must outlive them. Throws
  // InputError.
  void prepare(Stream& reference, const metrics::Suite& suite);
  const Agreement& agreement() const { return agreement_; }
  // The suite as it is fitted to this encode.
  const metrics::Suite& suite() const { return *suite_; }
  int offset() const { return offset_; }
  // The reference frame that its first pair has.
  int64_t start() const { return offset_ < 0 ? -offset_ : 0; }

  // The frame to score against the reference's next, whose scored part is `framed`. Nothing once it has
  // ended.
  std::optional<engine::AnyFrame> pair(const NumberedFrame& reference, const engine::AnyFrame& framed,
                                       Thumbnailer& thumbnailer);
  // The same for a pair whose pictures are not needed.
  void pass(const NumberedFrame& reference) { match(reference); }
  // Whether that frame was not also in the pair before.
  bool fresh() const { return pairer_.fresh(); }
  // Lists that pair as scored.
  void keep(const NumberedFrame& reference);
  void reference_ended();
  // The tail is the part of the reference after an encode that ends early. It is followed until it moves, and
  // in a pipe until it has been counted.
  bool follows_tail() const;
  // Takes any frame of the reference that has its pictures, after it was paired.
  void see_tail(const NumberedFrame& reference, Thumbnailer& thumbnailer);
  // Completes all of the result but its scores. Throws InputError if no pair was kept, and one had to be.
  void describe(const Fitting& reference_fitting);

 private:
  void fail(const std::string& error);
  void end(const char* comparison);
  std::optional<NumberedFrame> next_frame();
  const NumberedFrame* match(const NumberedFrame& reference);
  void mark_seams(const NumberedFrame& reference, const NumberedFrame& distorted,
                  const engine::AnyFrame& framed, const engine::AnyFrame& fitted, Thumbnailer& thumbnailer);
  bool counts() const { return fresh() || options_.pairing != Pairing::kDistorted; }
  void require_clocks(const NumberedFrame& reference, const NumberedFrame& distorted) const;
  void note_extent(const Stream::Length& length);
  int64_t frames_to_count() const;
  void list_events();
  void add_pairing_warnings();

  const FileOptions& options_;
  media::OpenOptions open_;
  Stream stream_;
  Stream* reference_ = nullptr;
  Pairer pairer_;
  std::optional<metrics::Suite> suite_;
  Agreement agreement_;
  std::optional<Fitting> fitting_;
  int offset_ = 0;
  LagWatch watch_;
  Cadence cadence_;
  std::optional<int64_t> tail_start_;
  Stillness tail_;
  int64_t pairs_ = 0;
  int64_t matched_ = 0;  // The distorted frame of the last pair.
  int64_t reached_ = 0;  // The reference frame after the last pair that counts.
  Joint joint_;
  bool ended_ = false;
  const char* comparison_ = nullptr;  // "shorter" or "longer" than the reference.
  Result result_;
};

}  // namespace isobit::score
