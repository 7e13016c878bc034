// Little CMS finds and checks the tags. The curves are worked out here, since it would use the C library's
// pow.
#include "media/stills/icc.h"

#include <algorithm>
#include <functional>
#include <memory>

#include <lcms2.h>

#include "base/math.h"
#include "base/printable.h"
#include "cmaf/boxes.h"
#include "kernels/light/colorimetry.h"
#include "media/stills/loaded.h"

namespace isobit::media {
namespace {

using cmaf::big_endian;

struct LittleCms {
  static constexpr const char* kNeed = "reading its ICC profile needs Little CMS 2";
  Library library{"liblcms2.so.2"};
  ISOBIT_LOADED(cmsCloseProfile);
  ISOBIT_LOADED(cmsGetProfileInfoASCII);
  ISOBIT_LOADED(cmsIsMatrixShaper);
  ISOBIT_LOADED(cmsOpenProfileFromMem);
  ISOBIT_LOADED(cmsReadRawTag);
  ISOBIT_LOADED(cmsReadTag);
};

using Curve = std::function<double(double)>;

uint64_t field(std::string_view tag, size_t at, size_t size) {
  if (at + size > tag.size()) throw BrokenProfile("a curve is cut short");
  return big_endian(tag.substr(at, size));
}

// A curveType of ICC.1: nothing, a power, or points at even steps.
Curve tabulated(std::string_view tag) {
  const uint64_t count = field(tag, 8, 4);
  const auto point = [tag](uint64_t index) { return static_cast<double>(field(tag, 12 + 2 * index, 2)); };
  if (count == 0) return [](double x) { return x; };
  if (count == 1) return [power = point(0) / 256](double x) { return math::pow(x, power); };
  return [=](double x) {
    const double place = x * static_cast<double>(count - 1);
    const uint64_t below = std::min(static_cast<uint64_t>(place), count - 2);
    return (point(below) + (place - static_cast<double>(below)) * (point(below + 1) - point(below))) / 65535;
  };
}

// A parametricCurveType, whose five kinds are all cases of the last.
Curve parametric(std::string_view tag) {
  constexpr std::array<size_t, 5> kCounts = {1, 3, 4, 5, 7};
  const uint64_t kind = field(tag, 8, 2);
  if (kind >= kCounts.size()) throw BrokenProfile("a curve is of an unknown kind");
  std::array<double, 7> values = {1, 1};
  for (size_t i = 0; i < kCounts[kind]; ++i)
    values[i] = static_cast<int32_t>(field(tag, 12 + 4 * i, 4)) / 65536.0;
  if (kind == 2) std::swap(values[3], values[5]);
  return [values](double x) {
    const auto [power, a, b, c, d, e, f] = values;
    return x >= d ? math::pow(std::max(a * x + b, 0.0), power) + e : c * x + f;
  };
}

void sample_curve(std::string_view tag, std::span<float> samples) {
  if (!tag.starts_with("curv") && !tag.starts_with("para")) throw BrokenProfile("a curve is missing");
  const Curve curve = tag.starts_with("curv") ? tabulated(tag) : parametric(tag);
  // The rounding of a profile's numbers can make a curve dip where its two parts meet.
  double highest = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    highest = std::max(highest, std::min(curve(static_cast<double>(i) / IccProfile::kSteps), 1.0));
    samples[i] = static_cast<float>(highest);
  }
  if (samples.front() == samples.back()) throw BrokenProfile("a curve does not rise");
}

}  // namespace

IccProfile read_icc(std::string_view bytes, const Input& input) {
  const auto& cms = loaded<LittleCms>(input);
  const std::unique_ptr<void, decltype(cms.cmsCloseProfile)> owner(
      cms.cmsOpenProfileFromMem(bytes.data(), static_cast<cmsUInt32Number>(bytes.size())),
      cms.cmsCloseProfile);
  void* const handle = owner.get();
  if (handle == nullptr) throw BrokenProfile("Little CMS cannot open it");
  std::array<char, 80> description{};
  cms.cmsGetProfileInfoASCII(handle, cmsInfoDescription, "en", "US", description.data(),
                             description.size() - 1);
  IccProfile profile{.to_xyz = kernels::colorants(Colour::Primaries::kBt709),
                     .name = printable(description.data())};

  // A file may name spaces that Little CMS's enumeration cannot hold.
  constexpr size_t kSpaceOffset = 16;
  const std::string_view space = bytes.substr(kSpaceOffset, 4);
  const bool is_grey = space == "GRAY";
  const auto refuse = [&](const std::string& kind) {
    input.fail(
        "its ICC profile \"{}\" {}, and only RGB and grey profiles of curves and a matrix are read; convert "
        "the "
        "picture to such a profile",
        profile.name, kind);
  };
  if (space != "RGB " && !is_grey) refuse("is for " + printable(space.substr(0, space.find(' '))));
  if (cms.cmsIsMatrixShaper(handle) == 0) refuse("is made of look-up tables");
  if (is_grey && bytes.substr(kSpaceOffset + 4, 4) != "XYZ ") refuse("gives Lab's lightness");

  constexpr std::array kCurves = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};
  constexpr std::array kColorants = {cmsSigRedColorantTag, cmsSigGreenColorantTag, cmsSigBlueColorantTag};
  for (size_t channel = 0; channel < kCurves.size(); ++channel) {
    const cmsTagSignature curve = is_grey ? cmsSigGrayTRCTag : kCurves[channel];
    std::string tag(std::min<size_t>(cms.cmsReadRawTag(handle, curve, nullptr, 0), bytes.size()), '\0');
    tag.resize(cms.cmsReadRawTag(handle, curve, tag.data(), static_cast<cmsUInt32Number>(tag.size())));
    sample_curve(tag, profile.curves[channel]);
    if (is_grey) continue;
    const auto* colorant = static_cast<const cmsCIEXYZ*>(cms.cmsReadTag(handle, kColorants[channel]));
    if (colorant == nullptr) throw BrokenProfile("a colorant is missing");
    profile.to_xyz[0][channel] = colorant->X;
    profile.to_xyz[1][channel] = colorant->Y;
    profile.to_xyz[2][channel] = colorant->Z;
  }
  return profile;
}

}  // namespace isobit::media
