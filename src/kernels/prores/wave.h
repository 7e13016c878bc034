// The WAVE body of ProRes decodes a batch of frames that are laid out alike, in two launches.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/prores/prores.h"
#include "kernels/schedule.h"

namespace isobit::kernels::prores {

class Batch {
 public:
  // The input has a table for each frame, then the packets anywhere, then kInputPadding more bytes.
  static constexpr BufferId kInput{0};
  // The first launch leaves its coefficients here for the second.
  static constexpr BufferId kCoefficients{1};
  // It has a word for each frame, which starts as 0 and stays so unless the frame is damaged.
  static constexpr BufferId kDamage{2};
  // It takes the frames one after another, each as layout() has it.
  static constexpr BufferId kOutput{3};
  static constexpr size_t kInputPadding = 128;

  // It is for the first `planes` planes of frames like this one. Throws DeviceError if no launch can hold
  // one.
  Batch(const Packet& model, int planes);

  bool takes(const Packet& packet) const;
  const Format& format() const { return format_; }
  int planes() const { return planes_; }
  FrameLayout layout() const { return {format_, planes_}; }
  // These two are for each frame.
  size_t table_bytes() const;
  size_t coefficient_bytes() const;

  // The packet's bytes are at `offset` in the input.
  void write_table(const Packet& packet, size_t offset, std::byte* table) const;
  // The frames go to kOutput from `offset` on, which is a multiple of kAlignment.
  std::array<Launch, 2> launches(uint32_t frames, uint32_t offset) const;

 private:
  uint32_t plane_bytes(int plane) const;
  uint32_t rounds(int plane) const;

  Format format_;
  int planes_;
  uint32_t slices_;
  int widest_;  // In macroblocks.
};

std::vector<const wave::Program*> programs(int depth);

}  // namespace isobit::kernels::prores
