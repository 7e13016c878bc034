#include "kernels/patterns.h"
#include "report/csv.h"
#include "report/gate.h"
#include "report/html.h"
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

TEST(Overview, ARungIsDominatedOnlyByOneThatIsNoLargerAndNoWorse) {
  const score::Report report =
      report_of({rung("low", 100, {60}), rung("poor", 300, {70}), rung("good", 200, {80}),
                 rung("twin", 200, {80}), rung("raw", 0, {10})});
  std::vector<bool> dominated;
  for (const score::Result& result : report.results) dominated.push_back(is_dominated(report, result));
  EXPECT_THAT(dominated, ElementsAre(false, true, false, false, false));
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

TEST(Pictures, LargeFramesAreReducedAndGainADetail) {
  const Frame reference = FramePool({960, 400, Chroma::k420, 10}).take();
  const Frame distorted = FramePool({480, 200}).take();
  paint(reference, kernels::Pattern::kNatural, 1, 0, 0);
  paint(distorted, kernels::Pattern::kNatural, 1, 0, 1);
  const PairPictures pictures = draw_pair(reference.picture, distorted.picture, 960, 400);
  // The header's width and height, big-endian.
  EXPECT_EQ(pictures.whole[2].substr(12, 12), std::string("IHDR\0\0\x01\xe0\0\0\0\xc8", 12));
  EXPECT_EQ(pictures.detail.value().at(0).substr(12, 12), std::string("IHDR\0\0\x01\xe0\0\0\x01\x0e", 12));
  EXPECT_EQ(draw_pair(distorted.picture, distorted.picture, 480, 200).detail, std::nullopt);
}

}  // namespace
}  // namespace isobit::report
