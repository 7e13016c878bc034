// The index as JSON.
#include <algorithm>
#include <cmath>
#include <limits>

#include "cmaf/pieces.h"
#include "codec/codec.h"
#include "pack/canonical.h"
#include "pack/index.h"

namespace isobit::pack {
namespace {

constexpr int64_t kMostInt = std::numeric_limits<int32_t>::max();
constexpr int64_t kMostStreamBytes = int64_t{1} << 40;
constexpr int64_t kMostManifestBytes = int64_t{1} << 28;
constexpr size_t kMostSeries = 256;
constexpr size_t kMostRequests = 64;

// Each list is in the order of its enumeration, or of the array below.
using Words = std::initializer_list<std::string_view>;
const Words kChromas = {"400", "420", "422", "444"};
const Words kMatrices = {"bt709", "bt601", "bt2020", "rgb"};
const Words kTransfers = {"sdr", "pq", "hlg"};
const Words kRanges = {"limited", "full"};
constexpr std::array kMatrixOrder = {Colour::Matrix::kBt709, Colour::Matrix::kBt601, Colour::Matrix::kBt2020,
                                     Colour::Matrix::kRgb};
constexpr std::array kTransferOrder = {Colour::Transfer::kSdr, Colour::Transfer::kPq, Colour::Transfer::kHlg};

template <class Enum>
std::string word(Words words, Enum value) {
  return std::string(words.begin()[static_cast<size_t>(value)]);
}

template <class Enum, size_t kCount>
std::string word(Words words, const std::array<Enum, kCount>& order, Enum value) {
  return word(words, std::ranges::find(order, value) - order.begin());
}

Json json_of(const Blob& blob) { return {{"blake3", blob.blake3}, {"bytes", blob.bytes}}; }

Json json_of(const Source& source) {
  const Format& format = source.format;
  return {{"width", format.width},
          {"height", format.height},
          {"chroma", word(kChromas, format.chroma)},
          {"depth", format.depth},
          {"matrix", word(kMatrices, kMatrixOrder, format.colour.matrix)},
          {"transfer", word(kTransfers, kTransferOrder, format.colour.transfer)},
          {"range", word(kRanges, format.colour.full_range)},
          {"frames", source.frames},
          {"rate", source.rate},
          {"pictures", source.pictures}};
}

Json json_of(const Base& base) {
  const Base::Settings& settings = base.settings;
  Json json = {{"width", settings.width},     {"height", settings.height},       {"codec", codec::kVersion},
               {"encoder", settings.encoder}, {"quantiser", settings.quantiser}, {"search", settings.search},
               {"conform", settings.conform}};
  for (const Base::Piece& piece : base.pieces) {
    json["pieces"].push_back({{"frames", piece.frames},
                              {"object", json_of(piece.object)},
                              {"sha256", piece.sha256},
                              {"proxy", piece.proxy},
                              {"sse", piece.sse}});
    if (piece.refinement) json["pieces"].back()["refinement"] = json_of(*piece.refinement);
  }
  return json;
}

Json json_of(const Rendition& rendition) {
  Json json = {{"name", rendition.name},
               {"codecs", rendition.codecs},
               {"range", rendition.range},
               {"width", rendition.width},
               {"height", rendition.height},
               {"timescale", rendition.timescale},
               {"header", json_of(rendition.header)}};
  if (rendition.unpaired) json["unpaired"] = *rendition.unpaired;
  for (const Rendition::Piece& piece : rendition.pieces) {
    json["pieces"].push_back(
        {{"frames", piece.frames}, {"duration", piece.duration}, {"object", json_of(piece.object)}});
    if (const std::optional<Quality>& quality = piece.quality) {
      json["pieces"].back()["quality"] = {
          {"pairs", quality->pairs}, {"sse", quality->sse}, {"mean", quality->mean}, {"min", quality->min}};
    }
  }
  return json;
}

Json json_of(const Scoring& scoring) {
  Json json = {{"conform", scoring.conform},
               {"reshape", scoring.reshape},
               {"metrics", scoring.metrics},
               {"models", Json::array()}};
  for (const Scoring::Model& model : scoring.models) {
    json["models"].push_back(
        {{"modifiers", model.modifiers}, {"series", model.series}, {"sha256", model.sha256}});
  }
  for (const Scoring::Series& series : scoring.series) {
    json["series"].push_back({{"name", series.name}, {"arithmetic", series.arithmetic}});
  }
  return json;
}

int small(const Member& member, int64_t least = 1, int64_t most = kMostInt) {
  return static_cast<int>(member.integer(least, most));
}
int side(const Member& member) { return small(member, 1, kMaxDimension); }
int64_t frames(const Member& member) { return member.integer(1, kMostFrames); }

std::string text_if(const Member& member, bool (*valid)(std::string_view)) {
  member.require(valid(member.text()));
  return member.text();
}
std::string request(const Member& member) { return text_if(member, is_request); }

// The text must be one of the heads, followed by up to `most` of the characters.
bool matches(std::string_view text, Words heads, std::string_view characters, size_t most) {
  return std::ranges::any_of(heads, [&](std::string_view head) {
    return text.starts_with(head) && text.size() > head.size() && text.size() <= head.size() + most &&
           text.find_first_not_of(characters, head.size()) == std::string_view::npos;
  });
}

bool is_rendition_name(std::string_view text) {
  return matches(text, {"av1-", "h264-", "hevc-", "vp9-"}, "0123456789abcdefghijklmnopqrstuvwxyz-", 32);
}

bool is_codecs(std::string_view text) {
  return matches(text, {"avc1.", "avc3.", "hvc1.", "hev1.", "av01.", "vp09."},
                 "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.", 64);
}

Blob read_blob(const Member& json, int64_t most) {
  json.only({"blake3", "bytes"});
  return {json["blake3"].hex(64), json["bytes"].integer(1, most)};
}

Sse read_sse(const Member& json) {
  const std::vector<int64_t> sums =
      json.list(3, 3, [](const Member& sum) { return sum.integer(0, std::numeric_limits<int64_t>::max()); });
  return {sums[0], sums[1], sums[2]};
}

std::vector<std::string> read_scores(const Member& json) {
  return json.list(1, kMostSeries, [](const Member& score) {
    score.require(std::isfinite(score_value(score.hex(16))));
    return score.text();
  });
}

Source read_source(const Member& json) {
  json.only(
      {"width", "height", "chroma", "depth", "matrix", "transfer", "range", "frames", "rate", "pictures"});
  const Colour colour{kMatrixOrder[json["matrix"].choice(kMatrices)],
                      kTransferOrder[json["transfer"].choice(kTransfers)],
                      json["range"].choice(kRanges) == 1};
  const std::vector<int> rate = json["rate"].list(2, 2, [](const Member& term) { return small(term); });
  return {{side(json["width"]), side(json["height"]), static_cast<Chroma>(json["chroma"].choice(kChromas)),
           small(json["depth"], 8, 16), colour},
          frames(json["frames"]),
          {rate[0], rate[1]},
          json["pictures"].hex(64)};
}

Base::Piece read_base_piece(const Member& json) {
  json.only({"frames", "object", "refinement", "sha256", "proxy", "sse"});
  Base::Piece piece{frames(json["frames"]),
                    read_blob(json["object"], kMostStreamBytes),
                    {},
                    json["sha256"].hex(64),
                    json["proxy"].hex(64),
                    read_sse(json["sse"])};
  if (json.has("refinement")) piece.refinement = read_blob(json["refinement"], kMostStreamBytes);
  return piece;
}

Base read_base(const Member& json) {
  json.only({"width", "height", "codec", "encoder", "quantiser", "search", "conform", "pieces"});
  json["codec"].integer(codec::kVersion, codec::kVersion);
  return {{side(json["width"]), side(json["height"]), small(json["encoder"]),
           small(json["quantiser"], 1, codec::kMaxQuantiser), small(json["search"], 0, codec::kMaxRange),
           small(json["conform"])},
          json["pieces"].list(1, kMostFrames, read_base_piece)};
}

Rendition::Piece read_rendition_piece(const Member& json) {
  json.only({"frames", "duration", "object", "quality"});
  Rendition::Piece piece{frames(json["frames"]),
                         json["duration"].integer(1, int64_t{1} << 54),
                         read_blob(json["object"], cmaf::kMostPieceBytes),
                         {}};
  if (!json.has("quality")) return piece;
  const Member quality = json["quality"];
  quality.only({"pairs", "sse", "mean", "min"});
  piece.quality = {frames(quality["pairs"]), read_sse(quality["sse"]), read_scores(quality["mean"]),
                   read_scores(quality["min"])};
  return piece;
}

Rendition read_rendition(const Member& json) {
  json.only({"name", "codecs", "range", "width", "height", "timescale", "header", "pieces", "unpaired"});
  json["range"].choice({"SDR", "PQ", "HLG"});
  return {text_if(json["name"], is_rendition_name),
          text_if(json["codecs"], is_codecs),
          json["range"].text(),
          side(json["width"]),
          side(json["height"]),
          small(json["timescale"]),
          read_blob(json["header"], cmaf::kMostHeaderBytes),
          json["pieces"].list(1, kMostFrames, read_rendition_piece),
          json.has("unpaired") ? std::optional(json["unpaired"].integer(0, kMostFrames)) : std::nullopt};
}

Scoring::Model read_model(const Member& json) {
  json.only({"modifiers", "series", "sha256"});
  return {request(json["modifiers"]), text_if(json["series"], is_name), json["sha256"].hex(64)};
}

Scoring::Series read_series(const Member& json) {
  json.only({"name", "arithmetic"});
  Scoring::Series series{text_if(json["name"], is_name), {}};
  const Member versions = json["arithmetic"];
  versions.require(!versions.object().empty() && versions.object().size() <= kMostRequests);
  for (auto item = versions.value.begin(); item != versions.value.end(); ++item) {
    versions.require(is_name(item.key()));
    series.arithmetic[item.key()] = small({*item, versions.name});
  }
  return series;
}

Scoring read_scoring(const Member& json) {
  json.only({"conform", "reshape", "metrics", "models", "series"});
  json["reshape"].choice({"refuse", "crop", "stretch"});
  return {small(json["conform"]), json["reshape"].text(), json["metrics"].list(0, kMostRequests, request),
          json["models"].list(0, kMostRequests, read_model),
          json["series"].list(1, kMostSeries, read_series)};
}

}  // namespace

Colour as_recorded(const Colour& colour) {
  const auto listed = [](const auto& order, auto value) {
    return std::ranges::count(order, value) != 0 ? value : order[0];
  };
  return {listed(kMatrixOrder, colour.matrix), listed(kTransferOrder, colour.transfer), colour.full_range};
}

std::string write_index(const Index& index) {
  Json json = {{"format", kFormat}, {"floors", Json::array()}, {"manifests", Json::object()}};
  for (const Rendition& rendition : index.renditions) json["floors"].push_back(json_of(rendition));
  for (const auto& [path, blob] : index.manifests) json["manifests"][path] = json_of(blob);
  if (index.source) json["source"] = json_of(*index.source);
  if (index.base) json["base"] = json_of(*index.base);
  if (index.scoring) json["scoring"] = json_of(*index.scoring);
  return canonical(json);
}

Index read_index(std::string_view text) {
  const Json parsed = parse_canonical(text);
  const Member json{parsed, "index"};
  json.only({"format", "floors", "manifests", "source", "base", "scoring"});
  Index index;
  index.renditions = json["floors"].list(0, kMostRenditions, read_rendition);
  const Member manifests = json["manifests"];
  for (auto item = manifests.object().begin(); item != manifests.value.end(); ++item) {
    index.manifests[item.key()] = read_blob({*item, manifests.name}, kMostManifestBytes);
  }
  if (json.has("source")) index.source = read_source(json["source"]);
  if (json.has("base")) index.base = read_base(json["base"]);
  if (json.has("scoring")) index.scoring = read_scoring(json["scoring"]);
  check_consistency(index);
  return index;
}

}  // namespace isobit::pack
