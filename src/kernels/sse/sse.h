// The sum of squared differences of each pair of planes.
#pragma once

#include "kernels/operation.h"

namespace isobit::kernels {

class Sse final : public Operation {
 public:
  // Pairs may differ in size. Above a depth of 8 a sample is a uint16_t, all of whose bits count. A plane has
  // at most 2^28 samples, so its sum fits 60 bits. Throws UsageError.
  Sse(std::span<const PlanePair> pairs, int depth, std::span<uint64_t> sums);

  std::string_view name() const override { return "sse"; }
  size_t items() const override { return bands_.size(); }
  void reference(size_t item) override;
  void simd(size_t item, Scratch& scratch) override;
  Dispatch wave() const override;
  void write_slot(size_t item, std::byte* slot) const override;
  void read_slot(size_t item, const std::byte* slot) override;
  void finish() override;

 private:
  // An item: some rows of one pair.
  struct Band {
    PlanePair rows;
    size_t pair;
    uint64_t sum = 0;
  };

  // Of one plane's part of a slot.
  uint32_t slot_bytes() const;

  int sample_bytes_;
  std::span<uint64_t> sums_;
  std::vector<Band> bands_;
  size_t most_band_bytes_ = 0;  // Of one plane.
};

// Of one pair, with vectors on the calling thread.
uint64_t squared_error(const PlanePair& pair, int depth);

}  // namespace isobit::kernels
