#include "kernels/speed/speed.h"

#include <bit>

#include "helpers.h"

namespace isobit::metrics {
namespace {

using kernels::Speed;
using test::message_of;
using test::painted_clip;
using test::Table;
using testing::Each;
using testing::ElementsAre;
using testing::Gt;
using testing::HasSubstr;

constexpr Format kFormat = {240, 160, Chroma::k444};

Suite suite_of(const std::string& metric) { return Suite({{}, {metric}}); }
uint64_t word(float score) { return std::bit_cast<uint32_t>(score); }

std::vector<std::string> warnings_of(const std::string& metric,
                                     const std::vector<std::vector<uint64_t>>& frames) {
  Collector collector(suite_of(metric).for_video(kFormat));
  for (const std::vector<uint64_t>& sums : frames) collector.add(0, sums);
  ThreadPool threads(1);
  return std::move(collector).finish(0, frames.size(), threads).warnings;
}

TEST(Speed, DefaultTapsAreLibvmafs) {
  const kernels::speed::Geometry geometry({}, 80, 80);
  EXPECT_THAT(geometry.antialias,
              ElementsAre(0x1.35db8cp-4F, 0x1.95ed7p-4F, 0x1.ec4b3cp-4F, 0x1.1459bp-3F, 0x1.1f3866p-3F,
                          0x1.1459bp-3F, 0x1.ec4b3cp-4F, 0x1.95ed7p-4F, 0x1.35db8cp-4F));
  EXPECT_THAT(geometry.local_mean, ElementsAre(0x1.54be42p-3F, 0x1.55a0dep-1F, 0x1.54be42p-3F));
}

TEST(Speed, ACopyScoresZeroAndADistortionMore) {
  const std::vector<std::string> metrics = {"speed_chroma", "speed_temporal"};
  for (const auto& [name, values] :
       test::score_metrics(metrics, painted_clip(kFormat, 2, kernels::Pattern::kIdentical))) {
    EXPECT_THAT(values, ElementsAre(0, 0)) << name;
  }
  const Table table = test::score_metrics(metrics, painted_clip(kFormat, 2));
  EXPECT_THAT(table.at("speed_chroma_uv"), Each(Gt(0)));
  EXPECT_THAT(table.at("speed_temporal"), ElementsAre(0, Gt(0)));
}

TEST(Speed, ARegularPlaneStandsForASingularOneAndTheCapComesLast) {
  const Table table = test::collect(suite_of("speed_chroma=speed_max_val=5"), kFormat,
                                    {{word(1), word(8), Speed::kSingular, word(3), word(7), Speed::kSingular,
                                      Speed::kSingular, Speed::kSingular}});
  EXPECT_THAT(table.at("speed_chroma_u_mxv_5"), ElementsAre(1, 0, 5, 0));
  EXPECT_THAT(table.at("speed_chroma_v_mxv_5"), ElementsAre(5, 3, 0, 0));
  EXPECT_THAT(table.at("speed_chroma_uv_mxv_5"), ElementsAre(4.5, 3, 5, 0));
}

TEST(Speed, TemporalIsNotCappedAndNeedsTheFrameBefore) {
  const Suite suite = suite_of("speed_temporal=speed_max_val=5:speed_prescale_method=bicubic");
  EXPECT_THAT(test::collect(suite, kFormat, {{word(1), word(8)}}).at("speed_temporal_mxv_5_psm_bicubic"),
              ElementsAre(0, 8));
  EXPECT_EQ(suite.margin(4).before, 1);
}

TEST(Speed, OneWarningCountsTheSingularFrames) {
  EXPECT_THAT(warnings_of("speed_chroma", {{Speed::kSingular, 0}, {0, 0}, {0, Speed::kSingular}}),
              ElementsAre(HasSubstr("speed_chroma: in 2 of 3 frames")));
  EXPECT_THAT(warnings_of("speed_temporal", {{Speed::kSingular}, {0}}), ElementsAre());
}

TEST(Speed, RefusalsNameTheLimit) {
  const auto refusal = [](const std::string& metric, const Format& format) {
    return message_of<InputError>([&] { suite_of(metric).for_video(format).check("clip"); });
  };
  EXPECT_THAT(refusal("speed_chroma", {159, 160}), HasSubstr("at least 160x160"));
  EXPECT_THAT(refusal("speed_chroma", {160, 79, Chroma::k422}), HasSubstr("at least 160x80"));
  EXPECT_THAT(refusal("speed_chroma=speed_prescale=0.6", {265, 300}), HasSubstr("at least 266x266"));
  EXPECT_THAT(refusal("speed_chroma", {200, 200, Chroma::k400}), HasSubstr("needs chroma"));
  EXPECT_EQ(refusal("speed_chroma", {80, 80, Chroma::k444}), "");
  EXPECT_EQ(refusal("speed_temporal", {80, 80, Chroma::k400}), "");

  const auto usage = [](const std::string& metric) {
    return message_of<UsageError>([&] { suite_of(metric); });
  };
  EXPECT_THAT(usage("speed_chroma=speed_kernelscale=0.9"), HasSubstr("within 0.001 of one of 0.4444, 0.5,"));
  EXPECT_THAT(usage("speed_chroma=speed_prescale_method=area"), HasSubstr("lanczos4"));
  EXPECT_THAT(usage("speed_temporal=speed_weight_var_mode=1"), HasSubstr("has no option"));
}

}  // namespace
}  // namespace isobit::metrics
