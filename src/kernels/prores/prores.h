// Decodes Apple ProRes (SMPTE RDD 36). The standard leaves the last bits of the inverse transform open, and
// every body gives those of FFmpeg's plain C decoder.
//
// The host parses a packet's headers once. A body then decodes slices, which do not depend on each other.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/frame.h"

namespace isobit::kernels::prores {

// This many bytes after a packet must be readable. Their values reach no result.
inline constexpr size_t kPadding = 8;

// A row of 1, 2, 4 or 8 macroblocks of 16 by 16 pixels.
struct Slice {
  // Only chroma may be left out, and it is then grey.
  bool omits(int plane) const { return plane > 0 && size(1) == 0 && size(2) == 0; }
  uint32_t size(int component) const { return starts[component + 1] - starts[component]; }

  std::array<uint32_t, 5> starts;  // Where Y, Cb, Cr and alpha lie in the packet, and where the slice ends.
  int scale;
  int left;  // In luma samples.
  int top;   // Its first row in the frame. In an interlaced frame it has every second row from there.
  int macroblocks;
};

// One frame. It points into the caller's bytes, and each of its slices lies within them.
struct Packet {
  int row_step() const { return fields == Fields::kProgressive ? 1 : 2; }
  // The number of 8 by 8 blocks in one component of a slice.
  int blocks(const Slice& slice, int plane) const { return 4 * slice.macroblocks >> format.shift_x(plane); }

  const uint8_t* bytes = nullptr;
  Format format;  // Its colour is left at the default.
  Fields fields = Fields::kProgressive;
  std::array<uint8_t, 3> colour{};  // The primaries, the transfer and the matrix, as H.273 numbers them.
  int alpha_bits = 0;
  std::array<std::array<uint8_t, 64>, 2> weights{};  // Luma's and chroma's, in rows.
  std::vector<Slice> slices;
};

// The depth, 10 or 12, comes from the container. Throws InputError with the cause alone.
Packet parse(std::span<const std::byte> bytes, int depth);

// Whether the frame has no alpha, or one whose top 8 bits are all opaque.
bool is_opaque(const Packet& packet);
// The alpha of a packet that has one, as a grey frame of its size and depth.
Frame decode_alpha(const Packet& packet);

// These fill the slices' part of the first `planes` planes of a frame of the packet's format. They return
// false if one of those planes is damaged. The third body is in wave.h.
bool reference(const Packet& packet, std::span<const Slice> slices, int planes, const Frame& frame);
bool simd(const Packet& packet, std::span<const Slice> slices, int planes, const Frame& frame);

}  // namespace isobit::kernels::prores
