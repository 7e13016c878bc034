// What the tests of imports share: a clip of noise, and its scores from host frames and from imported ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <isobit/isobit.hpp>

#include "support/support.h"

namespace isobit::test {

// RGB gets its colour stated if `rgb` is set.
isobit_format make_format(uint32_t width, uint32_t height, uint32_t chroma = ISOBIT_CHROMA_420,
                          uint32_t depth = 8, bool rgb = false);

struct StoredPlane {
  // Copies the rows to memory that the host can write.
  void copy_to(void* first_row, int64_t pitch) const;

  std::vector<std::byte> bytes;  // Without padding.
  size_t row_bytes = 0;
  int rows = 0;
  int texel_bytes = 1;
};

struct StoredFrame {
  // Has the size, layout, format and count of planes, and asks for clamping; an importer fills in the rest.
  isobit_frame_desc blank_desc() const;
  // Of these very bytes.
  isobit_frame_desc host_desc() const;

  isobit_format format{};
  uint32_t layout = ISOBIT_LAYOUT_PLANAR;
  std::vector<StoredPlane> planes;
};

// Every bit is seeded noise, so planar samples also pass their depth.
struct NoiseClip {
  explicit NoiseClip(const isobit_format& format, uint32_t layout = ISOBIT_LAYOUT_PLANAR, int frames = 4,
                     uint32_t seed = 1);

  std::vector<StoredFrame> reference;
  std::vector<StoredFrame> distorted;
};

// Puts a frame where it is to be read from, and imports it. It is called for each reference frame and then
// for its distorted one. The memory must last until the frame's release.
using Importer = std::function<api::Frame(const StoredFrame&)>;

// Has `owner` kept until the frame's release, in place of any callback. Not for an import that is to fail.
void keep_until_release(isobit_frame_desc& desc, std::shared_ptr<const void> owner);

// PSNR, which sees every sample of every plane, and motion, which holds a frame past its own submit.
api::Options quick_options();
isobit_scorer_desc scorer_desc(const isobit_format& format, uint32_t videos = 1);

// RGB is scored as BT.709 4:4:4. Every frame has been released when these return.
api::Report score_clip(const api::Device& device, const NoiseClip& clip, const Importer& import);
std::string digest_on_cpu(const NoiseClip& clip);

// Expects the digest of host frames on the CPU, no fallback, and no host copy.
void expect_same_bits(const api::Device& device, const NoiseClip& clip, const Importer& import);

// "STATUS: MESSAGE" of the api::Error that `action` throws, such as "busy: ...", or "" if it throws none.
std::string failure_of(const std::function<void()>& action);

}  // namespace isobit::test
