#include "media/containers/display_tags.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "cmaf/boxes.h"
#include "media/containers/parts.h"

namespace isobit::media {
namespace {

using cmaf::big_endian;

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
  const auto fraction = [&](int64_t index) {
    const auto divisor = static_cast<double>(std::max<uint64_t>(tree.field(aperture, 8 * index + 4, 4), 1));
    return static_cast<int32_t>(tree.field(aperture, 8 * index, 4)) / divisor;
  };
  const auto width = static_cast<double>(tree.field(entry, 24, 2));
  const auto height = static_cast<double>(tree.field(entry, 26, 2));
  return aperture_tags(width, height, {fraction(0), fraction(1), fraction(2), fraction(3)});
}

std::vector<DisplayTags> read_mp4(Input& input) {
  const Tree tree(input, parse_box);
  const auto box = [&](const Part& parent, const char* type) { return tree.child(parent, big_endian(type)); };
  const Part movie = tree.child(kWholeInput, big_endian("moov"), input.seekable() ? 0 : big_endian("mdat"));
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
  const Tree tree(input, parse_element);
  std::vector<DisplayTags> tracks;
  for (const Part& track :
       tree.children(tree.child(tree.child(kWholeInput, kEbmlSegment), kTracks, kCluster))) {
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

DisplayTags aperture_tags(double width, double height, const std::array<double, 4>& aperture) {
  const auto [across, down, right, lower] = aperture;
  return cropping(width, height, std::floor((width - across) / 2 + right),
                  std::floor((height - down) / 2 + lower), std::round(across), std::round(down));
}

std::vector<DisplayTags> read_display_tags(Input& input) {
  const std::string head(input.peek(8));
  if (head.starts_with(kEbmlMagic)) return read_matroska(input);
  for (const char* type : {"ftyp", "moov", "wide", "mdat"}) {
    if (head.ends_with(type)) return read_mp4(input);
  }
  return {};
}

}  // namespace isobit::media
