// The host's part of the WAVE body: the sizes, the tables and the launches.
#include "kernels/prores/wave.h"

#include <bit>
#include <cstring>

#include "base/error.h"
#include "base/integer.h"
#include "kernels/prores/definition.h"
#include "kernels/prores/wave_parts.h"

namespace isobit::kernels::prores {
namespace {

// Every device takes a grid this wide.
constexpr uint32_t kMostSlices = 65535;

}  // namespace

std::vector<const wave::Program*> programs(int depth) {
  if (depth != 10 && depth != 12) return {};
  return {
      &cached_program("prores_codewords", kCodewordThreads, record_codewords),
      &cached_program(fmt::format("prores_samples_{}", depth), kMostBlocks, [&] { record_samples(depth); })};
}

Batch::Batch(const Packet& model, int planes)
    : format_(model.format),
      planes_(planes),
      slices_(model.slices.size()),
      widest_(model.slices.front().macroblocks) {
  if (slices_ > kMostSlices) throw DeviceError("a frame has more than {} slices", kMostSlices);
}

bool Batch::takes(const Packet& packet) const {
  return packet.format == format_ && packet.slices.size() == slices_ &&
         packet.slices.front().macroblocks == widest_;
}

// Beside round 0, one round may be only partly filled by DC, and one by the end.
uint32_t Batch::rounds(int plane) const { return (64 * widest_ >> format_.shift_x(plane)) + 3; }
uint32_t Batch::plane_bytes(int plane) const {
  return ceil_div(slices_, kInterleaved) * rounds(plane) * kRoundStep;
}
size_t Batch::table_bytes() const { return kWeightBytes + size_t{kEntryBytes} * slices_; }
size_t Batch::coefficient_bytes() const { return plane_bytes(0) + size_t{plane_bytes(1)} * (planes_ - 1); }

void Batch::write_table(const Packet& packet, size_t offset, std::byte* table) const {
  std::memcpy(table, packet.weights.data(), kWeightBytes);
  table += kWeightBytes;
  for (const Slice& slice : packet.slices) {
    const uint32_t place = slice.left / 16 |
                           std::countr_zero(static_cast<unsigned>(slice.macroblocks)) << 12 |
                           (packet.row_step() - 1) << 15 | slice.top << 16;
    const std::array<uint32_t, 4> entry = {static_cast<uint32_t>(offset + slice.starts[0]),
                                           slice.size(0) | slice.size(1) << 16,
                                           slice.size(2) | slice.scale << 16, place};
    std::memcpy(table, entry.data(), kEntryBytes);
    table += kEntryBytes;
  }
}

std::array<Launch, 2> Batch::launches(uint32_t frames, uint32_t offset) const {
  const auto arguments = [&](auto... more) {
    return Arguments(kInput, slices_, table_bytes(), format_.shift_x(1), coefficient_bytes(), plane_bytes(0),
                     plane_bytes(1), rounds(0), rounds(1), kCoefficients, more...);
  };
  const FrameLayout to = layout();
  const std::vector<const wave::Program*> both = programs(format_.depth);
  const uint32_t planes = planes_;
  // One workgroup transforms both of a slice's chroma components, if they have half the width.
  const uint32_t groups = planes > 1 ? planes - format_.shift_x(1) : 1;
  return {{{both[0], {ceil_div(slices_, kCodewordThreads), frames, planes}, arguments(kDamage)},
           {both[1],
            {slices_, frames, groups},
            arguments(kOutput, offset, to.size, to.pitch[0], to.pitch[1], format_.width, format_.height)}}};
}

}  // namespace isobit::kernels::prores
