#include "align/print.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace isobit::align {
namespace {

Print print_of(const Picture& picture) {
  std::array<uint64_t, Print::kCells> sums{};
  thread_local Scratch scratch;
  scratch.reset();
  kernels::Fingerprint::sum_cells(picture, sums, scratch);
  return Averager(picture.format).print(sums);
}

// The energy of value(cell) about its mean.
template <class Value>
int64_t energy_of(Value value) {
  int64_t sum = 0;
  int64_t squares = 0;
  for (int cell = 0; cell < Print::kCells; ++cell) {
    const int32_t one = value(cell);
    sum += one;
    squares += static_cast<int64_t>(one * one);
  }
  return squares - sum * sum / Print::kCells;
}

}  // namespace

Print::Print(const Cells& cells) : cells_(cells) {
  for (const int16_t cell : cells_) sum_ += cell;
  energy_ = static_cast<int32_t>(dot(*this) - int64_t{sum_} * sum_ / kCells);
}

Print::Print(const Picture& picture) : Print(print_of(picture)) {}

Averager::Averager(const Format& format) {
  for (uint32_t cell = 0; cell < units_.size(); ++cell)
    units_[cell] = uint64_t{kernels::Fingerprint::samples(format, cell)} << format.depth;
}

Print Averager::print(std::span<const uint64_t> sums) const {
  Print::Cells cells;
  for (size_t i = 0; i < cells.size(); ++i)
    cells[i] = static_cast<int16_t>(std::min<uint64_t>(((sums[i] << 12) + units_[i] / 2) / units_[i], 4095));
  return Print(cells);
}

// 96 products of 12 bits by 12 fit 31 bits.
int64_t Print::dot(const Print& other) const {
  int32_t sum = 0;
  for (int cell = 0; cell < kCells; ++cell) sum += cells_[cell] * other.cells_[cell];
  return sum;
}

int64_t Print::residual(const Print& other) const {
  const int64_t shared = dot(other) - int64_t{sum_} * other.sum_ / kCells;
  const int64_t explained = shared > 0 && other.energy_ > 0 ? shared * shared / other.energy_ : 0;
  return std::max<int64_t>(energy_ - explained, 0) + distance_of(1);
}

int64_t Print::distance(const Print& other) const {
  int32_t sum = 0;
  for (int cell = 0; cell < kCells; ++cell) {
    const auto difference = static_cast<int16_t>(cells_[cell] - other.cells_[cell]);
    sum += difference * difference;
  }
  return sum;
}

int64_t log_of(int64_t value) {
  const int whole = std::bit_width(static_cast<uint64_t>(value)) - 1;
  return whole * kBit + (value * kBit >> whole) - kBit;
}

int64_t evidence(int64_t residual, int64_t better) {
  return std::clamp<int64_t>(log_of(residual) - log_of(better) - kBit * 5 / 8, 0, kMostEvidence);
}

void Motion::add(const Print& reference_before, const Print& reference, const Print& before,
                 const Print& distorted) {
  const auto wanted = [&](int cell) { return reference.cells()[cell] - reference_before.cells()[cell]; };
  const auto made = [&](int cell) { return distorted.cells()[cell] - before.cells()[cell]; };
  ++steps_;
  reference_ += energy_of(wanted);
  distorted_ += energy_of(made);
  apart_ += energy_of([&](int cell) { return made(cell) - wanted(cell); });
}

// A time beyond a few years is a broken one, and is not allowed to overflow.
void Track::add_time(std::optional<double> seconds) {
  if (!seconds) return;
  const int64_t time = std::llround(std::min(*seconds, 1e8) * 1e6);
  times.push_back(times.empty() ? time : std::max(time, times.back() + 1));
}

Track Track::part(int64_t first, int64_t end) const {
  Track part{{prints.begin() + first, prints.begin() + end}, {}};
  if (!times.empty()) part.times.assign(times.begin() + first, times.begin() + end);
  return part;
}

}  // namespace isobit::align
