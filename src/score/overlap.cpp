#include "score/overlap.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <tuple>

namespace isobit::score {
namespace {

enum Axis : uint8_t { kAcross, kDown };

// A picture is cut into this many bands along an axis, and each is averaged into one line.
constexpr int kBands = 8;
// A band has at most about so many of its rows or columns read.
constexpr int kMostLines = 64;
// Means are in this fraction of an 8-bit level, and places in this fraction of a sample.
constexpr int64_t kLevel = 16;
constexpr int64_t kSample = 256;

struct Span {
  int start = 0;
  int end = 0;

  int length() const { return end - start; }
  friend bool operator==(const Span&, const Span&) = default;
};
// Of the reference and of the encode.
using Spans = std::array<Span, 2>;

Axis other_than(Axis axis) { return axis == kAcross ? kDown : kAcross; }

Spans spans_of(const Overlap& overlap, Axis axis) {
  const auto span = [&](const media::Window& in) {
    return axis == kAcross ? Span{in.left, in.left + in.width} : Span{in.top, in.top + in.height};
  };
  return {span(overlap.reference), span(overlap.distorted)};
}

Overlap with_spans(Overlap overlap, Axis axis, const Spans& spans) {
  for (const auto& [in, span] : {std::pair(&overlap.reference, spans[0]), {&overlap.distorted, spans[1]}}) {
    (axis == kAcross ? in->left : in->top) = span.start;
    (axis == kAcross ? in->width : in->height) = span.length();
  }
  return overlap;
}

// The running total of a band's means along an axis, from 0 before its first sample.
using Line = std::vector<int32_t>;

template <class Sample>
Line average_band(const Plane& plane, int depth, Axis axis, Span band) {
  Line line((axis == kAcross ? plane.width : plane.height) + 1);
  // The step is odd so that both fields count. Columns cost little, and are all read.
  const int step = axis == kAcross ? band.length() / kMostLines | 1 : 1;
  if (axis == kAcross) {
    for (int y = band.start; y < band.end; y += step)
      std::transform(line.begin() + 1, line.end(), plane.row<Sample>(y), line.begin() + 1, std::plus());
  } else {
    for (int y = 0; y < plane.height; ++y)
      line[y + 1] = std::accumulate(plane.row<Sample>(y) + band.start, plane.row<Sample>(y) + band.end, 0);
  }
  const int64_t divisor = int64_t{(band.length() + step - 1) / step} << (depth - 8);
  for (size_t i = 1; i < line.size(); ++i)
    line[i] = line[i - 1] + static_cast<int32_t>(kLevel * line[i] / divisor);
  return line;
}

// Both videos' lines along one axis, within an overlap's spans on the other.
class Lines {
 public:
  Lines(const OverlapTrial::Pictures& pictures, const Overlap& overlap, Axis axis) {
    const Spans spans = spans_of(overlap, other_than(axis));
    const int bands = std::min({kBands, spans[0].length(), spans[1].length()});
    count_ = pictures.size() * bands;
    for (const int side : {0, 1}) {
      for (size_t place = 0; const auto& pair : pictures) {
        const Picture& picture = side == 0 ? pair.first : pair.second;
        const auto average = picture.format.depth > 8 ? average_band<uint16_t> : average_band<uint8_t>;
        const auto edge = [&](int band) { return spans[side].start + spans[side].length() * band / bands; };
        for (int band = 0; band < bands; ++band) {
          const Line line = average(picture.planes[picture.format.detailed_plane()], picture.format.depth,
                                    axis, {edge(band), edge(band + 1)});
          totals_[side].resize(std::max(totals_[side].size(), (line.size() + 1) * count_));
          for (size_t i = 0; i < line.size(); ++i) totals_[side][i * count_ + place] = line[i];
          ++place;
        }
      }
    }
  }

  // Both spans are cut into as many cells, which are at least twice `step` wide in the shorter. The steps
  // from cell to cell are compared, so that brightness does not count.
  Misfit misfit(const Spans& spans, int step = 1) const {
    const int cells = std::max(std::min(spans[0].length(), spans[1].length()) / (2 * step), 1);
    const std::vector<int16_t> reference = steps(0, spans[0], cells);
    const std::vector<int16_t> distorted = steps(1, spans[1], cells);
    // A step of an eighth of a level is rounding, and makes flat pictures count as unrelated.
    const int64_t rounding = std::ssize(reference) * (kLevel / 8) * (kLevel / 8) + 1;
    Misfit found{rounding, rounding, rounding / 2};
    // So many products of steps fit 32 bits.
    constexpr size_t kRun = 64;
    for (size_t start = 0; start < reference.size(); start += kRun) {
      int32_t ours = 0;
      int32_t theirs = 0;
      int32_t both = 0;
      for (size_t i = start; i < std::min(start + kRun, reference.size()); ++i) {
        ours += reference[i] * reference[i];
        theirs += distorted[i] * distorted[i];
        both += reference[i] * distorted[i];
      }
      found.differing += int64_t{ours} + theirs - 2 * int64_t{both};
      found.detail += int64_t{ours} + theirs;
      found.encoded += theirs;
    }
    return found;
  }

 private:
  // By cell, and then by line. Every double is a whole number below 2^53, or that times 2^-32, so all is
  // exact.
  std::vector<int16_t> steps(int side, const Span& span, int cells) const {
    std::vector<int16_t> means(cells * count_);
    const auto edge_of = [&](int cell) {
      return kSample * span.start + kSample * span.length() * cell / cells;
    };
    int64_t end = edge_of(0);
    for (int cell = 0; cell < cells; ++cell) {
      const int64_t start = std::exchange(end, edge_of(cell + 1));
      const double* first = &totals_[side][start / kSample * count_];
      const double* last = &totals_[side][end / kSample * count_];
      const auto before = static_cast<double>(start % kSample);
      const auto after = static_cast<double>(end % kSample);
      const int64_t whole_inverse = (int64_t{1} << 32) / (end - start);
      const double inverse_width = static_cast<double>(whole_inverse) * 0x1p-32;
      int16_t* row = &means[cell * count_];
      for (size_t i = 0; i < count_; ++i) {
        const double total = kSample * (last[i] - first[i]) + after * (last[count_ + i] - last[i]) -
                             before * (first[count_ + i] - first[i]);
        row[i] = static_cast<int16_t>(static_cast<int32_t>(total * inverse_width));
      }
    }
    for (size_t i = count_; i < means.size(); ++i)
      means[i - count_] = static_cast<int16_t>(means[i] - means[i - count_]);
    means.resize(means.size() - count_);
    return means;
  }

  size_t count_;
  // The lines side by side, sample after sample, and a row of zeros after them.
  std::array<std::vector<double>, 2> totals_;
};

// A search starts with steps of so many samples of a line.
int coarse_step(int length) {
  constexpr int kCoarseCells = 48;
  return static_cast<int>(std::bit_floor<unsigned>(std::max(length / (2 * kCoarseCells), 1)));
}

// How many samples one of the pictures loses at its start and at its end.
using Cut = std::array<int, 2>;

// The cut of `whole[side]` that matches best, with neither end above `most`. A grid of coarse steps is tried
// first, and then the neighbours of the best at each finer step.
Spans best_cut(const Lines& lines, const Spans& whole, int side, int most) {
  const auto spans = [&](const Cut& cut) {
    Spans found = whole;
    found[side] = {cut[0], whole[side].end - cut[1]};
    return found;
  };
  const int coarser = std::min(whole[0].end, whole[1].end);
  Cut best = {0, 0};
  int step = coarse_step(whole[side].end);
  int64_t least = 0;
  const auto rate = [&](const Cut& cut) {
    return lines.misfit(spans(cut), std::max(step * coarser / whole[side].end, 1)).share();
  };
  const auto consider = [&](const Cut& cut) {
    if (std::min(cut[0], cut[1]) < 0 || std::max(cut[0], cut[1]) > most ||
        spans(cut)[side].length() <= whole[side].end / 4)
      return;
    if (const int64_t share = rate(cut); share < least) {
      least = share;
      best = cut;
    }
  };
  least = rate(best);
  for (int first = 0; first <= most; first += step) {
    for (int last = 0; last <= most; last += step) consider({first, last});
  }
  for (; step > 0; step /= 2) {
    least = rate(best);
    for (Cut from = {-1, -1}; from != best;) {
      from = best;
      for (const int first : {-step, 0, step}) {
        for (const int last : {-step, 0, step}) {
          if (first != 0 || last != 0) consider({from[0] + first, from[1] + last});
        }
      }
    }
  }
  return spans(best);
}

// What the two spans have in common, if sample n of the encode shows sample n + lag of the reference.
Spans lagged(const Spans& spans, int lag) {
  const Span common{std::max(spans[0].start, spans[1].start + lag),
                    std::min(spans[0].end, spans[1].end + lag)};
  return {common, {common.start - lag, common.end - lag}};
}

// The lag that matches best, where the shorter line may stick out of the longer by `most` samples.
Spans best_lag(const Lines& lines, const Spans& whole, int most) {
  const int spare = whole[0].end - whole[1].end;
  const int first = std::min(spare, 0) - most;
  const int last = std::max(spare, 0) + most;
  int best = 0;
  int step = coarse_step(std::min(whole[0].end, whole[1].end));
  const auto rate = [&](int lag) { return lines.misfit(lagged(whole, lag), step).share(); };
  int64_t least = rate(best);
  const auto consider = [&](int lag) {
    if (const int64_t share = lag < first || lag > last ? least : rate(lag); share < least)
      std::tie(least, best) = std::pair(share, lag);
  };
  for (int lag = first / step * step; lag <= last; lag += step) consider(lag);
  for (; step > 0; step /= 2) {
    least = rate(best);
    for (int from = last + 1; from != best;) {
      from = best;
      consider(from - step);
      consider(from + step);
    }
  }
  return lagged(whole, best);
}

Spans place_unscaled(const Lines& lines, const Spans& whole, int reach) {
  const Spans within = best_lag(lines, whole, 0);
  if (reach == 0) return within;
  const Spans shifted = best_lag(lines, whole, within[0].length() * reach / 100);
  return lines.misfit(shifted).is_clearly_below(lines.misfit(within)) ? shifted : within;
}

// Whether the lines are related, and neither half of them would fit better at a small lag.
bool lie_in_place(const Lines& lines, int length) {
  constexpr int kMostLag = 8;
  constexpr int64_t kRelated = Misfit::kUnrelated * 3 / 4;
  if (length < 4 * kMostLag) return true;
  Misfit both;
  for (const Span half : {Span{0, length / 2}, Span{length / 2, length}}) {
    const Misfit plain = lines.misfit({half, half});
    both += plain;
    for (int lag = 1; lag <= kMostLag; lag *= 2) {
      for (const int way : {-1, 1}) {
        if (lines.misfit(lagged({half, half}, way * lag)).share() <
            std::min(plain.share() * 15 / 16, kRelated))
          return false;
      }
    }
  }
  return both.share() < kRelated;
}

Spans place_scaled(const Lines& lines, const Spans& whole, int reach) {
  const Misfit uncut = lines.misfit(whole);
  Spans best = whole;
  int64_t least = uncut.share();
  for (const int side : {0, 1}) {
    const int length = whole[side].end;
    const Spans found = best_cut(lines, whole, side, length * reach / 100);
    // Scalers disagree by up to a sample of the smaller picture about where its edges lie.
    const int lost = length - found[side].length();
    if (lost < 2 || lost * whole[1 - side].end <= length) continue;
    if (const Misfit cut = lines.misfit(found); cut.is_clearly_below(uncut) && cut.share() < least) {
      best = found;
      least = cut.share();
    }
  }
  return best;
}

}  // namespace

int Overlap::displacement() const {
  int most = 0;
  for (const Axis axis : {kAcross, kDown}) {
    const auto [ours, theirs] = spans_of(*this, axis);
    most = std::max({most, std::abs(ours.start - theirs.start), std::abs(ours.end - theirs.end)});
  }
  return most;
}

// A step is below 2^12, and ten pictures have fewer than 2^21 of them, so the product fits.
int64_t Misfit::share() const { return differing * kUnrelated / detail; }

Overlap OverlapTrial::whole() const {
  return {media::Window::whole(pictures_.front().first.format),
          media::Window::whole(pictures_.front().second.format)};
}

Misfit OverlapTrial::misfit(const Overlap& overlap) const {
  Misfit both;
  for (const Axis axis : {kAcross, kDown})
    both += Lines(pictures_, overlap, axis).misfit(spans_of(overlap, axis));
  return both;
}

bool OverlapTrial::is_in_place() const {
  return std::ranges::all_of(std::array{kAcross, kDown}, [&](Axis axis) {
    return lie_in_place(Lines(pictures_, whole(), axis), spans_of(whole(), axis)[0].end);
  });
}

// Lines across match only within half a band of the right place down, so each such place is tried.
Overlap OverlapTrial::best_unscaled(int reach) const {
  constexpr int kMostPlaces = 32;
  const Spans across = spans_of(whole(), kAcross);
  const Spans down = spans_of(whole(), kDown);
  const int height = std::min(down[0].end, down[1].end);
  const int spare = std::abs(down[0].end - down[1].end);
  Overlap best;
  int64_t least = INT64_MAX;
  for (int top = 0; top <= spare; top += std::max({height / (2 * kBands), spare / kMostPlaces, 1})) {
    Spans rows = {Span{0, height}, Span{0, height}};
    rows[down[0].end > height ? 0 : 1] = {top, top + height};
    const Overlap guess = with_spans(whole(), kDown, rows);
    const Lines lines(pictures_, guess, kAcross);
    const Spans columns = place_unscaled(lines, across, reach);
    if (const int64_t share = lines.misfit(columns).share(); share < least) {
      least = share;
      best = with_spans(guess, kAcross, columns);
    }
  }
  best = with_spans(best, kDown, place_unscaled(Lines(pictures_, best, kDown), down, reach));
  return with_spans(best, kAcross, place_unscaled(Lines(pictures_, best, kAcross), across, reach));
}

// A cut on one axis moves the bands of the other, so they take turns until neither changes.
Overlap OverlapTrial::best_scaled(int reach) const {
  constexpr int kMostTurns = 5;
  Overlap best = whole();
  for (int turn = 0; turn < kMostTurns; ++turn) {
    const Axis axis = turn % 2 == 0 ? kDown : kAcross;
    const Spans found = place_scaled(Lines(pictures_, best, axis), spans_of(whole(), axis), reach);
    if (turn > 0 && found == spans_of(best, axis)) break;
    best = with_spans(best, axis, found);
  }
  return best;
}

}  // namespace isobit::score
