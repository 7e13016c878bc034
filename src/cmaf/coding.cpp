#include "cmaf/coding.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/picture.h"
#include "cmaf/transfer.h"

namespace isobit::cmaf {
namespace {

constexpr size_t kMostEntryBytes = 1 << 19;
// Parameter sets and messages before a picture's first slice.
constexpr int kMostLeadingUnits = 256;

// By the code points of ITU-T H.273.
const char* range_of(uint64_t transfer) { return transfer == 16 ? "PQ" : transfer == 18 ? "HLG" : "SDR"; }

// ISO/IEC 14496-15, annex E.
void describe_h264(const Box& boxes, Coding& coding) {
  Fields config = boxes.child("avcC").fields();
  config.take(1);
  coding.family = "h264";
  coding.codecs = fmt::format("{}.{:06x}", boxes.type, config.number(3));
  coding.length_bytes = static_cast<int>(config.number(1) & 3) + 1;
}

void describe_hevc(const Box& boxes, Coding& coding) {
  Fields config = boxes.child("hvcC").fields();
  config.take(1);
  const uint64_t profile = config.number(1);
  const uint32_t compatible = config.u32();
  uint32_t reversed = 0;
  for (int bit = 0; bit < 32; ++bit) reversed = reversed << 1 | (compatible >> bit & 1);
  std::string_view constraints = config.take(6);
  while (constraints.ends_with('\0')) constraints.remove_suffix(1);
  coding.family = "hevc";
  coding.codecs = fmt::format("{}.{}{}.{:X}.{}{}", boxes.type, std::array{"", "A", "B", "C"}[profile >> 6],
                              profile & 31, reversed, (profile & 32) != 0 ? 'H' : 'L', config.number(1));
  for (const unsigned char byte : constraints) coding.codecs += fmt::format(".{:02X}", byte);
  config.take(8);
  coding.length_bytes = static_cast<int>(config.number(1) & 3) + 1;
}

// AV1 Codec ISO Media File Format Binding, section 5.
void describe_av1(const Box& boxes, Coding& coding) {
  Fields config = boxes.child("av1C").fields();
  config.take(1);
  const uint64_t profile = config.number(1);
  const uint64_t flags = config.number(1);
  const int depth = (flags & 0x40) == 0 ? 8 : (flags & 0x20) == 0 ? 10 : 12;
  coding.family = "av1";
  coding.codecs = fmt::format("av01.{}.{:02}{}.{:02}", profile >> 5, profile & 31,
                              (flags & 0x80) != 0 ? 'H' : 'M', depth);
}

// VP Codec ISO Media File Format Binding.
void describe_vp9(const Box& boxes, Coding& coding) {
  Fields config = boxes.child("vpcC").full();
  const uint64_t profile = config.number(1);
  const uint64_t level = config.number(1);
  coding.family = "vp9";
  coding.codecs = fmt::format("vp09.{:02}.{:02}.{:02}", profile, level, config.number(1) >> 4);
  if (config.version == 1) coding.range = range_of(config.number(2) & 255);
}

bool starts_with_random_access(const Coding& coding, const File& sample, bool led) {
  uint64_t at = 0;
  for (int unit = 0; unit < kMostLeadingUnits && at + coding.length_bytes < sample.size; ++unit) {
    const std::string head = sample.read(at, coding.length_bytes + 1);
    Fields fields("mdat", head);
    at += coding.length_bytes + fields.number(coding.length_bytes);
    if (coding.family == "h264") {
      const uint64_t type = fields.number(1) & 31;
      if (type >= 1 && type <= 5) return type == 5;  // IDR.
    } else {
      const uint64_t type = fields.number(1) >> 1 & 63;
      // BLA and IDR, or the two types whose leading pictures may need what came before: BLA_W_LP and CRA.
      if (type < 32) return (type >= 17 && type <= 20) || (!led && (type == 16 || type == 21));
    }
  }
  return false;
}

// A key frame that is shown at once. A reduced still picture header allows no other kind.
bool starts_with_av1_key(const File& sample) {
  constexpr unsigned kSequenceHeader = 1, kFrameHeader = 3, kFrame = 6;
  uint64_t at = 0;
  const auto next = [&] { return at < sample.size ? static_cast<uint8_t>(sample.read(at++, 1)[0]) : 0U; };
  for (int unit = 0; unit < kMostLeadingUnits && at < sample.size; ++unit) {
    const unsigned head = next();
    if ((head & 4) != 0) next();
    const bool sized = (head & 2) != 0;
    uint64_t size = sized ? 0 : sample.size;
    for (int shift = 0; sized && shift < 56; shift += 7) {
      const uint64_t byte = next();
      size |= (byte & 127) << shift;
      if (byte < 128) break;
    }
    const uint64_t end = at + size;
    const unsigned type = head >> 3 & 15;
    if (type == kSequenceHeader && (next() & 8) != 0) return true;
    if (type == kFrameHeader || type == kFrame) return next() >> 4 == 1;
    at = end;
  }
  return false;
}

// After the marker and the profile: show_existing_frame and frame_type. Profile 3 has one more bit.
bool starts_with_vp9_key(const File& sample) {
  const auto head = static_cast<uint8_t>(sample.read(0, 1)[0]);
  return head >> 6 == 2 && (head & ((head & 0x30) == 0x30 ? 0x06 : 0x0c)) == 0;
}

}  // namespace

Coding Coding::of(const Box& sample_entry) {
  const std::string_view type = sample_entry.type;
  const auto describe = type == "avc1" || type == "avc3"   ? describe_h264
                        : type == "hvc1" || type == "hev1" ? describe_hevc
                        : type == "av01"                   ? describe_av1
                        : type == "vp09"                   ? describe_vp9
                                                           : nullptr;
  if (type == "encv") throw InputError("it is encrypted");
  if (describe == nullptr) {
    throw InputError("its codec is {}, and a floor is AV1, HEVC, H.264 or VP9", printable_type(type));
  }
  if (sample_entry.body.size() > kMostEntryBytes) throw InputError("its sample entry is too large");
  Fields fields = sample_entry.fields();
  fields.take(kEntryBytes);
  const Box boxes{type, fields.rest()};
  Fields size(type, sample_entry.body.substr(kEntrySizeOffset));
  Coding coding;
  coding.width = static_cast<int>(size.number(2));
  coding.height = static_cast<int>(size.number(2));
  if (std::min(coding.width, coding.height) < 1 || std::max(coding.width, coding.height) > kMaxDimension) {
    throw InputError("its size, {}x{}, is not from 1 to {}", coding.width, coding.height, kMaxDimension);
  }
  coding.range = "SDR";
  describe(boxes, coding);

  // The data reference, the size, 72 dpi, one frame a sample, no compressor's name, and 24-bit colour.
  std::string body = words({0, 1, 0, 0, 0, 0}).append(sample_entry.body.substr(kEntrySizeOffset, 4)) +
                     words({0x480000, 0x480000, 0}) + big_endian(1, 2) + std::string(32, '\0') +
                     words({0x18ffff});
  uint64_t tagged = kUnspecifiedTransfer, stated = kUnspecifiedTransfer;
  boxes.for_each([&](const Box& inner) {
    if (inner.type != "btrt") body += box(inner.type, inner.body);
    if (inner.type == "colr" && inner.body.starts_with("ncl")) tagged = inner.fields().number(8) & 0xffff;
    if (stated == kUnspecifiedTransfer) stated = stated_transfer(inner);
  });
  // The container's tag overrides the bitstream.
  const uint64_t transfer = tagged != kUnspecifiedTransfer ? tagged : stated;
  if (transfer != kUnspecifiedTransfer) coding.range = range_of(transfer);
  coding.entry = box(type, body);
  return coding;
}

bool Coding::starts_stream(const File& file, uint64_t offset, uint64_t size, bool led) const {
  const File sample{size,
                    [&](uint64_t at, char* data, size_t count) { file.fill(offset + at, data, count); }};
  if (family == "av1") return starts_with_av1_key(sample);
  if (family == "vp9") return starts_with_vp9_key(sample);
  return starts_with_random_access(*this, sample, led);
}

}  // namespace isobit::cmaf
