#include "report/html.h"

#include <algorithm>
#include <string_view>

#include <openssl/evp.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/printable.h"
#include "base/version.h"
#include "metrics/pooling.h"
#include "report/digest.h"
#include "report/overview.h"
#include "report/pictures.h"

namespace isobit::report {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kPage =
#include "page.inc"
    ;
constexpr size_t kWorstFrames = 3;

std::string base64(std::span<const std::byte> bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  return text;
}

// For a JavaScript typed array of T, which is far smaller and quicker to load than a list of decimals.
template <class T, class Value>
std::string packed(const std::vector<Value>& values) {
  const std::vector<T> converted(values.begin(), values.end());
  return base64(std::as_bytes(std::span(converted)));
}

Json describe(const Triptych& pictures) {
  Json files;
  for (const std::string& png : pictures) files.push_back(base64(std::as_bytes(std::span(png))));
  return files;
}

void add_worst_frames(const score::Result& result, const metrics::Series& lead, const PairFetcher& fetch,
                      Json& encode) {
  const std::vector<size_t> worst = worst_frames(lead, kWorstFrames);
  std::vector<int64_t> frames;
  for (const size_t index : worst) {
    frames.push_back(result.frames[index]);
    encode["worst"].push_back({{"title", fmt::format("{} {:.4f}, {}", lead.name, lead.values[index],
                                                     describe_frame(result, index))}});
  }
  std::ranges::sort(frames);
  try {
    const std::vector<std::array<Frame, 2>> pairs = fetch(result, frames);
    for (size_t i = 0; i < worst.size(); ++i) {
      const auto& [reference, distorted] =
          pairs.at(std::ranges::find(frames, result.frames[worst[i]]) - frames.begin());
      const Format& size =
          (result.stills.empty() ? result.agreement : result.stills[worst[i]].agreement).target;
      const PairPictures pictures = draw_pair(reference.picture, distorted.picture, size.width, size.height);
      encode["worst"][i]["whole"] = describe(pictures.whole);
      if (pictures.detail) encode["worst"][i]["detail"] = describe(*pictures.detail);
    }
  } catch (const InputError& error) {
    encode["no_pictures"] = error.what();
  }
}

Json describe(const score::Report& report, const score::Result& result, const Row& cells,
              const PairFetcher& fetch) {
  Json encode = {{"path", result.path},
                 {"cells", cells},
                 {"error", result.error},
                 {"warnings", result.warnings},
                 {"conversions", result.conversions}};
  if (!result.has_scores()) {
    if (!result.failed()) encode["error"] = result.path + ": it has no frame in this range";
    return encode;
  }
  const metrics::Series& lead = *find_series(result, report.headline.front());
  encode["bit_rate"] = result.extent.bit_rate;
  encode["mean"] = metrics::pool(lead.values).mean;
  encode["dominated"] = is_dominated(report, result);
  encode["frames"] = packed<uint32_t>(result.frames);
  encode["times"] = packed<double>(result.seconds);
  for (const metrics::Series& series : result.scores.series) {
    encode["series"].push_back({{"name", series.name}, {"values", packed<float>(series.values)}});
  }
  add_worst_frames(result, lead, fetch, encode);
  return encode;
}

// With no "<" in it, no text can close the script element that holds the data.
std::string embeddable(Json data) {
  make_printable(data, Controls::kShow);
  std::string text;
  for (const char c : data.dump()) {
    c == '<' ? text.append("\\u003c") : text.append(1, c);
  }
  return text;
}

}  // namespace

std::string to_html(const score::Report& report, const PairFetcher& fetch) {
  const std::vector<Row> rows = overview(report);
  Json data = {{"reference", report.reference_path},
               {"headline", report.headline},
               {"columns", rows.front()},
               {"difference_gain", kDifferenceGain}};
  std::string subtitle = describe_reference(report);
  for (const metrics::ModelInfo& model : report.models)
    subtitle += fmt::format(" · {} is {}", model.series, model.name);
  data["subtitle"] = subtitle;
  data["footer"].push_back(fmt::format("Made by isobit {}.", version()));
  std::vector<Json> encodes(report.results.size());
  plan::Context::shared().threads().parallel_for(encodes.size(), [&](size_t i) {
    encodes[i] = describe(report, report.results[i], rows[1 + i], fetch);
  });
  data["encodes"] = std::move(encodes);
  for (const score::Result& result : report.results) {
    if (!result.failed())
      data["footer"].push_back(fmt::format("Digest of {}: {}", result.path, digest(result)));
  }
  constexpr std::string_view kMark = "{{data}}";
  return std::string(kPage).replace(kPage.find(kMark), kMark.size(), embeddable(std::move(data)));
}

}  // namespace isobit::report
