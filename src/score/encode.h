// One distorted video on its way through a run. Its faults end it, and leave the others running.
#pragma once

#include <optional>
#include <string>

#include "align/stills.h"
#include "base/error.h"
#include "score/cadence.h"
#include "score/look_ahead.h"
#include "score/pass.h"
#include "score/printer.h"
#include "score/witness.h"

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
  const Pass::Outcome& outcome() const { return outcome_; }
  bool ended() const { return ended_; }

  // Decides the format and how to pair, before the calls below. The reference must outlive them. Throws
  // InputError.
  void prepare(Stream& reference, const metrics::Suite& suite, const KnownAlignment& known);
  const Agreement& agreement() const { return agreement_; }
  // The suite as it is fitted to this encode.
  const metrics::Suite& suite() const { return *suite_; }
  // Whether it looks ahead, which needs both streams started on the CPU before find_start().
  bool looks_ahead() const { return look_ahead_.has_value(); }
  void find_start();
  // The reference frame that its first pair has.
  int64_t start() const { return start_; }
  // It pairs as the encode will, unless that looks ahead. `supply` starts at the encode's frame first_read().
  Pairer make_pairer(Pairer::Supply supply) const;
  int64_t first_read() const { return std::max(offset_, 0); }
  // Null unless its pairs are checked as they are scored. It then needs each that goes to the scorer.
  Witness* witness() { return witness_ && !result_.failed() ? &*witness_ : nullptr; }
  // Whether another pass will score it in any case.
  bool is_given_up() const;
  // For single frames that are on a device.
  void use(std::shared_ptr<fabric::Device> device) { printer_ = Printer(std::move(device)); }

  // The frame to score against the reference's next. Nothing once it has ended.
  std::optional<engine::AnyFrame> pair(const NumberedFrame& reference);
  // The same for a pair whose pictures are not needed.
  void pass(const NumberedFrame& reference) { match(reference); }
  // Whether that frame was not also in the pair before.
  bool fresh() const { return pairer_.fresh(); }
  int64_t matched() const { return matched_; }
  // Lists that pair as scored.
  void keep(const NumberedFrame& reference);
  // A witness has been finished by then.
  void reference_ended();
  // The tail is the part of the reference after an encode that ends early. It is followed until it moves, and
  // in a pipe until it has been counted. A search needs all of it.
  bool follows_tail() const;
  // Takes any frame of the reference that has its pictures, after it was paired.
  void see_tail(const NumberedFrame& reference);
  // Searches if it must and can, after the last frame. False if the encode then needs another pass.
  bool conclude();
  // Completes all of the result but its scores. Throws InputError if no pair was kept, and one had to be.
  void describe(const Fitting& reference_fitting);

 private:
  void fail(const std::string& error);
  void end(const char* comparison);
  std::optional<NumberedFrame> next_frame();
  const NumberedFrame* match(const NumberedFrame& reference);
  void choose_pairing(const KnownAlignment& known);
  bool has_files() { return reference_->info().can_reopen() && stream_.info().can_reopen(); }
  void start_checking();
  void require_framing() const;
  void adopt(const align::Alignment& alignment);
  void follow(const align::Map& map);
  int frames_in(double seconds);
  bool searches() const;
  bool may_differ_in_length();
  void mark_seams(const NumberedFrame& reference, const NumberedFrame& distorted);
  bool counts() const { return fresh() || options_.pairing != Pairing::kDistorted; }
  void require_clocks(const NumberedFrame& reference, const NumberedFrame& distorted) const;
  void note_extent(const Stream::Length& length);
  int64_t frames_to_count() const;
  void list_events();
  void add_pairing_warnings();

  const FileOptions& options_;
  Stream stream_;
  Stream* reference_ = nullptr;
  Pairer pairer_;
  std::optional<metrics::Suite> suite_;
  Agreement agreement_;
  std::string refusal_;  // FramingChoice::refusal.
  std::optional<Fitting> fitting_;
  int offset_ = 0;
  int64_t start_ = 0;
  const align::Map* followed_ = nullptr;
  // It has at most one of these two, and neither if its alignment is known.
  std::optional<Witness> witness_;
  std::optional<LookAhead> look_ahead_;
  Printer printer_;
  Cadence cadence_;
  std::optional<int64_t> tail_start_;
  align::Stillness tail_;
  int64_t pairs_ = 0;
  int64_t matched_ = 0;  // The distorted frame of the last pair.
  int64_t reached_ = 0;  // The reference frame after the last pair that counts.
  Pass::Outcome outcome_;
  Joint& joint_ = outcome_.joint;
  bool ended_ = false;
  const char* comparison_ = nullptr;  // "shorter" or "longer" than the reference.
  Result result_;
};

}  // namespace isobit::score
