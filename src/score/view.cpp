#include "score/view.h"

#include <algorithm>
#include <utility>

namespace isobit::score {
namespace {

// Gives the `length` frames before this one, and remembers it. The first frame stands in for those before it.
std::vector<engine::AnyFrame> advance(std::deque<engine::AnyFrame>& history, const engine::AnyFrame& frame,
                                      int length) {
  history.resize(length, frame);
  std::vector<engine::AnyFrame> before(history.begin(), history.end());
  history.push_front(frame);
  history.pop_back();
  return before;
}

bool has_alpha(const engine::AnyFrame& frame) {
  const Frame* host = std::get_if<Frame>(&frame);
  return host != nullptr && host->picture.alpha.data != nullptr;
}

}  // namespace

void View::add_kernel(const kernels::Kernel& kernel, bool every_frame, int video, Sink sink) {
  if (videos_.empty() || videos_.back() != video) videos_.push_back(video);
  uses_.push_back({&kernel, every_frame || engine::sees_every_frame(kernel), video, std::move(sink)});
}

// A kernel that all the videos use runs once, and so shares its work on the reference.
plan::Workload::Part View::part(std::span<const kernels::Offer> pairs) {
  passes_.clear();
  for (Use& use : uses_) {
    const bool shared = !use.kernel->needs().distorted ||
                        std::ranges::count(uses_, use.kernel, &Use::kernel) == std::ssize(videos_);
    use.pass = shared ? std::ranges::find(passes_, use.kernel, &engine::Pass::kernel) - passes_.begin()
                      : passes_.size();
    if (use.pass == passes_.size())
      passes_.push_back({use.kernel, use.every_frame, shared ? std::nullopt : std::optional(use.video)});
  }
  const auto is_converted = [&](int video) {
    return kernels::needs_conforming(pairs[video].distorted, form_);
  };
  const int reference = kernels::needs_conforming(pairs[videos_.front()].reference, form_) ? 1 : 0;
  return {form_, passes_, static_cast<int>(videos_.size()),
          reference + static_cast<int>(std::ranges::count_if(videos_, is_converted))};
}

void View::place(engine::Placement placement, ThreadPool& pool) {
  if (engine_) return engine_->move_to(std::move(placement));
  earlier_.resize(1 + videos_.size());
  engine_.emplace(passes_, form_, static_cast<int>(videos_.size()), std::move(placement), pool,
                  [this](std::span<const kernels::Sums> sums) { collect(sums); });
}

void View::add(const engine::AnyFrame& reference, std::span<const std::optional<engine::AnyFrame>> distorted,
               bool scored) {
  if (std::ranges::none_of(videos_, [&](int video) { return distorted[video].has_value(); })) return;
  if (!two_backdrops_ || !has_alpha(reference)) return submit(reference, distorted, scored, Backdrop::kMid);
  for (const Backdrop backdrop : {Backdrop::kDark, Backdrop::kLight})
    submit(reference, distorted, scored, backdrop);
}

void View::submit(const engine::AnyFrame& reference,
                  std::span<const std::optional<engine::AnyFrame>> distorted, bool scored,
                  Backdrop backdrop) {
  const auto admit = [&](const engine::AnyFrame& frame) {
    if (!has_alpha(frame)) return engine_->admit(frame);
    return engine_->admit(media::seen_over(std::get<Frame>(frame).picture, backdrop, form_.depth));
  };
  engine::Job job{.reference = admit(reference), .earlier = {}, .distorted = {}, .scored = scored};
  job.earlier = advance(earlier_.front(), job.reference, engine_->history());
  std::vector<std::vector<engine::AnyFrame>> pasts;
  for (size_t i = 0; i < videos_.size(); ++i) {
    if (!distorted[videos_[i]]) continue;
    job.videos.push_back(videos_[i]);
    job.distorted.push_back(admit(*distorted[videos_[i]]));
    pasts.push_back(advance(earlier_[1 + i], job.distorted.back(), engine_->distorted_history()));
  }
  for (int back = 0; back < engine_->distorted_history(); ++back) {
    for (const std::vector<engine::AnyFrame>& past : pasts) job.earlier_distorted.push_back(past[back]);
  }
  pending_.push_back({job.videos, scored, backdrop});
  engine_->submit(std::move(job));
}

void View::collect(std::span<const kernels::Sums> sums) {
  const auto [videos, scored, backdrop] = std::move(pending_.front());
  pending_.pop_front();
  for (Use& use : uses_) {
    const size_t place = std::ranges::lower_bound(videos, use.video) - videos.begin();
    if (place == videos.size() || videos[place] != use.video) continue;
    const size_t words = use.kernel->row_words(form_);
    const std::span<const uint64_t> all = sums[use.pass];
    const std::span<const uint64_t> row = all.subspan(all.size() > words ? place * words : 0, words);
    if (use.every_frame && backdrop == Backdrop::kMid) {
      use.sink(row);
      continue;
    }
    if (use.every_frame || scored) {
      if (backdrop != Backdrop::kLight) use.held.clear();
      use.held.insert(use.held.end(), row.begin(), row.end());
    }
    if (backdrop != Backdrop::kDark) use.sink(use.held);
  }
}

}  // namespace isobit::score
