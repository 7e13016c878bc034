// A Y4M file gives the same frames from a pipe, and as many as it was counted to have.
#include <optional>

#include "fuzz/memory_file.h"
#include "fuzz/target.h"
#include "media/containers/uncompressed.h"

namespace isobit::fuzz {
namespace {

// The samples of each frame.
using Frames = std::vector<std::string>;

// A pipe's frame is allocated on its header's word, up to the stated limit, which takes the sanitizers long.
constexpr int kMostPixels = 1 << 20;

std::string samples_of(const Picture& picture) {
  std::string samples;
  for (int plane = 0; plane < picture.format.planes(); ++plane) {
    for (int y = 0; y < picture.planes[plane].height; ++y) {
      samples.append(picture.planes[plane].row<char>(y), picture.format.row_bytes(plane));
      for (int x = 0; x < picture.planes[plane].width; ++x)
        require(picture.sample(plane, x, y) <= picture.format.max_sample(), "samples fit their depth");
    }
  }
  return samples;
}

std::optional<Frames> read(const MemoryFile& file, bool allow_damage) try {
  const auto source =
      media::open_y4m(std::make_unique<media::Input>(file.path(), std::stop_token(), allow_damage), {});
  const media::StreamInfo& info = source->info();
  if (info.format.width * info.format.height > kMostPixels) return std::nullopt;
  FramePool pool(info.format);
  Frames frames;
  while (const std::optional<media::TimedFrame> timed = source->read(pool))
    frames.push_back(samples_of(timed->frame.picture));
  require(allow_damage || !info.can_reopen() || info.frames == std::ssize(frames), "a file's count is exact");
  return frames;
} catch (const InputError&) {
  return std::nullopt;
}

bool run(std::string_view input) {
  if (!input.starts_with(media::kY4mMagic)) return false;
  const MemoryFile file = MemoryFile::regular(input);
  const std::optional<Frames> frames = read(file, false);
  const std::optional<Frames> salvaged = read(file, true);
  require(!frames || salvaged == frames, "allowing damage changes no sound file");
  if (input.size() <= MemoryFile::kMostPipeBytes)
    require(read(MemoryFile::pipe(input), false) == frames, "a pipe gives what a file gives");
  return frames.has_value();
}

Seeds seeds() {
  // With the bytes of a frame of 5x3.
  constexpr auto kForms = std::to_array<std::pair<const char*, int>>({
      {"F25:1", 27},
      {"F30000:1001 It A1:1 C420jpeg", 27},
      {"F0:0 Ib A0:0 C420mpeg2 XCOLORRANGE=FULL", 27},
      {"Im XYSCSS=420P10", 54},
      {"C422p12", 66},
      {"C444p16", 90},
      {"C444alpha", 60},
      {"C411", 27},
      {"Cmono", 15},
      {"Cmono9", 30},
  });
  Seeds all;
  for (const auto& [tags, bytes] : kForms) {
    for (const char* second : {"FRAME\n", "FRAME Ip\n"}) {
      all.push_back(fmt::format("YUV4MPEG2 W5 H3 {}\nFRAME\n{}{}{}FRAME\n{}", tags, std::string(bytes, 0),
                                second, std::string(bytes, 1), std::string(bytes, 0)));
    }
  }
  return all;
}

}  // namespace

const Target kY4m = {"y4m", seeds, run};

}  // namespace isobit::fuzz
