#include "codec/analysis.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "base/integer.h"
#include "codec/base_frame.h"
#include "kernels/idct/idct.h"

// Rows are plain loops of fixed length that compilers vectorise, unless they first unroll them.

namespace isobit::codec {
namespace {

constexpr int kArea = kMacroblock * kMacroblock;
using Samples = std::array<uint8_t, kArea>;

int distance(const Samples& a, const Samples& b) {
  int sum = 0;
  for (int i = 0; i < kArea; ++i) sum += std::abs(a[i] - b[i]);
  return sum;
}

// Estimates, as a distance, what an intra macroblock leaves to code.
int intra_cost(const Samples& samples) {
  constexpr int kCostOfMeans = 2 * kArea;
  Samples flat{};
  flat.fill(distance(samples, flat) / kArea);
  return distance(samples, flat) + kCostOfMeans;
}

// Keeps the cheapest of the vectors tried for one macroblock, counting their bits as distance.
class VectorTrial {
 public:
  VectorTrial(const Samples& target, const Plane& previous, int left, int top, Motion last, int quantiser)
      : target_(target), previous_(previous), left_(left), top_(top), last_(last), quantiser_(quantiser) {}

  const Motion& best() const { return best_; }
  int cost() const { return cost_; }

  int offer(int x, int y, int difference) {
    const int bits = std::bit_width(fold(x - last_.x)) + std::bit_width(fold(y - last_.y));
    const int cost = difference + bits * quantiser_ / 2;
    if (cost < cost_ && std::max(std::abs(x), std::abs(y)) <= kMaxVector) {
      best_ = {false, x, y};
      cost_ = cost;
    }
    return cost;
  }

  int measure(int x, int y) {
    Samples prediction;
    interpolate<kMacroblock>(previous_, 8 * left_ + 2 * x, 8 * top_ + 2 * y, kMacroblock, prediction.data(),
                             kMacroblock);
    return offer(x, y, distance(target_, prediction));
  }

  // Tries the four neighbours, and then the corner between the better two.
  void step(int size) {
    const auto [intra, x, y] = best_;
    const int west = measure(x - size, y);
    const int east = measure(x + size, y);
    const int north = measure(x, y - size);
    const int south = measure(x, y + size);
    measure(west <= east ? x - size : x + size, north <= south ? y - size : y + size);
  }

 private:
  const Samples& target_;
  const Plane& previous_;
  int left_, top_;
  Motion last_;
  int quantiser_;
  Motion best_;
  int cost_ = INT32_MAX;
};

using Block = std::array<std::array<int16_t, 8>, 8>;

// 2^15 times the first half of each row of the orthonormal DCT. The second half mirrors it.
constexpr std::array<std::array<int16_t, 4>, 8> kBasis = [] {
  constexpr std::array<int16_t, 8> kCos = kernels::InverseDct::kCos;
  std::array<std::array<int16_t, 4>, 8> basis{};
  for (int k = 0; k < 8; ++k) {
    for (int j = 0; j < 4; ++j) {
      const int turn = k == 0 ? 4 : (2 * j + 1) * k % 32;  // In sixteenths of pi.
      const int angle = std::min(turn, 32 - turn);
      basis[k][j] = angle < 8 ? kCos[angle] : -kCos[16 - angle];
    }
  }
  return basis;
}();

// Gives 2^(15 - kShift) times each column's DCT. Inputs within 5800 keep the sums within 30 bits.
template <int kShift>
Block transform_columns(const Block& in) {
  Block halves;  // Sums of mirrored rows, then their differences.
  for (int j = 0; j < 4; ++j) {
#pragma GCC unroll 1
    for (int x = 0; x < 8; ++x) {
      halves[j][x] = in[j][x] + in[7 - j][x];
      halves[4 + j][x] = in[j][x] - in[7 - j][x];
    }
  }
  Block out;
#pragma GCC unroll 1
  for (int k = 0; k < 8; ++k) {
    const auto* half = &halves[k % 2 * 4];
    const auto [a, b, c, d] = kBasis[k];
#pragma GCC unroll 1
    for (int x = 0; x < 8; ++x)
      out[k][x] = round_shift(a * half[0][x] + b * half[1][x] + c * half[2][x] + d * half[3][x], kShift);
  }
  return out;
}

Block transpose(const Block& in) {
  Block out;
  for (int y = 0; y < 8; ++y)
    for (int x = 0; x < 8; ++x) out[x][y] = in[y][x];
  return out;
}

// For each position, this is the end of a block whose last level is there.
constexpr std::array<int16_t, 64> kEndAt = [] {
  std::array<int16_t, 64> ends{};
  for (int i = 0; i < 64; ++i) ends[kScan[i]] = i + 1;
  return ends;
}();

}  // namespace

void choose_motion(const Plane& luma, const Plane& previous, std::span<const kernels::Match> matches,
                   int quantiser, std::span<Motion> motion) {
  const int across = luma.width / kMacroblock;
  Motion last;
  for (int i = 0; i < std::ssize(motion); ++i) {
    const int left = i % across * kMacroblock, top = i / across * kMacroblock;
    Samples target;
    for (int y = 0; y < kMacroblock; ++y)
      std::copy_n(luma.row<uint8_t>(top + y) + left, kMacroblock, &target[y * kMacroblock]);
    VectorTrial trial(target, previous, left, top, last, quantiser);
    trial.offer(4 * matches[i].x, 4 * matches[i].y, matches[i].cost);
    // An exact match stays, since the refinement then has nothing to code.
    if (matches[i].cost > 0) {
      trial.measure(last.x, last.y);
      trial.step(2);
      trial.step(1);
    }
    motion[i] = trial.cost() > intra_cost(target) ? Motion{} : trial.best();
    if (!motion[i].intra) last = motion[i];
  }
}

int quantise_block(const uint8_t* original, const uint8_t* prediction, ptrdiff_t pitch, int step,
                   int16_t* levels) {
  Block residual;
  for (int y = 0; y < 8; ++y) {
#pragma GCC unroll 1
    for (int x = 0; x < 8; ++x) residual[y][x] = original[y * pitch + x] - prediction[y * pitch + x];
  }
  // Rounding up only from three quarters of a step saves more bits than it costs quality.
  const uint16_t bias = step / 4;
  int energy = 0;
  for (const int16_t value : std::bit_cast<std::array<int16_t, 64>>(residual)) energy += value * value;
  // No coefficient exceeds 8 times the residual's norm.
  if (64 * energy < (step - bias) * (step - bias)) return 0;

  // These are 8 times the orthonormal DCT, so they lie within 16320.
  const auto coefficients = std::bit_cast<std::array<int16_t, 64>>(
      transpose(transform_columns<15>(transpose(transform_columns<12>(residual)))));
  const uint16_t reciprocal = (65536 + step / 2) / step;
  int16_t end = 0;
  for (int i = 0; i < 64; ++i) {
    const int16_t value = coefficients[i];
    const uint16_t size = std::max<int16_t>(value, -value) + bias;
    const int16_t level = static_cast<uint32_t>(size) * reciprocal >> 16;
    levels[i] = value < 0 ? -level : level;
    end = std::max<int16_t>(end, kEndAt[i] & -static_cast<int16_t>(level != 0));
  }
  return end;
}

}  // namespace isobit::codec
