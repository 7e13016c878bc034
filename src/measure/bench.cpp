#include "measure/bench.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "kernels/patterns.h"
#include "kernels/targets.h"
#include "media/source.h"
#include "metrics/pooling.h"
#include "plan/timer.h"
#include "score/run.h"

namespace isobit::measure {
namespace {

// The clip is longer than any cache holds at 1080p, and takes no more than 2 GiB.
size_t clip_length(const Format& format) {
  return std::clamp<size_t>((size_t{1} << 30) / FrameLayout(format, format.planes()).size, 2, 32);
}

// The reference's frames, and the distorted ones.
using Clip = std::array<std::vector<Frame>, 2>;

Clip paint_clip(const Format& format, ThreadPool& pool) {
  FramePool frames(format);
  Clip clip;
  for (std::vector<Frame>& video : clip) video.resize(clip_length(format));
  pool.parallel_for(2 * clip_length(format), [&](size_t i) {
    Frame& frame = clip[i % 2][i / 2] = frames.take();
    kernels::paint(frame, kernels::Pattern::kNatural, 1, static_cast<int>(i / 2), static_cast<int>(i % 2));
  });
  return clip;
}

// The bench converts nothing.
void require_match(const media::StreamInfo& reference, const media::StreamInfo& distorted,
                   const std::string& path) {
  const auto describe = [](const Format& format) {
    return format.describe() + (format.colour.full_range ? " in full range" : "");
  };
  if (describe(distorted.format) == describe(reference.format)) return;
  throw InputError("{}: it is {} and the reference is {}; convert it to match first", path,
                   describe(distorted.format), describe(reference.format));
}

Clip read_clip(const BenchOptions& options, ThreadPool& pool, double& frame_rate) {
  const std::array sources = {media::open_source(options.reference, {.pool = &pool}),
                              media::open_source(options.distorted, {.pool = &pool})};
  require_match(sources[0]->info(), sources[1]->info(), options.distorted);
  frame_rate = sources[0]->info().frame_rate;
  FramePool frames(sources[0]->info().format);
  Clip clip;
  while (clip[0].size() < clip_length(frames.format())) {
    const std::array pair = {sources[0]->read(frames), sources[1]->read(frames)};
    if (!pair[0] || !pair[1]) break;
    for (size_t i = 0; i < 2; ++i) clip[i].push_back(pair[i]->frame);
  }
  return clip;
}

Frame copy_into(FramePool& pool, const Picture& picture) {
  Frame frame = pool.take();
  for (int plane = 0; plane < picture.format.planes(); ++plane) {
    for (int y = 0; y < picture.format.plane_height(plane); ++y) {
      std::memcpy(frame.writable_row(plane, y), picture.planes[plane].row<std::byte>(y),
                  picture.format.row_bytes(plane));
    }
  }
  return frame;
}

std::vector<engine::AnyFrame> put(const std::vector<Frame>& video, FramesOn where,
                                  const score::Scorer& scorer) {
  const auto device = scorer.device();
  if (where != FramesOn::kHost && !device)
    throw UsageError("--frames-on pinned and device need a fabric that is a device");
  FramePool pinned = scorer.make_frame_pool(video.front().picture.format);
  std::vector<engine::AnyFrame> placed;
  for (const Frame& frame : video) {
    if (where == FramesOn::kHost) placed.emplace_back(frame);
    if (where == FramesOn::kPinned) placed.emplace_back(copy_into(pinned, frame.picture));
    if (where == FramesOn::kDevice) placed.emplace_back(engine::copy_to_device(*device, frame.picture));
  }
  return placed;
}

double mean_of(const metrics::Scores& scores, const std::string& name) {
  return metrics::pool(std::ranges::find(scores.series, name, &metrics::Series::name)->values).mean;
}

}  // namespace

BenchResult bench(const metrics::Suite& requested, const BenchOptions& options) {
  score::Run run({.fabric = options.fabric,
                  .placing = {.frames_on_device = options.frames_on == FramesOn::kDevice},
                  .threads = options.threads});
  ThreadPool& pool = run.threads();
  if (options.reference.empty()) requested.for_video(options.format).check("--size");
  double frame_rate = 25;  // Of synthetic frames.
  const Clip clip =
      options.reference.empty() ? paint_clip(options.format, pool) : read_clip(options, pool, frame_rate);
  const Format format = clip[0].at(0).picture.format;
  const metrics::Suite suite = requested.for_video(format, frame_rate);
  suite.check(options.reference);
  score::Scorer& once = run.add({suite});
  score::Scorer& timed = run.add({suite});
  run.start();
  const std::vector<engine::AnyFrame> reference = put(clip[0], options.frames_on, once);
  const std::vector<engine::AnyFrame> distorted = put(clip[1], options.frames_on, once);
  const auto add_next = [&](score::Scorer& scorer, bool within = true) {
    const size_t at = scorer.frames(0) % reference.size();
    scorer.add(reference[at], std::array{std::optional(distorted[at])}, 0, within);
  };

  BenchResult result{.format = format,
                     .fabric = {},
                     .device = {},
                     .threads = pool.size(),
                     .series = suite.headline().front(),
                     .clip_frames = reference.size(),
                     .choices = suite.choices()};
  while (once.frames(0) < reference.size()) add_next(once);
  result.mean = mean_of(once.finish(0), result.series);

  // The warm-up gives every channel its buffers, and lets a GPU raise its clock.
  plan::Clock::time_point start = plan::Clock::now();
  while (plan::seconds_since(start) < options.seconds / 4 ||
         timed.frames(0) < timed.views().front().engine().most_frames_held())
    add_next(timed, false);
  timed.drain();
  const size_t first = timed.frames(0);
  start = plan::Clock::now();
  do add_next(timed);
  while (plan::seconds_since(start) < options.seconds);
  timed.finish(0);
  result.seconds = plan::seconds_since(start);
  result.frames = timed.frames(0) - first;

  const score::RunInfo info = run.describe();
  if (!info.fallbacks.empty()) throw DeviceError("{}", info.fallbacks.front());
  result.fabric = info.steps.begin()->second;
  result.device = timed.device()           ? timed.device()->info().name
                  : result.fabric == "cpu" ? kernels::simd_targets().front()
                                           : "scalar";
  return result;
}

}  // namespace isobit::measure
