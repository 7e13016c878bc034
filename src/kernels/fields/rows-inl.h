// The arithmetic of both bodies, for lanes of any count. No value leaves the range of a sample.
// Included once for each target, after hwy/highway.h.
#if defined(ISOBIT_KERNELS_FIELDS_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_FIELDS_ROWS_INL_H
#undef ISOBIT_KERNELS_FIELDS_ROWS_INL_H
#else
#define ISOBIT_KERNELS_FIELDS_ROWS_INL_H
#endif

#include <algorithm>
#include <array>

#include "kernels/fields/fields.h"
#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {

template <class S>
struct OneSample {
  using Sample = S;
  using Total = uint64_t;
  static constexpr int kCount = 1;

  static int load(const S* from) { return *from; }
  static void store(int value, S* to) { *to = static_cast<S>(value); }
  static int least(int a, int b) { return std::min(a, b); }
  static int most(int a, int b) { return std::max(a, b); }
  static int mean(int a, int b) { return (a + b + 1) / 2; }
  static int excess(int a, int b) { return std::max(a - b, 0); }
  static int sum(int a, int b) { return a + b; }
  static Total zero() { return 0; }
  // Adds the levels of 8 bits above the first, which is noise.
  static void count(Total& total, int value, int depth) { total += excess(value >> (depth - 8), 1); }
  static uint64_t finish(Total total) { return total; }
};

#if ISOBIT_HAS_VECTORS
template <class S>
struct ManySamples {
  using Sample = S;
  using V = Vector<S>;
  using Total = Vector<uint64_t>;
  static constexpr int kCount = kLanes<S>;

  static V load(const S* from) { return hn::LoadU(kTag<S>, from); }
  static void store(V value, S* to) { hn::StoreU(value, kTag<S>, to); }
  static V least(V a, V b) { return hn::Min(a, b); }
  static V most(V a, V b) { return hn::Max(a, b); }
  static V mean(V a, V b) { return hn::AverageRound(a, b); }
  static V excess(V a, V b) { return hn::SaturatedSub(a, b); }
  // It saturates, which changes no limit that a sample can reach.
  static V sum(V a, V b) { return hn::SaturatedAdd(a, b); }
  static Total zero() { return hn::Zero(kTag<uint64_t>); }
  static void count(Total& total, V value, int depth) {
    if constexpr (sizeof(S) > 1) value = hn::ShiftRightSame(value, depth - 8);
    total = hn::Add(total, hn::SumsOf8(as<uint8_t>(excess(value, hn::Set(kTag<S>, 1)))));
  }
  static uint64_t finish(Total total) { return sum_lanes(total); }
};
#else
template <class S>
using ManySamples = OneSample<S>;
#endif

// Adds the columns [first, end), whose count the lanes divide. Teeth are five rows that go up and down in
// turn, and are as high as their smallest step.
template <class L>
void comb_columns(const FieldPlanes& planes, int first, int end, Combing& combing) {
  using Sample = typename L::Sample;
  auto past = L::zero();
  auto present = L::zero();
  auto coming = L::zero();
  auto least = L::zero();
  for (int y = 3 - planes.kept; y + 2 < planes.present.height; y += 2) {
    for (int x = first; x < end; x += L::kCount) {
      const auto above = L::load(planes.present.row<Sample>(y - 1) + x);
      const auto below = L::load(planes.present.row<Sample>(y + 1) + x);
      const auto teeth = [&](const Plane& other) HWY_ATTR {
        const auto top = L::load(other.row<Sample>(y - 2) + x);
        const auto middle = L::load(other.row<Sample>(y) + x);
        const auto bottom = L::load(other.row<Sample>(y + 2) + x);
        return L::most(
            L::least(L::excess(L::least(top, middle), above), L::excess(L::least(middle, bottom), below)),
            L::least(L::excess(above, L::most(top, middle)), L::excess(below, L::most(middle, bottom))));
      };
      const auto with_past = teeth(planes.past);
      const auto with_present = teeth(planes.present);
      const auto with_coming = teeth(planes.coming);
      L::count(past, with_past, planes.depth);
      L::count(present, with_present, planes.depth);
      L::count(coming, with_coming, planes.depth);
      L::count(least, L::least(with_present, L::least(with_past, with_coming)), planes.depth);
    }
  }
  combing.past += L::finish(past);
  combing.present += L::finish(present);
  combing.coming += L::finish(coming);
  combing.least += L::finish(least);
}

// Makes the same columns of a missing row: the mean of its neighbours in space, held as near to the mean of
// its neighbours in time as the picture is still.
template <class L>
void fill_columns(const Deinterlacing& job, int y, int first, int end) {
  using Sample = typename L::Sample;
  const FieldPlanes& planes = job.planes;
  const int up = y > 0 ? y - 1 : y + 1;
  const int down = y + 1 < planes.present.height ? y + 1 : y - 1;
  const auto around = [&](const Plane& plane) {
    return std::array{plane.row<Sample>(up), plane.row<Sample>(down)};
  };
  const std::array past = around(planes.past);
  const std::array present = around(planes.present);
  const std::array coming = around(planes.coming);
  const auto* earlier = (job.kept_is_first ? planes.past : planes.present).row<Sample>(y);
  const auto* later = (job.kept_is_first ? planes.present : planes.coming).row<Sample>(y);
  auto* target = reinterpret_cast<Sample*>(job.target + y * job.target_pitch);
  for (int x = first; x < end; x += L::kCount) {
    const auto distance = [](auto a, auto b) HWY_ATTR { return L::most(L::excess(a, b), L::excess(b, a)); };
    const auto above = L::load(present[0] + x);
    const auto below = L::load(present[1] + x);
    const auto change = [&](const auto& rows) HWY_ATTR {
      return L::mean(distance(L::load(rows[0] + x), above), distance(L::load(rows[1] + x), below));
    };
    const auto still = L::mean(L::load(earlier + x), L::load(later + x));
    const auto motion = L::most(distance(still, L::load(earlier + x)), L::most(change(past), change(coming)));
    L::store(L::least(L::most(L::mean(above, below), L::excess(still, motion)), L::sum(still, motion)),
             target + x);
  }
}

template <class L>
Combing comb_plane(const FieldPlanes& planes) {
  const int width = planes.present.width;
  Combing combing;
  comb_columns<L>(planes, 0, width - width % L::kCount, combing);
  comb_columns<OneSample<typename L::Sample>>(planes, width - width % L::kCount, width, combing);
  return combing;
}

template <class L>
void deinterlace_plane(const Deinterlacing& job) {
  using Sample = typename L::Sample;
  const Plane& plane = job.planes.present;
  const int whole = plane.width - plane.width % L::kCount;
  for (int y = 0; y < plane.height; ++y) {
    if (y % 2 == job.planes.kept || plane.height == 1) {
      std::copy_n(plane.row<std::byte>(y), plane.width * sizeof(Sample), job.target + y * job.target_pitch);
    } else {
      fill_columns<L>(job, y, 0, whole);
      fill_columns<OneSample<Sample>>(job, y, whole, plane.width);
    }
  }
}

template <template <class> class Lanes>
Combing comb_with(const FieldPlanes& planes) {
  return planes.depth > 8 ? comb_plane<Lanes<uint16_t>>(planes) : comb_plane<Lanes<uint8_t>>(planes);
}

template <template <class> class Lanes>
void deinterlace_with(const Deinterlacing& job) {
  job.planes.depth > 8 ? deinterlace_plane<Lanes<uint16_t>>(job) : deinterlace_plane<Lanes<uint8_t>>(job);
}

}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
