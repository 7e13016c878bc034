// The exact sum of each scale's largest contrasts, without a sort. A contrast's key is its bits less those of
// 0.5: 27 bits that order as it does. Three histograms, of nine bits each, find the least key that counts.
#include <vector>

#include "base/integer.h"
#include "kernels/cambi/wave_steps.h"
#include "kernels/parts/group_sums.h"
#include "kernels/parts/stack.h"

namespace isobit::kernels::cambi {
namespace {

using namespace wave;

constexpr uint32_t kThreads = 256;
// Of a workgroup. Their sum has at most 13 + 38 bits.
constexpr uint32_t kGroupSamples = 8192;
constexpr uint32_t kHalfBits = 0x3f000000;
constexpr uint32_t kDigitBits = 9;
constexpr uint32_t kDigits = 3;
constexpr uint32_t kBins = 1 << kDigitBits;
constexpr uint32_t kPickThreads = 32;

// The search at one scale of one picture, zeroed at first: the digits found so far, how many of the keys that
// start with them count, and a histogram for each digit. That number stays 0 if every key counts.
struct Search {
  static constexpr uint32_t kHeader = 16;
  static constexpr uint32_t kBytes = kHeader + 4 * kBins * kDigits;

  U32 bin(U32 digit, U32 index) const { return start + kHeader + 4 * (digit * kBins + index); }

  Memory memory = Memory::output();
  U32 start = (group_id(2) * kScales + group_id(1)) * kBytes;
  U32 prefix = memory.load(4, start);
  U32 wanted = memory.load(4, start, 4);
};

// The workgroup's part of a scale's contrasts.
struct Share {
  Bool exists() const { return begin < end; }
  void for_each(const std::function<void(U32 bits)>& body) const {
    const U32 first = stack.row(group_id(2), 0) + 4 * scales.offset(group_id(1));
    for_range(begin + 4 * thread_id(), end, 4 * kThreads, [&](U32 i) {
      for (const U32 bits : stack.memory.load_words(4, first + 4 * i)) body(bits);
    });
  }

  StackArgument stack = StackArgument::output();  // Heat maps lie among the sums.
  ScalesArgument scales{};
  U32 begin = group_id(0) * kGroupSamples;
  U32 end = min(begin + kGroupSamples, scales.padded_area(group_id(1)));
};

void record_histogram() {
  const Share share;
  const Search search;
  const U32 digit = argument();
  const Memory bins = Memory::local(4 * kBins);
  when(share.exists() && (digit == 0 || search.wanted > 0), [&] {
    for_range(thread_id(), kBins, kThreads, [&](U32 i) { bins.store(4, 0, 4 * i); });
    barrier();
    const U32 shift = (kDigits - 1 - digit) * kDigitBits;
    share.for_each([&](U32 bits) {
      // The key of 0 wraps, and is in no bin.
      const U32 index = ((bits - kHalfBits) >> shift) - search.prefix * kBins;
      when(index < kBins, [&] { bins.atomic_add(1, 4 * index); });
    });
    barrier();
    for_range(thread_id(), kBins, kThreads, [&](U32 i) {
      const U32 count = bins.load(4, 4 * i);
      when(count > 0, [&] { search.memory.atomic_add(count, search.bin(digit, i)); });
    });
  });
}

// Finds the bin in which, counting from the top, the wanted number is reached.
void record_pick() {
  constexpr uint32_t kOwn = kBins / kPickThreads;
  const Search search;
  const U32 digit = argument();
  U32 wanted = search.wanted;
  for (uint32_t s = 0; s < kScales; ++s) wanted = select(digit == 0 && group_id(1) == s, argument(), wanted);
  const Memory totals = Memory::local(4 * kPickThreads);
  std::vector<U32> counts;
  U32 total = 0;
  for (uint32_t i = 0; i < kOwn; ++i) {
    counts.push_back(search.memory.load(4, search.bin(digit, thread_id() * kOwn), 4 * i));
    total += counts.back();
  }
  totals.store(4, total, 4 * thread_id());
  barrier();
  for (uint32_t t = 1; t < kPickThreads; ++t)
    wanted -= select(thread_id() < t, totals.load(4, 0, 4 * t), U32(0));
  for (uint32_t i = kOwn; i-- > 0;) {
    // Past that bin, the number is 0 or has wrapped.
    when(wanted - 1 < counts[i], [&] {
      search.memory.store_words(std::array{search.prefix * kBins + thread_id() * kOwn + i, wanted},
                                search.start);
    });
    wanted -= counts[i];
  }
}

// A contrast that is not 0, with kFractionBits.
U64 fixed(U32 bits) { return mul_wide((bits & 0x7fffff) | 0x800000, U32(1) << ((bits - kHalfBits) >> 23)); }

void record_sum() {
  const Share share;
  const Search search;
  const Memory sums = Memory::output();
  const U32 word = argument();
  const U32 row_words = argument();
  const U32 copies = argument();
  const GroupSums group_sums(1);
  when(share.exists(), [&] {
    const U32 least = select(search.wanted > 0, search.prefix + kHalfBits, U32(0));
    const Variable<uint64_t> sum(0);
    share.for_each([&](U32 bits) { sum.add(select(bits > least, fixed(bits), U64(0))); });
    for_range(group_id(2) * copies, (group_id(2) + 1) * copies, 1, [&](U32 row) {
      const U32 at = row * row_words + word + group_id(1);
      barrier();
      group_sums.add(0, sum.get());
      group_sums.flush(sums, at);
      when(group_id(0) == 0 && thread_id() == 0,
           [&] { sums.atomic_add_wide(fixed(least) * U64(search.wanted), 8 * at); });
    });
  });
}

}  // namespace

void launch_pooling(const Batch& batch, const Stack& contrasts, const Destination& destination) {
  Schedule& schedule = batch.schedule;
  const View::Scale& finest = batch.view.scales[0];
  const BufferId searches = schedule.zeroed(size_t{Search::kBytes} * kScales * batch.pictures);
  const Extent grid = {ceil_div<uint32_t>(finest.area(), kGroupSamples), kScales, batch.pictures};
  for (uint32_t digit = 0; digit < kDigits; ++digit) {
    schedule.launch(cached_program("cambi_histogram", kThreads, record_histogram), grid,
                    Arguments(contrasts, finest.width, finest.height, searches, digit));
    Arguments arguments(searches, digit);
    for (const View::Scale& scale : batch.view.scales) arguments.add(scale.pooled);
    schedule.launch(cached_program("cambi_pick", kPickThreads, record_pick), {1, kScales, batch.pictures},
                    arguments);
  }
  schedule.launch(cached_program("cambi_sum", kThreads, record_sum), grid,
                  Arguments(contrasts, finest.width, finest.height, searches, BufferId::kSums,
                            destination.word, destination.row_words, destination.copies));
}

}  // namespace isobit::kernels::cambi
