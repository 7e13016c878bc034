// The calls of FFmpeg's libvmaf_cuda filter.
#include "fabric/cuda/cuda.h"

#include <cstdlib>

#include "handles.h"

struct VmafCudaState {
  void* context;
};

using namespace isobit;
using namespace isobit::libvmaf;

namespace {

// $ISOBIT_FABRIC may give the emulator, or say which device; any other fabric could not read the pictures.
engine::FabricName stand_in() {
  const engine::FabricName named = compat::choose_fabric({});
  return named.kind == "emulator" || named.kind == "cuda" ? named : engine::FabricName{"cuda"};
}

}  // namespace

int vmaf_cuda_state_init(VmafCudaState** cu_state, VmafCudaConfiguration cfg) {
  return guard([&] {
    VmafCudaState*& made = *required(cu_state, "the place for the state");
    if (stand_in().kind == "cuda" && fabric::cuda::device_count() == 0)
      throw DeviceError("there is no CUDA device");
    made = static_cast<VmafCudaState*>(std::malloc(sizeof *made));
    if (made == nullptr) throw std::bad_alloc();
    made->context = cfg.cu_ctx;
  });
}

int vmaf_cuda_import_state(VmafContext* vmaf, VmafCudaState* cu_state) {
  return guard([&] {
    compat::Scorer& scorer = required(vmaf, "the context")->scorer;
    void* context = required(cu_state, "the state")->context;
    const engine::FabricName name = stand_in();
    scorer.use_device(context != nullptr && name.kind == "cuda"
                          ? fabric::cuda::open_around({.context = context})
                          : engine::open_named(name, scorer.threads()));
  });
}

int vmaf_cuda_preallocate_pictures(VmafContext* vmaf, VmafCudaPictureConfiguration cfg) {
  return guard([&] {
    const compat::Scorer& scorer = required(vmaf, "the context")->scorer;
    const auto& [width, height, depth, layout] = cfg.pic_params;
    const Format format = format_of(layout, depth, width, height);
    const bool on_device = cfg.pic_prealloc_method == VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_DEVICE;
    if (on_device && !scorer.device()) throw UsageError("no CUDA state has been imported");
    vmaf->device_pool = on_device ? std::make_shared<DevicePool>(scorer.device(), format) : nullptr;
    vmaf->preallocated = format;
  });
}

int vmaf_cuda_fetch_preallocated_picture(VmafContext* vmaf, VmafPicture* pic) {
  if (vmaf == nullptr || !vmaf->device_pool) return vmaf_fetch_preallocated_picture(vmaf, pic);
  return guard([&] { vmaf->device_pool->issue_to(*required(pic, "the picture")); });
}
