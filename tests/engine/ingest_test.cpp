#include "engine/ingest_trial.h"
#include "support/devices.h"
#include "support/support.h"

namespace isobit::engine {
namespace {

using kernels::PixelLayout;
using kernels::Tiling;

void expect_agreement(fabric::Device& device, const IngestTrial& trial) {
  EXPECT_TRUE(unpacks_as_the_host_does(device, trial))
      << device.info().name << ": " << name_of(trial.layout) << " " << trial.format.describe() << ", tiling "
      << static_cast<int>(trial.tiling) << ", padding " << trial.padding;
}

// Every format of a few depths that each layout holds, in sizes that change from one to the next.
std::vector<IngestTrial> every_layout() {
  std::vector<IngestTrial> trials;
  for (int code = 0; code <= static_cast<int>(PixelLayout::kBgra); ++code) {
    const auto layout = static_cast<PixelLayout>(code);
    for (const int depth : {8, 10, 12, 16}) {
      for (const Chroma chroma : {Chroma::k400, Chroma::k420, Chroma::k422, Chroma::k444}) {
        const auto count = static_cast<int>(trials.size());
        Format format{1 + count * 37 % 150, 1 + count % 11, chroma, depth};
        if (layout >= PixelLayout::kRgb) format.colour.matrix = Colour::Matrix::kRgb;
        if (!layout_refusal(layout, format)) trials.push_back({layout, format});
      }
    }
  }
  return trials;
}

TEST(Ingest, EveryLayoutUnpacksAsOnTheHost) {
  test::Devices devices = {fabric::open_emulator()};
  test::add_gpus(devices);
  for (const auto& device : devices) {
    int turn = 0;
    for (IngestTrial trial : every_layout()) {
      for (const size_t padding : {0, 5}) {
        trial.padding = padding;
        trial.tiling = Tiling::kLinear;
        expect_agreement(*device, trial);
        trial.tiling = turn++ % 3 == 0 ? Tiling::kIntelY : Tiling::kIntel4;
        expect_agreement(*device, trial);
      }
    }
  }
}

TEST(Ingest, RowsSpanSeveralWorkgroupsOnTheSmallestDevices) {
  for (const auto& device : test::all_devices_and_floors()) {
    for (const int depth : {8, 10}) {
      for (const size_t padding : {16, 1})
        expect_agreement(*device, {PixelLayout::kSemiPlanar, {531, 18, Chroma::k420, depth}, {}, padding, 2});
    }
  }
}

}  // namespace
}  // namespace isobit::engine
