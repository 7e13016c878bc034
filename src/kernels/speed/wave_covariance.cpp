// The band-pass plane, the sums along its rows at each lag, and from those the covariance.
#include "base/integer.h"
#include "kernels/speed/formulas.h"
#include "kernels/speed/lags.h"
#include "kernels/speed/wave_stages.h"

namespace isobit::kernels::speed {
namespace {

using namespace wave;

constexpr uint32_t kThreads = 64;

// The band-pass plane's size.
struct Size {
  U32 places_across() const { return width - (kSide - 1); }
  U32 places_down() const { return height - (kSide - 1); }

  U32 width = argument();
  U32 height = argument();
};

U32 item_id() { return group_id(0) * kThreads + thread_id(); }

// A thread makes one sample, as a float and in fixed point.
void record_band() {
  const Memory decimated = Memory::input();
  const Size whole;
  const FloatArray taps{Memory::input(), 0};
  const U32 count = argument();
  const FloatArray band{Memory::output(), 0};
  const Memory fixed = Memory::output();
  const Size size;
  const FloatArray low{decimated, group_id(1) * whole.width * whole.height * 4};
  when(item_id() < size.width * size.height, [&] {
    const U32 x = item_id() % size.width;
    const U32 y = item_id() / size.width;
    const F32 mean = ordered_sum(0, count, [&](U32 i) {
      const U32 column = mirrored(x + i - count / 2, whole.width);
      return taps[i] * ordered_sum(0, count, [&](U32 j) {
               return taps[j] * low[mirrored(y + j - count / 2, whole.height) * whole.width + column];
             });
    });
    const F32 value = settle(low[y * whole.width + x] - mean);
    const U32 at = group_id(1) * size.width * size.height + item_id();
    const U64 exact(to_fixed(value, kSampleBits));
    band.set(at, value);
    fixed.store_words(std::array{U32(exact), high(exact)}, at * 8);
  });
}

U32 row_sum_offset(const Size& size, U32 plane, U32 row, U32 lag, U32 column) {
  return row_sum_index(plane * size.height + row, lag, column) * Wide::kBytes;
}

// A thread makes the sums of one row at one lag.
void record_row_sums() {
  const Memory fixed = Memory::input();
  const Memory sums = Memory::output();
  const Size size;
  const U32 plane = group_id(1);
  const U32 y = item_id() / kLags;
  const U32 lag = item_id() % kLags;
  const Bool plain = lag == kPlainLag;
  const U32 down = select(plain, U32(0), lag_down(lag));
  const I32 right(select(plain, U32(0), lag_right(lag)));
  when(y + down < size.height, [&] {
    const U32 row = (plane * size.height + y) * size.width;
    const auto sample = [&](U32 at) {
      const std::vector<U32> words = fixed.load_words(2, at * 8);
      return I64(join(words[0], words[1]));
    };
    const auto product = [&](U32 x) {
      const I64 partner = sample(row + x + down * size.width + U32(right));
      return Wide::product(sample(row + x), select(plain, I64(1), partner));
    };
    const auto offset = [&](U32 column) { return row_sum_offset(size, plane, y, lag, column); };
    const U32 first(max(-right, I32(0)));
    wide_sum(size.places_across(), [&](U32 x) { return product(first + x); }).store(sums, offset(first));
    for_range(first, U32(kSide - 1 - max(right, I32(0))), 1, [&](U32 x) {
      (Wide::load(sums, offset(x)) + product(x + size.places_across()) - product(x))
          .store(sums, offset(x + 1));
    });
  });
}

// The sum in raster order of sample `a` of a block, over all its places.
F32 serial_sum(const FloatArray& band, const Size& size, U32 a) {
  // Each turn waits once for memory, so it takes many samples. Adding 0 past a row's end changes nothing.
  constexpr int kTurn = 28;
  const Variable<float> total(0.0F);
  for_range(0, size.places_down(), 1, [&](U32 y) {
    const U32 row = (y + a / kSide) * size.width + a % kSide;
    for_range(0, size.places_across(), kTurn, [&](U32 x) {
      F32 sum = total.get();
      for (int i = 0; i < kTurn; ++i) {
        const F32 sample = band[row + min(x + i, size.places_across() - 1)];
        sum += select(x + i < size.places_across(), sample, F32(0.0F));
      }
      total.set(sum);
    });
  });
  return total.get();
}

// Each sample goes with itself and the next twelve round the block, which gives every pair once.
constexpr uint32_t kPartners = (kOrder + 1) / 2;

// A workgroup makes some entries of a plane's covariance. Each of its sums is a long chain, so all run at
// once: its first threads make the means and the totals, and each of the others an entry.
void record_covariance() {
  const Memory bands = Memory::input();
  const Memory row_sums = Memory::input();
  const U32 plane = group_id(0);
  const Record record(Memory::output(), plane);
  const Size size;
  const FloatArray means = FloatArray::local(FloatArray::kRowBytes);
  const Memory sums = Memory::local(2 * kThreads * Wide::kBytes);
  const U32 places = size.places_across() * size.places_down();
  const U32 thread = thread_id();
  const auto sum_at = [&](U32 a, U32 lag) {
    return wide_sum(size.places_down(), [&](U32 y) {
      return Wide::load(row_sums, row_sum_offset(size, plane, a / kSide + y, lag, a % kSide));
    });
  };
  const U32 entry = group_id(1) * kThreads + thread - kThreads;
  const Bool has_entry = thread >= kThreads && entry < kOrder * kPartners;
  const U32 one = entry / kPartners;
  const U32 other = (one + entry % kPartners) % kOrder;
  const U32 a = min(one, other);
  const U32 b = max(one, other);
  when(thread < kOrder, [&] {
    const FloatArray band{bands, plane * size.width * size.height * 4};
    means.set(thread, settle(serial_sum(band, size, thread)) / F32(places));
  });
  when(has_entry || thread - kThreads / 2 < kOrder, [&] {
    sum_at(select(has_entry, a, thread - kThreads / 2), select(has_entry, lag_between(a, b), U32(kPlainLag)))
        .store(sums, thread * Wide::kBytes);
  });
  barrier();

  when(has_entry, [&] {
    const auto total = [&](U32 sample) { return Wide::load(sums, (kThreads / 2 + sample) * Wide::kBytes); };
    const I64 mean_a = to_fixed(means[a], kSampleBits);
    const Wide centred_a = total(a) - Wide::product(mean_a, I64(U64(places)));
    const Wide sum = Wide::load(sums, thread * Wide::kBytes) - total(b) * mean_a -
                     centred_a * to_fixed(means[b], kSampleBits);
    const F32 value = mean_product(sum, places);
    record.covariance.row(a).set(b, value);
    record.covariance.row(b).set(a, value);
  });
}

}  // namespace

void launch_covariance(Schedule& schedule, const Geometry& geometry, BufferId decimated,
                       const Planes& planes) {
  const uint32_t width = geometry.x.cropped();
  const uint32_t height = geometry.y.cropped();
  const BufferId fixed = schedule.scratch(size_t{8} * width * height * planes.count);
  const BufferId row_sums = schedule.scratch(size_t{Wide::kBytes} * kSide * kLags * height * planes.count);
  schedule.launch(cached_program("speed_band", kThreads, record_band),
                  {ceil_div(width * height, kThreads), planes.count},
                  Arguments(decimated, geometry.x.decimated(), geometry.y.decimated(),
                            table_of(schedule, geometry.local_mean), geometry.local_mean.size(), planes.band,
                            fixed, width, height));
  schedule.launch(cached_program("speed_row_sums", kThreads, record_row_sums),
                  {ceil_div(kLags * height, kThreads), planes.count},
                  Arguments(fixed, row_sums, width, height));
  schedule.launch(cached_program("speed_covariance", 2 * kThreads, record_covariance),
                  {planes.count, ceil_div(kOrder * kPartners, kThreads)},
                  Arguments(planes.band, row_sums, planes.records, width, height));
}

}  // namespace isobit::kernels::speed
