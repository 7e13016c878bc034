#include "media/decoding/runs.h"

#include <tuple>

#include "base/files.h"
#include "base/sha256.h"
#include "reading.h"

namespace isobit::media {
namespace {

using ::testing::HasSubstr;

const std::string kPictures = "-f lavfi -i testsrc2=s=96x64:r=25:d=6 ";
const std::string kX264 = "-c:v libx264 -preset veryfast -x264-params scenecut=0:b-adapt=0:keyint=";
const std::string kX265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:scenecut=0:keyint=";

// All that a reader learns.
struct Reading {
  std::vector<std::tuple<std::string, std::optional<double>, int64_t>> frames;
  std::string error;
  std::string fallback;
};

std::string hash(const Picture& picture) {
  std::string samples = picture.format.describe();
  for (int plane = 0; plane < picture.format.planes(); ++plane) {
    for (int y = 0; y < picture.planes[plane].height; ++y) {
      samples.append(picture.planes[plane].row<char>(y), picture.format.row_bytes(plane));
    }
  }
  return sha256(samples);
}

class Runs : public MediaTest {
 protected:
  static Reading read(const std::string& path, int decoders, ThreadPool& threads) {
    const test::ScopedVariable count("ISOBIT_DECODERS", std::to_string(decoders));
    Reading reading;
    reading.error = test::message_of<InputError>([&] {
      const std::unique_ptr<Source> source = open_source(path, {.pool = &threads});
      source->accelerate({});
      FramePool pool(source->info().format);
      while (const std::optional<TimedFrame> timed = source->read(pool)) {
        reading.frames.emplace_back(hash(timed->frame.picture), timed->seconds, timed->bytes);
        reading.fallback += timed->fallback;
      }
    });
    return reading;
  }

  // Gives the fallback.
  std::string expect_same(const std::string& path) {
    SCOPED_TRACE(path);
    const Reading one = read(path, 1, threads_);
    const Reading several = read(path, 3, threads_);
    EXPECT_EQ(one.error, "");
    EXPECT_EQ(several.error, "");
    EXPECT_GT(one.frames.size(), 100);
    EXPECT_TRUE(several.frames == one.frames);
    return several.fallback;
  }

  // How many packets another decoder could start at.
  static int count_keys(const std::string& path) {
    Input input(path, {}, false);
    Demuxer demuxer(input, "");
    CutFinder finder(*demuxer.stream().codecpar);
    int keys = 0;
    while (const AVPacket* packet = demuxer.next()) {
      const Access role = finder.classify(std::string(packet->data, packet->data + packet->size));
      keys += role == Access::kKey || role == Access::kOpenKey ? 1 : 0;
    }
    return keys;
  }
};

TEST_F(Runs, ContainersAndEditListsChangeNothing) {
  for (const std::string& path :
       {ffmpeg(kPictures + kX264 + "25", "a.mp4"), ffmpeg("-i a.mp4 -c copy", "a.mkv"),
        ffmpeg("-i a.mp4 -c copy", "a.ts"), ffmpeg("-ss 0.5 -i a.mp4 -c copy", "edit.mp4"),
        ffmpeg("-i a.mp4 -c copy", "untimed.h264")}) {
    EXPECT_EQ(count_keys(path), 6) << path;
    EXPECT_EQ(expect_same(path), "");
  }
}

TEST_F(Runs, EachCodecIsCutAtItsKeys) {
  for (const std::string& path :
       {ffmpeg(kPictures + kX265 + "25:open-gop=1", "cra.mp4"),
        ffmpeg(kPictures + kX265 + "25:min-keyint=25:open-gop=0:radl=2", "radl.mkv"),
        ffmpeg(kPictures + "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -g 25", "a.webm"),
        ffmpeg(kPictures + "-c:v libaom-av1 -usage realtime -cpu-used 8 -g 25", "av1.mkv")}) {
    EXPECT_EQ(count_keys(path), 6) << path;
    EXPECT_EQ(expect_same(path), "");
  }
}

TEST_F(Runs, RecoveryPointsAreNoCuts) {
  for (const std::string& path : {ffmpeg(kPictures + kX264 + "25:open-gop=1", "open.mp4"),
                                  ffmpeg(kPictures + kX264 + "25:intra-refresh=1", "refresh.mp4")}) {
    EXPECT_EQ(count_keys(path), 1) << path;
    EXPECT_EQ(expect_same(path), "");
  }
}

TEST_F(Runs, ParameterSetsMayComeOnceOrChange) {
  const auto contents = [](const std::string& path) { return read_file(path, 1 << 24); };
  const std::string first = contents(ffmpeg(kPictures + kX264 + "25", "a.ts"));
  // The later copies become filler data.
  std::string once = first;
  for (const std::string& start : {std::string("\0\0\1\x67", 4), std::string("\0\0\1\x68", 4)}) {
    for (size_t at = once.find(start); (at = once.find(start, at + 1)) != std::string::npos;)
      once[at + 3] = 12;
  }
  ASSERT_NE(once, first);
  EXPECT_EQ(expect_same(write("once.ts", once)), "");
  const std::string later = " -output_ts_offset 7 -mpegts_flags initial_discontinuity";
  const std::string other = contents(ffmpeg(kPictures + kX264 + "25:cabac=0" + later, "b.ts"));
  const std::string smaller = contents(ffmpeg(kPictures + "-s 48x32 " + kX264 + "25" + later, "c.ts"));
  EXPECT_EQ(count_keys(write("other.ts", first + other)), 6);
  EXPECT_EQ(expect_same(folder_ / "other.ts"), "");
  EXPECT_THAT(expect_same(write("smaller.ts", first + smaller)), HasSubstr("its format changes"));
  const std::string again = contents(ffmpeg("-i a.ts -c copy -mpegts_flags initial_discontinuity", "d.ts"));
  EXPECT_THAT(expect_same(write("again.ts", first + again)), HasSubstr("its times are out of order"));
}

TEST_F(Runs, RunsMayBeFarLongerThanTheQueues) {
  for (const std::string& path :
       {ffmpeg(kPictures + kX264 + "40", "a.mp4"), ffmpeg(kPictures + kX265 + "40", "b.mp4")}) {
    Input input(path, {}, false);
    Input again(path, {}, false);
    Demuxer demuxer(input, "");
    Demuxer other(again, "");
    Decoder one(input, demuxer, {});
    Decoded expected = one.next(0);
    RunDecoder several(again, other, Look(*expected.frame, reorder_delay(one.codec())), {2, 1});
    for (int frame = 0; frame < 150; expected = one.next(++frame)) {
      const Decoded decoded = several.next();
      ASSERT_TRUE(decoded.frame) << frame;
      EXPECT_EQ(decoded.frame->pts, expected.frame->pts);
      EXPECT_EQ(decoded.bytes, expected.bytes);
    }
    EXPECT_FALSE(several.next().frame);
  }
}

TEST_F(Runs, AMissingReferenceFrameGivesTheErrorOfOneDecoder) {
  for (const std::string& codec : {kX264 + "25", kX265 + "25"}) {
    ffmpeg(kPictures + codec, "a.mkv");
    int errors = 0;
    for (int lost = 44; lost < 53; ++lost) {
      const std::string path =
          ffmpeg(fmt::format("-i a.mkv -c copy -bsf:v 'noise=amount=0:drop=eq(n\\,{})'", lost), "lost.mkv");
      const Reading one = read(path, 1, threads_);
      const Reading several = read(path, 3, threads_);
      EXPECT_EQ(several.error, one.error) << codec << " " << lost;
      EXPECT_TRUE(several.frames == one.frames) << codec << " " << lost;
      errors += one.error.empty() ? 0 : 1;
    }
    EXPECT_GT(errors, 2);
  }
}

TEST_F(Runs, DamageGivesTheErrorOfOneDecoder) {
  ThreadPool alone(1);
  const std::string sound = read_file(ffmpeg(kPictures + kX264 + "25", "a.mkv"), 1 << 24);
  int errors = 0;
  for (int trial = 0; trial < 8; ++trial) {
    std::string bytes = sound;
    bytes.replace(sound.size() / 4 + random_() % (sound.size() / 2), 40, 40, static_cast<char>(0x55));
    const std::string path = write("damaged.mkv", bytes);
    const Reading one = read(path, 1, alone);
    const Reading several = read(path, 3, alone);
    EXPECT_EQ(several.error, one.error);
    EXPECT_TRUE(several.frames == one.frames) << trial;
    errors += one.error.empty() ? 0 : 1;
  }
  EXPECT_GT(errors, 0);
}

}  // namespace
}  // namespace isobit::media
