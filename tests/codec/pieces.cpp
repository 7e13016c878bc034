#include "pieces.h"

#include <cstdlib>
#include <cstring>
#include <random>

namespace isobit::codec {
namespace {

// From 0 to 65535.
int panned(const Format& format, int plane, int frame, int x, int y, uint32_t noise) {
  const int u = 4 * (x << format.shift_x(plane)) + 5 * frame;
  const int v = 4 * (y << format.shift_y(plane)) - 3 * frame;
  if (y < 3) return 4096;
  const auto wave = [](int at, int period) {
    return std::abs((at + 1024) % (2 * period) - period) * 20000 / period;
  };
  if (frame >= 3) return wave(u, 300) + wave(v + 40 * plane, 170);
  return wave(u + v / 2, 23) + wave(v + 9 * plane, 37) + wave(u, 61) + static_cast<int>(noise % 512);
}

Sink append_to(Data& data) {
  return [&data](std::span<const std::byte> bytes) { data.insert(data.end(), bytes.begin(), bytes.end()); };
}

}  // namespace

Clip make_clip(const Format& format, int frames, Content content, uint32_t seed) {
  std::mt19937 random(seed);
  FramePool pool(format);
  Clip clip;
  for (int index = 0; index < frames; ++index) {
    if (content == Content::kStill) random.seed(seed);
    const Frame& frame = clip.emplace_back(pool.take());
    for (int plane = 0; plane < format.planes(); ++plane) {
      for (int y = 0; y < format.plane_height(plane); ++y) {
        for (int x = 0; x < format.plane_width(plane); ++x) {
          uint16_t sample = random();
          if (content == Content::kPan) sample = panned(format, plane, index, x, y, sample);
          if (content == Content::kExtremes) sample = sample % 2 * 65535;
          if (content == Content::kWhite) sample = 65535;
          sample >>= 16 - format.depth;
          std::memcpy(frame.writable_row(plane, y) + x * format.sample_bytes(), &sample,
                      format.sample_bytes());
        }
      }
    }
  }
  return clip;
}

std::string samples_of(const Picture& picture) {
  std::string samples;
  for (int plane = 0; plane < picture.format.planes(); ++plane) {
    for (int y = 0; y < picture.planes[plane].height; ++y)
      samples.append(picture.planes[plane].row<char>(y), picture.format.row_bytes(plane));
  }
  return samples;
}

std::string samples_of(const Clip& clip) {
  std::string samples;
  for (const Frame& frame : clip) samples += samples_of(frame.picture);
  return samples;
}

plan::Operations& cpu() {
  static ThreadPool pool(1);
  static plan::Operations operations(engine::FabricName::parse("cpu"), pool);
  return operations;
}

Coded encode(const Clip& clip, const Settings& settings, plan::Operations& operations, bool refine) {
  Coded coded;
  coded.piece = {clip.front().picture.format, std::ssize(clip)};
  const auto keep = [&](const Picture& original, const Picture& decoded) {
    coded.originals += samples_of(original);
    coded.decoded += samples_of(decoded);
  };
  Encoder encoder(coded.piece.proxy, settings, operations,
                  {append_to(coded.base), refine ? append_to(coded.refinement) : Sink(), keep});
  for (const Frame& frame : clip) encoder.add(frame);
  encoder.finish();
  return coded;
}

Decoded decode(const Coded& coded, plan::Operations& operations) {
  const bool refine = !coded.refinement.empty();
  Decoder decoder(coded.piece, operations, {"base", read_from(coded.base)},
                  {"refinement", refine ? read_from(coded.refinement) : Supply()});
  Decoded decoded;
  while (decoder.next()) {
    decoded.base += samples_of(decoder.base());
    if (refine) decoded.refined += samples_of(decoder.refined());
  }
  return decoded;
}

}  // namespace isobit::codec
