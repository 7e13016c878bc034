// Packages outlive the arithmetic that scored them.
#include <string>

#include "base/files.h"
#include "pack/pack.h"
#include "support/support.h"

namespace isobit::pack {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class LaterRelease : public testing::Test {
 protected:
  void SetUp() override {
    options_.files.fabric = {"cpu"};
    Options making = options_;
    making.renditions = {"0"};
    making.output = folder_ / "floor.mp4";
    unpack(ISOBIT_SAMPLE_PACKAGE, making);
    making.renditions = {making.output};
    making.request.metrics = {"psnr", "motion"};
    making.files.reference = options_.files.reference = source("source.y4m", 'a');
    pack(folder_ / "p", making);
  }

  // As long and as large as the sample's floor.
  std::string source(const std::string& name, char level) const {
    std::string text = "YUV4MPEG2 W64 H48 F25:1\n";
    for (int frame = 0; frame < 8; ++frame) text += "FRAME\n" + std::string(64 * 48 * 3 / 2, level);
    write_file(folder_ / name, text);
    return folder_ / name;
  }

  Outcome verify_after_fixing(const std::string& arithmetic) {
    Options later = options_;
    ++later.arithmetic.at(arithmetic);
    return verify(folder_ / "p", later);
  }

  test::TemporaryFolder folder_;
  Options options_;
};

TEST_F(LaterRelease, PassesOverOnlyTheScoresThatItCannotRepeat) {
  const Outcome unaffected = verify_after_fixing("vif");
  EXPECT_THAT(unaffected.unchecked, IsEmpty());
  EXPECT_THAT(unaffected.checked, Contains("scores"));

  const Outcome outcome = verify_after_fixing("psnr");
  EXPECT_THAT(outcome.faults, IsEmpty());
  EXPECT_THAT(outcome.unchecked, testing::SizeIs(3));
  EXPECT_THAT(outcome.unchecked, testing::Each(testing::StartsWith("psnr_")));
  EXPECT_THAT(outcome.checked, AllOf(Contains("source"), Not(Contains("scores"))));
}

TEST_F(LaterRelease, StillChecksTheSourceWhenItConvertsOtherwise) {
  const Outcome outcome = verify_after_fixing("conform");
  EXPECT_THAT(outcome.faults, IsEmpty());
  EXPECT_THAT(outcome.unchecked, ElementsAre(HasSubstr("the base's SSE"), HasSubstr("every score")));
  EXPECT_THAT(outcome.checked, ElementsAre("hashes", "structure", "base", "source"));

  options_.files.reference = source("other.y4m", 'b');
  EXPECT_THAT(verify_after_fixing("conform").faults, ElementsAre(HasSubstr("other.y4m")));
}

}  // namespace
}  // namespace isobit::pack
