#include <algorithm>

#include <fmt/core.h>

#include "base/integer.h"
#include "kernels/ingest/ingest.h"
#include "wave/builder.h"

namespace isobit::kernels {
namespace {

using namespace wave;

#include "kernels/ingest/address-generic.h"

constexpr uint32_t kAcross = 32;
constexpr uint32_t kDown = 8;
// As an offset in the buffer of excess bits: the layer has no word there.
constexpr uint32_t kUnwatched = UINT32_MAX;
// As a shift: three fields share a word. It saves the 33rd scalar, which the smallest device cannot carry.
constexpr uint32_t kThreeToAWord = 16;

// The planes of a launch, each a layer of its grid. With the target, and for two-byte samples the buffer of
// excess bits, they make the smallest device's 8 buffers.
uint32_t layers_of(int bytes) { return bytes == 1 ? 7 : 6; }

enum class Method : uint8_t {
  kAligned,  // A thread moves 16 aligned bytes of each of four rows.
  kPairs,    // The same, and parts Cb from Cr.
  kAny,      // A thread gathers four samples, byte by byte.
};

uint32_t rows_of(Method method) { return method == Method::kAny ? 1 : 4; }

// What the layers of a launch have in common.
struct Shape {
  Method method;
  int depth;
  Tiling tiling;
  Component fields;
  BufferId target;
  BufferId excess;
  uint32_t target_pitch;
  uint32_t width;
  uint32_t height;

  friend bool operator==(const Shape&, const Shape&) = default;
};

struct Layer {
  SourcePlane from;
  size_t to;
  size_t excess;
};

// A thread's view of the arguments that launch_of() gives.
class Thread {
 public:
  Thread(int bytes, uint32_t rows) : y((group_id(1) * kDown + thread_id() / kAcross) * rows) {
    if (bytes == 2) excess_ = Memory::output();
    for (uint32_t layer = 0; layer < layers_of(bytes); ++layer) {
      sources_.push_back(Memory::input());
      for (U32* own : {&from_, &pitch_, &to_, &excess_offset_}) {
        if (own == &excess_offset_ && !excess_) continue;
        const U32 offered = argument();
        *own = layer == 0 ? offered : select(group_id(2) == layer, offered, *own);
      }
    }
  }

  // What `read` gets from this layer's source.
  template <class Read>
  std::vector<U32> load(size_t count, Read read) const {
    std::vector<Variable<uint32_t>> loaded;
    loaded.reserve(count);
    for (size_t i = 0; i < count; ++i) loaded.emplace_back(0);
    for (uint32_t layer = 0; layer < sources_.size(); ++layer) {
      when(group_id(2) == layer, [&] {
        const std::vector<U32> values = read(sources_[layer]);
        for (size_t i = 0; i < count; ++i) loaded[i].set(values[i]);
      });
    }
    std::vector<U32> values(count);
    std::ranges::transform(loaded, values.begin(), &Variable<uint32_t>::get);
    return values;
  }

  // Records the bits above the depth in this thread's two-byte samples, but for those that pad the row. `all`
  // is their OR, so that a sound picture costs one test.
  void note_excess(std::span<const U32> samples, U32 all) const {
    when(all > largest && excess_offset_ != kUnwatched, [&] {
      U32 bits = 0;
      const auto count = static_cast<uint32_t>(samples.size());
      for (uint32_t i = 0; i < count; ++i) bits |= select(column * count + i < width, samples[i], U32(0));
      excess_->atomic(AtomicKind::kOr, bits & ~largest, excess_offset_);
    });
  }

  // Of a byte of this thread's row.
  U32 source_address(U32 x) const {
    const auto in = [&](Tiling which) { return byte_address(which, x, y, pitch_); };
    const auto is = [&](Tiling which) { return tiling == static_cast<uint32_t>(which); };
    return from_ + select(is(Tiling::kLinear), in(Tiling::kLinear),
                          select(is(Tiling::kIntelY), in(Tiling::kIntelY), in(Tiling::kIntel4)));
  }
  // From one of four aligned rows to the next.
  U32 source_step() const {
    return select(tiling == static_cast<uint32_t>(Tiling::kLinear), pitch_, U32(16));
  }
  U32 target_address(U32 x) const { return to_ + y * target_pitch + x; }

  const U32 tiling = argument();
  const U32 first = argument();
  const U32 step = argument();
  const U32 shift = argument();
  const Bool three_to_a_word = shift == kThreeToAWord;
  const U32 largest = argument();
  const U32 target_pitch = argument();
  const U32 width = argument();
  const U32 height = argument();
  const Memory target = Memory::output();
  const U32 column = group_id(0) * kAcross + thread_id() % kAcross;
  const U32 y;

 private:
  std::vector<Memory> sources_;
  U32 from_;
  U32 pitch_;
  U32 to_;
  std::optional<Memory> excess_;
  U32 excess_offset_;
};

// The samples of each target plane that a thread makes.
uint32_t samples_of(Method method, int bytes) {
  return method == Method::kAny ? 4 : (method == Method::kPairs ? 8 : 16) / bytes;
}

// Samples of two bytes seldom pass their depth, so they are shifted in pairs and checked all at once.
std::vector<U32> within_depth(const Thread& thread, Method method, const std::vector<U32>& stored) {
  std::vector<Variable<uint32_t>> words;
  U32 all = 0;
  for (const U32 word : stored) {
    words.emplace_back(word >> thread.shift & (U32(0xffff) >> thread.shift) * 0x10001);
    all |= words.back().get();
  }
  when((all & ~(thread.largest * 0x10001)) != 0, [&] {
    std::vector<U32> samples;
    for (const Variable<uint32_t>& word : words) {
      const U32 pair = word.get();
      samples.insert(samples.end(), {pair & 0xffff, pair >> 16});
      word.set(min(pair & 0xffff, thread.largest) | min(pair >> 16, thread.largest) << 16);
    }
    for (size_t i = 8; i < samples.size(); ++i) samples[i % 8] |= samples[i];
    if (method == Method::kAligned)
      thread.note_excess(std::span(samples).first(8), (all & 0xffff) | all >> 16);
  });
  std::vector<U32> held(words.size());
  std::ranges::transform(words, held.begin(), &Variable<uint32_t>::get);
  return held;
}

void move_aligned(const Thread& thread, Method method, int bytes) {
  const uint32_t rows = rows_of(method);
  const U32 address = thread.source_address(thread.column * 16);
  const U32 last = thread.height - 1 - thread.y;
  std::vector<U32> all = thread.load(size_t{4} * rows, [&](const Memory& source) {
    std::vector<U32> words;
    for (uint32_t i = 0; i < rows; ++i)
      std::ranges::copy(source.load_words(4, address + min(U32(i), last) * thread.source_step()),
                        std::back_inserter(words));
    return words;
  });
  if (bytes == 2) all = within_depth(thread, method, all);
  for (uint32_t i = 0; i < rows; ++i) {
    const std::span<const U32> words = std::span(all).subspan(size_t{4} * i, 4);
    U32 to = thread.target_address(thread.column * (method == Method::kAligned ? 16 : 8)) +
             i * thread.target_pitch;
    when(i <= last, [&] {
      if (method == Method::kAligned) return thread.target.store_words(words, to);
      for (const uint32_t selector :
           bytes == 1 ? std::array{0x6420U, 0x7531U} : std::array{0x5410U, 0x7632U}) {
        thread.target.store_words(
            std::array{permute(words[0], words[1], selector), permute(words[2], words[3], selector)}, to);
        to += thread.target_pitch * thread.height;
      }
    });
  }
}

void gather(const Thread& thread, int bytes) {
  std::array<U32, 4> bits;
  std::array<U32, 4> addresses;
  for (uint32_t i = 0; i < 4; ++i) {
    const U32 field = thread.first + min(thread.column * 4 + i, thread.width - 1) * thread.step;
    bits[i] = bytes == 1 ? field * 8 : select(thread.three_to_a_word, packed_field_bit(field), field * 16);
    addresses[i] = thread.source_address(bits[i] >> 3);
  }
  const std::vector<U32> loaded = thread.load(4, [&](const Memory& source) {
    std::vector<U32> values(4);
    for (uint32_t i = 0; i < 4; ++i) {
      values[i] = source.load(1, addresses[i]);
      if (bytes == 2) values[i] |= source.load(1, addresses[i], 1) << 8;
    }
    return values;
  });
  if (bytes == 2) thread.note_excess(loaded, loaded[0] | loaded[1] | loaded[2] | loaded[3]);
  std::vector<U32> words(bytes, 0);
  for (uint32_t i = 0; i < 4; ++i) {
    const U32 sample = bytes == 1
                           ? loaded[i]
                           : select(thread.three_to_a_word, loaded[i] >> (bits[i] & 7) & thread.largest,
                                    min(loaded[i] >> thread.shift, thread.largest));
    words[i * bytes / 4] |= sample << (i * bytes % 4 * 8);
  }
  thread.target.store_words(words, thread.target_address(thread.column * (4 * bytes)));
}

const Program* program_of(Method method, int depth) {
  constexpr std::array kNames = {"aligned", "pairs", "any"};
  const int bytes = Format{.depth = depth}.sample_bytes();
  const auto record = [&] {
    const Thread thread(bytes, rows_of(method));
    when(thread.column * samples_of(method, bytes) < thread.width && thread.y < thread.height,
         [&] { method == Method::kAny ? gather(thread, bytes) : move_aligned(thread, method, bytes); });
  };
  return &cached_program(fmt::format("ingest_bytes{}_{}", bytes, kNames.at(static_cast<size_t>(method))),
                         kAcross * kDown, record, /*is_trusted=*/false);
}

Launch launch_of(const Shape& shape, std::span<const Layer> layers) {
  const Format format{.depth = shape.depth};
  Arguments arguments(static_cast<uint32_t>(shape.tiling), shape.fields.first, shape.fields.step,
                      shape.fields.three_to_a_word ? kThreeToAWord : shape.fields.shift, format.max_sample(),
                      shape.target_pitch, shape.width, shape.height, shape.target);
  const int bytes = format.sample_bytes();
  if (bytes == 2) arguments.add(shape.excess);
  for (size_t i = 0; i < layers_of(bytes); ++i) {
    const Layer& layer = layers[std::min(i, layers.size() - 1)];
    arguments.add(layer.from.buffer);
    for (const size_t scalar : {layer.from.offset, layer.from.pitch, layer.to}) arguments.add(scalar);
    if (bytes == 2) arguments.add(layer.excess);
  }
  return {program_of(shape.method, shape.depth),
          {ceil_div(shape.width, samples_of(shape.method, bytes) * kAcross),
           ceil_div(shape.height, kDown * rows_of(shape.method)), static_cast<uint32_t>(layers.size())},
          std::move(arguments)};
}

bool is_packed(PixelLayout layout) { return layout > PixelLayout::kSemiPlanar; }

// Whole runs of 16 bytes may pass the end of a row, but not that of the buffer.
Method method_for(const Ingestion& picture, int stored_plane, const StoredPlane& stored) {
  const SourcePlane& from = picture.from[stored_plane];
  const size_t end = round_up<size_t>(from.offset + stored.span_bytes(from.tiling, from.pitch), 16);
  if (is_packed(picture.layout) || (from.offset | from.pitch) % 16 != 0 || end > from.buffer_size)
    return Method::kAny;
  if (picture.layout != PixelLayout::kSemiPlanar || stored_plane == 0) return Method::kAligned;
  return picture.planes == 3 ? Method::kPairs : Method::kAny;
}

}  // namespace

std::vector<const Program*> ingest_programs(PixelLayout layout, int depth) {
  std::vector<const Program*> programs = {program_of(Method::kAny, depth)};
  if (!is_packed(layout)) programs.push_back(program_of(Method::kAligned, depth));
  if (layout == PixelLayout::kSemiPlanar) programs.push_back(program_of(Method::kPairs, depth));
  return programs;
}

std::vector<const Program*> ingest_programs(int depth) {
  return ingest_programs(PixelLayout::kSemiPlanar, depth);
}

std::vector<Launch> ingest(std::span<const Ingestion> pictures) {
  using Group = std::pair<Shape, std::vector<Layer>>;
  std::vector<Group> groups;
  for (const Ingestion& picture : pictures) {
    const Format& format = picture.format;
    const FrameLayout to(format, picture.planes);
    const std::vector<StoredPlane> stored = stored_planes(picture.layout, format);
    const bool watched = picture.excess_offset && can_exceed_depth(picture.layout, format.depth);
    for (int plane = 0; plane < picture.planes; ++plane) {
      const Component fields = component(picture.layout, format, plane);
      const SourcePlane& from = picture.from[fields.stored_plane];
      Shape shape{method_for(picture, fields.stored_plane, stored[fields.stored_plane]),
                  format.depth,
                  from.tiling,
                  fields,
                  picture.target,
                  watched ? picture.excess : picture.target,
                  static_cast<uint32_t>(to.pitch[plane]),
                  static_cast<uint32_t>(format.plane_width(plane)),
                  static_cast<uint32_t>(format.plane_height(plane))};
      if (shape.method == Method::kPairs && plane == 2) continue;
      shape.fields.stored_plane = 0;
      auto group = std::ranges::find(groups, shape, &Group::first);
      if (group == groups.end()) group = groups.insert(group, {shape, {}});
      group->second.push_back(
          {from, picture.target_offset + to.offset[plane], watched ? *picture.excess_offset : kUnwatched});
    }
  }
  std::vector<Launch> launches;
  for (const auto& [shape, layers] : groups) {
    const size_t most = layers_of(Format{.depth = shape.depth}.sample_bytes());
    for (size_t i = 0; i < layers.size(); i += most)
      launches.push_back(launch_of(shape, {&layers[i], std::min(most, layers.size() - i)}));
  }
  return launches;
}

}  // namespace isobit::kernels
