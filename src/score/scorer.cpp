#include "score/scorer.h"

#include <utility>

namespace isobit::score {
namespace {

std::vector<bool> every_frame_of(const metrics::Suite& suite) {
  std::vector<bool> every_frame(suite.kernels().size());
  for (size_t i = 0; i < every_frame.size(); ++i) {
    every_frame[i] = engine::sees_every_frame(*suite.kernels()[i]) || suite.reads_every_frame(i);
  }
  return every_frame;
}

}  // namespace

engine::KernelList kernels_of(const metrics::Suite& suite) {
  engine::KernelList kernels;
  for (const auto& kernel : suite.kernels()) kernels.push_back(kernel.get());
  return kernels;
}

Scorer::Scorer(const metrics::Suite& suite, const Format& format, size_t videos, engine::Placement placement,
               ThreadPool& pool)
    : suite_(suite),
      format_(format),
      pool_(pool),
      added_(videos),
      held_(videos, std::vector<std::vector<uint64_t>>(suite.kernels().size())),
      earlier_(1 + videos),
      engine_(kernels_of(suite), every_frame_of(suite), format, static_cast<int>(videos),
              std::move(placement), pool, [this](std::span<const kernels::Sums> sums) { collect(sums); }) {
  for (size_t video = 0; video < videos; ++video) collectors_.emplace_back(suite, format);
}

FramePool Scorer::make_frame_pool(const Format& format) const {
  if (!engine_.device()) return FramePool(format);
  return FramePool(format,
                   [device = engine_.device()](size_t size) { return device->allocate_pinned(size); });
}

std::vector<engine::AnyFrame> Scorer::History::advance(const engine::AnyFrame& frame, int length) {
  while (std::ssize(frames) < length) frames.push_back(frame);
  std::vector<engine::AnyFrame> before(frames.begin(), frames.end());
  frames.push_front(frame);
  frames.pop_back();
  return before;
}

void Scorer::add(const engine::AnyFrame& reference,
                 std::span<const std::optional<engine::AnyFrame>> distorted, bool scored) {
  engine::Job job{engine_.admit(reference), {}, {}};
  job.earlier = earlier_.front().advance(job.reference, engine_.history());
  job.scored = scored_.emplace_back(scored || collected_ + scored_.size() == 0);
  std::vector<std::vector<engine::AnyFrame>> pasts;
  for (size_t video = 0; video < distorted.size(); ++video) {
    if (!distorted[video]) continue;
    job.distorted.push_back(engine_.admit(*distorted[video]));
    pasts.push_back(earlier_[1 + video].advance(job.distorted.back(), engine_.distorted_history()));
    ++added_[video];
  }
  for (int back = 0; back < engine_.distorted_history(); ++back) {
    for (const std::vector<engine::AnyFrame>& past : pasts) job.earlier_distorted.push_back(past[back]);
  }
  engine_.submit(std::move(job));
}

void Scorer::collect(std::span<const kernels::Sums> sums) {
  std::vector<std::span<const uint64_t>> own(sums.size());
  size_t row = 0;
  for (size_t video = 0; video < collectors_.size(); ++video) {
    if (collected_ >= added_[video]) continue;
    for (size_t i = 0; i < sums.size(); ++i) {
      const kernels::Kernel& kernel = *suite_.kernels()[i];
      own[i] = sums[i].subspan(kernel.needs().distorted ? row * kernel.row_words(format_) : 0,
                               kernel.row_words(format_));
      if (engine_.runs_on_every_frame(i)) continue;
      if (scored_.front()) held_[video][i].assign(own[i].begin(), own[i].end());
      own[i] = held_[video][i];
    }
    collectors_[video].add(own);
    ++row;
  }
  ++collected_;
  scored_.pop_front();
}

metrics::Scores Scorer::finish(size_t video, size_t first, size_t end) {
  drain();
  return std::move(collectors_[video]).finish(first, end, pool_);
}

}  // namespace isobit::score
