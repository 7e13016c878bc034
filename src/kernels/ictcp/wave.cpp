// Pictures that keep their size take one launch, from their codes to the target's. Any other has a launch for
// each pass, through scratch planes. One launch serves both planes of chroma.
#include <fmt/core.h>

#include "base/integer.h"
#include "kernels/ictcp/definition.h"
#include "kernels/light/wave_pixels.h"
#include "kernels/parts/stack.h"

namespace isobit::kernels {
namespace ictcp {
namespace {

using namespace wave;

// A workgroup of a pass is 64 x 4 threads, and a thread filters four lines with one set of weights.
constexpr uint32_t kPassAcross = 64;
constexpr uint32_t kPassDown = 4;
constexpr uint32_t kPassLines = 4;
// One that converts pixels is a row of blocks, after a block whose last column helps to halve the chroma. It
// works its way down, and so needs little local memory, which would leave less cache for the curves.
constexpr uint32_t kPixelThreads = 128;
constexpr uint32_t kBlocks = 120;

// Luma, or both planes of chroma, in the source, the scratch memory or the target.
struct Planes {
  Stack stack;
  int bytes;
};

// A program may name a buffer that it writes only once, so all its planes in the scratch memory share one.
struct Buffers {
  std::string name() const {
    return fmt::format("{}{}", reads_scratch ? 'm' : 's', writes_scratch ? 'm' : 't');
  }
  void pass(const Conversion::Binding& binding, Arguments& arguments) const {
    arguments.add(writes_scratch ? binding.scratch : binding.target);
    if (!reads_scratch || !writes_scratch) arguments.add(reads_scratch ? binding.scratch : binding.source);
  }
  // The one to write, and the one to read.
  std::array<Memory, 2> declare() const {
    const Memory out = Memory::output();
    return {out, reads_scratch && writes_scratch ? out : Memory::input()};
  }

  bool reads_scratch;
  bool writes_scratch;
};

void pass_place(const Stack& stack, Arguments& arguments) {
  for (const uint32_t scalar : {stack.offset, stack.pitch, stack.stride}) arguments.add(scalar);
}

void record_pass(const Pass& pass, int in_bytes, const Buffers& buffers) {
  const auto [written, read] = buffers.declare();
  const StackArgument in = {read};
  const StackArgument out = {written};
  const Memory table = Memory::input();
  const U32 firsts = argument();
  const U32 tap_bytes = argument();
  const U32 taps = argument();
  const I32 inputs(argument());
  const U32 outputs = argument();
  const U32 lines = argument();
  const I32 most(argument());
  const F32 gain = from_bits(argument());
  const F32 offset = from_bits(argument());

  const U32 column = thread_id() % kPassAcross;
  const U32 row = group_id(1) * kPassDown + thread_id() / kPassAcross;
  const U32 output = pass.across ? group_id(0) * kPassAcross + column : row;
  const auto line = [&](uint32_t i) {
    return pass.across ? row * kPassLines + i : (group_id(0) * kPassLines + i) * kPassAcross + column;
  };
  const auto address = [&](const StackArgument& planes, int bytes, U32 along, U32 other) {
    return planes.row(group_id(2), pass.across ? other : along) + (pass.across ? along : other) * bytes;
  };
  when(output < outputs, [&] {
    const U32 first = table.load(4, firsts + 4 * output);
    std::vector<Variable<uint32_t>> sums;
    for (uint32_t i = 0; i < kPassLines; ++i) sums.emplace_back(0);
    for_range(0, taps, 1, [&](U32 tap) {
      const U32 weight = table.load(4, firsts + (tap + 1) * tap_bytes + 4 * output);
      const I32 at(first + tap);
      const U32 inside(clamp(min(max(at, ~at), 2 * inputs + ~at), I32(0), inputs - 1));
      for (uint32_t i = 0; i < kPassLines; ++i) {
        const U32 word = in.memory.load(in_bytes, address(in, in_bytes, inside, min(line(i), lines - 1)));
        if (pass.depth > 0) {
          sums[i].add(weight * word);
          continue;
        }
        const F32 sample = in_bytes == 4 ? from_bits(word) : DevicePixelTable::real(word);
        sums[i].set(bits_of(from_bits(sums[i].get()) + from_bits(weight) * sample));
      }
    });
    const int bytes = pass.gives_codes() ? 2 : 4;
    for (uint32_t i = 0; i < kPassLines; ++i) {
      U32 word = sums[i].get();
      if (pass.depth > 0) word = U32(clamp(round_shift(I32(word), Pass::kWeightBits), I32(0), most));
      if (pass.gain != 0) word = U32(nearest(code_of(from_bits(word), gain, offset)));
      when(line(i) < lines, [&] { out.memory.store(bytes, word, address(out, bytes, output, line(i))); });
    }
  });
}

// Packs codes that are yet to be rounded. Those from `count` on are past the row's end, and become 0.
std::vector<U32> packed(std::span<const F32> codes, U32 count) {
  std::vector<U32> words;
  const auto sample = [&](size_t i) { return select(U32(i) < count, bits_of(codes[i] + 0x1p23F), U32(0)); };
  for (size_t i = 0; i < codes.size(); i += 2) words.push_back(permute(sample(i), sample(i + 1), 0x5410));
  return words;
}

// What the pixels make of Ct and Cp.
enum class ChromaOut : uint8_t { kHalved, kValues, kCodes };

class PixelProgram {
 public:
  PixelProgram(const CodeBlocks::Layout& layout, const Buffers& buffers, ChromaOut chroma)
      : memories_(buffers.declare()), blocks_(layout) {
    prefer_cache();
    const std::array<CodeBlocks::Rows, 3> planes = {
        {{luma_in_.memory, luma_in_.offset + source_, luma_in_.pitch},
         {chroma_in_.memory, chroma_in_.offset + source_, chroma_in_.pitch},
         {chroma_in_.memory, chroma_in_.row(1, 0) + source_, chroma_in_.pitch}}};
    for (int i = 0; i < 2 * kBlockColumns; ++i) above_.emplace_back(0.0F);
    for_range(first_, min(last_, blocks_.height / 2) + 1, 1, [&](U32 k) {
      PixelBlock block = blocks_.read(planes, x_, k);
      for (Channels<F32>& pixel : block) pixel = light_of(table_, pixel);
      block = table_.displayed(block);
      for (Channels<F32>& pixel : block) pixel = ictcp_of(table_, pixel);
      store(block, k, 0, luma_out_, luma_code<F32>);
      if (chroma == ChromaOut::kHalved) return halve_chroma(block, k);
      for (int plane = 1; plane < 3; ++plane)
        store(block, k, plane, chroma_out_, chroma == ChromaOut::kCodes ? chroma_code<F32> : nullptr);
    });
  }

 private:
  // Without a function that gives codes, it stores the values.
  void store(const PixelBlock& block, U32 k, int plane, const StackArgument& out, F32 (*code)(F32)) const {
    for (uint32_t j = 0; j < 2; ++j) {
      std::array<F32, kBlockColumns> run;
      std::vector<U32> words;
      for (size_t i = 0; i < run.size(); ++i) {
        const F32 value = block[kBlockColumns * j + i][plane];
        run[i] = code != nullptr ? code(value) : value;
        words.push_back(bits_of(value));
      }
      if (code != nullptr) words = packed(run, blocks_.width - x_);
      const U32 y = 2 * k + j - 1;
      // Of the rows that two workgroups share, each stores the one that is nearer its middle.
      when(is_own_ && k != (j == 0 ? first_ : last_) && y < blocks_.height, [&] {
        out.memory.store_words(words,
                               out.row(plane / 2, y) + target_ + x_ * static_cast<uint32_t>(words.size()));
      });
    }
  }

  // These are the two passes that IctcpConversion::after() has for the same size: down, and then across.
  // Block k ends the chroma's row k - 1, and starts its row k.
  void halve_chroma(const PixelBlock& block, U32 k) const {
    const U32 own = ((k & 1) * kPixelThreads + thread_id()) * 8;
    std::array<std::array<F32, kBlockColumns>, 2> columns;
    for (size_t plane = 0; plane < 2; ++plane) {
      for (size_t i = 0; i < kBlockColumns; ++i) {
        const F32 upper = block[i][1 + plane];
        const F32 lower = block[kBlockColumns + i][1 + plane];
        const Variable<float>& above = above_[plane * kBlockColumns + i];
        columns[plane][i] = (above.get() + upper * 0.375F) + lower * 0.125F;
        above.set(upper * 0.125F + lower * 0.375F);
      }
    }
    edges_.store_words(std::array{bits_of(columns[0].back()), bits_of(columns[1].back())}, own);
    barrier();
    when(is_own_ && k > first_ && has_chroma_ != 0, [&] {
      const std::vector<U32> before = edges_.load_words(2, own - 8);
      for (uint32_t plane = 0; plane < 2; ++plane) {
        const auto& run = columns[plane];
        const auto code = [&](F32 left, size_t i) {
          return chroma_code((left * 0.25F + run[i] * 0.5F) + run[i + 1] * 0.25F);
        };
        const std::array codes = {code(select(x_ > 0, from_bits(before[plane]), run[0]), 0), code(run[1], 2)};
        chroma_out_.memory.store_words(packed(codes, (blocks_.width - x_) / 2),
                                       chroma_out_.row(plane, k - 1) + target_ + x_);
      }
    });
  }

  std::array<Memory, 2> memories_;
  CodeBlocks blocks_;
  DevicePixelTable table_;
  StackArgument luma_in_ = {memories_[1]};
  StackArgument chroma_in_ = {memories_[1]};
  StackArgument luma_out_ = {memories_[0]};
  StackArgument chroma_out_ = {memories_[0]};
  U32 has_chroma_ = argument();
  U32 source_ = group_id(2) * argument();
  U32 target_ = group_id(2) * argument();
  U32 rows_ = argument();  // Of blocks. A workgroup also makes the first of the next one.
  U32 first_ = group_id(1) * rows_;
  U32 last_ = first_ + rows_;
  U32 x_ = (group_id(0) * kBlocks + thread_id() - 1) * kBlockColumns;
  Bool is_own_ = thread_id() - 1 < kBlocks && x_ < blocks_.width;
  Memory edges_ = Memory::local(2 * kPixelThreads * 8);
  std::vector<Variable<float>> above_;  // The first half of each sum down the chroma.
};

size_t table_bytes(const Pass& pass) { return 4 * (pass.first.size() + pass.weights.size()); }

size_t planes_bytes(int width, int height, int count) {
  return round_up<size_t>(size_t{4} * width, kAlignment) * height * count;
}

// Lists the launches, and hands out the scratch memory and the places in the table in turn.
class Launcher {
 public:
  Launcher(const IctcpConversion& conversion, const Conversion::Binding& binding)
      : conversion_(conversion), binding_(binding) {
    for (size_t i = 0; i < curves_.size(); ++i) {
      curves_[i] = {binding.table, table_end_};
      table_end_ += conversion.table().curves[i].size_bytes();
    }
  }

  std::vector<Launch> list() && {
    const int planes = conversion_.planes();
    const bool converts = conversion_.converts_pixels();
    std::array<Planes, 2> now{};
    std::array<Planes, 2> target{};
    for (int plane = 0; plane < 2; ++plane) {
      now[plane] = framed(conversion_.from(), binding_.source, binding_.source_offset, plane);
      target[plane] = framed(conversion_.to(), binding_.target, binding_.target_offset, plane);
      if (converts || plane < planes)
        now[plane] =
            resample(now[plane], conversion_.before(plane), plane, converts ? nullptr : &target[plane]);
    }
    if (!converts) return std::move(launches_);
    if (conversion_.after(0).empty()) {
      convert_pixels(now, target, ChromaOut::kHalved);
      return std::move(launches_);
    }
    const Format& middle = conversion_.middle();
    const bool rounds = conversion_.rounds_chroma();
    const std::array made = {spare(middle.width, middle.height, 2, 1),
                             spare(middle.width, middle.height, rounds ? 2 : 4, 2)};
    convert_pixels(now, made, rounds ? ChromaOut::kCodes : ChromaOut::kValues);
    for (int plane = 0; plane < std::min(planes, 2); ++plane)
      resample(made[plane], conversion_.after(plane), plane, &target[plane]);
    return std::move(launches_);
  }

 private:
  static Planes framed(const Format& format, BufferId buffer, uint32_t offset, int plane) {
    const FrameLayout layout(format, format.planes());
    return {{buffer, static_cast<uint32_t>(offset + layout.offset[plane]),
             static_cast<uint32_t>(layout.pitch[plane]),
             static_cast<uint32_t>(layout.offset[2] - layout.offset[1]), 0, 0},
            format.sample_bytes()};
  }

  Planes spare(int width, int height, int bytes, int count) {
    const auto pitch = round_up<uint32_t>(width * bytes, kAlignment);
    const Planes planes = {{binding_.scratch, scratch_end_, pitch, pitch * height, 0, 0}, bytes};
    scratch_end_ += pitch * height * count;
    return planes;
  }

  Buffers buffers_of(const Planes& in, const Planes& out) const {
    return {in.stack.buffer == binding_.scratch, out.stack.buffer == binding_.scratch};
  }

  // The last pass writes to `target`, if that is given.
  Planes resample(Planes in, const IctcpConversion::Chain& chain, int plane, const Planes* target) {
    const uint32_t count = 1 + plane;
    for (const Pass& pass : chain) {
      const Planes out = target != nullptr && &pass == &chain.back()
                             ? *target
                             : spare(pass.width, pass.height, pass.gives_codes() ? 2 : 4, count);
      const Buffers buffers = buffers_of(in, out);
      Arguments arguments;
      buffers.pass(binding_, arguments);
      pass_place(in.stack, arguments);
      pass_place(out.stack, arguments);
      arguments.add(binding_.table);
      const uint32_t outputs = pass.across ? pass.width : pass.height;
      const uint32_t lines = pass.across ? pass.height : pass.width;
      for (const uint32_t scalar :
           std::initializer_list<size_t>{table_end_, 4 * pass.first.size(), static_cast<size_t>(pass.taps),
                                         static_cast<size_t>(pass.inputs), outputs, lines,
                                         (1U << pass.depth) - 1, bits_of(pass.gain), bits_of(pass.offset)})
        arguments.add(scalar);
      table_end_ += table_bytes(pass);
      const std::string name = fmt::format("conform_ictcp_{}_{}_b{}{}", pass.across ? "across" : "down",
                                           pass.depth > 0       ? "whole"
                                           : pass.gives_codes() ? "rounded"
                                                                : "real",
                                           in.bytes, buffers.name());
      const Extent grid =
          pass.across
              ? Extent{ceil_div(outputs, kPassAcross), ceil_div(lines, kPassDown * kPassLines), count}
              : Extent{ceil_div(lines, kPassAcross * kPassLines), ceil_div(outputs, kPassDown), count};
      launches_.push_back(
          {&cached_program(name, kPassAcross * kPassDown, [&] { record_pass(pass, in.bytes, buffers); }),
           grid, arguments});
      in = out;
    }
    return in;
  }

  void convert_pixels(const std::array<Planes, 2>& in, const std::array<Planes, 2>& out, ChromaOut chroma) {
    const Buffers buffers = buffers_of(in[0], out[0]);
    Format format = buffers.reads_scratch ? conversion_.middle() : conversion_.from();
    if (conversion_.from().planes() == 1) format.chroma = Chroma::k400;
    const CodeBlocks::Layout layout = {format.chroma, in[0].bytes, in[1].bytes};
    Arguments arguments;
    buffers.pass(binding_, arguments);
    CodeBlocks::pass(format, arguments);
    DevicePixelTable::pass(conversion_.table(), curves_, arguments);
    for (const Planes& planes : {in[0], in[1], out[0], out[1]}) pass_place(planes.stack, arguments);
    arguments.add(conversion_.planes() - 1);
    // A few pictures need short workgroups to fill a GPU.
    const uint32_t rows = std::min(2 + 2 * binding_.count, 12U);
    for (const uint32_t scalar : {binding_.source_stride, binding_.target_stride, rows})
      arguments.add(scalar);
    const std::string name =
        fmt::format("conform_ictcp_{}_{}{}", layout.name(), buffers.name(), static_cast<int>(chroma));
    launches_.push_back(
        {&cached_program(name, kPixelThreads, [&] { const PixelProgram program(layout, buffers, chroma); }),
         {ceil_div<uint32_t>(format.width, kBlocks * kBlockColumns),
          ceil_div<uint32_t>(format.height, 2 * rows), binding_.count},
         arguments});
  }

  const IctcpConversion& conversion_;
  const Conversion::Binding& binding_;
  std::array<DevicePixelTable::Place, PixelTable::kCurves> curves_{};
  uint32_t table_end_ = 0;
  uint32_t scratch_end_ = 0;
  std::vector<Launch> launches_;
};

}  // namespace
}  // namespace ictcp

std::vector<Launch> IctcpConversion::wave(const Conversion::Binding& binding) const {
  return ictcp::Launcher(*this, binding).list();
}

std::vector<std::byte> IctcpConversion::device_table() const {
  std::vector<std::byte> bytes;
  const auto append = [&](const auto& values) {
    const std::span<const std::byte> more = std::as_bytes(std::span(values));
    bytes.insert(bytes.end(), more.begin(), more.end());
  };
  std::ranges::for_each(table_.curves, append);
  for (const Chain& chain : {before_[0], before_[1], after_[0], after_[1]}) {
    for (const ictcp::Pass& pass : chain) {
      append(pass.first);
      pass.depth > 0 ? append(std::vector<int32_t>(pass.weights.begin(), pass.weights.end()))
                     : append(pass.weights);
    }
  }
  return bytes;
}

size_t IctcpConversion::scratch_bytes() const {
  const bool stores_pixels = !after_[0].empty();
  size_t bytes = stores_pixels ? ictcp::planes_bytes(middle_.width, middle_.height, 3) : kAlignment;
  for (int plane = 0; plane < 2; ++plane) {
    for (const ictcp::Pass& pass : before_[plane])
      bytes += ictcp::planes_bytes(pass.width, pass.height, 1 + plane);
    for (const ictcp::Pass& pass : after_[plane])
      bytes += stores_pixels ? ictcp::planes_bytes(pass.width, pass.height, 1 + plane) : 0;
  }
  return bytes;
}

}  // namespace isobit::kernels
