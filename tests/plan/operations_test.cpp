#include "plan/operations.h"

#include <algorithm>
#include <cstdlib>
#include <random>

#include "base/files.h"
#include "kernels/examples.h"
#include "plan/session.h"
#include "support/faulty_device.h"
#include "support/support.h"

namespace isobit::plan {
namespace {

using kernels::Match;
using kernels::PlanePair;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

template <class Sample>
Plane plane_of(const std::vector<Sample>& samples, int width) {
  return {std::as_bytes(std::span(samples)).data(), static_cast<ptrdiff_t>(width * sizeof(Sample)), width,
          static_cast<int>(samples.size()) / width};
}

std::vector<uint8_t> noise(size_t size) {
  std::vector<uint8_t> bytes(size);
  std::ranges::generate(bytes, std::minstd_rand(size));
  return bytes;
}

class OperationsTest : public testing::Test {
 protected:
  // Whether the case gives the reference's result.
  static bool is_exact(Operations& operations, std::string_view step, const kernels::ExampleShape& shape) {
    const auto item = std::ranges::find(kernels::operation_cases(), step, &kernels::OperationCase::step);
    const kernels::Example got = item->make(shape), want = item->make(shape);
    operations.run(*got.call);
    run_reference(*want.call);
    return std::ranges::equal(got.result, want.result);
  }

  test::TemporaryFolder cache_;
  test::ScopedVariable variable_{"XDG_CACHE_HOME", cache_.path()};
  ThreadPool pool_{2};
  Operations cpu_{engine::FabricName{"cpu"}, pool_};
};

TEST_F(OperationsTest, SearchFindsAShiftAtAnyBlockSize) {
  const std::vector<uint8_t> before = noise(size_t{96} * 96);
  std::vector<uint8_t> after(before.size());
  for (int i = 0; i < 96 * 96; ++i)
    after[i] = before[std::max(i / 96 - 2, 0) * 96 + std::min(i % 96 + 3, 95)];
  const PlanePair pair{plane_of(after, 96), plane_of(before, 96)};
  for (const int block : {6, 8, 16, 32})
    EXPECT_THAT(cpu_.search({&pair, 1}, {block, 4}), testing::Each(Match{3, -2, 0})) << block;
}

TEST_F(OperationsTest, SearchBreaksTiesByLengthThenYThenX) {
  // The middle block matches wherever the two are out of phase.
  const auto middle = [&](int x_weight, int y_weight) {
    std::vector<uint8_t> a(size_t{24} * 24), b(a.size());
    for (int i = 0; i < 24 * 24; ++i) b[i] = 1 - (a[i] = (i % 24 * x_weight + i / 24 * y_weight) % 2);
    const PlanePair pair{plane_of(a, 24), plane_of(b, 24)};
    return cpu_.search({&pair, 1}, {8, 5})[4];
  };
  EXPECT_EQ(middle(0, 0), (Match{0, 0, 64}));
  EXPECT_EQ(middle(1, 1), (Match{0, -1, 0}));
  EXPECT_EQ(middle(1, 0), (Match{-1, 0, 0}));
}

TEST_F(OperationsTest, SearchRefusesCostsThatCouldPass32Bits) {
  const std::vector<uint8_t> black = {0}, white = {255};
  const PlanePair pair{plane_of(black, 1), plane_of(white, 1)};
  EXPECT_THAT(cpu_.search({&pair, 1}, {4104, 0}), ElementsAre(Match{0, 0, 4104U * 4104 * 255}));
  EXPECT_THAT(test::message_of<UsageError>([&] {
                cpu_.search({&pair, 1}, {4105, 0});
              }),
              HasSubstr("32 bits"));
  EXPECT_THROW(cpu_.search({&pair, 1}, {16, 128}), UsageError);
  EXPECT_THROW(cpu_.search({&pair, 1}, {0, 1}), UsageError);
}

TEST_F(OperationsTest, InverseDctGivesAKnownBlock) {
  std::vector<int16_t> coefficients(64);
  coefficients[0] = 100, coefficients[1] = -300, coefficients[8] = 57, coefficients[29] = 211;
  std::vector<uint8_t> samples(64, 128);
  const uint8_t end = 64;
  cpu_.inverse_dct_add({coefficients, {&end, 1}, samples.data()});
  EXPECT_THAT(std::vector(samples.begin(), samples.begin() + 8),
              ElementsAre(127, 120, 128, 134, 128, 133, 142, 134));
  EXPECT_THAT(std::vector(samples.end() - 8, samples.end()),
              ElementsAre(119, 128, 124, 122, 134, 133, 129, 138));
}

TEST_F(OperationsTest, SseTakesPairsOfDifferentSizes) {
  const std::vector<uint16_t> black(size_t{400} * 400), white(black.size(), 65535), a = {1, 2}, b = {4, 0};
  const std::vector<PlanePair> pairs = {{plane_of(black, 400), plane_of(white, 400)},
                                        {plane_of(a, 1), plane_of(b, 1)}};
  Operations emulator(engine::FabricName{"emulator"}, pool_);
  for (Operations* operations : {&cpu_, &emulator})
    EXPECT_THAT(operations->sse(pairs, 10), ElementsAre(uint64_t{65535} * 65535 * 400 * 400, 13));
  const PlanePair unequal{plane_of(a, 1), plane_of(b, 2)};
  EXPECT_THROW(cpu_.sse({&unequal, 1}, 16), UsageError);
}

TEST_F(OperationsTest, Blake3EqualsB3sumWholeAndInPieces) {
  if (std::system("b3sum --version >/dev/null 2>&1") != 0) GTEST_SKIP() << "needs b3sum";
  const std::vector<uint8_t> bytes = noise((16 << 20) + 1);
  Operations emulator(engine::FabricName{"emulator"}, pool_);
  std::vector<std::span<const std::byte>> small;
  std::vector<kernels::Blake3Digest> small_digests;
  for (const size_t size : {0, 1, 63, 64, 65, 1023, 1024, 1025, 2048, 2049, 3072, 31744, 131072, 131073,
                            400000, 4 << 20, (4 << 20) + 1, (12 << 20) + 5000, (16 << 20) + 1}) {
    const auto message = std::as_bytes(std::span(bytes).first(size));
    write_file(cache_ / "message", std::string_view(reinterpret_cast<const char*>(bytes.data()), size));
    ASSERT_EQ(std::system("cd \"$XDG_CACHE_HOME\" && b3sum --no-names message >sum"), 0);
    const kernels::Blake3Digest digest = cpu_.blake3(message);
    EXPECT_EQ(kernels::to_hex(digest) + "\n", read_file(cache_ / "sum", 100)) << size;
    for (const size_t piece : {size_t{700001}, size + 1}) {
      kernels::Blake3Stream stream = cpu_.blake3_stream();
      for (size_t at = 0; at < size; at += piece)
        stream.update(message.subspan(at, std::min(piece, size - at)));
      EXPECT_EQ(stream.digest(), digest) << size << " in pieces of " << piece;
    }
    if (size > 1 << 20) continue;
    small.push_back(message);
    small_digests.push_back(digest);
  }
  EXPECT_EQ(emulator.blake3(small), small_digests);
  EXPECT_THAT(emulator.fallbacks(), IsEmpty());
}

TEST_F(OperationsTest, EachStepRunsWhereItWasPlaced) {
  Session session({"reference"}, {.places = {{"idct", {"emulator"}}, {"sse", {"auto"}}}}, pool_);
  Operations operations(session, pool_);
  for (const char* step : {"idct", "search", "sse"}) EXPECT_TRUE(is_exact(operations, step, {20, 20}));
  EXPECT_THAT(operations.steps(),
              ElementsAre(Pair("idct", ElementsAre("emulator")), Pair("search", ElementsAre("reference")),
                          Pair("sse", ElementsAre("cpu"))));
  EXPECT_THROW(Operations(engine::FabricName{"cuda", 99}, pool_), DeviceError);
}

TEST_F(OperationsTest, SplitsWorkThatExceedsABufferForManyThreadsAtOnce) {
  Operations operations(fabric::open_emulator({.limits = {.buffer_bytes = 300000}}), pool_);
  pool_.parallel_for(4, [&](size_t i) {
    EXPECT_TRUE(is_exact(operations, i % 2 == 0 ? "idct" : "sse", {300, 300, 4}));
  });
  EXPECT_THAT(operations.fallbacks(), IsEmpty());
}

TEST_F(OperationsTest, KeepsAWrongProgramOffTheDeviceAndRemembersVerdicts) {
  const auto device = std::make_shared<test::FaultyDevice>();
  device->broken_programs = "search";
  for (const bool first : {true, false}) {
    device->launches = 0;
    Operations operations(device, pool_);
    for (const char* step : {"search", "search", "sse"}) EXPECT_TRUE(is_exact(operations, step, {20, 20}));
    EXPECT_THAT(operations.steps(),
                ElementsAre(Pair("search", ElementsAre("cpu")), Pair("sse", ElementsAre("emulator"))));
    EXPECT_THAT(operations.fallbacks(), ElementsAre(AllOf(HasSubstr("search"), HasSubstr("differ"))));
    EXPECT_EQ(device->launches > 1, first);
  }
}

TEST_F(OperationsTest, TheCpuTakesBlocksThatNoProgramDoes) {
  const std::vector<uint8_t> samples = noise(64);
  const PlanePair pair{plane_of(samples, 8), plane_of(samples, 8)};
  Operations operations(engine::FabricName{"emulator"}, pool_);
  EXPECT_THAT(operations.search({&pair, 1}, {32, 1}), ElementsAre(Match{}));
  EXPECT_THAT(operations.fallbacks(), ElementsAre(HasSubstr("no program")));
}

// The transform adds in place, so a block that ran twice would show.
TEST_F(OperationsTest, TheCpuFinishesWhatALostDeviceBegan) {
  const auto device = std::make_shared<test::FaultyDevice>();
  Operations operations(device, pool_);
  EXPECT_TRUE(is_exact(operations, "idct", {}));
  device->waits_left = 1;
  EXPECT_TRUE(
      is_exact(operations, "idct", {.width = 1920, .height = 800, .pattern = kernels::Pattern::kFlat}));
  device->launches = 0;
  EXPECT_TRUE(is_exact(operations, "idct", {}));
  EXPECT_EQ(device->launches, 0);
  EXPECT_THAT(operations.fallbacks(), ElementsAre(HasSubstr("lost")));
}

}  // namespace
}  // namespace isobit::plan
