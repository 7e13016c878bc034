// The tags of a PNG, a JPEG or a TIFF, or else an ICC profile. No picture is decoded.
#include <algorithm>
#include <cmath>

#include "base/icc_profile.h"
#include "cmaf/boxes.h"
#include "fuzz/memory_file.h"
#include "fuzz/target.h"
#include "media/stills/tags.h"

namespace isobit::fuzz {
namespace {

using namespace std::string_literals;
using cmaf::words;

constexpr size_t kProfileHeaderBytes = 128;

bool run(std::string_view bytes) {
  const MemoryFile file = MemoryFile::regular(bytes);
  media::Input input(file.path(), {}, false);
  media::is_animated_png(input);
  media::Still still;
  still.colour() = media::kStillColour;
  const bool is_profile = bytes.size() > kProfileHeaderBytes && bytes.substr(36, 4) == "acsp";
  if (!succeeds<InputError>(
          [&] { media::StillTags(bytes, input).apply(still, is_profile ? bytes : "", input); }))
    return false;
  const IccProfile* profile = still.colour().profile;
  if (profile == nullptr) return still.orientation.moves();
  for (const auto& curve : profile->curves)
    require(std::ranges::is_sorted(curve) && curve.front() >= 0 && curve.back() <= 1,
            "a curve rises within its range");
  for (const auto& row : profile->to_xyz)
    require(std::isfinite(row[0] + row[1] + row[2]), "a matrix is finite");
  return true;
}

std::string profile_of(const char* space, const std::vector<std::pair<std::string, std::string>>& tags) {
  std::string table = words({static_cast<uint32_t>(tags.size())});
  std::string data;
  const size_t start = kProfileHeaderBytes + 4 + 12 * tags.size();
  for (const auto& [name, tag] : tags) {
    table += name + words({static_cast<uint32_t>(start + data.size()), static_cast<uint32_t>(tag.size())});
    data += tag;
  }
  std::string head = words({static_cast<uint32_t>(start + data.size()), 0, 0x4200000}) + "mntr" + space +
                     "XYZ " + words({0, 0, 0}) + "acsp";
  head.resize(kProfileHeaderBytes);
  return head + table + data;
}

Seeds seeds() {
  const auto chunk = [](const char* type, const std::string& data) {
    return words({static_cast<uint32_t>(data.size())}) + type + data + "sums";
  };
  const std::string png = "\x89PNG\r\n\x1a\n";
  const std::string tiff = "MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6\0\0"s;
  const std::string power = "curv" + words({0, 1, 0x1cd0000});
  return {tiff,
          "II*\0\x08\0\0\0\2\0\x12\1\3\0\1\0\0\0\3\0\0\0\x14\2\5\0\1\0\0\0\4\0\0\0"s,
          "\xff\xd8\xff\xe1\0\x1e"s + "Exif\0\0"s + tiff,
          png + chunk("eXIf", tiff) + chunk("cICP", "\x09\x10\0\1"s),
          png + chunk("gAMA", words({55555})) +
              chunk("cHRM", words({34570, 35850, 64000, 33000, 21000, 71000, 15000, 6000})),
          profile_of("GRAY", {{"kTRC", power}}),
          profile_of("RGB ", {{"rXYZ", "XYZ " + words({0, 40000, 20000, 1300})},
                              {"gXYZ", "XYZ " + words({0, 13400, 41000, 4000})},
                              {"bXYZ", "XYZ " + words({0, 9800, 4500, 48800})},
                              {"rTRC", power},
                              {"gTRC", "curv" + words({0, 4, 0x2000, 0x7000ffff})},
                              {"bTRC", "para" + words({0, 0x30000, 157286, 62119, 3417, 5072, 2651})}})};
}

}  // namespace

const Target kStill = {"still", seeds, run};

}  // namespace isobit::fuzz
