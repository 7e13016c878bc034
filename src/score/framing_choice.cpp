#include "score/framing_choice.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <tuple>
#include <vector>

#include "base/error.h"
#include "base/integer.h"
#include "score/other_moment.h"
#include "score/starts.h"

namespace isobit::score {
namespace {

using media::Window;
using Reshape = ConformOptions::Reshape;

// In hundredths of a side: what an edge may lose unasked, how far a cut is looked for so that it can be
// refused, and how far with --crop.
constexpr int kSmallCut = 5;
constexpr int kReach = 15;
constexpr int kCropReach = 75;
// Fast scalers that shrink a picture and scale it back can move an edge by this many samples.
constexpr int kMostScalersDrift = 12;
// Parts whose displayed shapes differ by more than this are not scaled to each other.
constexpr double kMostStretch = 0.053;

// FFmpeg gives each field of such a stream as a picture of half the height.
void refuse_coded_fields(const media::StreamInfo& reference, const media::StreamInfo& distorted,
                         const std::string& path) {
  const auto is_halved = [](const media::StreamInfo& info, const media::StreamInfo& other) {
    return info.codec == "hevc" && info.fields != Fields::kProgressive &&
           Shape::of(info).stored_ratio() > 1.25 * Shape::of(other).stored_ratio();
  };
  if (!is_halved(reference, distorted) && !is_halved(distorted, reference)) return;
  throw InputError(
      "{}: {} is field-coded HEVC, with a picture for each field; join them with FFmpeg's weave filter", path,
      is_halved(distorted, reference) ? "it" : "the reference");
}

Window stated_window(const std::optional<Window>& stated, const Format& format, const char* option,
                     const std::string& path) {
  if (!stated) return Window::whole(format);
  if (stated->left + stated->width <= format.width && stated->top + stated->height <= format.height)
    return *stated;
  throw InputError("{}: {} {}x{}+{}+{} does not lie within the picture, which is {}x{}", path, option,
                   stated->width, stated->height, stated->left, stated->top, format.width, format.height);
}

// The places in a tag's window, and in a picture that shows all `stored` samples as `length`, of one of the
// window's edges. It moves inwards, by `way`, to where the two pictures' samples have a border in common.
std::pair<int, int> common_edge(int edge, int way, int stored, int length) {
  constexpr int kMostSteps = 8;
  const int64_t scaled = int64_t{edge} * length;
  const auto first = static_cast<int>(way > 0 ? ceil_div<int64_t>(scaled, stored) : scaled / stored);
  std::pair<int, int> best;
  std::pair<int64_t, bool> least = {INT64_MAX, true};
  for (int step = 0; step < std::clamp(length / 16, 1, kMostSteps); ++step) {
    const int64_t own = first + way * step;
    const int64_t other = (2 * own * stored + length) / (2 * int64_t{length});
    // Within an eighth of a sample, a border that keeps chroma in step prevails.
    const std::pair error(8 * std::abs(own * stored - other * length) / length,
                          (own | (other - edge)) % 2 != 0);
    if (error < least) {
      least = error;
      best = {static_cast<int>(other), static_cast<int>(own)};
    }
  }
  return best;
}

// The windows in the tagged video and in the other, if the other shows what the tag hides.
std::optional<std::pair<Window, Window>> with_tag_ignored(const media::StreamInfo& tagged,
                                                          const Format& other) {
  if (!tagged.crop) return std::nullopt;
  const Window& shown = tagged.crop->window;
  const auto [left, other_left] = common_edge(shown.left, 1, tagged.crop->width, other.width);
  const auto [right, other_right] =
      common_edge(shown.left + shown.width, -1, tagged.crop->width, other.width);
  const auto [top, other_top] = common_edge(shown.top, 1, tagged.crop->height, other.height);
  const auto [bottom, other_bottom] =
      common_edge(shown.top + shown.height, -1, tagged.crop->height, other.height);
  if (right <= left || bottom <= top || other_right <= other_left || other_bottom <= other_top)
    return std::nullopt;
  return std::pair(Window{left - shown.left, top - shown.top, right - left, bottom - top},
                   Window{other_left, other_top, other_right - other_left, other_bottom - other_top});
}

bool is_small_cut(const Window& window, const Format& format) {
  const int across = std::max(window.left, format.width - window.left - window.width);
  const int down = std::max(window.top, format.height - window.top - window.height);
  return 100 * across <= kSmallCut * format.width && 100 * down <= kSmallCut * format.height;
}

bool is_one_size(const Format& a, const Format& b) { return Window::whole(a) == Window::whole(b); }

class Framer {
 public:
  struct Finding {
    Overlap overlap;
    bool is_tag = false;
    int64_t misfit = 0;
  };

  Framer(Stream& reference, Stream& distorted, bool crops)
      : streams_{&reference, &distorted},
        reference_(reference.info()),
        distorted_(distorted.info()),
        crops_(crops) {}

  // Samples that are out of step show a false reading or none, and that in turn hides the true start from the
  // alignment. So a reading that is not the expected one is held against that at a guessed start.
  std::optional<Finding> find_at_any_start(const Overlap& plain, Sampler& sampler) const {
    std::optional<Finding> found = find(plain, sampler);
    if (found ? found->overlap == plain && expects_plain() : is_untouched()) return found;
    // A reading of pictures that stand still holds at any start.
    const int64_t patience = found ? 32 : 256;
    for (const Start& start : guess_starts(*streams_[0], *streams_[1], patience)) {
      const std::optional<Finding> other = find_near(plain, start.offset);
      if (other && (!found || is_better(*other, *found))) found = other;
    }
    return found;
  }

  // The reading that the pictures bear out, if any. A few samples are tried, and then more. One is enough to
  // confirm a picture that is plainly in place, or plainly scaled.
  std::optional<Finding> find(const Overlap& plain, Sampler& sampler) const {
    const bool is_alike = same_shape(reference_, distorted_);
    std::vector<const SampledPair*> samples;
    size_t next = 0;
    for (const size_t count : {size_t{1}, size_t{4}, Sampler::kMostSamples}) {
      if (count == 1 && !expects_plain()) continue;
      const size_t before = samples.size();
      for (const SampledPair* pair = nullptr; next < count && (pair = sampler.at(next)) != nullptr; ++next) {
        if (is_one_size(pair->reference.frame.picture.format, reference_.format) &&
            is_one_size(pair->distorted.frame.picture.format, distorted_.format))
          samples.push_back(pair);
      }
      // The reading of a single sample stands where the videos have no more.
      if (samples.empty() || (samples.size() == before && count != 4)) break;
      const OverlapTrial trial(pictures_of(samples));
      if (is_untouched() && trial.is_in_place()) return Finding{plain};
      const std::optional<Finding> found = judge(trial, plain);
      if (found && found->overlap == plain) return found;
      if (count == 1) continue;
      if (found && is_alike && !found->is_tag &&
          is_other_moment(*streams_[0], *streams_[1], samples, found->overlap))
        break;
      // What four samples leave in doubt is starved or out of step, and more would not help.
      if (found || expects_plain()) return found;
    }
    return std::nullopt;
  }

 private:
  // A guess may be a few frames off. A reading that scales or shifts the picture then makes up for that.
  std::optional<Finding> find_near(const Overlap& plain, int64_t offset) const {
    const auto find_at = [&](int64_t tried) {
      Sampler sampler(*streams_[0], *streams_[1], Pairing::kAuto, tried);
      return find(plain, sampler);
    };
    std::optional<Finding> best = find_at(offset);
    for (const int step : {4, -4, 2, -2, 1, -1}) {
      // Beside a cut, one frame is enough to spoil a sample.
      if (best ? is_simple(best->overlap) : std::abs(step) > 1) continue;
      const std::optional<Finding> other = find_at(offset + step);
      if (!other || (best && !is_better(*other, *best))) continue;
      best = other;
      offset += step;
    }
    return best;
  }

  // In a pan or a zoom, a picture that is shifted or scaled fits nearly as well as one of the right moment.
  bool is_better(const Finding& one, const Finding& other) const {
    const auto cost = [&](const Finding& found) { return found.misfit * (is_simple(found.overlap) ? 3 : 4); };
    return cost(one) < cost(other);
  }

  // Whether one picture is whole, and the other is too or has a part of that size.
  bool is_simple(const Overlap& overlap) const {
    const auto& [ours, theirs] = overlap;
    const int whole =
        (ours == Window::whole(reference_.format)) + (theirs == Window::whole(distorted_.format));
    return whole == 2 || (whole == 1 && ours.width == theirs.width && ours.height == theirs.height);
  }

  static OverlapTrial::Pictures pictures_of(const std::vector<const SampledPair*>& samples) {
    OverlapTrial::Pictures pictures;
    for (const SampledPair* pair : samples)
      pictures.emplace_back(pair->reference.frame.picture, pair->distorted.frame.picture);
    return pictures;
  }

  // Whether nothing but the pictures could show that an edge has moved.
  bool is_untouched() const {
    return is_one_size(reference_.format, distorted_.format) && reference_.crop == distorted_.crop;
  }

  bool expects_plain() const {
    return same_shape(reference_, distorted_) && (!has_near_size() || is_untouched());
  }

  bool has_near_size() const {
    const auto is_near = [](int a, int b) { return 100 * std::abs(a - b) <= 2 * kSmallCut * std::max(a, b); };
    return is_near(reference_.format.width, distorted_.format.width) &&
           is_near(reference_.format.height, distorted_.format.height);
  }

  // A fast scaler that shrinks a picture runs up to two samples past its far edges, and they grow if it is
  // scaled back. Real padding that is so slight shows in the shape.
  bool is_scalers_overrun(const Overlap& overlap) const {
    const int most = is_untouched() ? kMostScalersDrift : has_near_size() ? 0 : 2;
    const Shape shape = Shape::of(reference_);
    const auto distortion = [&](const Window& part) {
      return std::abs(Shape::of(distorted_, part).stored_ratio() - shape.stored_ratio());
    };
    const Window whole = Window::whole(distorted_.format);
    constexpr double kRounding = 1e-9;
    return std::max(overlap.distorted.left, overlap.distorted.top) <= 1 &&
           overlap.reference == Window::whole(reference_.format) &&
           whole.width - overlap.distorted.width <= most && whole.height - overlap.distorted.height <= most &&
           distortion(overlap.distorted) + kRounding > distortion(whole);
  }

  // A reading of two pictures of one size must gain by moving them, and not by leaving out a damaged edge.
  // Scalers and filters move a picture by up to a sample, so that needs more proof. Fast ones that blur a
  // picture by scaling it down and up move it further, and that is part of their damage.
  static bool gains_by_moving(const OverlapTrial& trial, const Overlap& overlap, const Misfit& found) {
    if (found.is_blurred() && overlap.displacement() <= kMostScalersDrift) return false;
    const int64_t share = found.share() * (overlap.displacement() > 1 ? 2 : 4);
    return share < trial.misfit({overlap.reference, overlap.reference}).share() &&
           share < trial.misfit({overlap.distorted, overlap.distorted}).share();
  }

  // The readings come in order of their simplicity, and a later one must be clearly better.
  std::optional<Finding> judge(const OverlapTrial& trial, const Overlap& plain) const {
    Finding best{plain};
    Misfit least = trial.misfit(plain);
    int64_t overrun = INT64_MAX;  // It is no reading, and nor is one that fits no better.
    const auto consider = [&](const Overlap& overlap, bool is_tag) {
      const Shape shape = Shape::of(reference_, overlap.reference);
      if (overlap == best.overlap || !shape.is_near(Shape::of(distorted_, overlap.distorted), kMostStretch))
        return;
      const Misfit found = trial.misfit(overlap);
      if (!is_tag && is_scalers_overrun(overlap)) overrun = std::min(overrun, found.share());
      if (found.share() >= overrun || !found.is_clearly_below(least) ||
          (is_untouched() && !gains_by_moving(trial, overlap, found)))
        return;
      best = {overlap, is_tag};
      least = found;
    };
    if (const auto parts = with_tag_ignored(reference_, distorted_.format))
      consider({parts->first, parts->second}, true);
    if (const auto parts = with_tag_ignored(distorted_, reference_.format))
      consider({parts->second, parts->first}, true);
    if (crops_ || has_near_size()) consider(trial.best_unscaled(0), false);
    consider(trial.best_scaled(kReach), false);
    if (crops_) consider(trial.best_scaled(kCropReach), false);
    if (has_near_size()) consider(trial.best_unscaled(kReach), false);
    best.misfit = least.share();
    return least.matches() ? std::optional(best) : std::nullopt;
  }

  std::array<Stream*, 2> streams_;
  const media::StreamInfo& reference_;
  const media::StreamInfo& distorted_;
  bool crops_;
};

}  // namespace

FramingChoice choose_framing(Stream& reference_stream, Stream& distorted_stream,
                             const ConformOptions& options, Sampler& sampler, bool knows_start) {
  const media::StreamInfo& reference = reference_stream.info();
  const media::StreamInfo& distorted = distorted_stream.info();
  const std::string& path = distorted_stream.path();
  refuse_coded_fields(reference, distorted, path);
  Overlap plain{stated_window(options.reference_window, reference.format, "--reference-crop", path),
                stated_window(options.distorted_window, distorted.format, "--distorted-crop", path)};
  if (options.reshape == Reshape::kStretch) return {plain};
  const Shape ours = Shape::of(reference, plain.reference);
  const Shape theirs = Shape::of(distorted, plain.distorted);
  const bool crops = options.reshape == Reshape::kCrop;
  const bool is_alike = same_shape(ours, theirs);
  if (crops && !is_alike) crop_to_middle(ours, theirs, plain.reference, plain.distorted);

  const bool is_stated = options.reference_window || options.distorted_window;
  const bool has_tag = reference.crop || distorted.crop;
  const bool is_in_reach = crops || has_tag || ours.is_near(theirs, 0.01 * 2 * (kSmallCut + 1));
  std::optional<Framer::Finding> found;
  if (!is_stated && is_in_reach) {
    const Framer framer(reference_stream, distorted_stream, crops);
    found = knows_start ? framer.find(plain, sampler) : framer.find_at_any_start(plain, sampler);
  }

  if (found && found->overlap != plain) {
    const Overlap& overlap = found->overlap;
    const bool cuts_reference = overlap.reference != Window::whole(reference.format);
    const std::string step = cuts_reference
                                 ? "reference " + describe_crop(reference.format, overlap.reference)
                                 : describe_crop(distorted.format, overlap.distorted);
    if (options.strict) throw InputError("{}: --strict refuses a conversion: {}", path, step);
    if (crops || found->is_tag ||
        (is_small_cut(overlap.reference, reference.format) &&
         is_small_cut(overlap.distorted, distorted.format)))
      return {overlap};
    throw InputError(
        "{}: it matches only {}{}, which is more than {}% at an edge; give --crop to score the part "
        "that both have, whatever their aspect ratios",
        path, cuts_reference ? "the " : "when ", step, kSmallCut);
  }
  if (crops || is_alike || (found && ours.is_near(theirs, kMostStretch))) return {plain};
  std::string refusal = fmt::format(
      "{}: its aspect ratio is not the reference's: {} against {}; give --crop to score the part that both "
      "have, or --stretch",
      path, theirs.describe(), ours.describe());
  if (found || is_stated || !is_in_reach) throw InputError("{}", refusal);
  return {plain, std::move(refusal)};
}

}  // namespace isobit::score
