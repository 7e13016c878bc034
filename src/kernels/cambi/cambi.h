// CAMBI: at five scales, how much of each flat sample's surroundings lies one small, visible step away.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "kernels/cambi/definition.h"
#include "kernels/kernel.h"

namespace isobit::kernels {

// A video's sums are those of its picture, then with `full_reference` those of the reference. Each is, for
// every scale, the sum of the largest contrasts, with kFractionBits. With `maps`, each scale has a map of the
// distorted picture's contrasts.
class Cambi final : public Kernel {
 public:
  static constexpr size_t kSourceWord = cambi::kScales;
  static constexpr size_t kMapWord = 2 * kSourceWord;

  explicit Cambi(const cambi::Settings& settings);

  const cambi::Settings& settings() const { return settings_; }
  const cambi::Visibility& visibility() const { return visibility_; }
  // The input's column for each column of a view, then its row for each row. It lives as long as the kernel.
  std::span<const uint32_t> positions(const Format& format, const cambi::View& view) const;

  std::string_view name() const override { return "cambi"; }
  Needs needs() const override { return {}; }
  std::optional<std::string> refusal(const Format& format) const override;
  Format trial_format(const Format& format) const override;
  size_t words(const Format& /*format*/) const override { return kMapWord; }
  std::vector<Map> maps(const Format& format) const override;
  void reference(const Inputs& inputs, Sums sums) const override;
  void simd(const Inputs& inputs, Sums sums, Scratch& scratch) const override;
  void wave(Schedule& schedule) const override;

  // For the bodies. Gives a picture's sums, and fills `map` unless that is null.
  using Measure = std::function<cambi::Totals(const Picture&, const cambi::View&, std::byte* map)>;
  void measure_all(const Inputs& inputs, Sums sums, const Measure& measure) const;

 private:
  cambi::Settings settings_;
  cambi::Visibility visibility_;
  mutable std::mutex mutex_;
  mutable std::map<std::array<int, 4>, std::vector<uint32_t>> positions_;
};

}  // namespace isobit::kernels
