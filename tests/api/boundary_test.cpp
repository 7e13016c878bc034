// The rules that every call shares, and the binary interface.
#include <atomic>
#include <cstdarg>
#include <cstddef>
#include <thread>

#include "api/support.h"
#include "base/files.h"
#include "base/library.h"

namespace isobit::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

// Programs that are already built rely on these.
static_assert(sizeof(isobit_format) == 48 && sizeof(isobit_sync) == 32 && sizeof(isobit_plane) == 112);
static_assert(offsetof(isobit_frame_desc, planes) == 72 && offsetof(isobit_frame_desc, user) == 544);
static_assert(offsetof(isobit_scorer_desc, frame_rate) == 56 && offsetof(isobit_pool_desc, on_host) == 60);
static_assert(offsetof(isobit_context, user) == 72 && offsetof(isobit_device_info, device_copies) == 72);
static_assert(offsetof(isobit_result, warnings) == 104 && offsetof(isobit_report_info, fallbacks) == 48);

template <class Struct>
struct Newer {
  Struct known;
  uint64_t added;
};

TEST(Boundary, OlderAndNewerInputsAreTaken) {
  const NoiseClip clip(make_format(16, 16));
  Newer<isobit_frame_desc> desc = {clip.reference[0].host_desc(), 0};
  const auto import = [&](uint32_t size) {
    desc.known.size = size;
    return failure_of([&] { api::Frame::try_import({}, desc.known); });
  };
  EXPECT_EQ(import(sizeof desc), "");
  desc.added = 1;
  EXPECT_THAT(import(sizeof desc), StartsWith("unsupported: desc: it sets a member that is newer"));
  EXPECT_THAT(import(0), StartsWith("bad usage: desc: its size is 0"));
  desc.known.on_release = [](void*) { ADD_FAILURE() << "a member past the size was read"; };
  EXPECT_EQ(import(offsetof(isobit_frame_desc, on_release)), "");
}

TEST(Boundary, OutputsAreFilledToTheirSize) {
  const api::Device cpu("cpu");
  Newer<isobit_device_info> info{};
  info.known.size = offsetof(isobit_device_info, name);
  info.added = 1;
  ASSERT_EQ(isobit_device_describe(cpu.get(), &info.known), ISOBIT_OK);
  EXPECT_STREQ(info.known.id, "cpu");
  EXPECT_EQ(info.known.name, nullptr);
  info.known.size = sizeof info;
  ASSERT_EQ(isobit_device_describe(cpu.get(), &info.known), ISOBIT_OK);
  EXPECT_EQ(info.known.size, sizeof info);
  EXPECT_EQ(info.known.memory_kinds, 1 << ISOBIT_MEMORY_HOST);
  EXPECT_EQ(info.added, 0);
}

TEST(Boundary, NullIsBadUsageAndEachThreadHasItsMessage) {
  EXPECT_EQ(isobit_options_create(nullptr), ISOBIT_BAD_USAGE);
  EXPECT_EQ(isobit_frame_import(nullptr, nullptr, nullptr), ISOBIT_BAD_USAGE);
  EXPECT_EQ(isobit_score_files(nullptr, nullptr, nullptr, 0, nullptr), ISOBIT_BAD_USAGE);
  EXPECT_EQ(isobit_scorer_flush(nullptr), ISOBIT_BAD_USAGE);
  std::jthread([] { EXPECT_EQ(isobit_fence_signal(nullptr), ISOBIT_BAD_USAGE); }).join();
  EXPECT_STREQ(isobit_last_error(), "scorer is NULL");
  EXPECT_STREQ(isobit_status_name(ISOBIT_STATUS_MAX_ENUM), "unknown status");
}

TEST(Boundary, OptionsAreCheckedWhenSet) {
  api::Options options;
  EXPECT_EQ(failure_of([&] { options.set("colour", "red"); }), "bad usage: there is no option colour");
  EXPECT_EQ(failure_of([&] { options.set("decode", "c"); }), "bad usage: --decode c: expected auto|cpu|gpu");
  EXPECT_THAT(failure_of([&] { options.set("bit_depth", "7"); }), HasSubstr("from 8 to 16"));
  for (const isobit_option_info& option : api::Options::all()) {
    EXPECT_EQ(isobit_options_set(options.get(), option.name, nullptr),
              option.kind == ISOBIT_OPTION_FLAG ? ISOBIT_OK : ISOBIT_BAD_USAGE);
  }
}

TEST(Boundary, DevicesThatAreNotThereAreRefused) {
  EXPECT_EQ(api::Device::count("emulator"), 1);
  EXPECT_THAT(failure_of([] { return api::Device("cpu", 1); }),
              StartsWith("device fault: cpu:1 is not available"));
  EXPECT_THAT(failure_of([] { return api::Device("cuda", api::Device::count("cuda")); }),
              StartsWith("device fault"));
  EXPECT_THAT(failure_of([] { return api::Device("metal"); }), StartsWith("bad usage"));
  EXPECT_THAT(failure_of([] { return api::Device("cpu", api::sized<isobit_context>()); }),
              StartsWith("unsupported"));
}

std::atomic<int> log_lines = 0;

TEST(Boundary, FfmpegsLogIsTakenOnlyOnRequest) {
  using Log = void (*)(void*, int, const char*, va_list);
  void (*set_log)(Log) = nullptr;
  int (*open_input)(void**, const char*, void*, void*) = nullptr;
  Library("libavutil.so").bind(set_log, "av_log_set_callback");
  Library("libavformat.so").bind(open_input, "avformat_open_input");
  set_log([](void*, int, const char*, va_list) { ++log_lines; });
  const TemporaryFolder folder;
  const std::string path = folder / "broken.mp4";
  write_file(path, std::string("\0\0\0\x10", 4) + "ftypisom1234");
  const auto lines_of_the_host = [&] {
    log_lines = 0;
    EXPECT_THAT(failure_of([&] { api::score_files(quick_options(), path, {path}); }),
                HasSubstr("moov atom not found"));
    EXPECT_EQ(log_lines, 0);
    void* context = nullptr;
    EXPECT_LT(open_input(&context, path.c_str(), nullptr, nullptr), 0);
    return log_lines.load();
  };
  EXPECT_GT(lines_of_the_host(), 0);
  isobit_take_ffmpeg_log();
  EXPECT_EQ(lines_of_the_host(), 0);
}

}  // namespace
}  // namespace isobit::test
