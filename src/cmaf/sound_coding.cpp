#include "cmaf/sound_coding.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.h"
#include "cmaf/bits.h"
#include "cmaf/units.h"

namespace isobit::cmaf {
namespace {

constexpr size_t kMostConfigBytes = 1 << 12;

[[noreturn]] void refuse_codec(std::string_view name) {
  throw InputError("its codec is {}, and a package's sound is AAC, Opus, AC-3 or E-AC-3", name);
}

// ISO/IEC 14496-1, 8.3.3.
Fields take_descriptor(Fields& from, uint64_t tag) {
  if (from.number(1) != tag) throw InputError("damaged: its esds box lacks a descriptor");
  uint64_t size = 0;
  for (uint64_t byte = 128; byte >= 128;) {
    byte = from.number(1);
    size = size << 7 | (byte & 127);
  }
  return {"esds", from.take(size)};
}

std::string descriptor(char tag, std::string_view body) {
  return (tag + words({0x80808000U | static_cast<uint32_t>(body.size() >> 7 << 8 | (body.size() & 127))}))
      .append(body);
}

uint64_t aac_object_type(Bits& bits) {
  const uint64_t type = bits.number(5);
  return type == 31 ? 32 + bits.number(6) : type;
}

int64_t aac_rate(Bits& bits) {
  constexpr std::array kRates = {96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050,
                                 16000, 12000, 11025, 8000,  7350,  0,     0};
  const uint64_t index = bits.number(4);
  return index == 15 ? static_cast<int64_t>(bits.number(24)) : kRates[index];
}

// Of a program_config_element (ISO/IEC 14496-3, 4.4.1.1).
int64_t aac_listed_channels(Bits& bits) {
  bits.skip(10);
  uint64_t elements = 0;
  for (int side = 0; side < 3; ++side) elements += bits.number(4);
  auto channels = static_cast<int64_t>(bits.number(2));
  bits.skip(7);
  for (const int mixdown_bits : {4, 4, 3}) bits.skip(bits.flag() ? mixdown_bits : 0);
  for (; elements > 0; --elements) channels += bits.number(5) >= 16 ? 2 : 1;
  return channels;
}

// Reads an AudioSpecificConfig (1.6.2.1), and gives the object type that names it. HE-AAC states its tools
// either before the core's type or after all else, where older decoders do not look.
uint64_t read_aac_config(std::string_view config, SoundCoding& coding) {
  constexpr std::array kChannels = {0, 1, 2, 3, 4, 5, 6, 8, 0, 0, 0, 7, 8, 24, 8, 0};
  constexpr uint64_t kLowComplexity = 2, kBandReplication = 5, kParametricStereo = 29;
  const std::string padded = std::string(config) + std::string(8, '\0');
  Bits bits({"esds", padded}, false);
  uint64_t type = aac_object_type(bits);
  coding.rate = aac_rate(bits);
  const uint64_t layout = bits.number(4);
  if (type == kBandReplication || type == kParametricStereo) {
    coding.rate = aac_rate(bits);
    aac_object_type(bits);
  }
  bits.skip(1);
  bits.skip(bits.flag() ? 15 : 1);
  coding.channels = layout == 0 ? aac_listed_channels(bits) : kChannels[layout];
  if (type == kLowComplexity && layout != 0 && bits.number(11) == 0x2b7 &&
      aac_object_type(bits) == kBandReplication && bits.flag()) {
    coding.rate = aac_rate(bits);
    type = bits.number(12) == (0x548 << 1 | 1) ? kParametricStereo : kBandReplication;
  }
  if (type == kParametricStereo) coding.channels = 2;
  return type;
}

// These give the box that configures the decoder.
std::string describe_aac(const Box& boxes, SoundCoding& coding) {
  Fields esds = boxes.find("wave").value_or(boxes).child("esds").full();
  Fields stream = take_descriptor(esds, 3);
  const uint64_t flags = stream.number(3);
  if ((flags & 0x80) != 0) stream.take(2);
  if ((flags & 0x40) != 0) stream.take(stream.number(1));
  if ((flags & 0x20) != 0) stream.take(2);
  Fields decoder = take_descriptor(stream, 4);
  const uint64_t kind = decoder.number(1);
  if (kind != 0x40 && (kind < 0x66 || kind > 0x68))
    refuse_codec(kind == 0x69 || kind == 0x6b ? "MP3 or MP2" : fmt::format("mp4a.{:02x}", kind));
  decoder.take(12);
  const std::string_view config = take_descriptor(decoder, 5).rest();
  if (config.size() > kMostConfigBytes) throw InputError("its sample entry is too large");
  const uint64_t type = read_aac_config(config, coding);
  if (type < 1 || (type > 5 && type != 29 && type != 42)) refuse_codec(fmt::format("mp4a.40.{}", type));
  coding.codecs = fmt::format("mp4a.40.{}", type);
  // It is an audio stream of MPEG-4, of no stated bit rate.
  const std::string stated = "\x40\x15" + std::string(11, '\0') + descriptor(5, config);
  return box("esds",
             words({0}) + descriptor(3, std::string(3, '\0') + descriptor(4, stated) + descriptor(6, "\2")));
}

std::string copy_of(const Box& config) {
  if (config.body.size() > kMostConfigBytes) throw InputError("its sample entry is too large");
  return box(config.type, config.body);
}

// Encapsulation of Opus in ISO Base Media File Format, 4.3.2.
std::string describe_opus(const Box& boxes, SoundCoding& coding) {
  const Box config = boxes.child("dOps");
  coding.codecs = "opus";
  coding.channels = static_cast<int64_t>(config.fields().number(2) & 255);
  coding.rate = 48000;
  return copy_of(config);
}

// ETSI TS 102 366, annex F. The first substream is the programme.
std::string describe_dolby(const Box& boxes, SoundCoding& coding) {
  const bool enhanced = boxes.type == "ec-3";
  const Box config = boxes.find("wave").value_or(boxes).child(enhanced ? "dec3" : "dac3");
  Bits bits(config.fields(), false);
  if (enhanced) bits.skip(16);
  coding.rate = std::array{48000, 44100, 32000, 0}[bits.number(2)];
  bits.skip(enhanced ? 10 : 8);
  coding.channels = std::array{2, 1, 2, 3, 3, 4, 4, 5}[bits.number(3)];
  coding.channels += bits.flag() ? 1 : 0;
  if (enhanced && (bits.number(7) & 15) > 0) {
    constexpr uint64_t kPairs = 0b001110011;
    const uint64_t places = bits.number(9);
    coding.channels += std::popcount(places) + std::popcount(places & kPairs);
  }
  coding.codecs = boxes.type;
  return copy_of(config);
}

struct Family {
  std::string_view name;
  std::string_view entry_type;
  std::string (*describe)(const Box& boxes, SoundCoding& coding);
};

constexpr auto kFamilies = std::to_array<Family>({{"aac", "mp4a", describe_aac},
                                                  {"opus", "Opus", describe_opus},
                                                  {"ac3", "ac-3", describe_dolby},
                                                  {"eac3", "ec-3", describe_dolby}});

}  // namespace

bool SoundCoding::is_family(std::string_view name) {
  return std::ranges::count(kFamilies, name, &Family::name) > 0;
}

SoundCoding SoundCoding::of(const Box& sample_entry) {
  const std::string_view type = sample_entry.type;
  const auto family = std::ranges::find(kFamilies, type, &Family::entry_type);
  if (type == "enca") throw InputError("it is encrypted");
  if (family == kFamilies.end()) refuse_codec(printable_type(type));
  // QuickTime's versions 1 and 2 have more fields. ISO's version 1 has none, so a box's type follows at once.
  Fields fields = sample_entry.fields();
  const uint64_t version = big_endian(fields.take(kSoundEntryBytes).substr(8, 2));
  if (version == 2) fields.take(36);
  if (version == 1 && byte_at(fields.rest(), 4) == 0) fields.take(16);
  SoundCoding coding;
  coding.family = family->name;
  const std::string config = family->describe({type, fields.rest()}, coding);
  if (coding.channels == 0 || coding.rate == 0) throw InputError("damaged: it states no channels or no rate");
  // The data reference, the channels, 16 bits a sample, and the rate if it fits.
  coding.entry = box(type, words({0, 1, 0, 0, static_cast<uint32_t>(coding.channels << 16 | 16), 0,
                                  static_cast<uint32_t>(coding.rate <= UINT16_MAX ? coding.rate << 16 : 0)}) +
                               config);
  return coding;
}

}  // namespace isobit::cmaf
