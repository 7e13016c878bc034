#include "cuda_support.h"

#include <algorithm>
#include <bit>

#include "base/integer.h"
#include "support/gpus.h"

namespace isobit::test {
namespace {

constexpr unsigned kHostMemory = 1;

std::shared_ptr<cuda::OpaqueArray> make_array(const cuda::SharedContext& context, const StoredPlane& plane,
                                              bool wide) {
  const cuda::ArrayDescription description{.width = plane.row_bytes / plane.texel_bytes,
                                           .height = static_cast<size_t>(plane.rows),
                                           .format = wide ? cuda::kUnsigned16 : cuda::kUnsigned8,
                                           .channels = plane.texel_bytes / (wide ? 2U : 1U)};
  cuda::ArrayHandle array = nullptr;
  call_cuda("cuArray3DCreate_v2", &array, &description);
  return {array, [context](cuda::ArrayHandle owned) {
            const cuda::Current current(context);
            call_cuda("cuArrayDestroy", owned);
          }};
}

}  // namespace

CudaFrame::CudaFrame(const cuda::SharedContext& context, const StoredFrame& like, uint32_t memory,
                     size_t padding)
    : desc(like.blank_desc()) {
  desc.memory = memory;
  const cuda::Current driver(context);
  for (const StoredPlane& stored : like.planes) {
    isobit_plane& named = desc.planes[planes_.size()];
    Plane& plane =
        planes_.emplace_back(Plane{nullptr, {}, stored.row_bytes, static_cast<size_t>(stored.rows)});
    if (memory == ISOBIT_MEMORY_CUDA_ARRAY) {
      const auto array = make_array(context, stored, like.format.depth > 8);
      plane.owner = array;
      plane.place = {.type = cuda::kArrayMemory, .array = array.get()};
      named.handle = std::bit_cast<uint64_t>(array.get());
      desc.flags |= ISOBIT_IMPORT_ALLOW_COPY;
      const cuda::Copy2d upload{{.type = kHostMemory,
                                 .host = const_cast<std::byte*>(stored.bytes.data()),
                                 .pitch = stored.row_bytes},
                                plane.place,
                                plane.row_bytes,
                                plane.rows};
      driver->copy_2d(&upload, nullptr);
    } else {
      // It ends with the last row, so that compute-sanitizer sees any read beyond that.
      const size_t pitch = round_up<size_t>(stored.row_bytes, 16) + padding;
      std::vector<std::byte> bytes(padding + pitch * (stored.rows - 1) +
                                   (padding % 16 == 0 ? pitch - padding : stored.row_bytes));
      stored.copy_to(&bytes[padding], static_cast<int64_t>(pitch));
      const std::shared_ptr<const fabric::Buffer> buffer = cuda::CudaBuffer::allocate(context, bytes.size());
      const cuda::Address address = cuda::CudaBuffer::address(*buffer);
      plane.owner = buffer;
      plane.place = {.type = cuda::kDeviceMemory, .address = address + padding, .pitch = pitch};
      named.handle = plane.place.address;
      named.pitch = static_cast<int64_t>(pitch);
      driver->upload(address, bytes.data(), bytes.size(), nullptr);
    }
    driver->wait_stream(nullptr);
  }
}

void CudaFrame::copy_from(const CudaFrame& source, cuda::StreamHandle stream) const {
  for (size_t i = 0; i < planes_.size(); ++i) {
    const cuda::Copy2d copy{source.planes_[i].place, planes_[i].place, planes_[i].row_bytes, planes_[i].rows};
    if (desc.memory == ISOBIT_MEMORY_CUDA_ARRAY) {
      cuda::Driver::get().copy_2d(&copy, stream);
    } else {
      // A 2D copy may refuse an odd pitch.
      call_cuda("cuMemcpyDtoDAsync_v2", copy.to.address, copy.from.address,
                copy.to.pitch * (copy.rows - 1) + copy.row_bytes, stream);
    }
  }
}

void CudaTest::SetUp() {
  if (api::Device::count("cuda") == 0 && !test::has_nvidia_gpu()) GTEST_SKIP() << "there is no CUDA device";
  device_ = api::Device("cuda");
  context_ = std::make_shared<cuda::Context>(0);
  current_.emplace(context_);
}

api::Device CudaTest::open_around(cuda::ContextHandle context, cuda::StreamHandle stream) const {
  auto around = api::sized<isobit_context>();
  around.context = context;
  around.queue = stream;
  return {"cuda", around};
}

Importer CudaTest::importer(uint32_t memory, size_t padding) const {
  return [this, memory, padding](const StoredFrame& stored) {
    const auto frame = std::make_shared<CudaFrame>(context_, stored, memory, padding);
    isobit_frame_desc desc = frame->desc;
    keep_until_release(desc, frame);
    return api::Frame(device_, desc);
  };
}

std::string CudaTest::refusal(const isobit_frame_desc& desc) const {
  return failure_of([&] { const api::Frame frame(device_, desc); });
}

std::string describe(const NoiseClip& clip) {
  return fmt::format("layout {}, {} bits", clip.reference[0].layout, clip.reference[0].format.depth);
}

std::vector<NoiseClip> clips_for_images() {
  return {NoiseClip(make_format(131, 75), ISOBIT_LAYOUT_SEMI_PLANAR),
          NoiseClip(make_format(131, 75, ISOBIT_CHROMA_420, 10), ISOBIT_LAYOUT_SEMI_PLANAR),
          NoiseClip(make_format(131, 75, ISOBIT_CHROMA_444, 12)),
          NoiseClip(make_format(131, 75, ISOBIT_CHROMA_444), ISOBIT_LAYOUT_VUYX)};
}

StoredFrame blank(StoredFrame frame) {
  for (StoredPlane& plane : frame.planes) std::ranges::fill(plane.bytes, std::byte{0});
  return frame;
}

}  // namespace isobit::test
