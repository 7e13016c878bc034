// Calibration's timings of reading, scoring and decoding real files.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "base/thread_pool.h"
#include "costs/table.h"
#include "fabric/device.h"
#include "metrics/suite.h"

namespace isobit::measure {

// A temporary file that reads as raw 8-bit 4:2:0 video of any size.
class RawFile {
 public:
  explicit RawFile(size_t bytes);
  RawFile(const RawFile&) = delete;
  ~RawFile() { remove(); }

  std::string path() const { return folder_ + "/clip.yuv"; }

 private:
  void remove() const;

  std::string folder_;
};

// The size of one frame of such a file.
inline size_t raw_bytes(const Format& format) { return size_t{3} * format.width * format.height / 2; }

// The seconds a frame, once warm, in which the CPU scores the file against itself.
double time_frame(const metrics::Suite& suite, const RawFile& file, const Format& format, int threads);

// Throws unless the file is one whose decoding can be timed.
void require_compressed(const std::string& path);

// Adds "decode" to `fabric`. A null device is the CPU. If `metered_seconds` is not 0, the clip is decoded
// again and again for that long, for its energy.
void time_decoding(const std::string& path, const std::shared_ptr<fabric::Device>& device, ThreadPool& pool,
                   double metered_seconds, costs::Fabric& fabric);

}  // namespace isobit::measure
