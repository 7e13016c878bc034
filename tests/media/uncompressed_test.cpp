#include <sys/stat.h>
#include <unistd.h>

#include <future>

#include "media/containers/uncompressed.h"
#include "reading.h"

namespace isobit::media {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Uncompressed = MediaTest;

constexpr const char* kTinyHeader = "YUV4MPEG2 W2 H2\n";
const std::string kTiny = std::string(kTinyHeader) + "FRAME\nabcdef";

std::string y4m_header(const Format& format) {
  constexpr std::array kTags = {"mono", "420p", "422p", "444p"};
  return fmt::format("YUV4MPEG2 W{} H{} F25:1 C{}{}\n", format.width, format.height,
                     kTags[static_cast<int>(format.chroma)], format.depth);
}

RawFormat raw_format(const Format& format) { return {format.width, format.height, format.pixel_format()}; }

std::string usage_error(const std::string& path, const RawFormat& raw) {
  return test::message_of<UsageError>([&] { open_source(path, {.raw = raw}); });
}

TEST_F(Uncompressed, RandomClipsComeBackFromFilesAndPipes) {
  const auto pick = [&](int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); };
  for (int round = 0; round < 150; ++round) {
    const Format format{round % 5 == 0 ? 128 : pick(1, 70), pick(1, 40), static_cast<Chroma>(pick(0, 3)),
                        round % 3 == 0 ? 8 : pick(8, 16)};
    SCOPED_TRACE(fmt::format("round {}: {}", round, format.describe()));
    const int frames = pick(1, 4);
    const bool chroma = pick(0, 3) != 0;
    std::string y4m = y4m_header(format);
    std::string raw;
    std::string expected;
    for (int i = 0; i < frames; ++i) {
      const std::string frame = noise(format, random_);
      y4m += (pick(0, 2) == 0 ? "FRAME Itp? X" + std::string(pick(0, 300), 'x') + "\n" : "FRAME\n") + frame;
      raw += frame;
      expected += chroma ? frame : frame.substr(0, format.row_bytes(0) * format.height);
    }
    const Pipe y4m_pipe(y4m);
    const Pipe raw_pipe(raw);
    for (const std::string& path : {write("a", y4m), write("b.yuv", raw), y4m_pipe.path(), raw_pipe.path()}) {
      const Video video = read_all(path, {.raw = raw_format(format), .chroma = chroma});
      ASSERT_EQ(video.info.format, format) << path;
      ASSERT_EQ(video.frames, frames) << path;
      ASSERT_TRUE(video.samples == expected) << path;
    }
  }
}

TEST_F(Uncompressed, TagsAsLongAsAFrameAreNotCountedAsOne) {
  const auto clip = [&](int side) {
    const std::string samples(side * side * 3 / 2, 'a');
    const std::string tags = " X" + std::string(samples.size() + 4, 'x');
    return write("a",
                 fmt::format("YUV4MPEG2 W{0} H{0}\nFRAME\n{1}FRAME{2}\n{1}FRAME\n{1}", side, samples, tags));
  };
  const Video small = read_all(clip(2));
  EXPECT_EQ(small.frames, 3);
  EXPECT_EQ(small.info.frames, 3);
  EXPECT_THAT(refusal(clip(64)), HasSubstr("frame 1 has tags"));
}

TEST_F(Uncompressed, LargeFramesAreSplitOverThreads) {
  // One needs no padding; the other has more rows in a band than one system call takes.
  for (const Format format : {Format{1024, 520, Chroma::k420, 10}, Format{101, 4001, Chroma::k444, 8}}) {
    const std::string samples = noise(format, random_) + noise(format, random_);
    const OpenOptions options{.raw = raw_format(format), .pool = &threads_};
    EXPECT_TRUE(read_all(write("a.yuv", samples), options).samples == samples);
    EXPECT_TRUE(read_all(Pipe(samples).path(), options).samples == samples);
  }
}

TEST_F(Uncompressed, MutatedY4mIsRefusedOrReadFaithfully) {
  const Format format{6, 4, Chroma::k420, 10};
  const std::string header = y4m_header(format) + "FRAME\n";
  const std::string frame = noise(format, random_);
  const std::string_view alphabet("0123456789 \n-:WHCFXp\0\xff", 22);
  int accepted = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string mutated = header;
    for (auto edits = 1 + random_() % 2; edits > 0; --edits) {
      const size_t at = kY4mMagic.size() + random_() % (mutated.size() - kY4mMagic.size());
      const size_t removed = random_() % 3;
      const size_t added = random_() % 4 == 0 ? 12 : random_() % 2;
      mutated.replace(at, removed, added, alphabet[random_() % alphabet.size()]);
    }
    const std::string path = write("a.y4m", mutated + frame);
    if (!refusal(path).empty()) continue;
    ++accepted;
    ASSERT_EQ(read_all(path).samples, frame) << mutated;
  }
  EXPECT_GT(accepted, 50);
  EXPECT_LT(accepted, 500);
}

TEST_F(Uncompressed, Y4mColourTags) {
  const std::vector<std::tuple<std::string, std::string, size_t, size_t>> cases = {
      {"", "yuv420p", 17, 17},
      {"C420jpeg", "yuv420p", 17, 17},
      {"C420mpeg2", "yuv420p", 17, 17},
      {"C420paldv", "yuv420p", 17, 17},
      {"C422 XYSCSS=420", "yuv422p", 21, 21},
      {"XYSCSS=444P16", "yuv444p16le", 54, 54},
      {"Cmono", "gray", 9, 9},
      {"Cmono16", "gray16le", 18, 18},
      {"C444alpha", "yuva444p", 36, 27}};
  for (const auto& [tag, name, stored, kept] : cases) {
    const std::string frame = noise({static_cast<int>(stored), 1, Chroma::k400}, random_);
    const Video video =
        read_all(write("a", fmt::format("YUV4MPEG2 {0} H3 W3\nFRAME\n{1}FRAME\n{1}", tag, frame)));
    EXPECT_EQ(video.info.pixel_format, name);
    EXPECT_EQ(video.samples, frame.substr(0, kept) + frame.substr(0, kept)) << tag;
  }
}

TEST_F(Uncompressed, Y4mRateAndRange) {
  const Video video = read_all(write("a", "YUV4MPEG2 W1 H1 F4:2 Im A0:0 Cmono XCOLORRANGE=FULL X" +
                                              std::string(999, 'x') + "\nFRAME\naFRAME\nb"));
  EXPECT_EQ(video.info.frame_rate, 2);
  EXPECT_EQ(video.info.frames, 2);
  EXPECT_TRUE(video.info.format.colour.full_range);
  EXPECT_THAT(video.seconds, ElementsAre(0, 0.5));

  const Video bare = read_all(write("b", "YUV4MPEG2 W1 H1 F0:0 Cmono\nFRAME\na"));
  EXPECT_EQ(bare.info.frame_rate, 0);
  EXPECT_FALSE(bare.info.format.colour.full_range);
  EXPECT_THAT(bare.seconds, ElementsAre());
}

TEST_F(Uncompressed, BadY4mNamesItsCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "is empty"},
      {"YUV4MPEG2 W2 H", "ends in the Y4M header"},
      {"YUV4MPEG2 " + std::string(70000, 'x'), "over the limit of 65536 bytes"},
      {kTinyHeader, "has no frames"},
      {"YUV4MPEG2 W2\n", "no valid height"},
      {"YUV4MPEG2 W-2 H2\n", "no valid width"},
      {"YUV4MPEG2 W0 H2\n", "0x2 is not valid"},
      {"YUV4MPEG2 W4294967298 H2\n", "over the limit of 16384"},
      {"YUV4MPEG2 W2 H16385\n", "over the limit of 16384"},
      {"YUV4MPEG2 W4 H4 C421\n", "C421 is not supported"},
      {"YUV4MPEG2 W16384 H16384 C444p16\nFRAME\n", "middle of frame 0"},
      {kTiny + "FRA", "middle of frame 1"},
      {kTiny + "FRAME\nabcde", "middle of frame 1"},
      {kTiny + "gFRAME\nabcde", "frame 1 does not start with FRAME"}};
  for (const auto& [contents, cause] : cases) {
    for (const bool chroma : {true, false}) {
      EXPECT_THAT(refusal(write("a.y4m", contents), {.chroma = chroma}), HasSubstr(cause));
      EXPECT_THAT(refusal(Pipe(contents).path(), {.chroma = chroma}), HasSubstr(cause));
    }
  }
  EXPECT_THAT(refusal(folder_ / "missing"), HasSubstr("No such file"));
  EXPECT_EQ(refusal(folder_.path()), "is a directory");
}

TEST_F(Uncompressed, ACutFileIsRefusedWhenOpened) {
  EXPECT_THROW(open_source(write("a.y4m", kTiny + "FRAME\nab"), {}), InputError);
  const std::string raw = write("a.yuv", std::string(4 * 4 * 2 * 5, 'a'));
  EXPECT_THAT(test::message_of<InputError>([&] {
                open_source(raw, {.raw = {4, 4}});
              }),
              AllOf(HasSubstr("truncated in frame 6"), HasSubstr("5 frames with --pixel-format 422")));
  EXPECT_THAT(refusal(Pipe(std::string(30, 'a')).path(), {.raw = {4, 4}}), HasSubstr("middle of frame 1"));
}

TEST_F(Uncompressed, ASampleAboveTheDepthIsFoundAnywhere) {
  const Format format{35, 3, Chroma::k420, 10};
  const std::string frame = noise(format, random_);
  for (size_t high_byte = 1; high_byte < frame.size(); high_byte += 2) {
    std::string bad = frame;
    bad[high_byte] = 4;
    ASSERT_THAT(refusal(write("a.yuv", frame + bad), {.raw = raw_format(format)}),
                HasSubstr("frame 1 has a sample of 11 bits, above the bit depth of 10"));
  }
  EXPECT_THAT(refusal(write("a.yuv", "\x04\x01"), {.raw = {1, 1, "gray10be"}}), HasSubstr("11 bits"));
}

TEST_F(Uncompressed, RawLayoutsAreUnpacked) {
  const auto samples = [&](const std::string& bytes, const RawFormat& raw) {
    return read_all(write("a.yuv", bytes), {.raw = raw}).samples;
  };
  EXPECT_EQ(samples("abcuvUV", {3, 1, "nv12"}), "abcuUvV");
  EXPECT_EQ(samples("abcvuVU", {3, 1, "nv21"}), "abcuUvV");
  EXPECT_EQ(samples("uavbUcV-", {3, 1, "uyvy422"}), "abcuUvV");
  EXPECT_EQ(samples("a-b-c-d-", {2, 1, "ya8"}), "abcd");
  EXPECT_EQ(samples("\xc0\xff\x40\x80\x80\x40", {1, 1, "p010le"}), "\xff\x03\x01\x02\x02\x01");
  EXPECT_EQ(samples("abcd", {2, 1, "400", 16}), "abcd");
}

TEST_F(Uncompressed, RawNeedsUsableFlags) {
  const std::string path = write("a.YUV", "abcdef");
  EXPECT_THAT(usage_error(path, {}), AllOf(HasSubstr(path), HasSubstr("--width and --height"),
                                           HasSubstr("--pixel-format"), HasSubstr("--bit-depth")));
  EXPECT_THAT(usage_error(path, {2, 0}), HasSubstr("--height"));
  EXPECT_THAT(usage_error(path, {2, 2, "", 17}), HasSubstr("from 8 to 16"));
  EXPECT_THAT(usage_error(path, {2, 2, "nv12", 10}), HasSubstr("nv12 has 8 bits"));
  EXPECT_THAT(usage_error(path, {2, 2, "421"}), HasSubstr("421 is unknown"));
  EXPECT_THAT(usage_error(path, {2, 2, "pal8"}), HasSubstr("pal8 is not supported"));
  EXPECT_THAT(refusal(path, {.raw = {16385, 2}}), HasSubstr("16384"));
}

TEST_F(Uncompressed, FlatRawIsNotTakenForATransportStream) {
  const std::string flat(64 * 64 * 3, 0x47);
  EXPECT_EQ(read_all(Pipe(flat).path(), {.raw = {64, 64}}).samples, flat);
}

TEST_F(Uncompressed, DashIsStandardInput) {
  const Pipe pipe(kTiny);
  const int saved = ::dup(STDIN_FILENO);
  ::dup2(pipe.descriptor(), STDIN_FILENO);
  EXPECT_EQ(read_all("-").samples, "abcdef");
  ::dup2(saved, STDIN_FILENO);
  ::close(saved);
}

TEST_F(Uncompressed, AFifoWaitsForItsWriterOrAStop) {
  const std::string path = folder_ / "fifo";
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  auto video = std::async(std::launch::async, [&] { return read_all(path); });
  write("fifo", kTiny);
  EXPECT_EQ(video.get().samples, "abcdef");

  std::stop_source stop;
  auto cause = std::async(std::launch::async, [&] { return refusal(path, {.stop = stop.get_token()}); });
  EXPECT_EQ(cause.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
  stop.request_stop();
  EXPECT_EQ(cause.get(), "cancelled");
}

TEST_F(Uncompressed, CancelEndsAReadOnASilentPipe) {
  const Pipe pipe(kTiny + "FRAME\nab", true);
  EXPECT_EQ(frames_before_cancel(pipe.path(), 1), 1);
}

}  // namespace
}  // namespace isobit::media
