// One launch a scale, in which a workgroup transforms a tile of the reference once and of each distorted
// video in turn, and adds its cubes to the sums of their rows. A last launch rounds and adds the rows.
#include <string>

#include <fmt/core.h>

#include "kernels/adm/adm.h"
#include "kernels/adm/wave_decouple.h"
#include "kernels/adm/wave_pooling.h"
#include "kernels/adm/wave_transform.h"
#include "kernels/parts/videos.h"

namespace isobit::kernels {
namespace adm::device {
namespace {

using namespace wave;
using Variants = std::span<const Adm::Variant>;

// Both fit the smallest device. Later scales need more registers a position, and have fewer to share out.
TileShape tile_shape(int scale) {
  return scale == 0 ? TileShape{.run = 8, .rows = 32} : TileShape{.run = 4, .rows = 16};
}

// A row has a slot of three sums for each pooling: the denominator, then each variant's numerator and, if
// wanted, its additive sums. This gives each slot's first word among the kernel's.
std::vector<uint32_t> slot_words(Variants variants) {
  std::vector<uint32_t> words(1, Adm::denominator(0, 0));
  for (size_t i = 0; i < variants.size(); ++i) {
    words.push_back(Adm::numerator(i, 0, 0));
    if (variants[i].additive) words.push_back(Adm::additive(i, 0, 0));
  }
  return words;
}

// Only the rows of a frame's first video get the denominator.
void record_scale(int scale, int depth, Variants variants, VideoLoop video_loop) {
  const U32 videos = argument();
  const Tile tile(tile_shape(scale));
  const Transform ref_transform(tile, scale, depth);
  const Transform dis_transform(tile, scale, depth);
  const Pooling pooling(tile, scale);
  std::vector<Parameters> options;
  for (const Adm::Variant& variant : variants) options.emplace_back(variant, scale);
  prefer_resident_groups(2);

  const U32 first_plane = group_id(2) * videos;
  const Details ref = ref_transform.apply(group_id(2));
  const Decoupler decoupler(scale, ref);
  pooling.add_reference(ref, first_plane, 0);
  video_loop.run(first_plane, first_plane + videos, [&](U32 plane) {
    int slot = 1;
    const auto pool = [&](const Parameters& variant, const Details& preserved, const Details& extra) {
      pooling.add_masked(preserved, extra, variant, plane, slot++);
      if (variant.additive()) pooling.add_masked(extra, preserved, variant, plane, slot++);
    };
    decoupler.split(dis_transform.apply(plane), options, pool);
  });
}

const Program& scale_program(int scale, int depth, Variants variants, VideoLoop video_loop) {
  std::string name = scale == 0 ? fmt::format("adm0_depth{}", depth) : fmt::format("adm{}", scale);
  for (const Adm::Variant& variant : variants) name += Parameters::shape_name(variant);
  name += video_loop.suffix();
  return cached_program(name, tile_shape(scale).threads(),
                        [&] { record_scale(scale, depth, variants, video_loop); });
}

constexpr uint32_t kTotalThreads = 128;
constexpr uint32_t kRowsPerThread = 8;

// Of `count` values, the one at `index`.
template <class Function>
U32 pick(U32 index, size_t count, Function value) {
  U32 picked = value(0);
  for (uint32_t i = 1; i < count; ++i) picked = select(index == i, U32(value(i)), picked);
  return picked;
}

// A thread rounds and adds one sum of a few rows. The grid's other axes are the scale and the plane.
void record_totals(std::span<const uint32_t> slots) {
  const StackArgument row_sums = StackArgument::input();
  const Memory sums = Memory::output();
  const U32 videos = argument();
  const U32 words = argument();
  const U32 scale = group_id(1);
  const U32 plane = group_id(2);
  const auto argument_of_scale = [&] { return pick(scale, Adm::kScales, [](size_t) { return argument(); }); };
  const U32 first_row = argument_of_scale();
  const U32 rows = argument_of_scale();
  const U32 denominator_shift = argument_of_scale();
  const U32 masked_shift = argument_of_scale();

  const U32 index = group_id(0) * kTotalThreads + thread_id();
  const U32 column = index % (Adm::kBands * slots.size());
  const U32 start = index / (Adm::kBands * slots.size()) * kRowsPerThread;
  const U32 slot = column / Adm::kBands;
  const U32 source = select(slot == 0, plane - plane % videos, plane);
  const U32 shift = select(slot == 0, denominator_shift, masked_shift);
  when(start < rows, [&] {
    U64 total = 0;
    for (uint32_t i = 0; i < kRowsPerThread; ++i) {
      const std::vector<U32> sum = row_sums.memory.load_words(
          2, row_sums.row(source, first_row + min(start + i, rows - 1)) + 8 * column);
      total += select(start + i < rows, round_shift_by(join(sum[0], sum[1]), shift), U64(0));
    }
    const U32 word = pick(slot, slots.size(), [&](size_t i) { return slots[i]; });
    sums.atomic_add_wide(total, 8 * (plane * words + word + scale * Adm::kBands + column % Adm::kBands));
  });
}

// The sums of the rows of every region, scale after scale, with a plane for each distorted picture.
class RowSums {
 public:
  RowSums(Schedule& schedule, Variants variants) : slots_(slot_words(variants)) {
    uint32_t rows = 0;
    for (int scale = 0; scale < Adm::kScales; ++scale) {
      first_rows_.push_back(rows);
      rows += geometries_.emplace_back(schedule.format().width, schedule.format().height, scale).rows;
    }
    const auto width = static_cast<uint32_t>(Adm::kBands * slots_.size());
    const uint32_t pitch = round_up<uint32_t>(8 * width, kAlignment);
    const BufferId buffer = schedule.zeroed(size_t{pitch} * rows * schedule.frames() * schedule.videos());
    stack_ = {buffer, 0, pitch, pitch * rows, width, rows};
  }

  void pass_to_pooling(int scale, Arguments& arguments) const {
    Stack part = stack_;
    part.offset = first_rows_[scale] * part.pitch;
    Pooling::pass(geometries_[scale], part, arguments);
  }

  void launch_totals(Schedule& schedule, size_t words) const {
    Arguments arguments(stack_, BufferId::kSums, schedule.videos(), static_cast<uint32_t>(words));
    for (const uint32_t row : first_rows_) arguments.add(row);
    for (const Geometry& geometry : geometries_) arguments.add(geometry.rows);
    for (const Geometry& geometry : geometries_) arguments.add(geometry.denominator_row_shift());
    for (const Geometry& geometry : geometries_) arguments.add(geometry.masked_row_shift());
    std::string name = "adm_totals";
    for (const uint32_t word : slots_) name += fmt::format("_{}", word);
    const uint32_t threads = ceil_div<uint32_t>(geometries_[0].rows, kRowsPerThread) * stack_.width;
    schedule.launch(cached_program(name, kTotalThreads, [&] { record_totals(slots_); }),
                    {ceil_div(threads, kTotalThreads), Adm::kScales, schedule.frames() * schedule.videos()},
                    arguments);
  }

 private:
  std::vector<uint32_t> slots_;
  std::vector<Geometry> geometries_;
  std::vector<uint32_t> first_rows_;
  Stack stack_{};
};

}  // namespace
}  // namespace adm::device

void Adm::wave(Schedule& schedule) const {
  using namespace adm::device;
  const RowSums row_sums(schedule, variants_);
  Stack ref = schedule.reference(0);
  Stack dis = schedule.distorted(0);
  for (int scale = 0; scale < kScales; ++scale) {
    Arguments arguments(schedule.videos());
    const wave::Extent grid = Tile::place(tile_shape(scale), schedule, scale, arguments);
    ref = Transform::pass(ref, schedule.frames(), scale, schedule, arguments);
    dis = Transform::pass(dis, schedule.frames() * schedule.videos(), scale, schedule, arguments);
    row_sums.pass_to_pooling(scale, arguments);
    for (const Variant& variant : variants_) Parameters::pass(variant, scale, arguments);
    schedule.launch(scale_program(scale, schedule.format().depth, variants_, VideoLoop(schedule)), grid,
                    arguments);
  }
  row_sums.launch_totals(schedule, words());
}

}  // namespace isobit::kernels
