// One launch a scale. A workgroup filters a tile of the reference once and of each distorted video in turn,
// sums the statistic, and writes its part of the next scale.
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include <fmt/core.h>

#include "kernels/parts/group_sums.h"
#include "kernels/parts/pacer.h"
#include "kernels/parts/tile.h"
#include "kernels/parts/videos.h"
#include "kernels/vif/definition.h"
#include "kernels/vif/vif.h"
#include "kernels/vif/wave_statistic.h"

namespace isobit::kernels {
namespace {

using namespace wave;
using vif::Filter;

// Devices with less get paced programs. Unpaced, NVIDIA's Vulkan compiler takes over 160 registers a thread,
// and leaves room on a core for only one workgroup.
constexpr uint32_t kAmpleLocalBytes = 96 << 10;

struct Variant {
  int scale;
  int depth;
  size_t limits;
  bool whole_limits;
  VideoLoop loop;
  bool paced;
  // A tile has 8 rows of 16 fewer outputs.
  int threads = 256;

  bool is_last() const { return scale == Vif::kScales - 1; }
  // At least what the program takes: a column of two tiles of samples, three of words and the shrinker's for
  // each thread, and then padding and the group_sums. At most 54 KiB for 256 threads, and 15 KiB for 64.
  size_t local_bytes() const {
    const int samples = (Tile::kRows + 2 * vif::kFilters[scale].radius) * (depth > 8 ? 2 : 1);
    return threads * (2 * samples + 14 * Tile::kRows) + 3 * 64 * Tile::kRows +
           8 * (Vif::kNumerator + limits + 1);
  }
};

// Wraps at 32 bits. Mirrored inputs are added first, which halves the multiplies.
U32 convolve(const Line& in, int centre, const Filter& filter, U32 start = 0) {
  U32 sum = start + in[centre] * filter.at(0);
  for (int k = 1; k <= filter.radius; ++k) sum += (in[centre - k] + in[centre + k]) * filter.at(k);
  return sum;
}

// round_shift(convolution, bits), where the convolution fits 32 bits.
U32 convolve_narrow(const Line& in, int centre, const Filter& filter, int bits) {
  return convolve(in, centre, filter, (1U << bits) >> 1) >> bits;
}

// The same for inputs of 16 + bits bits, as the sum of two convolutions that do fit.
U32 convolve_wide(const Line& in, int centre, const Filter& filter, int bits) {
  if (bits <= 4) {
    // Splitting the taps lets both parts share the mirrored sums.
    Filter coarse = filter;
    Filter fine = filter;
    for (uint32_t& tap : coarse.taps) tap >>= bits;
    for (uint32_t& tap : fine.taps) tap &= (1U << bits) - 1;
    return convolve(in, centre, coarse, convolve_narrow(in, centre, fine, bits));
  }
  Line tops(in.size());
  std::ranges::transform(in, tops.begin(), [&](U32 value) { return value >> bits; });
  const U32 coarse = convolve(tops, centre, filter);
  // What the wrapped sum has beyond the coarse part is the convolution of the inputs' low bits.
  return coarse + (convolve(in, centre, filter, coarse * (0U - (1U << bits)) + (1U << (bits - 1))) >> bits);
}

template <class Function>
Line generate(int count, Function element) {
  Line line;
  for (int i = 0; i < count; ++i) line.push_back(element(i));
  return line;
}

// Makes the tile's part of the next scale, from its even rows and columns.
class Shrinker {
 public:
  Shrinker(const Tile& tile, const Variant& variant)
      : tile_(tile),
        filter_(vif::kFilters[variant.scale + 1]),
        depth_(variant.depth),
        rows_(Memory::local(kRows * pitch())) {}

  // A barrier must follow.
  void put(const Line& column) const {
    for (int row = 0; row < kRows; ++row) {
      rows_.store(4, convolve_narrow(column, tile_.radius + 2 * row, filter_, depth_), 4 * thread_id(),
                  row * pitch());
    }
  }

  // Each thread writes two neighbouring samples.
  void write(const StackArgument& next, U32 plane) const {
    const U32 row = thread_id() / (tile_.threads / kRows);
    const U32 pair = thread_id() % (tile_.threads / kRows);
    const U32 x = tile_.left / 2 + 2 * pair;
    const U32 y = tile_.top / 2 + row;
    when(pair < (tile_.threads - 2 * Tile::kMargin) / 4 && x < tile_.width / 2 && y < tile_.height / 2, [&] {
      Line window;  // From four columns before the first sample's.
      for (uint32_t group = 1; group <= 3; ++group) {
        std::ranges::copy(rows_.load_words(4, 16 * thread_id(), 16 * group), std::back_inserter(window));
      }
      const U32 both =
          permute(convolve(window, 4, filter_, 1 << 15), convolve(window, 6, filter_, 1 << 15), 0x7632);
      next.memory.store(4, both, next.row(plane, y) + 2 * x);
    });
  }

 private:
  static constexpr int kRows = Tile::kRows / 2;
  uint32_t pitch() const { return 4 * tile_.threads; }

  const Tile& tile_;
  Filter filter_;
  int depth_;
  Memory rows_;
};

// The members declare the program's arguments, in order.
class ScaleProgram {
 public:
  explicit ScaleProgram(const Variant& variant) : variant_(variant) {
    for (size_t i = 0; i < variant.limits; ++i) limits_.emplace_back(variant.whole_limits);
    if (!variant.is_last())
      next_.emplace(Next{StackArgument::output(), StackArgument::output(), {tile_, variant}});
    if (variant.threads == 256) prefer_resident_groups(3);
  }

  void record() {
    const U32 frame = group_id(2);
    ref_samples_.fetch(ref_, frame);
    dis_samples_.fetch(dis_, frame * videos_);
    barrier();
    filter_reference(frame);
    variant_.loop.run(frame * videos_, (frame + 1) * videos_, [&](U32 plane) {
      barrier();
      const std::vector<vif::Moments> pixels = filter_distorted(plane);
      when(plane + 1 < (frame + 1) * videos_, [&] { dis_samples_.fetch(dis_, plane + 1); });
      add_statistic(pixels);
      const uint32_t words = Vif::kNumerator + variant_.limits;
      group_sums_.flush(sums_, (plane * Vif::kScales + variant_.scale) * words);
    });
  }

 private:
  struct Next {
    StackArgument ref;
    StackArgument dis;
    Shrinker shrinker;
  };

  void put_means(const Line& column) const {
    means_.put(generate(Tile::kRows, [&](int i) {
      return convolve_narrow(column, tile_.radius + i, filter_, variant_.depth);
    }));
  }

  Line filter_products(const Line& p, const Line& q) const {
    const Line products = generate(static_cast<int>(p.size()), [&](int i) { return p[i] * q[i]; });
    return generate(Tile::kRows, [&](int i) {
      return convolve_wide(products, tile_.radius + i, filter_, 2 * (variant_.depth - 8));
    });
  }

  Line means() const {
    const Line window = means_.window();
    return generate(Tile::kRun, [&](int i) { return convolve(window, Tile::kMargin + i, filter_); });
  }

  Line covariances(const Line& window, const Line& mean_p, const Line& mean_q) const {
    return generate(Tile::kRun, [&](int i) {
      return convolve_wide(window, Tile::kMargin + i, filter_, 16) -
             high(mul_wide(mean_p[i], mean_q[i]) + (1U << 31));
    });
  }

  void filter_reference(U32 frame) {
    const Line x = ref_samples_.column();
    put_means(x);
    squares_.put(filter_products(x, x));
    if (next_) next_->shrinker.put(x);
    barrier();
    if (next_) next_->shrinker.write(next_->ref, frame);
    ref_means_ = means();
    const Line variances = covariances(squares_.window(pacer_.after(ref_means_)), ref_means_, ref_means_);
    flat_count_ = tile_.inside;
    denominator_ = 0;
    for (int i = 0; i < Tile::kRun; ++i) {
      // Outside the picture a pixel passes for flat, and is left out of the flat sums.
      const I32 a = ref_variances_.emplace_back(select(tile_.inside > i, I32(variances[i]), I32(0)));
      flat_count_ -= U32(a >= vif::kNoise);
      denominator_ += select(a >= vif::kNoise, log_over_noise(a), U32(0));
    }
  }

  U32 log_over_noise(I32 variance) const { return vif::log_over_noise(table_, U32(variance + vif::kNoise)); }

  std::vector<vif::Moments> filter_distorted(U32 plane) const {
    const Line y = dis_samples_.column(pacer_.after(std::array{denominator_, flat_count_}));
    put_means(y);
    const Line squares = filter_products(y, y);
    squares_.put(squares);
    if (next_) next_->shrinker.put(y);
    crosses_.put(filter_products(ref_samples_.column(pacer_.after(squares)), y));
    barrier();
    if (next_) next_->shrinker.write(next_->dis, plane);
    const Line dis_means = means();
    const Line b = covariances(squares_.window(pacer_.after(dis_means)), dis_means, dis_means);
    const Line c = covariances(crosses_.window(pacer_.after(b)), ref_means_, dis_means);
    std::vector<vif::Moments> pixels(Tile::kRun);
    for (int i = 0; i < Tile::kRun; ++i) pixels[i] = {ref_variances_[i], max(I32(b[i]), I32(0)), I32(c[i])};
    return pixels;
  }

  // A tile's 1920 terms of at most 30720 fit 32 bits.
  void add_statistic(const std::vector<vif::Moments>& pixels) const {
    U64 flat_variance = 0;
    for (int i = 0; i < Tile::kRun; ++i) {
      flat_variance += U64(select(tile_.inside > i && pixels[i].a < vif::kNoise, U32(pixels[i].b), U32(0)));
    }
    group_sums_.add(Vif::kFlatCount, flat_count_);
    group_sums_.add(Vif::kFlatVariance, flat_variance);
    group_sums_.add(Vif::kDenominator, denominator_);
    const Line numerators = vif::sum_information(pixels, limits_, table_, pacer_);
    for (size_t i = 0; i < numerators.size(); ++i)
      group_sums_.add(static_cast<int>(Vif::kNumerator + i), numerators[i]);
  }

  const Variant variant_;
  const Filter filter_ = vif::kFilters[variant_.scale];
  const StackArgument ref_ = StackArgument::input();
  const StackArgument dis_ = StackArgument::input();
  const Memory table_ = Memory::input();
  const Memory sums_ = Memory::output();
  const Tile tile_{variant_.threads, filter_.radius};
  const U32 videos_ = argument();
  const Pacer pacer_{variant_.paced};
  std::vector<vif::GainLimit> limits_;
  std::optional<Next> next_;

  const TileSamples ref_samples_{tile_, variant_.depth > 8 ? 2 : 1};
  const TileSamples dis_samples_{tile_, variant_.depth > 8 ? 2 : 1};
  const TileWords means_{tile_};
  const TileWords squares_{tile_};
  const TileWords crosses_{tile_};
  const GroupSums group_sums_{static_cast<int>(Vif::kNumerator + variant_.limits)};

  // Of this thread's run.
  Line ref_means_;
  std::vector<I32> ref_variances_;
  U32 flat_count_;
  U32 denominator_;
};

const Program& scale_program(const Variant& v) {
  const std::string name =
      fmt::format("vif{}_depth{}_{}{}_threads{}{}{}", v.scale, v.depth, v.whole_limits ? "whole" : "limits",
                  v.limits, v.threads, v.paced ? "_paced" : "", v.loop.suffix());
  return cached_program(name, v.threads, [&] { ScaleProgram(v).record(); });
}

}  // namespace

void Vif::wave(Schedule& schedule) const {
  const bool whole =
      std::ranges::all_of(gain_limits_, [](double limit) { return limit == std::floor(limit); });
  const BufferId table = schedule.table(vif::packed_log_table());
  Stack ref = schedule.reference(0);
  Stack dis = schedule.distorted(0);
  for (int scale = 0; scale < kScales; ++scale) {
    Variant variant{scale,
                    scale == 0 ? schedule.format().depth : 16,
                    gain_limits_.size(),
                    whole,
                    VideoLoop(schedule),
                    schedule.limits().local_bytes < kAmpleLocalBytes};
    while (variant.threads > 64 && variant.local_bytes() > schedule.limits().local_bytes)
      variant.threads -= 64;
    const Extent grid = Tile::grid(variant.threads, ref, schedule.frames());
    Arguments arguments(ref, dis, table, BufferId::kSums, ref.width, ref.height, schedule.videos());
    Pacer::pass(variant.paced, arguments);
    for (const double limit : gain_limits_) vif::GainLimit::pass(limit, whole, arguments);
    if (!variant.is_last()) {
      ref = schedule.scratch_stack(ref.width / 2, ref.height / 2, 2, schedule.frames());
      dis = schedule.scratch_stack(ref.width, ref.height, 2, schedule.frames() * schedule.videos());
      arguments.add(ref);
      arguments.add(dis);
    }
    schedule.launch(scale_program(variant), grid, arguments);
  }
}

}  // namespace isobit::kernels
