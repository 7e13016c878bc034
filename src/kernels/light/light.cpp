#include "kernels/light/light.h"

#include <algorithm>

#include "kernels/light/colorimetry.h"
#include "kernels/light/curves.h"

namespace isobit::kernels {
namespace {

bool is_hlg(const Colour& colour) {
  return colour.transfer == Colour::Transfer::kHlg && colour.profile == nullptr;
}

}  // namespace

Relighting::Relighting(const Colour& from, const Colour& to)
    : gains_{is_hlg(from), is_hlg(to)}, table_(kConstants) {
  const auto set = [&](int at, double value) { table_[at] = static_cast<float>(value); };
  const Matrix3 signals = to_signals(from.matrix);
  const Matrix3 xyz_in = to_xyz(from);
  const Matrix3 xyz_out = to_xyz(to);
  // Rounding must not leak light between channels that stay apart.
  const Matrix3 mixing = xyz_in == xyz_out ? Matrix3::identity() : xyz_out.inverse() * xyz_in;
  const Matrix3 values = from_signals(to.matrix);
  for (int i = 0; i < 3; ++i) {
    const Levels in(format(0, 0, from), i);
    const Levels out(format(0, 0, to), i);
    set(kZeroIn + i, in.zero);
    set(kUnitIn + i, 1 / in.span);
    set(kLuminanceIn + i, xyz_in[1][i]);
    set(kLuminanceOut + i, xyz_out[1][i]);
    set(kSpanOut + i, out.span);
    set(kZeroOut + i, out.zero);
    for (int j = 0; j < 3; ++j) {
      set(kToSignals + 3 * i + j, signals[i][j]);
      set(kMixing + 3 * i + j, mixing[i][j]);
      set(kFromSignals + 3 * i + j, values[i][j]);
    }
  }
  // Channels that have one curve share its entries, which keeps them in the cache.
  const auto add = [&](int which, const std::vector<float>& curve) {
    if (which == 0 || !std::ranges::equal(curve, table().subspan(starts_[which - 1])))
      table_.insert(table_.end(), curve.begin(), curve.end());
    starts_[which] = static_cast<uint32_t>(table_.size() - curve.size());
  };
  for (int i = 0; i < 3; ++i) add(kToLight + i, light_of_signal(from, i));
  for (int i = 0; i < 3; ++i) add(kToSignal + i, signal_of_light(to, i));
  if (gains_.in) add(kDisplayGain, hlg_display_gain());
  if (gains_.out) add(kSceneGain, hlg_scene_gain());
}

}  // namespace isobit::kernels
