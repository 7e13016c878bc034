#include "media/containers/display_tags.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

#include "media/containers/declared_size.h"

namespace isobit::media {
namespace {

// How much of a pipe is held back to see its header.
constexpr int64_t kMaxPeek = 64 << 20;
// No sound header has more parts at one level.
constexpr size_t kMaxParts = 4096;
constexpr int64_t kEndless = INT64_MAX / 2;

// An MP4 box (ISO/IEC 14496-12) or an EBML element (RFC 8794), and where its contents lie.
struct Part {
  uint64_t id = 0;
  int64_t start = 0;
  int64_t end = 0;
};

// Fewer bytes, or none, where the input ends.
std::string bytes_at(Input& input, int64_t position, int64_t count) {
  if (!input.seekable()) {
    const std::string_view head = position < kMaxPeek ? input.peek(position + count) : "";
    return std::string(head.substr(std::min<size_t>(position, head.size())));
  }
  std::string bytes(std::clamp<int64_t>(input.size().value_or(0) - position, 0, count), '\0');
  iovec piece{bytes.data(), bytes.size()};
  return !bytes.empty() && input.read_at(position, {&piece, 1}) ? bytes : "";
}

uint64_t number_at(Input& input, int64_t position, int64_t count) {
  return big_endian(bytes_at(input, position, count));
}

std::optional<Part> box_at(Input& input, int64_t at) {
  const uint64_t short_size = number_at(input, at, 4);
  const uint64_t header = short_size == 1 ? 16 : 8;
  const uint64_t size = short_size == 1 ? number_at(input, at + 8, 8) : short_size;
  if (size < header || size > kEndless) return std::nullopt;
  return Part{number_at(input, at + 4, 4), at + static_cast<int64_t>(header),
              at + static_cast<int64_t>(size)};
}

std::optional<Part> element_at(Input& input, int64_t at) {
  const auto length_at = [&](int64_t position) {
    return std::countl_zero(static_cast<uint8_t>(number_at(input, position, 1))) + 1;
  };
  const int id_length = length_at(at);
  const int length = length_at(at + id_length);
  if (id_length > 4 || length > 8) return std::nullopt;
  const uint64_t unknown = (uint64_t{1} << (7 * length)) - 1;
  const uint64_t size = number_at(input, at + id_length, length) & unknown;
  const int64_t start = at + id_length + length;
  return Part{number_at(input, at, id_length), start,
              size == unknown ? kEndless : start + static_cast<int64_t>(size)};
}

class Tree {
 public:
  using Parser = std::optional<Part> (*)(Input&, int64_t);

  Tree(Input& input, Parser parse) : input_(input), parse_(parse) {}

  // Up to and including the first with one of the `last` identifiers.
  std::vector<Part> children(const Part& parent, std::initializer_list<uint64_t> last = {}) const {
    std::vector<Part> parts;
    for (int64_t at = parent.start; at < parent.end && parts.size() < kMaxParts; at = parts.back().end) {
      const std::optional<Part> part = parse_(input_, at);
      if (!part) break;
      parts.push_back({part->id, part->start, std::min(part->end, parent.end)});
      if (std::ranges::count(last, part->id) != 0) break;
    }
    return parts;
  }

  // An empty part if there is none before one with the identifier `stop`.
  Part child(const Part& parent, uint64_t id, uint64_t stop = 0) const {
    const std::vector<Part> parts = children(parent, {id, stop});
    return !parts.empty() && parts.back().id == id ? parts.back() : Part{};
  }

  // 0 for bytes that the part does not have.
  uint64_t field(const Part& part, int64_t offset, int64_t count) const {
    return count <= 8 && part.start + offset + count <= part.end
               ? number_at(input_, part.start + offset, count)
               : 0;
  }
  uint64_t whole(const Part& part) const { return field(part, 0, part.end - part.start); }
  double real(const Part& part) const {
    return part.end - part.start == 4 ? std::bit_cast<float>(static_cast<uint32_t>(whole(part)))
                                      : std::bit_cast<double>(whole(part));
  }

 private:
  Input& input_;
  Parser parse_;
};

// A window that does not fit its picture means nothing, and players pass over it.
DisplayTags cropping(double width, double height, double left, double top, double across, double down) {
  const auto fits = [](double start, double length, double size) {
    return start >= 0 && length >= 1 && start + length <= size && size <= kMaxDimension;
  };
  if (!fits(left, across, width) || !fits(top, down, height) || (across == width && down == height))
    return {};
  const auto whole = [](double value) { return static_cast<int>(value); };
  return {whole(width), whole(height), Window{whole(left), whole(top), whole(across), whole(down)}, {}};
}

DisplayTags clean_aperture(const Tree& tree, const Part& descriptions) {
  // The entries follow a version and a count, and a visual entry's boxes follow its fixed fields.
  constexpr int kListHeader = 8;
  constexpr int kVisualFields = 78;
  const std::vector<Part> entries = tree.children({0, descriptions.start + kListHeader, descriptions.end});
  if (entries.empty()) return {};
  const Part& entry = entries.front();
  const Part aperture = tree.child({0, entry.start + kVisualFields, entry.end}, big_endian("clap"));
  // Its width, its height, and its centre's two offsets.
  const auto fraction = [&](int64_t index) {
    const auto divisor = static_cast<double>(std::max<uint64_t>(tree.field(aperture, 8 * index + 4, 4), 1));
    return static_cast<int32_t>(tree.field(aperture, 8 * index, 4)) / divisor;
  };
  const auto width = static_cast<double>(tree.field(entry, 24, 2));
  const auto height = static_cast<double>(tree.field(entry, 26, 2));
  return cropping(width, height, std::floor((width - fraction(0)) / 2 + fraction(2)),
                  std::floor((height - fraction(1)) / 2 + fraction(3)), std::round(fraction(0)),
                  std::round(fraction(1)));
}

std::vector<DisplayTags> read_mp4(Input& input) {
  const Tree tree(input, box_at);
  const auto box = [&](const Part& parent, const char* type) { return tree.child(parent, big_endian(type)); };
  const Part movie =
      tree.child({0, 0, kEndless}, big_endian("moov"), input.seekable() ? 0 : big_endian("mdat"));
  std::vector<DisplayTags> tracks;
  for (const Part& track : tree.children(movie)) {
    if (track.id != big_endian("trak")) continue;
    const Part media = box(track, "mdia");
    if (tree.field(box(media, "hdlr"), 8, 4) != big_endian("vide")) continue;
    tracks.push_back(clean_aperture(tree, box(box(box(media, "minf"), "stbl"), "stsd")));
  }
  return tracks;
}

// RFC 9559.
enum Element : uint32_t {
  kSegment = 0x18538067,
  kTracks = 0x1654ae6b,
  kCluster = 0x1f43b675,
  kTrackEntry = 0xae,
  kVideo = 0xe0,
  kPixelWidth = 0xb0,
  kPixelHeight = 0xba,
  kCropBottom = 0x54aa,
  kCropTop = 0x54bb,
  kCropLeft = 0x54cc,
  kCropRight = 0x54dd,
  kProjection = 0x7670,
  kProjectionType = 0x7671,
  kPoseYaw = 0x7673,
  kPoseRoll = 0x7675,
};

// A yaw of 180 degrees mirrors a flat picture, and the roll then turns it anticlockwise.
std::optional<std::array<double, 4>> pose_matrix(const Tree& tree, const Part& projection) {
  if (projection.id == 0 || tree.whole(tree.child(projection, kProjectionType)) != 0) return std::nullopt;
  const double mirror = std::abs(tree.real(tree.child(projection, kPoseYaw))) == 180 ? -1 : 1;
  const double roll = tree.real(tree.child(projection, kPoseRoll));
  // Any other angle only has to come out as a tilt.
  const double cosine = std::abs(roll) == 90 ? 0 : std::abs(roll) == 180 ? -1 : 1;
  const double sine = roll == 0 || std::abs(roll) == 180 ? 0 : std::copysign(1, roll);
  return std::array{mirror * cosine, -mirror * sine, sine, cosine};
}

std::vector<DisplayTags> read_matroska(Input& input) {
  const Tree tree(input, element_at);
  std::vector<DisplayTags> tracks;
  for (const Part& track :
       tree.children(tree.child(tree.child({0, 0, kEndless}, kSegment), kTracks, kCluster))) {
    const Part video = track.id == kTrackEntry ? tree.child(track, kVideo) : Part{};
    if (video.id == 0) continue;
    const auto value = [&](Element id) { return static_cast<double>(tree.whole(tree.child(video, id))); };
    tracks.push_back(cropping(value(kPixelWidth), value(kPixelHeight), value(kCropLeft), value(kCropTop),
                              value(kPixelWidth) - value(kCropLeft) - value(kCropRight),
                              value(kPixelHeight) - value(kCropTop) - value(kCropBottom)));
    tracks.back().matrix = pose_matrix(tree, tree.child(video, kProjection));
  }
  return tracks;
}

}  // namespace

std::vector<DisplayTags> read_display_tags(Input& input) {
  const std::string head(input.peek(8));
  if (head.starts_with("\x1a\x45\xdf\xa3")) return read_matroska(input);
  for (const char* type : {"ftyp", "moov", "wide", "mdat"}) {
    if (head.ends_with(type)) return read_mp4(input);
  }
  return {};
}

}  // namespace isobit::media
