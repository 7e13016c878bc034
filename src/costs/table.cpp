#include "costs/table.h"

#include <algorithm>

namespace isobit::costs {

Size size_of(int64_t luma_pixels) {
  if (luma_pixels < int64_t{1280} * 720) return Size::kSmall;
  return luma_pixels < int64_t{3840} * 2160 ? Size::kMedium : Size::kLarge;
}

Line fit(std::span<const Sample> samples) {
  const auto count = static_cast<double>(samples.size());
  Sample mean{0, 0};
  for (const Sample& sample : samples)
    mean = {mean.units + sample.units / count, mean.cost + sample.cost / count};
  double variance = 0;
  double covariance = 0;
  for (const Sample& sample : samples) {
    variance += (sample.units - mean.units) * (sample.units - mean.units);
    covariance += (sample.units - mean.units) * (sample.cost - mean.cost);
  }
  if (mean.units <= 0) return {mean.cost, 0};
  // No work is free, so a line that fails to rise is noise.
  if (variance > 1e-9 * mean.units * mean.units && covariance > 0) {
    const double slope = covariance / variance;
    if (slope * mean.units <= mean.cost) return {mean.cost - slope * mean.units, slope};
  }
  return {0, (covariance + count * mean.units * mean.cost) / (variance + count * mean.units * mean.units)};
}

std::optional<Entry> Fabric::find(const std::string& step, Size size) const {
  constexpr std::array<std::array<size_t, 3>, 3> kNearest = {{{0, 1, 2}, {1, 2, 0}, {2, 1, 0}}};
  const auto found = steps.find(step);
  if (found == steps.end()) return std::nullopt;
  const auto own = static_cast<size_t>(size);
  std::optional<Entry> nearest;
  for (const size_t index : kNearest[own]) {
    const std::optional<Entry>& entry = found->second[index];
    if (!entry) continue;
    if (!nearest) nearest = {entry->seconds, std::nullopt, index == own ? entry->variant : engine::Variant()};
    if (!nearest->joules) nearest->joules = entry->joules;
  }
  return nearest;
}

void Fabric::set(const std::string& step, Size size, const Entry& entry) {
  steps[step][static_cast<size_t>(size)] = entry;
}

void Table::merge(const Table& newer) {
  for (const auto& [id, added] : newer.fabrics) {
    Fabric& fabric = fabrics[id];
    if (fabric.device != added.device || fabric.driver != added.driver)
      fabric = {added.device, added.driver, added.is_software};
    for (const auto& [name, step] : added.steps) {
      for (size_t size = 0; size < step.size(); ++size) {
        if (step[size]) fabric.steps[name][size] = step[size];
      }
    }
  }
}

}  // namespace isobit::costs
