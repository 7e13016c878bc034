// YUV4MPEG2: a line of tagged fields, then frames that each follow a line starting with FRAME.
#include <algorithm>
#include <cctype>
#include <charconv>
#include <sstream>
#include <utility>

#include "base/printable.h"
#include "media/containers/uncompressed.h"

namespace isobit::media {
namespace {

// The format sets no limit, but a file without line ends must not be read whole.
constexpr size_t kMaxLine = 1 << 16;
constexpr int64_t kMaxSmallFrame = 4096;
constexpr std::string_view kBareFrameLine = "FRAME\n";
constexpr std::string_view kTaggedFrameStart = "FRAME ";

std::optional<int64_t> parse_count(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < 0) return std::nullopt;
  return value;
}

// "30000:1001". A ratio that cannot be read is unknown, like the format's own "0:0".
double parse_ratio(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) return 0;
  const auto above = static_cast<double>(parse_count(text.substr(0, colon)).value_or(0));
  const auto below = static_cast<double>(parse_count(text.substr(colon + 1)).value_or(0));
  return below > 0 ? above / below : 0;
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

// Only the tags of 4:2:0 at 8 bits say where chroma lies.
std::optional<Colour::Siting> parse_siting(std::string_view tag) {
  if (tag == "420" || tag == "420jpeg") return Colour::Siting::kCentre;
  if (tag == "420paldv") return Colour::Siting::kTopLeft;
  return tag == "420mpeg2" ? std::optional(Colour::Siting::kLeft) : std::nullopt;
}

// "420jpeg", "422p10", "mono12" and the like.
std::optional<Layout> parse_colour(std::string tag) {
  if (tag == "420jpeg" || tag == "420mpeg2" || tag == "420paldv") tag = "420";
  if (tag == "444alpha") {
    Layout layout = Layout::planar(Chroma::k444, 8);
    layout.name = "yuva444p";
    layout.components.push_back({.plane = 3});
    return layout;
  }
  if (tag == "411") {
    Layout layout = Layout::planar(Chroma::k422, 8);
    layout.name = "yuv411p";
    layout.repeat_x = 1;
    return layout;
  }
  constexpr std::array<std::pair<std::string_view, Chroma>, 4> kFamilies{
      {{"mono", Chroma::k400}, {"420", Chroma::k420}, {"422", Chroma::k422}, {"444", Chroma::k444}}};
  for (const auto& [family, chroma] : kFamilies) {
    if (!tag.starts_with(family)) continue;
    std::string_view bits = std::string_view(tag).substr(family.size());
    if (bits.starts_with('p')) bits.remove_prefix(1);
    const int64_t depth = bits.empty() ? 8 : parse_count(bits).value_or(0);
    if (depth >= 8 && depth <= 16) return Layout::planar(chroma, static_cast<int>(depth));
  }
  return std::nullopt;
}

class Y4mSource final : public UncompressedSource {
 public:
  Y4mSource(std::unique_ptr<Input> input, const OpenOptions& options)
      : UncompressedSource(std::move(input), options) {
    const std::optional<std::string> header = read_line();
    if (!header) input_->fail("truncated: the data ends in the Y4M header");
    parse_header(header->substr(kY4mMagic.size()));
    if (input_->seekable()) count_frames();
  }

 private:
  // Nothing if the input ends first.
  std::optional<std::string> read_line() {
    for (size_t length = 1; length <= kMaxLine; ++length) {
      const std::string_view ahead = input_->peek(length);
      if (ahead.size() < length) return std::nullopt;
      if (ahead.back() != '\n') continue;
      std::string line(ahead);
      input_->skip(std::ssize(line));
      return line;
    }
    input_->fail("damaged: a Y4M header is over the limit of {} bytes", kMaxLine);
  }

  void parse_header(const std::string& fields) {
    std::optional<int64_t> width;
    std::optional<int64_t> height;
    ColourTags tags;
    std::string colour;
    std::string old_colour = "420";
    std::istringstream stream(fields);
    for (std::string field; stream >> field;) {
      const std::string value = field.substr(1);
      if (field[0] == 'W') width = parse_count(value);
      if (field[0] == 'H') height = parse_count(value);
      if (field[0] == 'F') info_.frame_rate = parse_ratio(value);
      if (field[0] == 'A') info_.sample_aspect = parse_ratio(value);
      if (field == "It" || field == "Im") info_.fields = Fields::kTopFirst;
      if (field == "Ib") info_.fields = Fields::kBottomFirst;
      if (field[0] == 'C') colour = value;
      if (field.starts_with("XYSCSS=")) old_colour = field.substr(field.find('=') + 1);
      if (field == "XCOLORRANGE=FULL" || field == "XCOLORRANGE=LIMITED")
        tags.full_range = field.ends_with("FULL");
    }
    if (!width || !height) input_->fail("the Y4M header has no valid {}", width ? "height" : "width");
    if (colour.empty()) colour = old_colour;
    std::optional<Layout> layout = parse_colour(lower_case(colour));
    if (!layout) input_->fail("the Y4M colour format C{} is not supported", printable(colour.substr(0, 32)));
    set_format(std::move(*layout), *width, *height);
    tags.siting = parse_siting(lower_case(colour));
    info_.format.colour = tags.applied_to(info_.format.colour);
    info_.stated = tags.stated();
  }

  bool start_frame(int64_t frame) override {
    const std::string_view start = input_->peek(kBareFrameLine.size());
    if (start.empty()) return false;
    if (start == "FRAME\r")
      throw DeadEnd("damaged: frame {} follows a CR LF; it was written or copied as text, not as binary",
                    frame);
    if (!kBareFrameLine.starts_with(start) && start != kTaggedFrameStart) {
      throw DeadEnd("damaged: frame {} does not start with FRAME; the data may not be {}, as the header says",
                    frame, info_.format.describe());
    }
    if (stride_ > 0 && start == kTaggedFrameStart && !input_->allows_damage()) {
      input_->fail(
          "frame {} has tags that the first and the last lack, so its frames were miscounted; give it "
          "through a pipe",
          frame);
    }
    if (!read_line()) fail_truncated(frame);
    return true;
  }

  std::string frame_start_at(int64_t position) const {
    std::string line(kBareFrameLine.size(), '\0');
    ReadTarget whole{line.data(), line.size()};
    return input_->read_at(position, {&whole, 1}) ? line : "";
  }

  // Whether no frame has tags. Tags could add up to whole frames and so go unseen in the size. For all but
  // small frames that is unlikely, so only the ends are read, and start_frame() refuses what they miss.
  bool is_untagged(int64_t start, int64_t bytes, int64_t stride) const {
    const int64_t last = start + bytes - stride;
    if (bytes % stride != 0 || frame_start_at(start) != kBareFrameLine ||
        frame_start_at(last) != kBareFrameLine)
      return false;
    for (int64_t at = start + stride; at < last && stride <= kMaxSmallFrame; at += stride) {
      if (const std::string found = frame_start_at(at); found != kBareFrameLine)
        return found != kTaggedFrameStart;
    }
    return true;
  }

  // Finds a cut at once, not after the frames before it have been scored.
  void count_frames() {
    const int64_t start = input_->position();
    const int64_t bytes = input_->size().value_or(0) - start;
    const int64_t stride = std::ssize(kBareFrameLine) + frame_bytes();
    if (bytes == 0) input_->fail("has no frames");
    if (is_untagged(start, bytes, stride)) stride_ = stride;
    if (stride_ > 0 || input_->allows_damage()) {
      info_.frames = bytes / stride;
      return;
    }
    try {
      while (skip_frame(info_.frames)) ++info_.frames;
    } catch (const DeadEnd& end) {
      input_->fail("{}", end.what());
    }
    input_->seek(start);
  }
};

}  // namespace

std::unique_ptr<Source> open_y4m(std::unique_ptr<Input> input, const OpenOptions& options) {
  return std::make_unique<Y4mSource>(std::move(input), options);
}

}  // namespace isobit::media
