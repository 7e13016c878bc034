// The displays that ColorVideoVDP models. LICENSE has their makers' notice.
#pragma once

#include <array>
#include <string_view>

#include "base/colour.h"

namespace isobit::kernels::cvvdp {

struct Display {
  enum Curve : uint8_t { kSrgb, kPq, kHlg };

  static Curve curve_of(const Colour& colour) {
    return !colour.is_hdr() ? kSrgb : colour.transfer == Colour::Transfer::kPq ? kPq : kHlg;
  }

  std::string_view name;
  Curve curve;  // The primaries are BT.709's with sRGB, and otherwise BT.2020's.
  double ppd;   // Pixels in a degree.
  double peak;  // These three are in cd/m².
  double black;
  double reflected;
  double gamma = 0;  // HLG's.
};

// The first three are the defaults, by curve.
inline constexpr auto kDisplays = std::to_array<Display>({
    {"standard_4k", Display::kSrgb, 75.40244935, 200, 0.2, 0.3978873577},
    {"standard_hdr_pq", Display::kPq, 75.40244935, 1500, 0.0015, 0.01591549431},
    {"standard_hdr_hlg", Display::kHlg, 75.40244935, 1500, 0.0015, 0.01591549431, 1.251010812},
    {"standard_fhd", Display::kSrgb, 37.84250385, 200, 0.2, 0.3978873577},
    {"standard_hmd", Display::kSrgb, 13.15326251, 100, 0.1, 0},
    {"standard_phone", Display::kSrgb, 120.5608155, 500, 0.05, 0.3978873577},
    {"sdr_4k_30", Display::kSrgb, 60.54800551, 100, 0.1, 0.3978873577},
    {"sdr_fhd_24", Display::kSrgb, 37.84250385, 100, 0.1, 0.3978873577},
    {"htc_vive_pro", Display::kSrgb, 13.15326251, 133.3, 0.1, 0},
    {"iphone_12_pro", Display::kSrgb, 159.6118774, 825, 0.0004, 0.3978873577},
    {"iphone_14_pro", Display::kSrgb, 159.6118774, 1025, 0.0004, 0.3978873577},
    {"iphone_14_pro_vert", Display::kSrgb, 159.6118774, 1025, 0.0004, 0.3978873577},
    {"iphone_14_pro_hdr", Display::kHlg, 159.6118774, 1590, 0.0004, 0.01591549431, 1.261639276},
    {"iphone_14_pro_hdr_vert", Display::kHlg, 159.6118774, 1590, 0.0004, 0.01591549431, 1.261639276},
    {"ipad_pro_12_9", Display::kSrgb, 92.39150976, 600, 0.37, 0.3978873577},
    {"macbook_pro_16", Display::kSrgb, 98.79241965, 500, 0.37, 0.3978873577},
    {"lg_oled_2017_sdr", Display::kSrgb, 120.4107384, 272, 0.014, 0.1591549431},
    {"lg_oled_2017_hdr", Display::kSrgb, 120.4107384, 754, 0.038, 0.1591549431},
    {"eizo_CG3146", Display::kSrgb, 75.19218846, 300, 0.1, 0},
    {"65inch_hdr_pq_4knit", Display::kPq, 92.21926957, 4000, 0.004, 0.007957747155},
    {"65inch_hdr_pq_2Knit", Display::kPq, 92.21926957, 2000, 0.002, 0.007957747155},
    {"65inch_hdr_pq_1Knit", Display::kPq, 92.21926957, 1000, 0.001, 0.007957747155},
    {"lg_oled_2026_hdr_pq", Display::kPq, 102.6306415, 3000, 0.0005, 0.007957747155},
});

}  // namespace isobit::kernels::cvvdp
