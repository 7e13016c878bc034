// Packages outlive the arithmetic that scored them.
#include <string>

#include "base/files.h"
#include "pack/pack.h"
#include "support/support.h"

namespace isobit::pack {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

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

TEST_F(LaterRelease, ChecksTheScoresThatItsArithmeticStillGives) {
  for (const char* arithmetic : {"vif", "psnr", "conform"}) {
    const Outcome outcome = verify_after_fixing(arithmetic);
    EXPECT_THAT(outcome.faults, IsEmpty());
    EXPECT_THAT(outcome.unchecked, IsEmpty());
    EXPECT_THAT(outcome.checked, ElementsAre("hashes", "structure", "base", "source", "scores"));
  }
}

TEST_F(LaterRelease, StillRefusesAnotherSource) {
  options_.files.reference = source("other.y4m", 'b');
  EXPECT_THAT(verify_after_fixing("conform").faults, ElementsAre(HasSubstr("other.y4m")));
}

}  // namespace
}  // namespace isobit::pack
