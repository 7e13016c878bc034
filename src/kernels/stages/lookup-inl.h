// Looks up a stage's table for a vector of indices. Included once for each target.
#if defined(ISOBIT_KERNELS_LOOKUP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_LOOKUP_INL_H
#undef ISOBIT_KERNELS_LOOKUP_INL_H
#else
#define ISOBIT_KERNELS_LOOKUP_INL_H
#endif

#include "kernels/parts/floats-inl.h"
#include "kernels/stages/table.h"

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE::staged {

// It loads whole records and transposes them, which costs less than gathers do.
template <uint32_t kRecords>
class Lookup {
 public:
  explicit Lookup(const Table* table)
      : records_(kRecords > 0 ? table->records().data() : nullptr),
        columns_(kRecords > 0 ? table->columns() : nullptr) {}

  HWY_INLINE std::array<Floats, 4> operator()(FloatBits index) const {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    if constexpr (kRecords == 32) return {held(0, index), held(32, index), held(64, index), held(96, index)};
#endif
    HWY_ALIGN std::array<uint32_t, kLanes<float>> at;
    (index & (kRecords - 1)).store(at.data());
    const auto first = load(kTag<float>, at.data());
    const auto second = load(kTag<float>, at.data() + 1);
    const auto third = load(kTag<float>, at.data() + 2);
    const auto fourth = load(kTag<float>, at.data() + 3);
    const auto low02 = hn::InterleaveLower(kTag<float>, first, third);
    const auto low13 = hn::InterleaveLower(kTag<float>, second, fourth);
    const auto high02 = hn::InterleaveUpper(kTag<float>, first, third);
    const auto high13 = hn::InterleaveUpper(kTag<float>, second, fourth);
    return {hn::InterleaveLower(kTag<float>, low02, low13), hn::InterleaveUpper(kTag<float>, low02, low13),
            hn::InterleaveLower(kTag<float>, high02, high13),
            hn::InterleaveUpper(kTag<float>, high02, high13)};
  }

 private:
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  HWY_INLINE Floats held(int first, FloatBits index) const {
    return Vector<float>{_mm512_permutex2var_ps(Floats::load(columns_ + first).v.raw, index.v.raw,
                                                Floats::load(columns_ + first + 16).v.raw)};
  }
#endif

  // The records of every fourth index.
  template <class D>
  HWY_INLINE hn::Vec<D> load(D tag, const uint32_t* at) const {
    if constexpr (hn::MaxLanes(D()) == 4) {
      return hn::LoadU(tag, records_[*at].data());
    } else {
      const hn::Half<D> half;
      return hn::Combine(tag, load(half, at + hn::MaxLanes(half)), load(half, at));
    }
  }

  const Table::Record* records_;
  const float* columns_;
};

}  // namespace isobit::kernels::HWY_NAMESPACE::staged
HWY_AFTER_NAMESPACE();
#endif

#endif
