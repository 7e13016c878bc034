// The conversion that Netflix's HDR models ask for: to 16-bit 4:2:0 ICtCp, as libvmaf makes it with zimg. Its
// curves are coarser than those of a Relighting, and the models' scores depend on that.
// docs/internals/conforming.md specifies the arithmetic.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/conform/conform.h"
#include "kernels/ictcp/form.h"
#include "kernels/ictcp/pass.h"
#include "kernels/light/pixel_table.h"

namespace isobit::kernels {

// Its calls are those of Conversion. Immutable, so one object serves many threads.
class IctcpConversion {
 public:
  using Chain = std::vector<ictcp::Pass>;
  // The levels of I, and of Ct and Cp, in 16 bits.
  static constexpr float kLumaZero = 4096;
  static constexpr float kLumaSpan = 56064;
  static constexpr float kChromaZero = 32768;
  static constexpr float kChromaSpan = 57344;

  IctcpConversion(const Format& from, const Format& to, int planes);

  const Format& from() const { return from_; }
  const Format& to() const { return to_; }
  int planes() const { return planes_; }

  // A plane goes through its passes before the pixels, and then through those after them. The pixels of a
  // source that is ICtCp already stay as they are.
  bool converts_pixels() const { return converts_pixels_; }
  const Chain& before(int plane) const { return before_[std::min(plane, 1)]; }
  const Chain& after(int plane) const { return after_[std::min(plane, 1)]; }
  // The size at which pixels are converted. A source of that size has no passes before them.
  const Format& middle() const { return middle_; }
  // Whether the pixels give Ct and Cp as codes, and not as values. They always give I as a code.
  bool rounds_chroma() const { return after_[1].front().depth > 0; }
  // Its first and last curves are plain entries, which are not interpolated.
  const PixelTable& table() const { return table_; }

  void reference(const Picture& source, std::byte* target) const;
  void simd(const Picture& source, std::byte* target, int part, int parts, Scratch& scratch) const;
  // Only then may a binding have several pictures.
  bool is_one_launch() const {
    return converts_pixels_ && before_[0].empty() && before_[1].empty() && after_[0].empty();
  }
  std::vector<Launch> wave(const Conversion::Binding& binding) const;
  // The curves, and then `first` and `weights` of each pass of luma and of chroma.
  std::vector<std::byte> device_table() const;
  size_t scratch_bytes() const;

 private:
  void plan_from_ictcp();
  void plan_through_light();

  Format from_;
  Format to_;
  Format middle_;
  int planes_;
  bool converts_pixels_;
  PixelTable table_;
  std::array<Chain, 2> before_;
  std::array<Chain, 2> after_;
};

}  // namespace isobit::kernels
