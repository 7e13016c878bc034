// Headerless video, described by the user.
#include <utility>

#include "media/containers/uncompressed.h"
#include "media/decoding/compressed.h"

namespace isobit::media {
namespace {

constexpr std::array<std::pair<const char*, Chroma>, 4> kChromaNames{
    {{"420", Chroma::k420}, {"422", Chroma::k422}, {"444", Chroma::k444}, {"400", Chroma::k400}}};

// Our own layouts are known without loading FFmpeg.
Layout named_layout(const std::string& name, int depth) {
  for (const auto& [short_name, chroma] : kChromaNames) {
    if (name == short_name) return Layout::planar(chroma, depth);
    for (int bits = 8; bits <= 16; ++bits) {
      Layout layout = Layout::planar(chroma, bits);
      if (layout.name == name || layout.name == name + "le") return layout;
    }
  }
  return ffmpeg_layout(name);
}

Layout raw_layout(const RawFormat& raw) {
  if (raw.depth != 0 && (raw.depth < 8 || raw.depth > 16)) {
    throw UsageError("--bit-depth must be from 8 to 16, not {}", raw.depth);
  }
  Layout layout =
      named_layout(raw.pixel_format.empty() ? "420" : raw.pixel_format, raw.depth == 0 ? 8 : raw.depth);
  if (raw.depth != 0 && raw.depth != layout.depth) {
    throw UsageError("--pixel-format {} has {} bits, but --bit-depth is {}", raw.pixel_format, layout.depth,
                     raw.depth);
  }
  return layout;
}

// What else a file of `bytes` bytes may be.
std::string size_hint(const Format& given, int64_t bytes) {
  for (const auto& [name, chroma] : kChromaNames) {
    for (const int depth : {given.depth, given.depth > 8 ? 8 : 10}) {
      const Format format{given.width, given.height, chroma, depth};
      int64_t frame = 0;
      for (int plane = 0; plane < format.planes(); ++plane) {
        frame += static_cast<int64_t>(format.row_bytes(plane)) * format.plane_height(plane);
      }
      if (bytes % frame != 0) continue;
      return fmt::format("the size would fit {} frames with --pixel-format {} --bit-depth {}", bytes / frame,
                         name, depth);
    }
  }
  return "check --width, --height, --pixel-format and --bit-depth";
}

class RawSource final : public UncompressedSource {
 public:
  RawSource(std::unique_ptr<Input> input, const OpenOptions& options)
      : UncompressedSource(std::move(input), options) {
    set_format(raw_layout(options.raw), options.raw.width, options.raw.height);
    if (!input_->seekable()) return;
    const int64_t bytes = input_->size().value_or(0);
    stride_ = frame_bytes();
    info_.frames = bytes / frame_bytes();
    if (bytes % frame_bytes() != 0 && !input_->allows_damage()) {
      input_->fail("truncated in frame {}, or not {}x{} {}: its size of {} bytes is no multiple of {}; {}",
                   info_.frames, info_.format.width, info_.format.height, info_.pixel_format, bytes,
                   frame_bytes(), size_hint(info_.format, bytes));
    }
  }

 private:
  bool start_frame(int64_t /*frame*/) override { return !input_->peek(1).empty(); }
};

}  // namespace

std::unique_ptr<Source> open_raw(std::unique_ptr<Input> input, const OpenOptions& options) {
  return std::make_unique<RawSource>(std::move(input), options);
}

}  // namespace isobit::media
