// HLS and DASH manifests, in integer arithmetic. docs/internals/package-format.md gives every byte.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace isobit::cmaf {

// No string needs escaping in XML or a playlist, and no number is 0.
struct Listing {
  struct Segment {
    std::string path;
    int64_t bytes = 0;
    int64_t duration = 0;
    int64_t frames = 0;
  };

  std::string name;
  std::string codecs;
  std::string range;
  int64_t width = 0;
  int64_t height = 0;
  int64_t timescale = 0;
  std::string header;
  std::vector<Segment> segments;
};

// By file name: master.m3u8, NAME.m3u8 for each listing, and manifest.mpd. None without listings.
std::map<std::string, std::string> write_manifests(std::span<const Listing> listings);

}  // namespace isobit::cmaf
