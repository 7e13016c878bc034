// A thread takes two pixels, which are one word of each plane.
#include <fmt/core.h>

#include "base/integer.h"
#include "kernels/light/definition.h"
#include "wave/builder.h"

namespace isobit::kernels {
namespace {

using namespace wave;

constexpr uint32_t kLightThreads = 256;
// Workgroups lie in rows of this many, since a device may allow only 65535 along an axis.
constexpr uint32_t kLightGroupsAcross = 16;

struct DeviceLightTable {
  DeviceLightTable() {
    for (U32& start : starts) start = argument();
  }
  F32 constant(int place) const { return from_bits(memory.load(4, offset, 4 * place)); }
  F32 entry(int curve, U32 index) const { return from_bits(memory.load(4, starts[curve] + 4 * index)); }
  static U32 whole(F32 value) { return U32(value); }
  static F32 real(U32 value) { return F32(value); }

  Memory memory = Memory::input();
  U32 offset = argument();
  std::array<U32, Relighting::kCurves> starts;
};

void record_light(Relighting::Gains gains) {
  const Memory planes = Memory::output();
  const U32 plane_bytes = argument();
  const DeviceLightTable table;

  const U32 at = 4 * ((group_id(1) * kLightGroupsAcross + group_id(0)) * kLightThreads + thread_id());
  when(at < plane_bytes, [&] {
    light::Channels<F32> first;
    light::Channels<F32> second;
    for (uint32_t i = 0; i < 3; ++i) {
      const U32 word = planes.load(4, at + i * plane_bytes);
      first[i] = F32(word & 0xffff);
      second[i] = F32(word >> 16);
    }
    first = light::relight(table, gains, first);
    second = light::relight(table, gains, second);
    for (uint32_t i = 0; i < 3; ++i)
      planes.store(4, U32(nearest(first[i])) | U32(nearest(second[i])) << 16, at + i * plane_bytes);
  });
}

}  // namespace

Launch Relighting::wave(BufferId planes, size_t count, BufferId table, uint32_t table_offset) const {
  const Program& program = cached_program(
      fmt::format("conform_light{}{}", gains_.in ? "_from_hlg" : "", gains_.out ? "_to_hlg" : ""),
      kLightThreads, [&] { record_light(gains_); });
  Arguments arguments(planes, 2 * count, table, table_offset);
  for (const uint32_t start : starts_) arguments.add(table_offset + 4 * start);
  const auto rows =
      static_cast<uint32_t>(ceil_div<size_t>(count / 2, size_t{kLightGroupsAcross} * kLightThreads));
  return {&program, {kLightGroupsAcross, rows}, arguments};
}

}  // namespace isobit::kernels
