#include <numeric>
#include <random>

#include "kernels/patterns.h"
#include "report/csv.h"
#include "report/gate.h"
#include "report/html.h"
#include "report/hull.h"
#include "report/overview.h"
#include "report/pictures.h"
#include "report/summary.h"
#include "support/support.h"

namespace isobit::report {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

score::Result rung(const std::string& path, double bit_rate, const std::vector<double>& vmaf) {
  score::Result result;
  result.path = path;
  result.stream.format = result.agreement.target = {64, 36};
  result.extent.bit_rate = bit_rate;
  for (size_t i = 0; i < vmaf.size(); ++i) {
    result.frames.push_back(static_cast<int64_t>(10 + 2 * i));
    result.seconds.push_back(3600.5 + static_cast<double>(i));
  }
  result.scores.series = {{"vmaf", vmaf}};
  return result;
}

score::Report report_of(const std::vector<score::Result>& results) {
  score::Report report;
  report.headline = {"vmaf"};
  report.results = results;
  report.run.seconds = 1;
  return report;
}

TEST(Summary, HasARowForEachEncodeWithItsWorstFrame) {
  score::Result failed;
  failed.path = "bad\x1b.mp4";
  failed.error = "damaged";
  const score::Report report = report_of({rung("a.mp4", 2'500'000, {90, 70, 80}), failed});
  EXPECT_THAT(overview(report)[1], ElementsAre("a.mp4", "64x36", "2500", "3", "80.0000", "70.2000",
                                               "70.0000, frame 12 at 1:00:01.500"));
  EXPECT_THAT(summary(report), AllOf(HasSubstr("bad\\x1b.mp4  failed\n"), Not(HasSubstr("\x1b"))));
}

TEST(Overview, WorstFramesKeepApartAndFollowTheMetricsDirection) {
  std::vector<double> values(100, 5);
  values[40] = 1;
  values[41] = 2;
  values[70] = 3;
  values[9] = 8;
  EXPECT_THAT(worst_frames({"vmaf", values}, 2), ElementsAre(40, 70));
  EXPECT_THAT(worst_frames({"cambi", values}, 1), ElementsAre(9));
  EXPECT_THAT(worst_frames({"vmaf", {4}}, 3), ElementsAre(0));
}

TEST(Overview, AShotIsJudgedByItsAggregateIfItsSeriesHasOne) {
  score::Result result = rung("a.mp4", 0, {8, 8, 10, 6.2, 9});
  result.timeline = {.first = 10, .bytes = std::vector<int64_t>(10), .cuts = {14, 17, 18}, .keys = {}};
  const auto firsts = [&](const std::string& name) {
    std::vector<int64_t> frames;
    for (const ShotScore& one : worst_shots(result, {name, result.scores.series[0].values}, 5))
      frames.push_back(one.shot.first);
    return frames;
  };
  EXPECT_THAT(firsts("vmaf"), ElementsAre(10, 14, 18));
  EXPECT_THAT(firsts("cvvdp"), ElementsAre(14, 10, 18));
  EXPECT_THAT(firsts("cambi"), ElementsAre(18, 14, 10));
}

TEST(Hull, LeavesOutWhatOnePointOrAMixtureOfTwoBeats) {
  const std::vector<RatePoint> points = {{400, 90}, {100, 60}, {500, 90}, {200, 80},
                                         {300, 84}, {100, 50}, {0, 99}};
  EXPECT_THAT(convex_hull(points), ElementsAre(1, 3, 0));
}

TEST(Csv, KeepsEveryDigitAndKeepsNamesText) {
  std::string text;
  write_csv(report_of({rung("=1+1", 0, {0.1 + 0.2}), rung("a,\"b\"\n", 0, {-3})}),
            [&](std::string_view piece) { text += piece; });
  EXPECT_EQ(text,
            "path,frame,seconds,vmaf\n"
            "'=1+1,10,3600.500000,0.30000000000000004\n"
            "\"a,\"\"b\"\"\\x0a\",10,3600.500000,-3\n");
}

TEST(Threshold, ComparesTheNamedStatistic) {
  const score::Result result = rung("a.mp4", 0, {90, 70, 80});
  EXPECT_EQ(Threshold("vmaf=80").shortfall(result), std::nullopt);
  EXPECT_EQ(Threshold("vmaf.min=70.5").shortfall(result), "a.mp4: vmaf.min is 70, under 70.5");
  const score::Result close = rung("a.mp4", 0, {92.99999991});
  EXPECT_EQ(Threshold("vmaf.min=95").shortfall(close), "a.mp4: vmaf.min is 93, under 95");
  EXPECT_EQ(Threshold("vmaf.min=93").shortfall(close), "a.mp4: vmaf.min is 92.99999991, under 93");
  EXPECT_NE(Threshold("psnr_cb=1").shortfall(result), std::nullopt);
  EXPECT_EQ(Threshold("vmaf_v0.6.1neg.p1=9").series(), "vmaf_v0.6.1neg");
  for (const char* text : {"", "93", "=93", "vmaf", "vmaf=", "vmaf=9x", "vmaf=nan"})
    EXPECT_THROW(Threshold{text}, UsageError) << text;
}

TEST(Html, NoNameBecomesMarkup) {
  const std::string page =
      to_html(report_of({rung("</script><img src=x>", 1, {1})}),
              [](const auto&, auto) -> std::vector<std::array<Frame, 2>> { throw InputError("<b>a pipe"); });
  EXPECT_THAT(page, AllOf(Not(HasSubstr("<img src=x")), Not(HasSubstr("<b>")), HasSubstr("\\u003cb>a pipe")));
}

TEST(Html, TwoHoursOfNoiseTakeUnderThreeMegabytes) {
  std::mt19937 random(1);
  std::vector<double> values(size_t{2} * 3600 * 30);
  std::ranges::generate(values, [&] { return static_cast<double>(random() % 1000) / 10; });
  score::Result result = rung("a.mp4", 1e6, values);
  std::iota(result.frames.begin(), result.frames.end(), 0);
  for (const char* name : {"a", "b"}) result.scores.series.push_back({name, values});
  result.timeline.bytes.assign(values.size(), 1000);
  for (int64_t frame = 10; frame < std::ssize(values); frame += 10) result.timeline.keys.push_back(frame);
  result.timeline.cuts = result.timeline.keys;
  const Frame noise = FramePool(result.agreement.target = {768, 432, Chroma::k444}).take();
  paint(noise, kernels::Pattern::kNoise, 1, 0, 0);
  const std::string page = to_html(report_of({result}), [&](const auto&, auto frames) {
    return std::vector<std::array<Frame, 2>>(frames.size(), {noise, noise});
  });
  EXPECT_LT(page.size(), 3'000'000U);
  EXPECT_NE(page.find("data:image/jpeg"), std::string::npos);
}

TEST(Pictures, LargeFramesAreReducedAndGainADetail) {
  const Frame reference = FramePool({960, 400, Chroma::k420, 10}).take();
  const Frame distorted = FramePool({480, 200}).take();
  paint(reference, kernels::Pattern::kNatural, 1, 0, 0);
  paint(distorted, kernels::Pattern::kNatural, 1, 0, 1);
  const PairPictures pictures = draw_pair(reference.picture, distorted.picture, 960, 400);
  // A JPEG's header has the depth, the height and the width, and a PNG's the width and the height.
  EXPECT_THAT(pictures.whole[2].bytes, HasSubstr(std::string("\x08\x01\x40\x03\x00", 5)));
  EXPECT_EQ(pictures.detail.value().at(0).bytes.substr(12, 12),
            std::string("IHDR\0\0\x01\xe0\0\0\x01\x0e", 12));
  const PairPictures small = draw_pair(distorted.picture, distorted.picture, 480, 200);
  EXPECT_STREQ(small.whole[0].type, "image/png");
  EXPECT_FALSE(small.detail.has_value());
}

}  // namespace
}  // namespace isobit::report
