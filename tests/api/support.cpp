#include "api/support.h"

#include <algorithm>
#include <bit>
#include <random>
#include <utility>

#include "api/descriptor.h"

namespace isobit::test {
namespace {

StoredFrame make_noise(const isobit_format& format, uint32_t layout, std::mt19937& random) {
  const kernels::PixelLayout known = library::layout_of(layout);
  StoredFrame frame{format, layout, {}};
  for (const kernels::StoredPlane& stored : stored_planes(known, library::format_of(format, known))) {
    std::vector<std::byte> bytes(stored.row_bytes * stored.rows);
    std::ranges::generate(bytes, [&] { return static_cast<std::byte>(random()); });
    frame.planes.push_back({std::move(bytes), stored.row_bytes, stored.rows, stored.texel_bytes});
  }
  return frame;
}

}  // namespace

isobit_format make_format(uint32_t width, uint32_t height, uint32_t chroma, uint32_t depth, bool rgb) {
  isobit_format format{};
  format.width = width;
  format.height = height;
  format.chroma = chroma;
  format.depth = depth;
  if (rgb) {
    format.matrix = ISOBIT_MATRIX_RGB;
    format.range = ISOBIT_RANGE_FULL;
    format.transfer = ISOBIT_TRANSFER_SDR;
  }
  return format;
}

void StoredPlane::copy_to(void* first_row, int64_t pitch) const {
  for (int y = 0; y < rows; ++y)
    std::copy_n(&bytes[y * row_bytes], row_bytes, static_cast<std::byte*>(first_row) + y * pitch);
}

isobit_frame_desc StoredFrame::blank_desc() const {
  auto desc = api::sized<isobit_frame_desc>();
  desc.layout = layout;
  desc.flags = ISOBIT_IMPORT_CLAMP;
  desc.format = format;
  desc.plane_count = planes.size();
  return desc;
}

isobit_frame_desc StoredFrame::host_desc() const {
  isobit_frame_desc desc = blank_desc();
  for (size_t i = 0; i < planes.size(); ++i) {
    desc.planes[i].handle = std::bit_cast<uint64_t>(planes[i].bytes.data());
    desc.planes[i].pitch = static_cast<int64_t>(planes[i].row_bytes);
    desc.planes[i].allocation = planes[i].bytes.size();
  }
  return desc;
}

NoiseClip::NoiseClip(const isobit_format& format, uint32_t layout, int frames, uint32_t seed) {
  std::mt19937 random(seed);
  for (int i = 0; i < frames; ++i) {
    reference.push_back(make_noise(format, layout, random));
    distorted.push_back(make_noise(format, layout, random));
  }
}

void keep_until_release(isobit_frame_desc& desc, std::shared_ptr<const void> owner) {
  desc.user = new std::shared_ptr<const void>(std::move(owner));
  desc.on_release = [](void* user) { delete static_cast<std::shared_ptr<const void>*>(user); };
}

api::Options quick_options() {
  api::Options options;
  options.set("metric", "psnr").set("metric", "motion").set("threads", "2");
  return options;
}

isobit_scorer_desc scorer_desc(const isobit_format& format, uint32_t videos) {
  auto desc = api::sized<isobit_scorer_desc>();
  desc.videos = videos;
  desc.format = format;
  if (format.matrix == ISOBIT_MATRIX_RGB) {
    desc.format.matrix = ISOBIT_MATRIX_BT709;
    desc.format.range = ISOBIT_RANGE_LIMITED;
  }
  return desc;
}

api::Report score_clip(const api::Device& device, const NoiseClip& clip, const Importer& import) {
  api::Scorer scorer(device, quick_options(), scorer_desc(clip.reference.front().format));
  for (size_t i = 0; i < clip.reference.size(); ++i) {
    const api::Frame reference = import(clip.reference[i]);
    scorer.submit(reference, import(clip.distorted[i]));
  }
  return scorer.finish();
}

std::string digest_on_cpu(const NoiseClip& clip) {
  const api::Device cpu("cpu");
  const auto import = [&](const StoredFrame& frame) { return api::Frame(cpu, frame.host_desc()); };
  return score_clip(cpu, clip, import).result().digest;
}

void expect_same_bits(const api::Device& device, const NoiseClip& clip, const Importer& import) {
  const uint64_t host_copies = device.info().host_copies;
  const api::Report report = score_clip(device, clip, import);
  EXPECT_EQ(report.result().digest, digest_on_cpu(clip));
  EXPECT_THAT(api::strings(report.info().fallbacks), testing::IsEmpty());
  EXPECT_EQ(device.info().host_copies, host_copies);
}

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const api::Error& error) {
    return std::string(isobit_status_name(error.status())) + ": " + error.what();
  }
  return "";
}

}  // namespace isobit::test
