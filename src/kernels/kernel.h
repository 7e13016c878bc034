// A kernel is one step of a metric: pictures in, integers out, by three bodies that agree bit for bit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/memory.h"
#include "base/picture.h"

namespace isobit::kernels {

class Schedule;

// A reference and an encode, from which a kernel chooses the form in which it sees them both.
struct Offer {
  // For two videos of one format.
  static Offer of(const Format& format, double frame_rate = 0) {
    return {format, format, format, frame_rate};
  }

  // The common format, but in Y'CbCr if that is RGB.
  Format coded() const;

  Format reference;  // These two are of the parts that are scored, before any conversion.
  Format distorted;
  Format common;           // The reference's chroma and colour, at the size to score and the greater depth.
  double frame_rate = 0;   // 0 when unknown.
  bool is_still = false;   // Whether the reference is one or more still pictures.
  bool has_alpha = false;  // Whether either starts with a picture that is not opaque.
  bool states_transfer = false;  // Whether the reference's file or its user does.
};

// A float for each position of a grid, row after row.
struct Map {
  int width = 0;
  int height = 0;
  size_t offset = 0;                // In bytes, after a video's sums. It is a multiple of 16.
  const std::byte* data = nullptr;  // Null where the map is only being declared.

  size_t area() const { return static_cast<size_t>(width) * height; }
  float operator[](size_t index) const {
    float value = 0;
    std::memcpy(&value, data + index * sizeof value, sizeof value);
    return value;
  }
};

// What a kernel reads.
struct Needs {
  bool distorted = true;  // If false, it gives one row of sums, which serves every distorted video.
  bool chroma = false;
  int history = 0;            // How many earlier reference frames.
  int distorted_history = 0;  // How many earlier frames of each distorted video.
  int min_size = 1;           // The least width and height.
  // Whether a frame's score reads the sums of its neighbours, if the kernel has a history. If so, the kernel
  // also runs on the frames that subsampling drops.
  bool neighbours = true;
  // Pictures with alpha are seen over mid grey. With this and an RGB form, a pair whose reference has alpha
  // is seen over dark grey and then over light grey, and the metric gets both rows of sums as one.
  bool two_backdrops = false;
};

// One instant of the reference and of each distorted video, all in one format.
struct Inputs {
  const Picture& reference;
  // The reference frames before this one, nearest first. Before a clip's start, its first frame stands in.
  std::span<const Picture> earlier;
  std::span<const Picture> distorted;
  // Every video's frame before this one, then every video's frame before that, and so on.
  std::span<const Picture> earlier_distorted = {};
};

// Zeroed by the caller: for each distorted video in turn, words() sums and then the room for its maps.
// Signed sums are two's complement.
using Sums = std::span<uint64_t>;

// Holds options only, so one object serves any format, on many threads at once.
class Kernel {
 public:
  virtual ~Kernel() = default;

  // The step's name in reports.
  virtual std::string_view name() const = 0;
  virtual Needs needs() const = 0;
  // The format that it wants both videos in. Kernels that want the same one share a view of each frame. The
  // default is the common format, in Y'CbCr unless the kernel takes RGB.
  virtual Format form(const Offer& offer) const;
  // Why it cannot take a format, such as "it needs at least 17x17". The default knows min_size, and refuses
  // RGB.
  virtual std::optional<std::string> refusal(const Format& format) const;
  // A small format on which wave() picks the programs that it picks for `format`. A device qualifies on it.
  virtual Format trial_format(const Format& format) const;

  // The sums of one distorted video.
  virtual size_t words(const Format& format) const = 0;
  // The maps that it makes of each distorted video, in the order of their offsets. Most kernels make none.
  virtual std::vector<Map> maps(const Format& /*format*/) const { return {}; }
  // One video's share of Sums, and the maps in such a share.
  size_t row_words(const Format& format) const;
  std::vector<Map> maps_in(std::span<const uint64_t> row, const Format& format) const;
  // The size of Sums.
  size_t total_words(const Format& format, size_t videos) const {
    return row_words(format) * (needs().distorted ? videos : 1);
  }

  // Reads like the definition, and decides every dispute.
  virtual void reference(const Inputs& inputs, Sums sums) const = 0;
  // Highway vectors, on the calling thread.
  virtual void simd(const Inputs& inputs, Sums sums, Scratch& scratch) const = 0;
  // Lists the WAVE launches that do the same for a batch of frames on a device.
  virtual void wave(Schedule& schedule) const = 0;
};

}  // namespace isobit::kernels
