// The integer pass of a conversion: it resamples planes and mixes them, for another size, chroma format, bit
// depth, range or matrix.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/frame.h"
#include "kernels/schedule.h"

namespace isobit::kernels {

// Whether samples change with the matrix. A grey picture has the same luma in every Y'CbCr matrix.
bool changes_matrix(const Format& from, const Format& to);
// Whether chroma that is taken for centred would land in the wrong place.
bool changes_siting(const Format& from, const Format& to);

// Immutable, so one object serves many threads.
class Mixing {
 public:
  static constexpr int kWeightBits = 14;
  static constexpr int kGainBits = 28;

  enum class Filter : uint8_t { kCubic, kLinear };

  // Output i is centred at (i + 1/2) x ratio - 1/2 + shift among the inputs.
  struct Placing {
    double ratio;
    double shift = 0;
  };

  // A filter from a line of `inputs` samples. Output i reads `taps` samples from first[i] on, and any past
  // the end of the line have no weight.
  struct Axis {
    Axis(int input_count, int output_count, Placing placing, Filter filter);
    int weight(int output, int tap) const {
      return weights[(static_cast<size_t>(tap / 2) * first.size() + output) * 2 + tap % 2];
    }

    int inputs;
    int outputs;
    bool copies;
    bool reduces;
    int taps;  // Even.
    // Both are padded to a multiple of 16 outputs. Weights lie by pair of taps, then by output.
    std::vector<int32_t> first;
    std::vector<int16_t> weights;
  };

  // One source plane's share of a target plane.
  struct Term {
    int plane;
    int32_t gain;
    Axis across;
    Axis down;
  };

  // A sample is (offset + the sum of gain x resampled value) >> level_shift(), clamped.
  struct Mix {
    std::vector<Term> terms;
    int64_t offset;
  };

  // Makes the first `planes` planes of the target. `chroma` is the filter for chroma in a picture that keeps
  // its size.
  Mixing(const Format& from, const Format& to, int planes, Filter chroma = Filter::kCubic);

  const Format& from() const { return from_; }
  const Format& to() const { return to_; }
  const std::vector<Mix>& mixes() const { return mixes_; }
  // How many planes of the source it reads.
  int source_planes() const;
  // Samples are centred on zero. The pass across gives 16 bits, and the pass down 30.
  int across_shift() const { return from_.depth + kWeightBits - 16; }
  int level_shift() const { return 30 + kGainBits - to_.depth; }

  // The rows of one plane from `top` to before `end`. `data` is the first of them.
  struct Rows {
    int top = 0;
    int end = 0;
    std::byte* data = nullptr;
    size_t pitch = 0;
  };
  using Strip = std::array<Rows, 3>;
  // The source's rows that the rows of a target plane read. It has no data.
  Rows rows_read(int plane, const Rows& rows) const;
  // These make a strip of the target, from planes that start at their row `source_top`. What lies past a
  // row's width is left alone, or zeroed.
  void reference(const Picture& source, int source_top, const Strip& strip) const;
  void simd(const Picture& source, int source_top, const Strip& strip, Scratch& scratch) const;

  // Where something lies on a device.
  struct Place {
    BufferId buffer;
    uint32_t offset;
  };
  // Both pictures have FrameLayout's layout, and either may lie in the buffer of the scratch memory.
  std::vector<Launch> wave(Place source, Place target, Place table, Place scratch) const;
  // Adds, for each term in turn, its axes across and down, each as `first` and then `weights`.
  void append_table(std::vector<std::byte>& table) const;
  size_t scratch_bytes() const;

 private:
  Format from_;
  Format to_;
  std::vector<Mix> mixes_;
};

}  // namespace isobit::kernels
