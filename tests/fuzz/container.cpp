// What isobit reads of MP4, Matroska, AVI and transport streams beside FFmpeg, and a timecode.
#include "../cmaf/sample_movie.h"
#include "fuzz/memory_file.h"
#include "fuzz/target.h"
#include "media/containers/declared_size.h"
#include "media/containers/display_tags.h"
#include "media/containers/plain_index.h"
#include "media/containers/segment_joints.h"
#include "media/timecode.h"

namespace isobit::fuzz {
namespace {

using namespace media;

bool is_cropped(const MemoryFile& file, std::string_view bytes) {
  Input input(file.path(), {}, false);
  DeclaredSize size(input);
  has_plain_index(input);
  bool cropped = false;
  for (const DisplayTags& tags : read_display_tags(input)) {
    if (tags.matrix) std::apply(Orientation::of_matrix, *tags.matrix);
    if (!tags.window) continue;
    const auto [left, top, width, height] = *tags.window;
    require(left >= 0 && top >= 0 && width > 0 && height > 0 && left + width <= tags.width &&
                top + height <= tags.height,
            "a window lies in its picture");
    cropped = width == 60 && height == 40;
  }
  require(input.position() == 0, "the input is left unread");
  constexpr size_t kPiece = 7;
  for (size_t at = 0; at < bytes.size(); at += kPiece)
    size.observe(static_cast<int64_t>(at), bytes.substr(at, kPiece));
  require(size.bytes() >= 0, "a size is not negative");
  return cropped && size.bytes() == std::ssize(bytes);
}

std::vector<uint8_t> marked(std::string_view input, size_t piece) {
  std::vector<uint8_t> bytes(input.begin(), input.end());
  SegmentJoints joints(input.substr(0, SegmentJoints::kHeadBytes));
  for (size_t at = 0; at < bytes.size(); at += piece)
    joints.mark(static_cast<int64_t>(at), std::span(bytes).subspan(at, std::min(piece, bytes.size() - at)));
  return bytes;
}

bool is_timecode(std::string_view input) {
  const std::optional<Timecode> code = Timecode::parse(std::string(input), 29.97);
  if (!code) return false;
  const std::string label = code->of(100'000);
  const std::optional<Timecode> again = Timecode::parse(label, 29.97);
  require(again && again->of(0) == label, "a label reads back");
  return code->of(0) == input;
}

bool run(std::string_view input) {
  const std::vector<uint8_t> whole = marked(input, input.size());
  require(whole == marked(input, 5), "joints do not depend on how the bytes arrive");
  if (input.size() <= MemoryFile::kMostPipeBytes) is_cropped(MemoryFile::pipe(input), input);
  return is_cropped(MemoryFile::regular(input), input) || is_timecode(input) ||
         !std::ranges::equal(std::as_bytes(std::span(whole)), std::as_bytes(std::span(input)));
}

Seeds seeds() {
  using namespace std::string_literals;
  const auto element = [](const std::string& id, const std::string& body) {
    return id + static_cast<char>(0x80 + body.size()) + body;
  };
  const std::string pose =
      element("\x76\x70", element("\x76\x75", "\x42\xb4\0\0"s) + element("\x76\x73", "\x43\x34\0\0"s));
  const std::string video =
      element("\xe0", element("\xb0", "\x40") + element("\xba", "\x30") + element("\x54\xcc", "\4") +
                          element("\x54\xaa", "\x08") + pose);
  const std::string aperture = cmaf::box("clap", cmaf::words({60, 1, 80, 2, 1, 1, ~0U, 2}));
  const auto packet = [](const std::string& head) { return head + std::string(188 - head.size(), '\0'); };
  std::string stream;
  for (int segment = 0; segment < 2; ++segment)
    stream += packet("\x47\x40\0\x10"s) + packet("\x47\x41\0\x30\1\x40"s) + packet("\x47\1\0\x11"s);
  return {cmaf::box("ftyp", "isom") + cmaf::movie_of(cmaf::entry("avc1", aperture), "xxxxxx", "yyyyyy"),
          element(std::string(kEbmlMagic), "") +
              element("\x18\x53\x80\x67", element("\x16\x54\xae\x6b", element("\xae", video))),
          stream, "01:00:59;28", "23:59:59:29"};
}

}  // namespace

const Target kContainer = {"container", seeds, run};

}  // namespace isobit::fuzz
