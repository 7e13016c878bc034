#include "base/files.h"
#include "fabric/emulator.h"
#include "kernels/prores/example.h"
#include "reading.h"

namespace isobit::media {
namespace {

class ProresFiles : public MediaTest {
 protected:
  static std::string bytes_in(const std::string& path) { return read_file(path, 1 << 24); }

  std::string encode(const std::string& size, const std::string& arguments,
                     const std::string& name = "a.mov") const {
    return ffmpeg(
        fmt::format(
            "-f lavfi -i testsrc2=s=256x64:r=25:d=0.2,format=yuv444p,noise=alls=20:allf=t,scale={} {}", size,
            arguments),
        name);
  }
  std::string by_plain_c(const std::string& path, const std::string& arguments) const {
    return bytes_in(
        ffmpeg(fmt::format("-cpuflags 0 -i {} -fps_mode passthrough {}", path, arguments), "out.yuv"));
  }
  void expect_ffmpegs_samples(const std::string& path) {
    const Video video = read_all(path, {.pool = &threads_});
    EXPECT_TRUE(video.info.has_own_decoder);
    EXPECT_TRUE(video.samples == by_plain_c(path, "-pix_fmt " + video.info.format.pixel_format()));
    // With damage allowed, FFmpeg decodes the file.
    const Video other = read_all(path, {.allow_damage = true});
    EXPECT_FALSE(other.info.has_own_decoder);
    EXPECT_EQ(video.seconds, other.seconds);
    EXPECT_EQ(video.info.format, other.info.format);
    EXPECT_EQ(video.info.pixel_format, other.info.pixel_format);
    EXPECT_EQ(video.info.sample_aspect, other.info.sample_aspect);
  }
  // The samples of the first frame's alpha, or none if it is opaque.
  static std::vector<uint16_t> alpha_in(const std::string& path, bool by_ffmpeg) {
    const auto source = open_source(path, {.allow_damage = by_ffmpeg});
    FramePool pool(source->info().format);
    const Frame frame = source->read(pool).value().frame;
    const Plane& alpha = frame.picture.alpha;
    std::vector<uint16_t> samples;
    for (int y = 0; y < alpha.height; ++y)
      samples.insert(samples.end(), alpha.row<uint16_t>(y), alpha.row<uint16_t>(y) + alpha.width);
    return samples;
  }
};

TEST_F(ProresFiles, EveryProfileGivesTheSamplesOfFfmpegsPlainC) {
  // The second encoder takes only even widths.
  const std::array sizes = {"233:37", "250:62", "17:16", "34:35"};
  const std::array fields = {"", "-flags +ildct -top 1", "-flags +ildct -top 0"};
  for (int i = 0; i < 12; ++i) {
    const int profile = i / 2;
    const std::string arguments =
        fmt::format("-c:v {} -profile:v {} -pix_fmt yuv{}p10le {}", i % 2 == 0 ? "prores_ks" : "prores_aw",
                    profile, profile < 4 ? 422 : 444, fields[i / 3 % 3]);
    SCOPED_TRACE(arguments);
    expect_ffmpegs_samples(encode(sizes[i % 4], arguments));
  }
}

TEST_F(ProresFiles, ContainersKeepTheirTimesAndTags) {
  const std::string tags =
      "-c:v prores_ks -mbs_per_slice 2 -colorspace bt2020nc -color_trc smpte2084 -aspect 2 ";
  const std::string path = encode("96:64", tags + "-movflags faststart");
  const std::string copy = "-i a.mov -c copy ";
  for (const std::string& file : {path, ffmpeg("-ss 0.05 " + copy, "edited.mov"), ffmpeg(copy, "a.mkv"),
                                  ffmpeg(copy + "-movflags frag_keyframe+empty_moov", "fragments.mov")}) {
    SCOPED_TRACE(file);
    expect_ffmpegs_samples(file);
  }
  EXPECT_TRUE(read_all(Pipe(bytes_in(path)).path()).samples == read_all(path).samples);
  EXPECT_TRUE(read_all(path, {.chroma = false}).samples == by_plain_c(path, "-vf extractplanes=y"));
}

// FFmpeg's versions disagree on a slice without chroma, so only luma is compared.
TEST_F(ProresFiles, FramesThatOverflowWrapAsInFfmpegsPlainC) {
  for (const kernels::prores::Example& example : kernels::prores::kExamples) {
    for (uint32_t seed = 0; seed < 3; ++seed)
      write(fmt::format("{}.bin", seed), write_example(example, seed));
    for (const std::string tag : {"apch", "ap4h"}) {
      const std::string path = ffmpeg("-f image2 -c:v prores -i %d.bin -c copy -tag:v " + tag, "written.mov");
      EXPECT_TRUE(read_all(path, {.chroma = false}).samples == by_plain_c(path, "-vf extractplanes=y"))
          << example.width << " " << tag;
    }
  }
}

TEST_F(ProresFiles, AlphaIsFfmpegsAndIsKeptOnlyWhereItShows) {
  for (const std::string encoder : {"prores_ks -alpha_bits 8", "prores_ks -flags +ildct", "prores_aw"}) {
    for (const bool has_hole : {false, true}) {
      const std::string path =
          encode(fmt::format("'38:22,format=yuva444p,geq=lum=Y:a=255-{:d}*X*Y/4'", has_hole),
                 "-pix_fmt yuva444p10le -profile:v 4 -c:v " + encoder);
      SCOPED_TRACE(encoder);
      EXPECT_EQ(alpha_in(path, false), alpha_in(path, true));
      EXPECT_EQ(alpha_in(path, false).empty(), !has_hole);
      expect_ffmpegs_samples(path);
    }
  }
}

TEST_F(ProresFiles, DamageIsAnErrorWithItsFrameOnEveryFabric) {
  const std::string sound = bytes_in(encode("96:32", "-c:v prores_aw"));
  size_t third = 0;
  for (int i = 0; i < 3; ++i) third = sound.find("icpf", third + 1);
  for (const size_t offset : {0, 200}) {
    const std::string path = write("damaged.mov", std::string(sound).replace(third + offset, 16, 16, '\0'));
    const std::string message = refusal(path);
    EXPECT_THAT(message, testing::StartsWith("damaged at frame 2: "));
    const auto source = open_source(path, {.pool = &threads_});
    source->accelerate({.device = fabric::open_emulator()});
    FramePool pool(source->info().format);
    for (int i = 0; i < 2; ++i) EXPECT_TRUE(source->read(pool).value().on_device);
    EXPECT_THAT(test::message_of<InputError>([&] { source->read(pool); }), testing::EndsWith(message));
  }
}

}  // namespace
}  // namespace isobit::media
