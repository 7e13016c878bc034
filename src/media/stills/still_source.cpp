#include "media/stills/still_source.h"

#include <algorithm>
#include <array>
#include <utility>

#include "cmaf/boxes.h"
#include "media/input_source.h"
#include "media/stills/still.h"

namespace isobit::media {
namespace {

using cmaf::big_endian;

constexpr auto kStillExtensions = std::to_array<std::string_view>(
    {".avif", ".bmp", ".heic", ".heif", ".hif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".jxl",
     ".pam",  ".pbm", ".pgm",  ".png",  ".pnm", ".ppm",  ".qoi", ".tif", ".tiff", ".webp"});
// These start as a still does, and are video.
constexpr auto kVideoExtensions = std::to_array<std::string_view>({".mj2", ".mjpeg", ".mjpg", ".pgmyuv"});

// By the brands that open the file. One that also has a sequence of pictures is a video.
StillDecoder heif_decoder(Input& input, const OpenOptions& options) {
  constexpr size_t kMaxBrandBytes = 256;
  const std::string_view head = input.peek(kMaxBrandBytes);
  if (head.size() < 12 || head.substr(4, 4) != "ftyp") return nullptr;
  const std::string_view box = head.substr(0, big_endian(head.substr(0, 4)));
  const auto has = [&](std::initializer_list<std::string_view> brands) {
    for (size_t at = 8; at < box.size(); at += 4) {
      if (std::ranges::count(brands, box.substr(at, 4)) != 0) return true;
    }
    return false;
  };
  if (!has({"avif", "heic", "heix", "mif1", "mif2", "mif3"}) || has({"avis", "msf1"})) return nullptr;
  return [&input, options, decode = has({"avif"}) ? decode_avif : decode_heif]() -> std::optional<Still> {
    if (input.peek(1).empty()) return std::nullopt;
    return decode(input, options);
  };
}

class StillSource final : public InputSource {
 public:
  StillSource(std::unique_ptr<Input> input, const OpenOptions& options, StillDecoder decode)
      : InputSource(std::move(input), options), decode_(std::move(decode)) {
    std::optional<Still> still;
    try {
      still = decode_();
    } catch (const DeadEnd& end) {
      input_->fail("{}", end.what());
    }
    if (!still) input_->fail("has no frames");
    const TimedFrame& first = first_.emplace(timed(*still));
    info_.format = first.frame.picture.format;
    info_.stated = first.frame.picture.stated;
    info_.pixel_format =
        still->pixel_format.empty() ? still->frame.picture.format.pixel_format() : still->pixel_format;
    info_.sample_aspect = first.sample_aspect;
    info_.frames = first.bytes == info_.file_bytes ? 1 : 0;
    info_.conversions = std::move(still->conversions);
    info_.still = true;
    info_.codec = still->codec;
    info_.has_alpha = first.frame.picture.alpha.data != nullptr;
  }

  std::optional<TimedFrame> preview() override { return first_; }
  std::optional<Sketch> sketch() override { return std::nullopt; }
  int64_t skip(int64_t /*frames*/) override { return 0; }
  bool seek(const Landmark& /*landmark*/) override { return false; }

 private:
  // What a still does not say is implied by its kind, so nothing but an AVIF's or a HEIC's matrix is left
  // open.
  TimedFrame timed(Still& still) const {
    const Format& coded = still.frame.picture.format;
    if (coded.colour.is_rgb() && coded.chroma != Chroma::k444)
      input_->fail("it is tagged as RGB, and yet its planes are subsampled");
    TimedFrame frame{.frame = present(still), .sample_aspect = still.sample_aspect, .bytes = still.bytes};
    if (still.orientation.transpose && frame.sample_aspect > 0) frame.sample_aspect = 1 / frame.sample_aspect;
    frame.frame.picture.stated = {still.states_matrix, true, true, true, true};
    check_depth(frame.frame.picture);
    return frame;
  }

  std::optional<TimedFrame> read_frame(FramePool& /*pool*/) override {
    if (first_) return std::exchange(first_, std::nullopt);
    std::optional<Still> still = decode_();
    return still ? std::optional(timed(*still)) : std::nullopt;
  }

  StillDecoder decode_;
  std::optional<TimedFrame> first_;
};

}  // namespace

bool is_still_extension(const std::string& extension) {
  return std::ranges::count(kStillExtensions, extension) != 0;
}

// Phones put further pictures, such as gain maps, after the end of a JPEG. So a still's name means one
// picture.
std::unique_ptr<Source> open_still(std::unique_ptr<Input>& input, const std::string& extension,
                                   const OpenOptions& options) {
  if (std::ranges::count(kVideoExtensions, extension) != 0) return nullptr;
  StillDecoder decode = heif_decoder(*input, options);
  if (!decode) decode = ffmpeg_still_decoder(*input, input->seekable() && is_still_extension(extension));
  if (!decode) return nullptr;
  return std::make_unique<StillSource>(std::move(input), options, std::move(decode));
}

}  // namespace isobit::media
