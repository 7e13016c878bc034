// Finds an encode's frame for each of the reference's, has the pairs checked, and tells what the encode
// lacks.
#pragma once

#include <optional>

#include "align/stills.h"
#include "score/cadence.h"
#include "score/look_ahead.h"
#include "score/pass.h"
#include "score/printer.h"
#include "score/sampling.h"
#include "score/witness.h"

namespace isobit::score {

// Its calls throw InputError for the encode's faults.
class Matcher {
 public:
  // The encode's stream and the options must outlive it.
  Matcher(Stream& stream, const FileOptions& options);
  Matcher(const Matcher&) = delete;

  // Decides how to pair, before the calls below. The reference must outlive them.
  void prepare(Stream& reference, const KnownAlignment& known);
  Sampler make_sampler() const;
  // Whether the user or a search has said where the first pair lies.
  bool knows_start() const { return !options_.asks_pictures() || followed_ != nullptr || offset_ != 0; }
  // From now on the pairs are checked, unless their alignment is known. The agreement must outlive it.
  void start_checking(const Agreement& agreement);
  // The encode has failed, and is read no further.
  void abandon();

  // Whether it looks ahead, which needs both streams started on the CPU before find_start().
  bool looks_ahead() const { return look_ahead_.has_value(); }
  void find_start();
  // The reference frame that its first pair has.
  int64_t start() const { return start_; }
  // The first reference frame whose pair is to be scored or checked.
  int64_t first_wanted() const { return first_wanted_; }
  // It pairs as the encode will, unless that looks ahead. `supply` starts at the encode's frame first_read().
  Pairer make_pairer(Pairer::Supply supply) const;
  int64_t first_read() const { return std::max(offset_, 0); }
  // Null unless its pairs are checked as they are scored. It then needs each that goes to the scorer.
  Witness* witness() { return witness_ && !abandoned_ ? &*witness_ : nullptr; }
  // Whether another pass will score it in any case.
  bool is_given_up() const;
  // For single frames that are on a device.
  void use(std::shared_ptr<fabric::Device> device) { printer_ = Printer(std::move(device)); }

  // The frame that goes with the reference's next. Null once the encode has ended.
  const NumberedFrame* match(const NumberedFrame& reference);
  // Whether that frame was not also in the pair before.
  bool fresh() const { return pairer_.fresh(); }
  int64_t matched() const { return matched_; }
  int64_t pairs() const { return pairs_; }
  bool ended() const { return ended_; }
  // Takes that pair, if it has its pictures. Neighbouring ranges must agree on those at their ends.
  void mark_seams(const NumberedFrame& reference, const NumberedFrame& distorted);
  // A witness has been finished by then.
  void reference_ended();
  // The tail is the part of the reference after an encode that ends early. It is followed until it moves, and
  // in a pipe until it has been counted. A search needs all of it.
  bool follows_tail() const;
  // Takes any frame of the reference that has its pictures, after it was paired.
  void see_tail(const NumberedFrame& reference);
  // Searches if it must and can, after the last frame. False if the encode then needs another pass.
  bool conclude();
  const Pass::Outcome& outcome() const { return outcome_; }
  // Adds the extent, the events, and all that is to be said of the pairing.
  void describe(Result& result);

 private:
  void end(const char* comparison);
  std::optional<NumberedFrame> next_frame();
  void choose_pairing(const KnownAlignment& known);
  bool has_files() { return reference_->info().can_reopen() && stream_.info().can_reopen(); }
  void adopt(const align::Alignment& alignment);
  void follow(const align::Map& map);
  int frames_in(double seconds);
  bool searches() const;
  bool may_be_out_of_step();
  bool counts() const { return fresh() || options_.pairing != Pairing::kDistorted; }
  void require_clocks(const NumberedFrame& reference, const NumberedFrame& distorted) const;
  void note_extent(const Stream::Length& length);
  int64_t frames_to_count() const;
  void list_events(Result& result);
  void add_warnings(Findings& findings) const;

  const FileOptions& options_;
  Stream& stream_;
  Stream* reference_ = nullptr;
  Pairer pairer_;
  const Agreement* agreement_ = nullptr;
  int offset_ = 0;
  int64_t start_ = 0;
  int64_t first_wanted_ = options_.first;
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
  bool abandoned_ = false;
  const char* comparison_ = nullptr;  // "shorter" or "longer" than the reference.
  Extent extent_;
};

}  // namespace isobit::score
