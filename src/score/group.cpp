#include "score/group.h"

#include <algorithm>
#include <utility>

namespace isobit::score {

bool Group::can_share(const Encode& a, const Encode& b, const FileOptions& options) {
  return options.pairing != Pairing::kDistorted && a.start() == b.start() &&
         a.agreement().target == b.agreement().target && a.agreement().reference == b.agreement().reference;
}

Group::Group(Stream& reference, std::vector<Encode*> encodes, const metrics::Suite& suite,
             const FileOptions& options, engine::Placement placement, ThreadPool& pool)
    : encodes_(std::move(encodes)),
      options_(options),
      fitting_(reference.path(), reference.info(), encodes_.front()->agreement().reference,
               encodes_.front()->agreement().target, options.conform),
      thumbnailer_(placement.device),
      all_on_device_(std::ranges::count(placement.places, engine::Place::kDevice) ==
                     std::ssize(placement.places)),
      scorer_(suite, encodes_.front()->agreement().target, encodes_.size(), std::move(placement), pool),
      start_(encodes_.front()->start()) {
  // With only the encode's frames, which pair starts the range is not known in advance.
  const int64_t first =
      options.pairing == Pairing::kDistorted ? 0 : std::max<int64_t>(options.first - start_, 0);
  const metrics::Margin context = suite.margin(first);
  begin_ = first - context.before;
  // The pair after a range shows whether the clip goes on, and how.
  needed_after_ = std::max(context.after, options.mergeable ? 1 : 0);
  if (options.frame_bytes > 0)
    scorer_.hold_at_most(options.frame_bytes * encodes_.size() / options.distorted.size());
  read_into_pools();
}

void Group::read_into_pools() {
  for (Encode* encode : encodes_) {
    if (!encode->ended()) encode->stream().use(scorer_.make_frame_pool(encode->stream().info().format));
  }
}

void Group::move_to(engine::Placement placement) {
  scorer_.move_to(std::move(placement));
  read_into_pools();
}

bool Group::wants(int64_t frame) const {
  return (frame < options_.end || after_ < needed_after_) && !std::ranges::all_of(encodes_, &Encode::ended);
}

bool Group::has_pair() const {
  return !std::ranges::all_of(encodes_, &Encode::ended) &&
         (options_.pairing != Pairing::kDistorted || encodes_.front()->fresh());
}

void Group::pass(const NumberedFrame& reference) {
  if (reference.number < start_) return;
  for (Encode* encode : encodes_) encode->attempt([&] { encode->pass(reference); });
  if (has_pair()) begin_ = std::max(begin_, ++pairs_);
}

void Group::add(const NumberedFrame& reference) {
  if (reference.number < start_) return;
  const engine::AnyFrame framed = fitting_.apply(reference);
  std::vector<std::optional<engine::AnyFrame>> distorted(encodes_.size());
  for (size_t i = 0; i < encodes_.size(); ++i) {
    encodes_[i]->attempt([&] { distorted[i] = encodes_[i]->pair(reference, framed, thumbnailer_); });
  }
  if (!has_pair()) return;
  const int64_t index = pairs_++;
  if (index < begin_) return;

  const bool within = reference.number >= options_.first && reference.number < options_.end;
  ++(within ? within_ : reference.number < options_.first ? before_ : after_);
  const bool scored = within && index % options_.subsample == 0;
  for (Encode* encode : encodes_) {
    if (scored && !encode->ended()) encode->keep(reference);
  }
  scorer_.add(framed, distorted, scored);
}

bool Group::follows_tail() const { return std::ranges::any_of(encodes_, &Encode::follows_tail); }

void Group::see_tail(const NumberedFrame& reference) {
  for (Encode* encode : encodes_) {
    encode->see_tail(reference, thumbnailer_);
    // One program may write all the pipes, and would wait at one that is no longer read.
    if (!wants(reference.number + 1)) encode->stream().close();
  }
}

void Group::reference_ended() {
  for (Encode* encode : encodes_) encode->attempt([&] { encode->reference_ended(); });
}

metrics::Scores Group::scores_of(size_t video) {
  const size_t end = std::min<size_t>(scorer_.frames(video), before_ + within_);
  metrics::Scores scores = scorer_.finish(video, std::min<size_t>(before_, end), end);
  for (metrics::Series& series : scores.series) {
    size_t kept = 0;
    for (int64_t i = 0; i < std::ssize(series.values); ++i) {
      if ((begin_ + before_ + i) % options_.subsample == 0) series.values[kept++] = series.values[i];
    }
    series.values.resize(kept);
  }
  return scores;
}

void Group::finish() {
  for (size_t i = 0; i < encodes_.size(); ++i) {
    encodes_[i]->attempt([&] {
      encodes_[i]->describe(fitting_);
      Result& result = encodes_[i]->result();
      result.scores = scores_of(i);
      result.list_warnings();
    });
  }
}

}  // namespace isobit::score
