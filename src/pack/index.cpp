#include "pack/index.h"

#include <algorithm>
#include <bit>
#include <set>

#include "base/error.h"
#include "cmaf/cuts.h"
#include "cmaf/manifests.h"

namespace isobit::pack {
namespace {

void require(bool holds, std::string_view rule) {
  if (!holds) throw InputError("{}", rule);
}

void check_base(const Base& base, const Source& source) {
  require(base.settings.width <= source.format.width && base.settings.height <= source.format.height,
          "the base is larger than the source");
  int64_t frames = 0;
  for (const Base::Piece& piece : base.pieces) {
    frames += piece.frames;
    require(piece.refinement.has_value() == base.pieces.front().refinement.has_value(),
            "only some pieces of the base have a refinement");
  }
  require(frames == source.frames, "the base does not have the source's frames");
}

void check_rendition(const Rendition& rendition, const Index& index) {
  const Rendition& first = index.renditions.front();
  require(rendition.pieces.size() == first.pieces.size(), "the floors differ in their number of pieces");
  cmaf::Time start{0, rendition.timescale};
  cmaf::Time first_start{0, first.timescale};
  int64_t frames = 0;
  int64_t pairs = rendition.unpaired.value_or(0);
  for (size_t i = 0; i < rendition.pieces.size(); ++i) {
    const Rendition::Piece& piece = rendition.pieces[i];
    require(cmaf::coincide(start, first_start), "the floors' pieces do not line up");
    start.ticks += piece.duration;
    first_start.ticks += first.pieces[i].duration;
    frames += piece.frames;
    require(start.ticks <= int64_t{1} << 54 && frames <= kMostFrames, "a floor is too long");
    require(piece.quality.has_value() == index.scoring.has_value(), "quality and scoring do not go together");
    if (!piece.quality || !index.scoring) continue;
    pairs += piece.quality->pairs;
    const size_t series = index.scoring->series.size();
    require(piece.quality->mean.size() == series && piece.quality->min.size() == series,
            "a piece does not have a score for each series");
  }
  require(!index.source || pairs == index.source->frames, "a floor's pairs are not the source's frames");
}

bool has_only(std::string_view text, std::string_view marks) {
  return std::ranges::all_of(text, [&](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           marks.find(c) != std::string_view::npos;
  });
}

}  // namespace

std::string object_path(const Blob& blob, Kind kind) {
  // Players choose by these extensions whether to open a segment.
  constexpr std::array kExtensions = {"mp4", "m4s", "base", "refine"};
  return fmt::format("{}/{}.{}", kObjectFolder, blob.blake3, kExtensions[static_cast<size_t>(kind)]);
}

std::string score_bits(double score) { return fmt::format("{:016x}", std::bit_cast<uint64_t>(score)); }
double score_value(const std::string& bits) { return std::bit_cast<double>(std::stoull(bits, nullptr, 16)); }

// An option that takes a path would let a package make its verifier read or write a file.
bool is_request(std::string_view text) {
  return text.size() <= 1024 && has_only(text, "_.+:=-") && text.find("path") == std::string_view::npos;
}

bool is_name(std::string_view text) { return !text.empty() && text.size() <= 128 && has_only(text, "_.+-"); }

std::vector<std::string> Rendition::paths() const {
  std::vector<std::string> all = {object_path(header, Kind::kHeader)};
  for (const Piece& piece : pieces) all.push_back(object_path(piece.object, Kind::kPiece));
  return all;
}

Listing Index::files() const {
  Listing all = manifests;
  const auto add = [&](const Blob& blob, Kind kind) {
    require(all.emplace(object_path(blob, kind), blob).first->second == blob, "an object has two sizes");
  };
  for (const Rendition& rendition : renditions) {
    add(rendition.header, Kind::kHeader);
    for (const Rendition::Piece& piece : rendition.pieces) add(piece.object, Kind::kPiece);
  }
  if (!base) return all;
  for (const Base::Piece& piece : base->pieces) {
    add(piece.object, Kind::kBase);
    if (piece.refinement) add(*piece.refinement, Kind::kRefinement);
  }
  return all;
}

std::map<std::string, std::string> Index::write_manifests() const {
  std::vector<cmaf::Listing> listings;
  for (const Rendition& rendition : renditions) {
    listings.push_back({rendition.name,
                        rendition.codecs,
                        rendition.range,
                        rendition.width,
                        rendition.height,
                        rendition.timescale,
                        object_path(rendition.header, Kind::kHeader),
                        {}});
    for (const Rendition::Piece& piece : rendition.pieces) {
      listings.back().segments.push_back(
          {object_path(piece.object, Kind::kPiece), piece.object.bytes, piece.duration, piece.frames});
    }
  }
  return cmaf::write_manifests(listings);
}

void check_consistency(const Index& index) {
  require(index.base || !index.renditions.empty(), "it has neither a base nor a floor");
  require(!index.base || index.source, "it has a base and no source");
  require(index.scoring.has_value() == (index.source && !index.renditions.empty()),
          "scoring goes with a source and floors");
  if (index.source) {
    const Format& format = index.source->format;
    require(!format.colour.is_rgb() || format.chroma == Chroma::k444, "RGB is not 4:4:4");
    if (index.base) check_base(*index.base, *index.source);
  }
  std::set<std::string> manifests;
  if (!index.renditions.empty()) manifests = {"manifest.mpd", "master.m3u8"};
  for (const Rendition& rendition : index.renditions) {
    require(manifests.insert(rendition.name + ".m3u8").second, "two floors have one name");
    check_rendition(rendition, index);
  }
  require(std::ranges::equal(manifests, index.manifests, {}, {}, &Listing::value_type::first),
          "its manifests are not those of its floors");
  index.files();
}

}  // namespace isobit::pack
