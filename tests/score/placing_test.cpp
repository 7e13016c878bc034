#include <sys/stat.h>

#include <atomic>
#include <fstream>
#include <random>
#include <thread>

#include <fmt/ranges.h>

#include "base/files.h"
#include "costs/store.h"
#include "fabric/emulator.h"
#include "kernels/examples.h"
#include "plan/operations.h"
#include "plan/timer.h"
#include "score/files.h"
#include "score/programs.h"
#include "support/support.h"

namespace isobit::score {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// An emulator that passes for hardware.
class StandInGpu final : public fabric::Device {
 public:
  StandInGpu() {
    info_.id = "cuda:0";
    info_.is_software = false;
  }

  const fabric::DeviceInfo& info() const override { return info_; }
  std::unique_ptr<fabric::Buffer> allocate(size_t size) override { return real_->allocate(size); }
  Bytes allocate_pinned(size_t size) override {
    ++pinnings;
    return real_->allocate_pinned(size);
  }
  std::unique_ptr<fabric::Queue> make_queue() override { return real_->make_queue(); }
  std::string translate(const wave::Program& program) const override {
    ++translations;
    return real_->translate(program) + std::to_string(program.resident_groups);
  }
  const fabric::Module& load(const wave::Program& program) override {
    if (program.resident_groups > resident_groups) resident_groups = program.resident_groups;
    return real_->load(program);
  }

  std::atomic<int> pinnings = 0;
  mutable std::atomic<int> translations = 0;
  std::atomic<int> resident_groups = 0;

 private:
  std::shared_ptr<fabric::Device> real_ = fabric::open_emulator();
  fabric::DeviceInfo info_ = real_->info();
};

std::string noise(int frames, int width, int height) {
  std::minstd_rand random(frames + width);
  std::string text = fmt::format("YUV4MPEG2 W{} H{} F25:1\n", width, height);
  for (int frame = 0; frame < frames; ++frame) {
    text += "FRAME\n";
    for (int i = 0; i < width * height * 3 / 2; ++i) text += static_cast<char>(random() >> 8);
  }
  return text;
}

class Placing : public testing::Test {
 protected:
  Placing() {
    use_clips(4);
    options_.threads = 2;
    options_.notice = [this](const std::string& text) { notices_.push_back(text); };
    opener_ = [this](const engine::FabricName& /*name*/, ThreadPool& /*pool*/) {
      ++openings_;
      return gpu_;
    };
    prober_ = [this](const std::function<bool(const fabric::Probe&)>& visit) {
      ++openings_;
      visit({"cuda:0", gpu_, ""});
    };
    renew_context();
  }

  // The reference is the one that is scaled, so that motion's earlier frames are conversions.
  void use_clips(int frames) {
    options_.reference = folder_ / "ref.y4m";
    options_.distorted = {folder_ / "dis.y4m"};
    options_.conform.width = options_.conform.height = 32;
    write_file(options_.reference, noise(frames, 24, 24));
    write_file(options_.distorted[0].name, noise(frames, 32, 32));
  }

  // For a frame.
  void set(const std::string& fabric, const std::string& step, double seconds, double joules = 0) {
    table_.fabrics[fabric].set_for_any_size(step, {{0, seconds / 1024}, costs::Line{0, joules}});
  }

  void favour_gpu(double cpu_seconds, double opening) {
    for (const char* step : {"psnr", "motion", "conform"}) {
      set("cpu", step, cpu_seconds);
      set("cuda:0", step, 0);
    }
    set("cuda:0", "transfer", 0);
    table_.fabrics["cuda:0"].set_for_any_size("open", {{opening, 0}});
  }

  void supply_table() { write_file(options_.placing.costs = folder_ / "costs.json", to_json(table_)); }

  // Lets the thread that opens the GPU start, and then get there, before the clip ends.
  void dawdle_until_moved() {
    options_.progress = [this, before = gpu_->pinnings.load()](int64_t /*frames*/, int64_t /*expected*/) {
      if (gpu_->pinnings == before)
        std::this_thread::sleep_for(std::chrono::milliseconds(openings_ > 0 ? 100 : 10));
    };
  }

  // As a new process would have it.
  void renew_context() {
    options_.placing.context = &context_.emplace();
    context_->opener = opener_;
    context_->prober = prober_;
  }

  // Expects the CPU's scores.
  score::RunInfo score_checked() {
    if (!keeps_context_) renew_context();
    const Report report = score_files(suite_, options_);
    FileOptions plain;
    plain.reference = folder_ / "ref.y4m";
    plain.distorted = {folder_ / "dis.y4m"};
    plain.conform = options_.conform;
    plain.fabric = {"cpu"};
    const std::vector<metrics::Series> expected = score_files(suite_, plain).results[0].scores.series;
    for (size_t i = 0; i < expected.size(); ++i)
      EXPECT_EQ(report.results[0].scores.series.at(i).values, expected[i].values) << expected[i].name;
    EXPECT_THAT(report.run.fallbacks, IsEmpty());
    return report.run;
  }

  decltype(plan::Context::opener) opener_;
  decltype(plan::Context::prober) prober_;
  std::optional<plan::Context> context_;
  bool keeps_context_ = false;
  test::TemporaryFolder folder_;
  test::ScopedVariable cache_{"XDG_CACHE_HOME", folder_ / "cache"};
  metrics::Suite suite_{{{}, {"psnr", "motion"}}};
  std::shared_ptr<StandInGpu> gpu_ = std::make_shared<StandInGpu>();
  std::atomic<int> openings_ = 0;
  costs::Table table_ = costs::blank_table();
  FileOptions options_;
  std::vector<std::string> notices_;
};

TEST_F(Placing, ASmallJobOpensNoGpuWithOrWithoutATable) {
  EXPECT_EQ(score_checked().steps["psnr"], "cpu");
  favour_gpu(1, 100);
  costs::keep(table_);
  EXPECT_EQ(score_checked().steps["psnr"], "cpu");
  EXPECT_EQ(openings_, 0);
}

TEST_F(Placing, AJobThatRepaysTheGpuStartsThere) {
  favour_gpu(1, 1);
  costs::keep(table_);
  auto run = score_checked();
  for (const char* step : {"psnr", "motion", "conform"}) EXPECT_EQ(run.steps[step], "cuda:0");
}

TEST_F(Placing, ThreadsThatAFewFramesLeaveIdleDoNotCount) {
  options_.threads = 32;
  options_.conform = {};
  options_.reference = options_.distorted[0].name;
  options_.end = 1;
  favour_gpu(1, 0.5);
  supply_table();
  EXPECT_EQ(score_files(suite_, options_).run.steps["psnr"], "cuda:0");
}

TEST_F(Placing, TimesAndEnergiesThatDisagreeGiveTwoPlansWithEqualResults) {
  set("cpu", "psnr", 9, 1);
  set("cuda:0", "psnr", 1, 9);
  set("cpu", "motion", 1, 9);
  set("cuda:0", "motion", 9, 1);
  supply_table();
  auto quickest = score_checked();
  options_.placing.goal = costs::Goal::kEnergy;
  auto thriftiest = score_checked();
  EXPECT_THAT((std::array{quickest.steps["psnr"], quickest.steps["motion"]}), ElementsAre("cuda:0", "cpu"));
  EXPECT_THAT((std::array{thriftiest.steps["psnr"], thriftiest.steps["motion"]}),
              ElementsAre("cpu", "cuda:0"));
  EXPECT_EQ(quickest.steps["conform"], "cpu");
}

TEST_F(Placing, APipeMovesOnceItHasRunLongEnough) {
  use_clips(80);
  favour_gpu(1, 15);
  options_.placing.places["conform"] = {"cuda"};
  supply_table();
  score_checked();  // It leaves the verdicts.
  options_.placing.places.clear();
  openings_ = 0;
  dawdle_until_moved();
  options_.reference = folder_ / "ref.pipe";
  options_.distorted = {folder_ / "dis.pipe"};
  std::vector<std::jthread> writers;
  for (const std::string name : {"ref", "dis"}) {
    ASSERT_EQ(mkfifo((folder_ / (name + ".pipe")).c_str(), 0600), 0);
    writers.emplace_back([&, name] {
      std::ofstream(folder_ / (name + ".pipe")) << read_file(folder_ / (name + ".y4m"), 1 << 20);
    });
  }
  auto run = score_checked();
  EXPECT_EQ(run.steps["motion"], "cpu+cuda:0");
  EXPECT_EQ(run.steps["conform"], "cpu+cuda:0");
}

TEST_F(Placing, ARunThatIsSlowerThanTheKeptTableSaysMoves) {
  options_.offset = 0;  // The clips are noise, which would take a second pass.
  options_.fabric = {"cuda"};
  score_checked();  // It leaves the verdicts.
  options_.fabric = {};
  openings_ = 0;
  use_clips(80);
  favour_gpu(1e-12, 1e-6);
  costs::keep(table_);
  dawdle_until_moved();
  EXPECT_EQ(score_checked().steps["psnr"], "cpu+cuda:0");
}

TEST_F(Placing, DecodingFollowsTheKernelsToTheGpu) {
  options_.offset = 0;
  options_.conform = {};
  write_file(options_.reference, noise(80, 32, 32));
  const std::string master = folder_ / "master.mov";
  ASSERT_EQ(std::system(fmt::format("ffmpeg -nostdin -v fatal -i '{}' -c:v prores_aw '{}'",
                                    options_.reference, master)
                            .c_str()),
            0);
  options_.reference = master;
  options_.distorted = {master};
  options_.fabric = {"cuda"};
  const Report at_once = score_files(suite_, options_);  // It leaves the verdicts.
  options_.fabric = {};
  renew_context();
  openings_ = 0;
  favour_gpu(1e-12, 1e-6);
  costs::keep(table_);
  dawdle_until_moved();
  const Report moved = score_files(suite_, options_);
  EXPECT_EQ(moved.run.steps.at("decode"), "cpu+cuda:0");
  EXPECT_EQ(moved.results[0].scores.series.back().values, at_once.results[0].scores.series.back().values);
}

TEST_F(Placing, WithNoTableALongJobTimesTheGpuOnceAndKeepsThat) {
  options_.fabric = {"cuda"};
  score_checked();  // It leaves the verdicts.
  options_.fabric = {};
  openings_ = 0;
  suite_ = metrics::Suite({{}, {"psnr"}});
  use_clips(80);
  options_.conform = {};
  write_file(options_.reference, noise(81, 32, 32));
  options_.placing.least_untimed_seconds = 0;
  dawdle_until_moved();
  score_checked();
  EXPECT_EQ(openings_, 1);
  costs::Table kept = costs::load_table(costs::kept_file(table_), table_);
  for (const char* step : {"psnr", "transfer", "open"})
    EXPECT_TRUE(kept.fabrics["cuda:0"].steps.contains(step)) << step;
  // The emulator has lost.
  options_.progress = nullptr;
  options_.end = 4;
  score_files(suite_, options_);
  EXPECT_EQ(openings_, 1);
}

TEST_F(Placing, AGpuThatOpensAfterTheLastFrameIsStillTimed) {
  suite_ = metrics::Suite({{}, {"psnr"}});
  use_clips(40);
  options_.conform = {};
  options_.reference = options_.distorted[0].name;
  options_.placing.least_untimed_seconds = 0;
  std::atomic<int64_t> done = 0;
  options_.progress = [&](int64_t frames, int64_t /*expected*/) { done = frames; };
  prober_ = [&](const std::function<bool(const fabric::Probe&)>& visit) {
    while (done < 40) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    visit({"cuda:0", gpu_, ""});
  };
  EXPECT_EQ(score_files(suite_, options_).run.steps["psnr"], "cpu");
  EXPECT_TRUE(costs::load_table(costs::kept_file(table_), table_).fabrics["cuda:0"].steps.contains("psnr"));
}

TEST_F(Placing, CostsOfAnotherDriverAreIgnoredWithANotice) {
  favour_gpu(1, 0);
  table_.fabrics["cuda:0"].driver = "older";
  supply_table();
  EXPECT_EQ(score_checked().steps["psnr"], "cpu");
  EXPECT_THAT(notices_, ElementsAre(HasSubstr("stale")));
}

TEST_F(Placing, ASecondRunOnAnOpenContextNeitherOpensNorQualifies) {
  options_.fabric = {"cuda"};
  keeps_context_ = true;
  EXPECT_EQ(score_checked().steps["psnr"], "cuda:0");
  const int translations = gpu_->translations;
  EXPECT_GT(translations, 0);
  EXPECT_EQ(score_checked().steps["psnr"], "cuda:0");
  EXPECT_EQ(openings_, 1);
  EXPECT_EQ(gpu_->translations, translations);
}

TEST_F(Placing, AnUnwritableCacheCostsOnlyANotice) {
  write_file(folder_ / "cache", "a file in the way");
  ThreadPool pool(1);
  plan::Session session({}, {}, pool);
  favour_gpu(1, 0);
  session.learn(table_);
  EXPECT_TRUE(session.table()->fabrics.contains("cuda:0"));
  EXPECT_THAT(session.take_notices(), ElementsAre(HasSubstr("not kept")));
}

TEST_F(Placing, AVariantIsUsedAndGivesTheSameBits) {
  suite_ = metrics::Suite({{}, {"vif"}});
  use_clips(2);
  const auto proposed = engine::propose_variants(gpu_, *suite_.kernels().front(), {32, 32});
  EXPECT_THAT(proposed, Contains(testing::Field(&engine::Variant::registers, 64)));
  set("cpu", "vif", 1);
  table_.fabrics["cuda:0"].set_for_any_size("vif", {{}, {}, {32 << 10, 32, 2048}});
  supply_table();
  gpu_->resident_groups = 0;
  EXPECT_EQ(score_checked().steps["vif"], "cuda:0");
  EXPECT_GE(gpu_->resident_groups, 4);
}

TEST_F(Placing, AnOperationOpensTheGpuOnceItsCallsRepayIt) {
  const kernels::Example example =
      kernels::operation_cases().front().make({.width = 16, .height = 16, .range = 1});
  const double units = plan::units_of(*example.call);
  table_.fabrics["cpu"].set_for_any_size("search", {{0, 1 / units}});
  set("cuda:0", "search", 0);
  table_.fabrics["cuda:0"].set_for_any_size("open", {{50, 0}});
  supply_table();
  ThreadPool pool(1);
  plan::Session session({}, options_.placing, pool);
  plan::Operations operations(session, pool);
  for (int i = 0; i < 40; ++i) operations.run(*example.call);
  EXPECT_EQ(openings_, 0);
  operations.expect("search", 60 * units);
  operations.run(*example.call);
  operations.blake3(example.result);
  EXPECT_THAT(operations.steps()["search"], ElementsAre("cpu", "cuda:0"));
  EXPECT_THAT(operations.steps()["blake3"], ElementsAre("cpu"));
}

TEST(StepNames, IncludeEveryKernel) {
  for (const metrics::Request& request : each_metric()) {
    const metrics::Suite suite(request);
    for (const auto& kernel : suite.kernels()) EXPECT_THAT(step_names(), Contains(kernel->name()));
  }
}

}  // namespace
}  // namespace isobit::score
