#include "cmaf/cuts.h"
#include "cmaf/manifests.h"
#include "cmaf/pieces.h"
#include "sample_movie.h"
#include "support/support.h"

namespace isobit::cmaf {
namespace {

using ::testing::HasSubstr;
using namespace std::string_literals;

TEST(Track, FindsSamplesAndTheKeysThatStandAlone) {
  const Track track = read_track(File::in_memory(movie()));
  EXPECT_EQ(track.coding.codecs, "avc1.64001f");
  EXPECT_EQ(track.samples[2].offset, 34);
  EXPECT_EQ(track.samples[3].offset, 16);
  ASSERT_EQ(track.starts.size(), 2);
  EXPECT_EQ(track.starts[1].time, 20);
  EXPECT_EQ(track.duration, 40);
  EXPECT_THAT(test::message_of<InputError>([] { read_track(File::in_memory(movie(20))); }),
              HasSubstr("hides 1"));
}

TEST(Track, EveryTruncationIsRefused) {
  const std::string whole = movie();
  const File file = File::in_memory(whole);
  const Track track = read_track(file);
  std::string fragmented = write_header(track);
  write_piece(file, track.samples, {}, [&](std::string_view bytes) { fragmented += bytes; });
  for (const std::string_view bytes : {std::string_view(whole), std::string_view(fragmented)}) {
    EXPECT_EQ(read_track(File::in_memory(bytes)).samples.size(), 4);
    for (size_t size = 0; size < bytes.size(); ++size)
      EXPECT_THROW(read_track(File::in_memory(bytes.substr(0, size))), InputError) << size;
  }
}

TEST(Coding, NamesCodecsAsTheirSpecificationsDo) {
  const auto codecs = [](std::string_view type, const std::string& boxes) {
    const std::string whole = entry(type, boxes);
    const Coding coding = Coding::of({type, std::string_view(whole).substr(8)});
    return coding.codecs + " " + coding.range;
  };
  EXPECT_EQ(codecs("hvc1", box("hvcC", "\x01\x01\x60\0\0\0\xb0\0\0\0\0\0\x5d"s + std::string(10, '\3'))),
            "hvc1.1.6.L93.B0 SDR");
  EXPECT_EQ(codecs("av01", box("av1C", "\x81\x04\x4c\0"s) + box("colr", "nclx" + words({0x90010, 0x90000}))),
            "av01.0.04M.10 PQ");
  EXPECT_EQ(codecs("vp09", box("vpcC", "\1\0\0\0\x02\x29\xa2\x09\x12\x09\0\0"s)), "vp09.02.41.10 HLG");
}

TEST(Cuts, AllowForClocksInMilliseconds) {
  EXPECT_TRUE(coincide({30030, 30000}, {1000, 1000}));
  EXPECT_FALSE(coincide({30090, 30000}, {1000, 1000}));
}

TEST(Manifests, AShortSegmentCountsWithItsNeighbour) {
  const Listing rendition{"a", "avc1.0", "SDR", 2,
                          2,   10,       "h",   {{"x", 100, 20, 20}, {"y", 200, 20, 20}, {"z", 94, 1, 1}}};
  EXPECT_THAT(write_manifests({&rendition, 1}).at("master.m3u8"),
              HasSubstr(":BANDWIDTH=1120,AVERAGE-BANDWIDTH=769,"));
}

}  // namespace
}  // namespace isobit::cmaf
