#include "measure/file_timing.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <random>
#include <system_error>

#include "base/error.h"
#include "base/files.h"
#include "meter/meter.h"
#include "plan/timer.h"
#include "score/files.h"

namespace isobit::measure {
namespace {

namespace costs = costs;
using plan::Clock;
using plan::seconds_since;

// The luma samples so far and the seconds so far, after each frame.
std::vector<costs::Sample> decode_start(const std::string& path,
                                        const std::shared_ptr<fabric::Device>& device, ThreadPool& pool) {
  constexpr double kMostSeconds = 2;
  const std::unique_ptr<media::Source> source = media::open_source(path, {.pool = &pool});
  const Clock::time_point start = Clock::now();
  source->accelerate({device ? media::open_hardware(device) : nullptr});
  FramePool frames(source->info().format);
  const int64_t pixels = int64_t{frames.format().width} * frames.format().height;
  std::vector<costs::Sample> samples;
  while (const std::optional<media::TimedFrame> frame = source->read(frames)) {
    if (device && !frame->on_device) throw DeviceError("its decoder does not take {}", path);
    samples.push_back({static_cast<double>(pixels * (std::ssize(samples) + 1)), seconds_since(start)});
    if (samples.back().cost > kMostSeconds) break;
  }
  if (samples.empty()) throw InputError("{}: it has no frames", path);
  return samples;
}

}  // namespace

RawFile::RawFile(size_t bytes)
    : folder_((std::filesystem::temp_directory_path() / fmt::format("isobit-{:08x}", std::random_device()()))
                  .string()) {
  if (std::error_code ignored; !std::filesystem::create_directory(folder_, ignored))
    throw InputError("{}: cannot make the folder", folder_);
  std::string block(1 << 16, 0);
  for (size_t i = 0; i < block.size(); ++i) block[i] = static_cast<char>(16 + i * i / 64 % 220);
  std::ofstream file(path(), std::ios::binary);
  for (size_t done = 0; done < bytes; done += block.size())
    file.write(block.data(), static_cast<std::streamsize>(std::min(block.size(), bytes - done)));
  if (file.flush()) return;
  const std::string cause = std::generic_category().message(errno);
  remove();
  throw InputError("{}: cannot write a trial clip: {}; TMPDIR can name another folder", path(), cause);
}

void RawFile::remove() const {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

double time_frame(const metrics::Suite& suite, const RawFile& file, const Format& format, int threads) {
  std::vector<Clock::time_point> times;
  score::FileOptions options;
  options.reference = file.path();
  options.distorted = {file.path()};
  options.raw = {format.width, format.height};
  options.fabric = {"cpu"};
  options.threads = threads;
  options.progress = [&](int64_t /*frames*/, int64_t /*expected*/) { times.push_back(Clock::now()); };
  score::score_files(suite, options);
  // The first half touches new memory.
  const size_t half = times.size() / 2;
  return std::chrono::duration<double>(times.back() - times[times.size() - 1 - half]).count() /
         static_cast<double>(half);
}

void require_compressed(const std::string& path) {
  if (is_pipe_or_device(path) || path == "-")
    throw UsageError("--clip {}: it is read several times, so it must be a file", path);
  if (!media::open_source(path, {})->info().compressed)
    throw UsageError("--clip {}: it is not compressed", path);
}

void time_decoding(const std::string& path, const std::shared_ptr<fabric::Device>& device, ThreadPool& pool,
                   double metered_seconds, costs::Fabric& fabric) {
  const std::vector<costs::Sample> samples = decode_start(path, device, pool);
  costs::Entry entry{costs::fit(samples)};
  if (!device) entry.seconds.per_unit *= pool.size();
  if (metered_seconds > 0 && meter::has_counter(device ? &device->info() : nullptr)) {
    meter::Meter meter;
    if (device) meter.add(device->info());
    double units = 0;
    for (const Clock::time_point start = Clock::now(); seconds_since(start) < metered_seconds;)
      units += decode_start(path, device, pool).back().units;
    if (const std::optional<uint64_t> microjoules = std::move(meter).stop().readings.back().microjoules)
      entry.joules = {0, 1e-6 * static_cast<double>(*microjoules) / units};
  }
  fabric.set("decode", costs::size_of(static_cast<int64_t>(samples.front().units)), entry);
}

}  // namespace isobit::measure
