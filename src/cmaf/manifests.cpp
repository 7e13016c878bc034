#include "cmaf/manifests.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "base/integer.h"

namespace isobit::cmaf {
namespace {

using Segment = Listing::Segment;
using Wide = __int128_t;

int64_t total(const Listing& listing, int64_t Segment::*member) {
  int64_t sum = 0;
  for (const Segment& segment : listing.segments) sum += segment.*member;
  return sum;
}

int64_t longest(const Listing& listing) {
  return std::ranges::max_element(listing.segments, {}, &Segment::duration)->duration;
}

// To the nearest, with halves up.
std::string decimal(Wide numerator, Wide denominator, int digits) {
  int64_t unit = 1;
  for (int i = 0; i < digits; ++i) unit *= 10;
  const Wide scaled = (2 * numerator * unit + denominator) / (2 * denominator);
  return fmt::format("{}.{:0{}}", scaled / unit, static_cast<int64_t>(scaled % unit), digits);
}

Wide bit_rate(const Listing& listing, int64_t bytes, int64_t duration) {
  return ceil_div<Wide>(Wide{8} * bytes * listing.timescale, duration);
}

Wide mean_rate(const Listing& listing) {
  return bit_rate(listing, total(listing, &Segment::bytes), total(listing, &Segment::duration));
}

// As in RFC 8216, a short segment counts together with its neighbours.
Wide peak_rate(const Listing& listing) {
  const int64_t least = ceil_div<int64_t>(longest(listing), 2);
  Wide peak = mean_rate(listing);
  int64_t bytes = 0;
  int64_t duration = 0;
  auto first = listing.segments.begin();
  for (const Segment& last : listing.segments) {
    bytes += last.bytes;
    duration += last.duration;
    for (; duration - first->duration >= least; ++first) {
      bytes -= first->bytes;
      duration -= first->duration;
    }
    if (duration >= least) peak = std::max(peak, bit_rate(listing, bytes, duration));
  }
  return peak;
}

std::string master_playlist(std::span<const Listing> listings) {
  std::string text = "#EXTM3U\n#EXT-X-VERSION:6\n#EXT-X-INDEPENDENT-SEGMENTS\n";
  for (const Listing& listing : listings) {
    text += fmt::format(
        "#EXT-X-STREAM-INF:BANDWIDTH={},AVERAGE-BANDWIDTH={},CODECS=\"{}\",RESOLUTION={}x{},FRAME-RATE={},"
        "VIDEO-RANGE={}\n{}.m3u8\n",
        peak_rate(listing), mean_rate(listing), listing.codecs, listing.width, listing.height,
        decimal(total(listing, &Segment::frames) * listing.timescale, total(listing, &Segment::duration), 3),
        listing.range, listing.name);
  }
  return text;
}

std::string media_playlist(const Listing& listing, int64_t target) {
  std::string text = fmt::format(
      "#EXTM3U\n#EXT-X-VERSION:6\n#EXT-X-TARGETDURATION:{}\n#EXT-X-PLAYLIST-TYPE:VOD\n"
      "#EXT-X-INDEPENDENT-SEGMENTS\n#EXT-X-MAP:URI=\"{}\"\n",
      target, listing.header);
  for (const Segment& segment : listing.segments) {
    text += fmt::format("#EXTINF:{},\n{}\n", decimal(segment.duration, listing.timescale, 6), segment.path);
  }
  return text + "#EXT-X-ENDLIST\n";
}

std::string representation(const Listing& listing) {
  const int64_t ticks = total(listing, &Segment::frames) * listing.timescale;
  const int64_t duration = total(listing, &Segment::duration);
  const int64_t common = std::gcd(ticks, duration);
  std::string text = fmt::format(
      "<Representation id=\"{}\" codecs=\"{}\" width=\"{}\" height=\"{}\" frameRate=\"{}/{}\" "
      "bandwidth=\"{}\">\n"
      "<SegmentList timescale=\"{}\">\n<Initialization sourceURL=\"{}\"/>\n<SegmentTimeline>\n",
      listing.name, listing.codecs, listing.width, listing.height, ticks / common, duration / common,
      peak_rate(listing), listing.timescale, listing.header);
  int64_t time = 0;
  for (const Segment& segment : listing.segments) {
    text += fmt::format("<S t=\"{}\" d=\"{}\"/>\n", time, segment.duration);
    time += segment.duration;
  }
  text += "</SegmentTimeline>\n";
  for (const Segment& segment : listing.segments) {
    text += fmt::format("<SegmentURL media=\"{}\"/>\n", segment.path);
  }
  return text + "</SegmentList>\n</Representation>\n";
}

// A player switches within a set, so a set has one kind of sample entry and one range. Without a base
// URL, FFmpeg 5.1 doubles the folder of a manifest that it opens by a relative path.
std::string presentation(std::span<const Listing> listings, int64_t target) {
  std::map<std::string, std::vector<const Listing*>> sets;
  Wide microseconds = 0;
  for (const Listing& listing : listings) {
    sets[listing.codecs.substr(0, 4) + listing.range].push_back(&listing);
    microseconds =
        std::max(microseconds, Wide{total(listing, &Segment::duration)} * 1'000'000 / listing.timescale);
  }
  std::string text = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<MPD xmlns=\"urn:mpeg:dash:schema:mpd:2011\" profiles=\"urn:mpeg:dash:profile:isoff-main:2011\" "
      "type=\"static\" mediaPresentationDuration=\"PT{}S\" minBufferTime=\"PT{}S\">\n"
      "<BaseURL>./</BaseURL>\n<Period id=\"0\" start=\"PT0S\">\n",
      decimal(microseconds, 1'000'000, 6), 2 * target);
  int id = 0;
  for (const auto& [kind, members] : sets) {
    text += fmt::format(
        "<AdaptationSet id=\"{}\" contentType=\"video\" mimeType=\"video/mp4\" segmentAlignment=\"true\" "
        "startWithSAP=\"2\">\n",
        id++);
    if (const std::string& range = members.front()->range; range != "SDR") {
      text += fmt::format(
          "<SupplementalProperty schemeIdUri=\"urn:mpeg:mpegB:cicp:TransferCharacteristics\" "
          "value=\"{}\"/>\n",
          range == "PQ" ? 16 : 18);
    }
    for (const Listing* member : members) text += representation(*member);
    text += "</AdaptationSet>\n";
  }
  return text + "</Period>\n</MPD>\n";
}

}  // namespace

std::map<std::string, std::string> write_manifests(std::span<const Listing> listings) {
  if (listings.empty()) return {};
  int64_t target = 0;  // In seconds. HLS wants one for all playlists.
  for (const Listing& listing : listings) {
    target = std::max(target, ceil_div(longest(listing), listing.timescale));
  }
  std::map<std::string, std::string> manifests = {{"master.m3u8", master_playlist(listings)},
                                                  {"manifest.mpd", presentation(listings, target)}};
  for (const Listing& listing : listings) {
    manifests[listing.name + ".m3u8"] = media_playlist(listing, target);
  }
  return manifests;
}

}  // namespace isobit::cmaf
