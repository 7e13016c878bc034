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

// Every second byte of such words is small. A picture of 8 bits may have stripes like that in its luma, but
// not in its chroma too, so the whole first frame must show them.
void refuse_words_read_as_bytes(Input& input, const RawFormat& raw) {
  const Layout layout = raw_layout(raw);
  if (layout.depth > 8 || std::max(raw.width, raw.height) > kMaxDimension) return;
  size_t frame_bytes = 0;
  for (const Plane& plane : layout.tight_planes(raw.width, raw.height))
    frame_bytes += plane.pitch * plane.height;
  constexpr size_t kLeastBytes = 64;
  constexpr unsigned kHighLimit = 16;  // The high byte of a sample of 12 bits is below this.
  std::array<unsigned, 2> bits{};
  size_t seen = 0;
  for (size_t count = 4096; seen < frame_bytes; count *= 4) {
    const std::string_view bytes = input.peek(std::min(count, frame_bytes));
    if (bytes.size() == seen) return;
    for (; seen < bytes.size(); ++seen) bits[seen % 2] |= static_cast<uint8_t>(bytes[seen]);
    // Looking far ahead in a pipe is slow, so there the first bytes must show them.
    if (bits[1] >= kHighLimit || (bits[0] < kHighLimit && !input.seekable())) return;
  }
  if (seen < kLeastBytes || bits[0] < kHighLimit) return;
  const int depth = bits[1] < 4 ? 10 : 12;
  input.fail("every second byte is under {}, so its samples have {} bits and not 8; give --bit-depth {}{}",
             1 << (depth - 8), depth, depth,
             raw.pixel_format.size() > 3 ? ", with a --pixel-format of that depth" : "");
}

}  // namespace isobit::media
