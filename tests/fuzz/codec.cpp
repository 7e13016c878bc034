// A piece of the base codec: a byte for the number of frames, two for the base's size, the base, and any
// refinement. The format that the decoder expects is the headers' own, kept small.
#include <algorithm>

#include "../codec/pieces.h"
#include "base/error.h"
#include "codec/stream.h"
#include "fuzz/target.h"

namespace isobit::fuzz {
namespace {

using namespace codec;

int at(std::span<const std::byte> bytes, size_t i) {
  return i < bytes.size() ? static_cast<int>(bytes[i]) : 0;
}

bool run(std::string_view text) {
  const auto input = std::as_bytes(std::span(text));
  const auto streams = input.subspan(std::min<size_t>(3, input.size()));
  const auto base = streams.first(std::min<size_t>(at(input, 1) + 256 * at(input, 2), streams.size()));
  const auto refinement = streams.subspan(base.size());

  Format format{at(base, 5) % 64, at(base, 7) % 64};
  if (!refinement.empty()) {
    format.chroma = static_cast<Chroma>(std::min(at(refinement, 9), 3));
    if (at(refinement, 9) > 3) format.colour.matrix = Colour::Matrix::kRgb;
    format.depth = at(refinement, 10);
  }
  return succeeds<InputError>([&] {
    Decoder decoder({format, at(input, 0)}, cpu(), {"base", read_from(base)},
                    {"refinement", refinement.empty() ? Supply() : read_from(refinement)});
    while (decoder.next()) continue;
  });
}

std::string input_of(const Coded& coded) {
  Data bytes;
  append(bytes, coded.piece.frames, 1);
  append(bytes, coded.base.size(), 2);
  bytes.insert(bytes.end(), coded.base.begin(), coded.base.end());
  bytes.insert(bytes.end(), coded.refinement.begin(), coded.refinement.end());
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Seeds seeds() {
  const std::array<Format, 5> formats = {{{18, 9, Chroma::k420, 10},
                                          {33, 17, Chroma::k400, 8},
                                          {1, 1, Chroma::k444, 12},
                                          {7, 20, Chroma::k422, 16},
                                          {9, 8, Chroma::k444, 8, {.matrix = Colour::Matrix::kRgb}}}};
  Seeds all;
  for (const Format& format : formats) {
    for (const Content content : {Content::kPan, Content::kExtremes, Content::kWhite}) {
      const Clip clip = make_clip(format, content == Content::kPan ? 4 : 2, content);
      for (const bool refine : {false, true})
        all.push_back(input_of(encode(clip, {.quantiser = refine ? kMaxQuantiser : 4}, cpu(), refine)));
    }
  }
  // Two groups.
  all.push_back(input_of(encode(make_clip({2, 2}, 65, Content::kStill))));
  return all;
}

}  // namespace

const Target kCodec = {"codec", seeds, run};

}  // namespace isobit::fuzz
