#include "media/stills/tags.h"

#include <algorithm>
#include <map>

#include "cmaf/boxes.h"
#include "media/stills/light.h"

namespace isobit::media {
namespace {

using cmaf::big_endian;

using namespace std::string_view_literals;

constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1a\n";
// A chunk has its length and its type before its data, and a checksum after.
constexpr size_t kChunkHeader = 8;
constexpr size_t kChunkFraming = 12;

enum TiffTag : uint16_t {
  kCompression = 259,
  kOrientation = 274,
  kTileWidth = 322,
  kExtraSamples = 338,
  kBlackAndWhite = 532
};

// Shorter, or empty, where the bytes end.
std::string_view part(std::string_view bytes, size_t at, size_t size) {
  return bytes.substr(std::min(at, bytes.size()), size);
}

// The first number of each tag of a TIFF's first directory. Of a fraction it is the numerator. Exif is a
// TIFF.
std::map<uint64_t, uint64_t> tiff_directory(std::string_view tiff) {
  constexpr size_t kEntryBytes = 12;
  constexpr uint64_t kShort = 3;
  constexpr uint64_t kRational = 5;
  const auto number = [&](size_t at, size_t size) {
    std::string bytes(part(tiff, at, size));
    if (tiff.starts_with("II")) std::ranges::reverse(bytes);
    return big_endian(bytes);
  };
  std::map<uint64_t, uint64_t> values;
  const size_t start = number(4, 4);
  for (size_t i = 0, at = start + 2; i < number(start, 2) && at < tiff.size(); ++i, at += kEntryBytes) {
    const uint64_t type = number(at + 2, 2);
    const uint64_t value = number(at + 8, type == kShort ? 2 : 4);
    values[number(at, 2)] = type == kRational ? number(value, 4) : value;
  }
  return values;
}

Orientation exif_orientation(std::string_view exif) {
  constexpr auto kOrientations = std::to_array<Orientation>({{},
                                                             {},
                                                             {false, true, false},
                                                             {false, true, true},
                                                             {false, false, true},
                                                             {true, false, false},
                                                             {true, true, false},
                                                             {true, true, true},
                                                             {true, false, true}});
  const uint64_t code = tiff_directory(exif)[kOrientation];
  return code < kOrientations.size() ? kOrientations[code] : Orientation{};
}

void read_png(std::string_view file, StillTags& tags) {
  for (size_t at = kPngSignature.size(); at + kChunkFraming <= file.size();) {
    const std::string_view type = file.substr(at + 4, 4);
    const std::string_view data = file.substr(at + kChunkHeader, big_endian(file.substr(at, 4)));
    at += kChunkFraming + data.size();
    if (type == "IEND") return;
    if (type == "sRGB") tags.srgb = true;
    if (type == "eXIf") tags.orientation = exif_orientation(data);
    if (type == "gAMA" && data.size() == 4) tags.gamma = big_endian(data);
    if (type == "cICP" && data.size() == 4) std::ranges::copy(data, tags.code_points.emplace().begin());
    if (type == "cHRM" && data.size() == 32) {
      auto& values = tags.chromaticities.emplace();
      for (size_t i = 0; i < values.size(); ++i) values[i] = big_endian(data.substr(4 * i, 4));
    }
  }
}

// A segment is a marker, a length that counts itself, and data. Those with tags come before the first scan.
void read_jpeg(std::string_view file, StillTags& tags) {
  constexpr std::string_view kExif = "Exif\0\0"sv;
  for (size_t at = 2; part(file, at, 1) == "\xff" && part(file, at, 2) != "\xff\xda";) {
    const size_t length = big_endian(part(file, at + 2, 2));
    const std::string_view data = part(file, at + 4, length);
    if (part(file, at, 2) == "\xff\xe1" && data.starts_with(kExif)) {
      tags.orientation = exif_orientation(data.substr(kExif.size()));
      return;
    }
    at += part(file, at, 2) == "\xff\xff" ? 1 : 2 + length;
  }
}

void read_tiff(std::string_view file, StillTags& tags, const Input& input) {
  constexpr uint64_t kOldJpeg = 6;
  constexpr uint64_t kJpeg = 7;
  constexpr uint64_t kAssociatedAlpha = 1;
  std::map<uint64_t, uint64_t> values = tiff_directory(file);
  const auto refuse = [&](const char* kind) {
    input.fail("{} is not read, since FFmpeg cannot be relied on for it; save the picture as a PNG", kind);
  };
  if (part(file, 2, 2).find('+') != std::string_view::npos) refuse("BigTIFF");
  if (values[kCompression] == kOldJpeg || values[kCompression] == kJpeg) refuse("JPEG inside TIFF");
  if (values.contains(kTileWidth)) refuse("a TIFF of tiles");
  tags.black_is_zero = values[kBlackAndWhite] == 0;
  tags.orientation = exif_orientation(file);
  tags.lacks_alpha = values.contains(kExtraSamples) && values[kExtraSamples] == 0;
  tags.premultiplied = values[kExtraSamples] == kAssociatedAlpha;
}

}  // namespace

StillTags::StillTags(std::string_view file, const Input& input) {
  if (file.starts_with(kPngSignature)) read_png(file, *this);
  if (file.starts_with("\xff\xd8")) read_jpeg(file, *this);
  if (file.starts_with("II") || file.starts_with("MM")) read_tiff(file, *this, input);
}

// The order of precedence is that of PNG's third edition.
void StillTags::apply(Still& still, std::string_view profile, Input& input) const {
  still.orientation = orientation;
  still.premultiplied = premultiplied;
  if (lacks_alpha) still.alpha.reset();
  if (black_is_zero) still.colour().full_range = true;
  if (code_points) {
    const auto [primaries, transfer, matrix, full_range] = *code_points;
    follow_code_points(still.colour(), primaries, transfer);
    still.colour().full_range = full_range != 0;
  } else if (!profile.empty()) {
    follow_profile(still.colour(), profile, input);
  } else if (!srgb && (gamma || chromaticities)) {
    follow_gamma(still.colour(), gamma, chromaticities);
  }
}

bool is_animated_png(Input& input) {
  // This is as much as is held back of a pipe to see its header.
  constexpr size_t kMaxHeader = 16 << 20;
  if (input.peek(kPngSignature.size()) != kPngSignature) return false;
  for (size_t at = kPngSignature.size(); at < kMaxHeader;) {
    const std::string_view header = part(input.peek(at + kChunkHeader), at, kChunkHeader);
    if (header.size() < kChunkHeader || header.ends_with("IDAT")) break;
    if (header.ends_with("acTL")) return true;
    at += kChunkFraming + big_endian(header.substr(0, 4));
  }
  return false;
}

}  // namespace isobit::media
