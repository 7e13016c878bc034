// A launch for each term filters its rows across into scratch words. One more for each plane filters them
// down and mixes them.
#include <algorithm>

#include <fmt/core.h>

#include "base/integer.h"
#include "kernels/conform/mixing.h"
#include "wave/builder.h"

namespace isobit::kernels {
namespace {

using namespace wave;

// A workgroup is 64 x 4 threads. Across, a thread makes a column of four values; down, a row of four samples.
constexpr uint32_t kAcross = 64;
constexpr uint32_t kDown = 4;
constexpr uint32_t kRun = 4;

U32 thread_x() { return group_id(0) * kAcross + thread_id() % kAcross; }
U32 thread_y() { return group_id(1) * kDown + thread_id() / kAcross; }

struct AxisArgument {
  // Returns the table offset of the next axis.
  static uint32_t pass(const Mixing::Axis& axis, uint32_t offset, Arguments& arguments) {
    for (const size_t scalar :
         {size_t{offset}, 4 * axis.first.size(), axis.taps / size_t{2}, axis.inputs - size_t{1}})
      arguments.add(scalar);
    return offset + 4 * axis.first.size() * (1 + axis.taps / 2);
  }

  // The filtered values of kRun lines. `read` gives those lines' values at one position.
  template <class Read>
  std::vector<I32> filter(const Memory& table, U32 output, Read read) const {
    const U32 first = table.load(4, offset + 4 * output);
    std::vector<Variable<int32_t>> sums;
    for (uint32_t i = 0; i < kRun; ++i) sums.emplace_back(0);
    for_range(0, pairs, 1, [&](U32 pair) {
      const I32 weights(table.load(4, offset + (pair + 1) * pitch + 4 * output));
      const std::vector<U32> even = read(first + 2 * pair);
      const std::vector<U32> odd = read(min(first + 2 * pair + 1, last));
      for (uint32_t i = 0; i < kRun; ++i)
        sums[i].add(I32(even[i]) * (weights << 16 >> 16) + I32(odd[i]) * (weights >> 16));
    });
    std::vector<I32> values(kRun);
    std::ranges::transform(sums, values.begin(), &Variable<int32_t>::get);
    return values;
  }

  U32 offset = argument();
  U32 pitch = argument();
  U32 pairs = argument();
  U32 last = argument();
};

// A picture that is `inside` shares the buffer of the scratch words, which a launch may name only once.
void record_across(int sample_bytes, bool inside) {
  const Memory source = inside ? Memory::output() : Memory::input();
  const Memory table = Memory::input();
  const Memory scratch = inside ? source : Memory::output();
  const U32 source_offset = argument();
  const U32 source_pitch = argument();
  const U32 rows = argument();
  const U32 scratch_offset = argument();
  const U32 shift = argument();
  const AxisArgument axis;

  const U32 x = thread_x();
  const U32 top = thread_y() * kRun;
  when(4 * x < axis.pitch && top < rows, [&] {
    const std::vector<I32> sums = axis.filter(table, x, [&](U32 at) {
      std::vector<U32> samples(kRun);
      for (uint32_t i = 0; i < kRun; ++i) {
        samples[i] = source.load(sample_bytes,
                                 source_offset + min(top + i, rows - 1) * source_pitch + at * sample_bytes);
      }
      return samples;
    });
    // The weights sum to one, so centring can wait until here.
    for (uint32_t i = 0; i < kRun; ++i) {
      const I32 value = ((sums[i] + (I32(1) << (shift - 1))) >> shift) - (1 << 15);
      when(top + i < rows,
           [&] { scratch.store(4, U32(value), scratch_offset + (top + i) * axis.pitch + 4 * x); });
    }
  });
}

void record_down(int sample_bytes, size_t terms, bool inside) {
  const Memory scratch = inside ? Memory::output() : Memory::input();
  const Memory table = Memory::input();
  const Memory target = inside ? scratch : Memory::output();
  const U32 target_offset = argument();
  const U32 target_pitch = argument();
  const U32 width = argument();
  const U32 height = argument();
  const U32 scratch_pitch = argument();
  const U32 depth = argument();
  const U32 offset_low = argument();
  const I64 offset(join(offset_low, argument()));
  struct Term {
    U32 scratch_offset = argument();
    I32 gain{argument()};
    AxisArgument axis;
  };
  const std::vector<Term> sources(terms);

  const U32 x = thread_x() * kRun;
  const U32 y = thread_y();
  when(x < width && y < height, [&] {
    std::vector<I64> sums(kRun, offset);
    for (const Term& term : sources) {
      const std::vector<I32> values = term.axis.filter(table, y, [&](U32 at) {
        return scratch.load_words(kRun, term.scratch_offset + at * scratch_pitch + 4 * x);
      });
      for (uint32_t i = 0; i < kRun; ++i) sums[i] += mul_wide_signed(values[i], term.gain);
    }
    std::vector<U32> words(sample_bytes, 0);
    for (uint32_t i = 0; i < kRun; ++i) {
      const U32 sample(
          clamp(high(sums[i]) >> (30 + Mixing::kGainBits - 32 - depth), 0, (I32(1) << depth) - 1));
      words[i * sample_bytes / 4] |= select(x + i < width, sample, U32(0)) << (8 * sample_bytes * i % 32);
    }
    target.store_words(words, target_offset + y * target_pitch + x * sample_bytes);
  });
}

size_t scratch_of(const Mixing::Term& term) { return 4 * term.across.first.size() * term.down.inputs; }

}  // namespace

size_t Mixing::scratch_bytes() const {
  size_t most = 0;
  for (const Mix& mix : mixes_) {
    size_t bytes = 0;
    for (const Term& term : mix.terms) bytes += scratch_of(term);
    most = std::max(most, bytes);
  }
  return most;
}

std::vector<Launch> Mixing::wave(Place source, Place target, Place table, Place scratch) const {
  const FrameLayout in(from_, source_planes());
  const FrameLayout out(to_, static_cast<int>(mixes_.size()));
  const bool source_inside = source.buffer == scratch.buffer;
  const bool target_inside = target.buffer == scratch.buffer;
  const Program& across = cached_program(
      fmt::format("conform_across_bytes{}{}", from_.sample_bytes(), source_inside ? "_inside" : ""),
      kAcross * kDown, [&] { record_across(from_.sample_bytes(), source_inside); });
  std::vector<Launch> launches;
  uint32_t table_offset = table.offset;
  for (int plane = 0; plane < std::ssize(mixes_); ++plane) {
    const Mix& mix = mixes_[plane];
    const uint32_t width = to_.plane_width(plane);
    const uint32_t height = to_.plane_height(plane);
    Arguments mixing(scratch.buffer, table.buffer, target.offset + out.offset[plane], out.pitch[plane], width,
                     height, 4 * mix.terms[0].across.first.size(), to_.depth, mix.offset, mix.offset >> 32);
    if (!target_inside) mixing.add(target.buffer);
    uint32_t scratch_offset = scratch.offset;
    for (const Term& term : mix.terms) {
      const uint32_t rows = term.down.inputs;
      Arguments filtering(source.buffer, table.buffer, source.offset + in.offset[term.plane],
                          in.pitch[term.plane], rows, scratch_offset, across_shift());
      if (!source_inside) filtering.add(scratch.buffer);
      table_offset = AxisArgument::pass(term.across, table_offset, filtering);
      launches.push_back({&across, {ceil_div(width, kAcross), ceil_div(rows, kDown * kRun)}, filtering});
      mixing.add(scratch_offset);
      mixing.add(term.gain);
      table_offset = AxisArgument::pass(term.down, table_offset, mixing);
      scratch_offset += scratch_of(term);
    }
    const Program& down = cached_program(
        fmt::format("conform_down_bytes{}_terms{}{}", to_.sample_bytes(), mix.terms.size(),
                    target_inside ? "_inside" : ""),
        kAcross * kDown, [&] { record_down(to_.sample_bytes(), mix.terms.size(), target_inside); });
    launches.push_back({&down, {ceil_div(width, kAcross * kRun), ceil_div(height, kDown)}, mixing});
  }
  return launches;
}

}  // namespace isobit::kernels
