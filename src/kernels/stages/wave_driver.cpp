// A tile has a column for each thread. A thread filters its column down into local memory, and then filters
// across for a run of outputs in one of the tile's rows.
#include "kernels/stages/wave_driver.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>

#include <fmt/core.h>

#include "kernels/parts/group_sums.h"
#include "kernels/parts/stack.h"

namespace isobit::kernels {
namespace {

using namespace wave;

constexpr int kTileColumns = 128;
constexpr int kRunColumns = 4;  // So many terms below 2^30 fit 32 bits.
constexpr int kTileRows = kRunColumns;

int margin_of(const Stage& stage) { return round_up(stage.radius, kRunColumns); }
int tile_outputs(const WaveDriver::Recorded& stage) {
  return (kTileColumns - 2 * margin_of(stage)) / stage.step;
}

// Border::fold for positions up to `size` outside the line. Those further out give some valid index.
U32 fold(const Border& border, U32 position, U32 size) {
  const I32 last = I32(size) - 1;
  const auto past_first = [&](I32 i) { return border.repeats_first ? max(i, -1 - i) : abs(i); };
  const I32 folded = past_first(I32(position));
  return U32(min(past_first(min(folded, 2 * last + (border.repeats_last ? 1 : 0) - folded)), last));
}

// A launch's input planes. The sources of one buffer are still declared apart, since they have their own
// layouts.
class StageInputs {
 public:
  StageInputs(const std::vector<WaveDriver::Planes>& sources, const Images& images)
      : sources_(sources), images_(images) {
    for (const Image& image : images) {
      if (!stacks_.contains(image.source)) stacks_.emplace(image.source, StackArgument::input());
    }
  }

  F32 sample(int plane, U32 x, U32 y) const {
    const U32 word = stack(plane).memory.load(bytes(plane), row(plane, y) + x * bytes(plane));
    return bytes(plane) == 4 ? from_bits(word) : centred(F32(word), step_);
  }

  // The centres of a thread's run. Others of the plane's samples stand in past its width.
  std::vector<F32> run(int plane, int step, U32 x, U32 y, U32 width) const {
    std::vector<F32> values;
    if (step == 1 && bytes(plane) == 4) {
      const std::vector<U32> words =
          stack(plane).memory.load_words(4, row(plane, y) + 4 * min(x, (width - 1) & ~3U));
      for (int i = 0; i < kRunColumns; ++i)
        values.push_back(from_bits(select(x + i < width, words[i], words[0])));
      return values;
    }
    for (int i = 0; i < kRunColumns; i += step) values.push_back(sample(plane, min(x + i, width - 1), y));
    return values;
  }

  // The same of a plane that has half the size.
  std::vector<F32> doubled_run(const WaveDriver::Recorded& stage, int plane, U32 x, U32 y,
                               const std::array<U32, 2>& size) const {
    const auto near = [&](int axis, int distance) {
      return U32(clamp(I32((axis == 0 ? x : y) / 2) + distance, I32(0), I32((size[axis] - 1) / 2)));
    };
    std::vector<F32> line;
    for (int dx = -1; dx <= kRunColumns / 2; ++dx) {
      const auto at = [&](int dy) { return sample(plane, near(0, dx), near(1, dy)); };
      const std::array three = {at(-1), at(0), at(1)};
      const std::vector<F32> both = stage.doubled(three[0], three[1], three[2]);
      line.push_back(select((y & 1) == 0, both[0], both[1]));
    }
    std::vector<F32> values;
    for (int i = 0; i < kRunColumns / 2; ++i)
      std::ranges::copy(stage.doubled(line[i], line[i + 1], line[i + 2]), std::back_inserter(values));
    return values;
  }

 private:
  const StackArgument& stack(int plane) const { return stacks_.at(images_[plane].source); }
  int bytes(int plane) const { return sources_[images_[plane].source].sample_bytes; }

  U32 row(int plane, U32 y) const {
    const WaveDriver::Planes& source = sources_[images_[plane].source];
    const U32 picture = source.of_reference ? frame_ : group_id(2);
    return stack(plane).row(picture * source.count + images_[plane].plane, y);
  }

  const std::vector<WaveDriver::Planes>& sources_;
  const Images& images_;
  F32 step_ = from_bits(argument());
  U32 frame_ = group_id(2) / argument();
  std::map<int, StackArgument> stacks_;
};

// Leaves the tile's columns in local memory, and gives those that this thread's run reads, margins included.
std::vector<std::vector<U32>> filter_down(const WaveDriver::Recorded& stage, const StageInputs& inputs, U32 x,
                                          U32 height, U32 row, U32 run) {
  std::vector<std::vector<U32>> windows(stage.columns);
  if (stage.columns == 0) return windows;
  constexpr uint32_t kRowBytes = 4 * kTileColumns;
  const Memory tile = Memory::local(stage.columns * kTileRows * kRowBytes);
  std::map<std::pair<int, int>, F32> loaded;
  for (int i = 0; i < kTileRows; ++i) {
    const std::vector<F32> values = stage.down([&](int plane, int dy) {
      const int offset = i * stage.step + dy;
      const auto [entry, is_new] = loaded.try_emplace({plane, offset});
      if (is_new)
        entry->second = inputs.sample(
            plane, x, fold(stage.border, group_id(1) * (kTileRows * stage.step) + offset, height));
      return entry->second;
    });
    for (int column = 0; column < stage.columns; ++column)
      tile.store(4, bits_of(values[column]), 4 * thread_id(), (column * kTileRows + i) * kRowBytes);
  }
  barrier();
  for (int column = 0; column < stage.columns; ++column) {
    for (int at = 0; at < kRunColumns + 2 * margin_of(stage); at += 4) {
      const std::vector<U32> four = tile.load_words(4, row * kRowBytes + run * (4 * kRunColumns),
                                                    column * kTileRows * kRowBytes + 4 * at);
      windows[column].insert(windows[column].end(), four.begin(), four.end());
    }
  }
  return windows;
}

// It declares its arguments in the order in which WaveDriver::launch() gives them.
void record_stage(const WaveDriver::Recorded& stage, const std::vector<WaveDriver::Planes>& sources,
                  const Images& images) {
  const StageInputs inputs(sources, images);
  const std::array input_size = {argument(), argument()};
  const std::array size = {argument(), argument()};
  const WaveDriver::Constants constants(stage);
  const auto output = stage.outputs > 0 ? std::optional(StackArgument::output()) : std::nullopt;
  const auto group_sums = stage.terms > 0 ? std::optional<GroupSums>(stage.terms) : std::nullopt;
  const std::array margin = {argument(), argument()};

  // The margins leave the last threads of each row without a run.
  const int outputs = kRunColumns / stage.step;
  const U32 place = thread_id() % (kTileColumns / kRunColumns);
  const U32 run = min(place, U32(tile_outputs(stage) / outputs - 1));
  const U32 row = thread_id() / (kTileColumns / kRunColumns);
  const U32 left = group_id(0) * tile_outputs(stage);
  const U32 x = left + run * outputs;
  const U32 y = group_id(1) * kTileRows + row;
  const U32 column = fold(stage.border, left * stage.step - margin_of(stage) + thread_id(), input_size[0]);
  const std::vector<std::vector<U32>> windows = filter_down(stage, inputs, column, input_size[1], row, run);
  if (stage.columns == 0) barrier();

  std::vector<std::vector<U32>> words(stage.outputs);
  std::vector<U32> totals(stage.terms, U32(0));
  std::vector<U64> squares(stage.terms, U64(uint64_t{0}));
  std::map<int, std::vector<F32>> runs;
  const auto run_of = [&](int plane) -> const std::vector<F32>& {
    if (!runs.contains(plane)) {
      runs[plane] = plane < stage.inputs ? inputs.run(plane, stage.step, x * stage.step,
                                                      min(y * stage.step, input_size[1] - 1), input_size[0])
                                         : inputs.doubled_run(stage, plane, x, y, input_size);
    }
    return runs[plane];
  };
  for (int i = 0; i < outputs; ++i) {
    const std::vector<F32> values =
        stage.across({WaveDriver::Sample([&](int which, int dx) {
                        return from_bits(windows[which][margin_of(stage) + i * stage.step + dx]);
                      }),
                      [&](int plane) { return run_of(plane)[i]; },
                      [&](int half) { return run_of(stage.inputs + half)[i]; }, constants.parameter,
                      constants.lookup, [&] { return F32(x + i); }, [&] { return F32(y); }});
    for (int plane = 0; plane < stage.outputs; ++plane) words[plane].push_back(bits_of(values[plane]));
    const Bool counts = place == run && x + i - margin[0] < size[0] - 2 * margin[0] &&
                        y - margin[1] < size[1] - 2 * margin[1];
    for (int term = 0; term < stage.terms; ++term) {
      const U32 whole = select(counts, U32(nearest(values[stage.outputs + term])), U32(0));
      totals[term] += whole;
      squares[term] += mul_wide(whole, whole);
    }
  }
  if (output) {
    when(place == run && x < size[0] && y < size[1], [&] {
      for (int plane = 0; plane < stage.outputs; ++plane)
        output->memory.store_words(words[plane], output->row(group_id(2) * stage.outputs + plane, y) + 4 * x);
    });
  }
  if (!group_sums) return;
  for (int term = 0; term < stage.terms; ++term)
    group_sums->add(term, stage.squares_terms ? squares[term] : U64(totals[term]));
  const U32 row_words = argument();
  group_sums->flush(Memory::output(), group_id(2) * row_words + argument());
}

void record_store() {
  const StackArgument from = StackArgument::input();
  const U32 count = argument();
  const U32 plane = argument();
  const U32 sharing = argument();
  const U32 width = argument();
  const U32 row_bytes = argument();
  const U32 offset = argument();
  const Memory sums = Memory::output();
  const U32 x = group_id(0) * kTileColumns + thread_id();
  const U32 y = group_id(1);
  when(x < width, [&] {
    const U32 word = from.memory.load(4, from.row(group_id(2) / sharing * count + plane, y) + 4 * x);
    sums.store(4, word, group_id(2) * row_bytes + offset + 4 * (y * width + x));
  });
}

}  // namespace

WaveDriver::Constants::Constants(const Stage& stage) {
  std::vector<F32> values(stage.parameters.size());
  for (F32& value : values) value = from_bits(argument());
  parameter = [values](int i) { return values[i]; };
  if (stage.table == nullptr) return;
  lookup = [table = Memory::input(),
            last = static_cast<uint32_t>(stage.table->records().size() - 1)](U32 index) {
    const std::vector<U32> words = table.load_words(4, (index & last) * 16);
    return std::array{from_bits(words[0]), from_bits(words[1]), from_bits(words[2]), from_bits(words[3])};
  };
}

void WaveDriver::add_constants(const Stage& stage, Arguments& arguments) {
  for (const float parameter : stage.parameters) arguments.add(bits_of(parameter));
  if (stage.table != nullptr) arguments.add(schedule_.table(std::as_bytes(stage.table->records())));
}

void WaveDriver::store(const Image& image, size_t offset) {
  const Planes& source = sources_[image.source];
  const auto width = static_cast<uint32_t>(image.width);
  schedule_.launch(cached_program("stages_store", kTileColumns, record_store),
                   {ceil_div<uint32_t>(width, kTileColumns), static_cast<uint32_t>(image.height),
                    schedule_.frames() * videos()},
                   Arguments(source.stack, source.count, image.plane, source.of_reference ? videos() : 1,
                             width, 8 * kernel_.row_words(schedule_.format()), offset, BufferId::kSums));
}

Image WaveDriver::samples(Side side, int plane) {
  const Stack stack = side == Side::kDistorted ? schedule_.distorted(plane)
                                               : schedule_.reference(plane, side == Side::kReference ? 0 : 1);
  sources_.push_back({stack, 1, schedule_.format().sample_bytes(), side != Side::kDistorted});
  return {static_cast<int>(sources_.size()) - 1, 0, static_cast<int>(stack.width),
          static_cast<int>(stack.height)};
}

void WaveDriver::launch(const Recorded& stage, const Images& inputs, const Reduction& reduction,
                        uint32_t width, uint32_t height) {
  // Planes that come from the reference alone are made once for all the videos.
  const bool shared = stage.terms == 0 && std::ranges::all_of(inputs, [&](const Image& input) {
                        return sources_[input.source].of_reference;
                      });
  const uint32_t sharing = shared ? 1 : videos();
  const uint32_t pairs = schedule_.frames() * sharing;
  Arguments arguments(bits_of(sample_step(schedule_.format().depth)), sharing);
  std::string name = fmt::format("{}_{}", kernel_.name(), stage.name);
  std::vector<int> declared;
  for (const Image& input : inputs) {
    const Planes& source = sources_[input.source];
    const size_t place = std::ranges::find(declared, input.source) - declared.begin();
    name += fmt::format("_{}{}{}p{}of{}", place, source.of_reference ? 'r' : 'b', source.sample_bytes,
                        input.plane, source.count);
    if (place < declared.size()) continue;
    declared.push_back(input.source);
    arguments.add(source.stack);
  }
  for (const uint32_t size : std::array<uint32_t, 4>{static_cast<uint32_t>(inputs[0].width),
                                                     static_cast<uint32_t>(inputs[0].height), width, height})
    arguments.add(size);
  add_constants(stage, arguments);
  const Program& program = cached_program(name, kTileColumns, [&] { record_stage(stage, sources_, inputs); });
  Planes& made = sources_.emplace_back(Planes{{}, stage.outputs, sizeof(float), shared});
  if (stage.outputs > 0)
    arguments.add(made.stack = schedule_.scratch_stack(width, height, sizeof(float), pairs * stage.outputs));
  arguments.add(reduction.margin_x);
  arguments.add(reduction.margin_y);
  if (stage.terms > 0) {
    arguments.add(kernel_.row_words(schedule_.format()));
    arguments.add(reduction.word);
    arguments.add(BufferId::kSums);
  }
  schedule_.launch(
      program, {ceil_div<uint32_t>(width, tile_outputs(stage)), ceil_div<uint32_t>(height, kTileRows), pairs},
      arguments);
}

}  // namespace isobit::kernels
