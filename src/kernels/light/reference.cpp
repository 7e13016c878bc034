#include "kernels/light/definition.h"

namespace isobit::kernels {
namespace {

struct PlainLightTable {
  float constant(int place) const { return relighting.table()[place]; }
  float entry(int curve, uint32_t index) const {
    return relighting.table()[relighting.starts()[curve] + index];
  }
  static uint32_t whole(float value) { return static_cast<uint32_t>(value); }
  static float real(uint32_t value) { return static_cast<float>(value); }

  const Relighting& relighting;
};

}  // namespace

void Relighting::reference(const std::array<uint16_t*, 3>& planes, size_t count) const {
  for (size_t at = 0; at < count; ++at) {
    light::Channels<float> codes{};
    for (int i = 0; i < 3; ++i) codes[i] = planes[i][at];
    codes = light::relight(PlainLightTable{*this}, gains_, codes);
    for (int i = 0; i < 3; ++i) planes[i][at] = static_cast<uint16_t>(nearest(codes[i]));
  }
}

}  // namespace isobit::kernels
