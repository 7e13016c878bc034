#include "kernels/cambi/cambi.h"

#include <algorithm>

#include <fmt/core.h>

namespace isobit::kernels {

using namespace cambi;

namespace {

// The running sum drifts in a float, and the drift decides which samples are picked.
void append_positions(int from, int to, std::vector<uint32_t>& positions) {
  const float step = static_cast<float>(from) / static_cast<float>(to);
  float position = step / 2 - 0.5F;
  for (int i = 0; i < to; ++i, position += step) {
    const double shifted = static_cast<double>(position) + 0.5;
    positions.push_back(std::min(static_cast<int>(shifted), from - 1));
  }
}

std::optional<std::string> refusal_of(const View& view, const Settings& settings) {
  const auto [width, height] = view.size;
  if (std::max(width, height) < settings.least_side) {
    return fmt::format("it needs a width or height of at least {}, and would work at {}x{}",
                       settings.least_side, width, height);
  }
  if (view.window > kMaxWindow) {
    return fmt::format(
        "its window would be {} samples wide at {}x{}, and the limit is {}; set window_size to {} or less",
        view.window, width, height, kMaxWindow, settings.window_size * kMaxWindow / view.window);
  }
  // No contrast exceeds a quarter of the window's area times the weight.
  const uint64_t largest = step_weight(settings.largest_step) * view.window * view.window / 4 + 1;
  if (largest * view.scales[0].pooled >> (64 - kFractionBits) != 0) {
    return "its sums could pass 64 bits; lower topk or max_log_contrast";
  }
  return std::nullopt;
}

}  // namespace

Cambi::Cambi(const Settings& settings) : settings_(settings), visibility_(settings) {}

std::span<const uint32_t> Cambi::positions(const Format& format, const View& view) const {
  const std::lock_guard lock(mutex_);
  std::vector<uint32_t>& list = positions_[{format.width, format.height, view.size.width, view.size.height}];
  if (list.empty()) {
    append_positions(format.width, view.size.width, list);
    append_positions(format.height, view.size.height, list);
  }
  return list;
}

std::optional<std::string> Cambi::refusal(const Format& format) const {
  if (auto reason = Kernel::refusal(format)) return reason;
  const View distorted = View::of_distorted(settings_, format);
  const View source = View::of_source(settings_, format);
  if (auto reason = refusal_of(distorted, settings_)) return reason;
  if (auto reason = refusal_of(source, settings_)) return reason;
  if ((source.size.width - distorted.size.width) * (source.size.height - distorted.size.height) >= 0) {
    return std::nullopt;
  }
  return fmt::format(
      "the source's size, {}x{}, is larger than the encode's, {}x{}, one way and smaller the other",
      source.size.width, source.size.height, distorted.size.width, distorted.size.height);
}

// Any size runs the same programs. This one has a window of 7 by default.
Format Cambi::trial_format(const Format& format) const {
  const Format trial = {451, 131, format.chroma, format.depth, format.colour};
  return refusal(trial) ? format : trial;
}

std::vector<Map> Cambi::maps(const Format& format) const {
  if (!settings_.maps) return {};
  std::vector<Map> all;
  for (const View::Scale& scale : View::of_distorted(settings_, format).scales)
    all.push_back({scale.width, scale.height, sizeof(float) * scale.offset});
  return all;
}

void Cambi::measure_all(const Inputs& inputs, Sums sums, const Measure& measure) const {
  const Format& format = inputs.reference.format;
  const View view = View::of_distorted(settings_, format);
  const Totals source = settings_.full_reference
                            ? measure(inputs.reference, View::of_source(settings_, format), nullptr)
                            : Totals{};
  for (size_t video = 0; video < inputs.distorted.size(); ++video) {
    uint64_t* row = &sums[video * row_words(format)];
    std::byte* map = settings_.maps ? reinterpret_cast<std::byte*>(row + kMapWord) : nullptr;
    std::ranges::copy(measure(inputs.distorted[video], view, map), row);
    std::ranges::copy(source, row + kSourceWord);
  }
}

}  // namespace isobit::kernels
