// The only program that reads pictures: it prescales and filters just the samples that survive decimation.
#include <optional>

#include <fmt/core.h>

#include "base/integer.h"
#include "kernels/parts/stack.h"
#include "kernels/speed/numbers.h"
#include "kernels/speed/speed.h"
#include "kernels/speed/wave_stages.h"

namespace isobit::kernels {
namespace speed {
namespace {

using namespace wave;

constexpr int kThreads = 128;

struct Decimation {
  int sample_bytes;
  bool temporal;
  int support;
  bool normalised;
};

// A plane's samples, as Signal has them.
class Levels {
 public:
  explicit Levels(const Decimation& shape) : bytes_(shape.sample_bytes) {
    if (shape.temporal) subtracted_ = StackArgument::input();
  }

  F32 at(U32 x, U32 y) const {
    const auto sample = [&](const StackArgument& stack, U32 plane) {
      return stack.memory.load(bytes_, stack.row(plane, y) + x * bytes_);
    };
    const U32 base = subtracted_ ? sample(*subtracted_, subtracted_plane_) : grey_;
    return F32(I32(sample(picture_, group_id(2)) - base)) * unit_;
  }

 private:
  int bytes_;
  F32 unit_ = from_bits(argument());
  U32 grey_ = argument();
  // The argument is how many planes have the same one subtracted.
  U32 subtracted_plane_ = group_id(2) / argument();
  StackArgument picture_ = StackArgument::input();
  std::optional<StackArgument> subtracted_;
};

// Axis::sources.
struct Sources {
  std::pair<U32, F32> at(U32 index) const {
    const std::vector<U32> words = memory.load_words(2, index * sizeof(Tap));
    return {words[0], from_bits(words[1])};
  }

  Memory memory = Memory::input();
  U32 scaled = argument();
};

// A workgroup makes a run of one row's outputs. Each thread filters one of an output's columns.
void record_decimation(const Decimation& shape) {
  const Levels levels(shape);
  const Sources across;
  const Sources down;
  const FloatArray taps{Memory::input(), 0};
  const U32 count = argument();
  const FloatArray out{Memory::output(), 0};
  const U32 first_plane = argument();
  const FloatArray columns = FloatArray::local(4 * kThreads);
  const U32 width = across.scaled / kStep;
  const U32 run = kThreads / count;
  const U32 thread = thread_id();

  const U32 x = group_id(0) * run + thread / count;
  when(thread < run * count && x < width, [&] {
    const U32 column = mirrored(x * kStep + thread % count - count / 2, across.scaled);
    std::vector<std::pair<U32, F32>> sources(shape.support);
    for (int i = 0; i < shape.support; ++i) sources[i] = across.at(column * shape.support + i);
    columns.set(thread, ordered_sum(0, count, [&](U32 tap) {
                  const U32 row = mirrored(group_id(1) * kStep + tap - count / 2, down.scaled);
                  F32 sum = 0.0F;
                  F32 weights = 0.0F;
                  for (int j = 0; j < shape.support; ++j) {
                    const auto [y, row_weight] = down.at(row * shape.support + j);
                    for (const auto& [index, weight] : sources) {
                      sum += levels.at(index, y) * (weight * row_weight);
                      weights += weight * row_weight;
                    }
                  }
                  return taps[tap] * (shape.normalised ? sum / weights : sum);
                }));
  });
  barrier();

  const U32 own = group_id(0) * run + thread;
  when(thread < run && own < width, [&] {
    const F32 sum = ordered_sum(0, count, [&](U32 tap) { return taps[tap] * columns[thread * count + tap]; });
    out.set(((first_plane + group_id(2)) * group_count(1) + group_id(1)) * width + own, settle(sum));
  });
}

BufferId launch_decimation(Schedule& schedule, const Setting& setting, const Geometry& geometry,
                           uint32_t planes) {
  const Format& format = schedule.format();
  const Decimation shape = {format.sample_bytes(), setting.temporal(), geometry.support, geometry.normalised};
  const Program& program =
      cached_program(fmt::format("speed_decimate_bytes{}_support{}{}{}", shape.sample_bytes, shape.support,
                                 shape.normalised ? "_normalised" : "", shape.temporal ? "_temporal" : ""),
                     kThreads, [&] { record_decimation(shape); });
  const uint32_t width = geometry.x.decimated();
  const uint32_t height = geometry.y.decimated();
  const auto taps = static_cast<uint32_t>(geometry.antialias.size());
  const BufferId out = schedule.scratch(size_t{4} * width * height * planes);
  const std::array tables = {table_of(schedule, geometry.x.sources), table_of(schedule, geometry.y.sources),
                             table_of(schedule, geometry.antialias)};
  uint32_t first = 0;
  const auto launch = [&](uint32_t count, const Stack& earlier, const Stack& now, uint32_t sharing) {
    Arguments arguments(speed::bits_of(power_of_two(8 - format.depth)), 1U << (format.depth - 1), sharing);
    if (shape.temporal) arguments.add(earlier);
    arguments.add(now);
    for (const BufferId buffer : {tables[0], tables[1], tables[2], out}) arguments.add(buffer);
    for (const uint32_t scalar : std::array<int64_t, 4>{geometry.x.scaled, geometry.y.scaled, taps, first}) {
      arguments.add(scalar);
    }
    schedule.launch(program, {ceil_div(width, kThreads / taps), height, count}, arguments);
    first += count;
  };
  const int back = shape.temporal ? 1 : 0;
  const bool to_reference = setting.subject == Subject::kChangeToReference;
  for (int channel = 0; channel < setting.channels(); ++channel) {
    const int plane = setting.plane(channel);
    launch(schedule.frames(), schedule.reference(plane, back), schedule.reference(plane), 1);
    launch(schedule.frames() * schedule.videos(), schedule.distorted(plane, back),
           to_reference ? schedule.reference(plane) : schedule.distorted(plane),
           to_reference ? schedule.videos() : 1);
  }
  return out;
}

}  // namespace
}  // namespace speed

void Speed::wave(Schedule& schedule) const {
  const speed::Geometry& sizes = geometry(schedule.format());
  const uint32_t count = setting_.channels() * schedule.frames() * (1 + schedule.videos());
  const speed::Planes planes = {count, schedule.scratch(size_t{4} * speed::kOrder * sizes.blocks() * count),
                                schedule.scratch(size_t{speed::Record::kBytes} * count),
                                schedule.zeroed(size_t{4} * count)};
  launch_covariance(schedule, sizes, speed::launch_decimation(schedule, setting_, sizes, count), planes);
  launch_factors(schedule, planes);
  launch_scores(schedule, setting_, sizes, planes);
}

}  // namespace isobit::kernels
