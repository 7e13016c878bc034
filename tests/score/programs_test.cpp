// SYCL runs only the listed programs, so the list must hold what default options launch on everyday videos.
#include "score/programs.h"

#include <set>
#include <string>

#include <gtest/gtest.h>

#include "engine/channel.h"
#include "fabric/sycl/sycl.h"
#include "kernels/conform/conform.h"
#include "kernels/ictcp/form.h"
#include "metrics/model_store.h"

namespace isobit::score {
namespace {

using enum Colour::Transfer;
using Names = std::set<std::string>;

constexpr Colour kHdr10 = {
    .matrix = Colour::Matrix::kBt2020, .transfer = kPq, .primaries = Colour::Primaries::kBt2020};
constexpr Colour kHlg10 = {
    .matrix = Colour::Matrix::kBt2020, .transfer = kHlg, .primaries = Colour::Primaries::kBt2020};

struct Video {
  Format format;
  double rate;
};

constexpr auto kVideos = std::to_array<Video>({
    {{720, 576, Chroma::k420, 8, {.matrix = Colour::Matrix::kBt601}}, 25},
    {{1280, 720, Chroma::k420, 8}, 60000.0 / 1001},
    {{1080, 1920, Chroma::k420, 10, kHlg10}, 30000.0 / 1001},
    {{1920, 800, Chroma::k422, 10}, 24000.0 / 1001},
    {{1920, 1080, Chroma::k420, 10, kernels::kIctcpColour}, 24},
    {{2560, 1440, Chroma::k420, 8}, 60},
    {{3840, 1600, Chroma::k444, 12, kHdr10}, 24},
    {{3840, 2160, Chroma::k420, 10, kHdr10}, 25},
    {{3840, 2160, Chroma::k422, 10, kHlg10}, 50},
    {{1001, 667, Chroma::k444, 8, {.matrix = Colour::Matrix::kRgb, .full_range = true}}, 0},
    {{4032,
      3024,
      Chroma::k444,
      8,
      {.matrix = Colour::Matrix::kRgb, .full_range = true, .primaries = Colour::Primaries::kP3}},
     0},
    {{1001, 667, Chroma::k400, 16, {.full_range = true}}, 0},
});

Names listed(bool fixed_steps, const std::vector<metrics::Request>& requests) {
  Names names;
  for_each_program({fixed_steps, requests, {fabric::sycl::kLimits}},
                   [&](std::string_view, const wave::Program& program) {
                     names.insert(program.name);
                     return true;
                   });
  return names;
}

void expect_among(const Names& names, const std::vector<kernels::Launch>& launches, const Format& format) {
  EXPECT_FALSE(launches.empty());
  for (const kernels::Launch& launch : launches)
    EXPECT_TRUE(names.contains(launch.program->name)) << launch.program->name << " for " << format.describe();
}

// Each video is scored against a copy, and against a smaller encode of 8 bits.
void expect_listed(const metrics::Request& request) {
  const Names names = listed(false, {request});
  for (const auto& [format, rate] : kVideos) {
    for (const Format& encode :
         {format, Format{640, 360, Chroma::k420, 8, {.transfer = format.colour.transfer}}}) {
      const metrics::Suite suite =
          metrics::Suite(request).for_pair({format, encode, format, rate, rate == 0});
      for (size_t i = 0; i < suite.kernels().size(); ++i) {
        const kernels::Kernel& kernel = *suite.kernels()[i];
        const Format& form = suite.forms()[i];
        if (kernel.refusal(form)) continue;
        kernels::Schedule schedule(engine::shape_for({&kernel}, form, 1, 1), fabric::sycl::kLimits);
        kernel.wave(schedule);
        expect_among(names, schedule.launches(), form);
      }
    }
  }
}

TEST(ListedPrograms, HoldEachMetricAtEverydaySizesRatesAndColours) {
  for (const metrics::Request& request : each_metric()) expect_listed(request);
}

TEST(ListedPrograms, HoldEachModel) {
  const metrics::ModelStore store = metrics::ModelStore::standard();
  int installed = 0;
  for (const metrics::KnownModel& model : metrics::model_catalogue()) {
    if (!store.installed(model)) continue;
    expect_listed({.models = {std::string(model.name)}, .metrics = {}});
    ++installed;
  }
  if (installed == 0) GTEST_SKIP() << "needs a model";
}

TEST(ListedPrograms, HoldTheConversionsBetweenEverydayVideosAndToTheHdrModelsForm) {
  using kernels::BufferId;
  constexpr kernels::Conversion::Binding kBinding{BufferId{0}, 0, BufferId{1}, 0, BufferId{2}, BufferId{3}};
  const Names names = listed(true, {});
  for (const Video& from : kVideos) {
    std::vector targets = {kernels::hdr_model_form(from.format, 1080),
                           kernels::hdr_model_form(from.format, 2160)};
    for (const Video& to : kVideos) {
      if (kernels::needs_conforming(from.format, to.format)) targets.push_back(to.format);
    }
    for (const Format& to : targets)
      expect_among(names, kernels::Conversion(from.format, to, to.planes()).wave(kBinding), from.format);
  }
}

}  // namespace
}  // namespace isobit::score
