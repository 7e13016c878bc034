#include "codec/refinement.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "base/integer.h"

namespace isobit::codec {
namespace {

// Luma's contexts, chroma's, and one for weights. A plane has one for each token of activity, and then these.
enum Context : uint8_t { kStill = kTokens, kFlat, kPlaneContexts, kWeight = 2 * kPlaneContexts };
static_assert(kWeight + 1 == kRefinementContexts);

// How far taps lie from their sample.
constexpr int kReach = 2;
// The first taps are in the sample's own row.
constexpr int kRowTaps = 2;

}  // namespace

int layout_of(const Format& proxy) { return proxy.colour.is_rgb() ? 4 : static_cast<int>(proxy.chroma); }

std::vector<RefinedPlane> make_refined_planes(const Format& proxy) {
  std::vector<RefinedPlane> planes;
  planes.reserve(proxy.planes());
  for (int plane = 0; plane < proxy.planes(); ++plane) planes.emplace_back(proxy, plane);
  return planes;
}

RefinedPlane::RefinedPlane(const Format& proxy, int plane)
    : format_(proxy),
      plane_(plane),
      width_(proxy.plane_width(plane)),
      height_(proxy.plane_height(plane)),
      half_(1 << (proxy.depth - 1)),
      current_(width_, height_, kMacroblock),
      guide_(current_),
      moved_(current_),
      errors_(width_, height_, kReach),
      previous_errors_(errors_),
      fit_(proxy.depth),
      sums_(width_),
      activities_(width_),
      still_above_(width_),
      flat_above_(width_) {}

void RefinedPlane::load(Samples& to, const Picture& proxy, int plane) const {
  for (int y = 0; y < height_; ++y)
    for (int x = 0; x < width_; ++x) to.row(y)[x] = proxy.sample(plane, x, y) - half_;
}

void RefinedPlane::draw_guide(const Picture& proxy, const Picture& base) {
  if (format_.colour.is_rgb() && plane_ > 0) {
    load(guide_, proxy, plane_ - 1);
    return;
  }
  const int wide = base.format.shift_x(plane_) - format_.shift_x(plane_);
  const int tall = base.format.shift_y(plane_) - format_.shift_y(plane_);
  const int scale = half_ / 128;
  for (int y = 0; y < height_; ++y) {
    const uint8_t* from = base.planes[plane_].row<uint8_t>(y >> tall);
    int16_t* to = guide_.row(y);
    for (int x = 0; x < width_; ++x) to[x] = (from[x >> wide] - 128) * scale;
  }
}

void RefinedPlane::begin_frame(const Picture& proxy, const Picture& base, std::span<const Motion> motion) {
  draw_guide(proxy, base);
  guide_.extend(kReach);
  moved_ = guide_;
  const int across = Macroblocks(format_).across;
  const Plane previous = current_.plane();
  for (int i = 0; i < std::ssize(motion); ++i) {
    if (motion[i].intra) continue;
    // What passes the plane's edge lands in the margin.
    compensate(previous, format_.shift_x(plane_), format_.shift_y(plane_), i % across, i / across, motion[i],
               moved_.row(0), moved_.pitch());
  }
  moved_.extend(kReach);
  current_ = guide_;
  std::swap(errors_, previous_errors_);
}

// Returns the taps of the row's first sample.
RefinedPlane::Taps RefinedPlane::taps(int y) const {
  Taps taps = {current_.row(y) - 1, current_.row(y) - 2, current_.row(y - 1) - 1, current_.row(y - 1) + 1,
               current_.row(y - 2)};
  for (int i = 0; i < 9; ++i) {
    taps[5 + i] = moved_.row(y + i / 3 - 1) + i % 3 - 1;
    taps[14 + i] = guide_.row(y + i / 3 - 1) + i % 3 - 1;
  }
  return taps;
}

Weights RefinedPlane::fit_weights() {
  // A stride with no factor of the width or of a block's visits all columns alike.
  int stride = ceil_div(width_ * height_, WeightFit::kMaxExamples);
  while (std::gcd(stride, 2 * width_) > 1) ++stride;
  for (int y = 0, x = 0; y < height_; ++y, x -= width_) {
    const Taps row_taps = taps(y);
    for (; x < width_; x += stride) {
      const int north = current_.row(y - 1)[x];
      WeightFit::Example example;
      for (int k = 0; k < kTaps; ++k) example[k] = row_taps[k][x] - north;
      example[kTaps] = current_.row(y)[x] - north;
      fit_.add(example);
    }
  }
  return fit_.solve();
}

void RefinedPlane::prepare_row(const Weights& weights, int y) {
  const int width = width_;
  const Taps row_taps = taps(y);
  const int16_t* above = current_.row(y - 1);
  // All weights together are within 2 * kTaps * kMaxWeight + 256, and samples within 2^15: sums fit 31 bits.
  const int16_t north_weight = (1 << kWeightBits) - std::accumulate(weights.begin(), weights.end(), 0);
  int32_t* sums = sums_.data();
  for (int x = 0; x < width; ++x) sums[x] = north_weight * above[x] + (1 << (kWeightBits - 1));
  static_assert((kTaps - kRowTaps) % 3 == 0);
  for (int k = kRowTaps; k < kTaps; k += 3) {
    const int16_t a = weights[k], b = weights[k + 1], c = weights[k + 2];
    for (int x = 0; x < width; ++x)
      sums[x] += a * row_taps[k][x] + b * row_taps[k + 1][x] + c * row_taps[k + 2][x];
  }

  const uint16_t *near = errors_.row(y - 1), *far = errors_.row(y - 2);
  const uint16_t *before = previous_errors_.row(y), *below = previous_errors_.row(y + 1);
  uint32_t* activities = activities_.data();
  for (int x = 0; x < width; ++x)
    activities[x] =
        3 * near[x] + 2 * (near[x - 1] + near[x + 1] + before[x]) + far[x] + before[x + 1] + below[x];

  const int16_t* moved = moved_.row(y - 1);
  uint8_t* still = still_above_.data();
  uint8_t* flat = flat_above_.data();
  for (int x = 0; x < width; ++x)
    still[x] = ((above[x - 1] ^ moved[x - 1]) | (above[x] ^ moved[x]) | (above[x + 1] ^ moved[x + 1])) == 0;
  for (int x = 0; x < width; ++x) flat[x] = ((above[x - 1] ^ above[x]) | (above[x + 1] ^ above[x])) == 0;
}

// code(context, prediction, sign, sample) reads or sets the sample, and returns its value in the stream.
template <class Code>
void RefinedPlane::code_samples(const Weights& weights, Code code) {
  const int first_context = plane_ == 0 ? 0 : kPlaneContexts;
  for (int y = 0; y < height_; ++y) {
    prepare_row(weights, y);
    int16_t* row = current_.row(y);
    const int16_t* above = current_.row(y - 1);
    const int16_t* moved = moved_.row(y);
    uint16_t* errors = errors_.row(y);
    for (int x = 0; x < width_; ++x) {
      const int west = row[x - 1], far_west = row[x - 2];
      const int sum = sums_[x] + weights[0] * west + weights[1] * far_west;
      int prediction = std::clamp(sum >> kWeightBits, -half_, half_ - 1);
      // The side to which the prediction's fraction leans gets the smaller values.
      int sign = 1 - 2 * (sum >> (kWeightBits - 1) & 1);
      int context = token_of(std::min(kMaxValue, (activities_[x] + 3 * errors[x - 1] + errors[x - 2]) / 4));
      if (still_above_[x] && west == moved[x - 1] && far_west == moved[x - 2]) {
        prediction = moved[x];
        context = kStill;
      } else if (flat_above_[x] && west == above[x] && far_west == west) {
        prediction = west;
        context = kFlat;
      }
      errors[x] = code(first_context + context, prediction, sign, row[x]);
    }
  }
}

void RefinedPlane::encode(const Picture& proxy, const Picture& base, std::span<const Motion> motion,
                          ValueWriter& writer) {
  begin_frame(proxy, base, motion);
  load(current_, proxy, plane_);
  const Weights weights = fit_weights();
  for (const int weight : weights) writer.put(kWeight, fold(weight));
  code_samples(weights, [&](int context, int prediction, int sign, int sample) {
    const uint32_t value = fold(wrap(sign * (sample - prediction)));
    writer.put(context, value);
    return value;
  });
}

void RefinedPlane::decode(const Frame& proxy, const Picture& base, std::span<const Motion> motion,
                          ValueReader& reader) {
  begin_frame(proxy.picture, base, motion);
  Weights weights;
  for (int16_t& weight : weights) {
    weight = unfold(reader.get(kWeight));
    if (std::abs(weight) > kMaxWeight) reader.input().fail("has a weight out of range");
  }
  code_samples(weights, [&](int context, int prediction, int sign, int16_t& sample) {
    const uint32_t value = reader.get(context);
    sample = wrap(prediction + sign * unfold(value));
    return value;
  });
  for (int y = 0; y < height_; ++y) {
    const auto store = [&](auto* to) {
      std::transform(current_.row(y), current_.row(y) + width_, to,
                     [half = half_](int sample) { return sample + half; });
    };
    std::byte* row = proxy.writable_row(plane_, y);
    if (format_.depth > 8) {
      store(reinterpret_cast<uint16_t*>(row));
    } else {
      store(reinterpret_cast<uint8_t*>(row));
    }
  }
}

}  // namespace isobit::codec
