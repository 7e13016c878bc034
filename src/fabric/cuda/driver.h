// The part of NVIDIA's driver API that the CUDA fabric uses, loaded at run time.
#pragma once

#include <cstddef>
#include <string>

#include "fabric/cuda/types.h"

namespace isobit::fabric::cuda {

// An entry point. Calling it throws DeviceError, with its name and the driver's reason, if it fails.
template <class... Args>
struct Call {
  void operator()(Args... args) const;

  const char* symbol;
  // An entry point that the driver lacks always fails.
  Result (*unchecked)(Args...) = [](Args...) { return kNotSupported; };
};

struct Driver {
  // Loads and initialises the driver once. Throws DeviceError if there is none that works.
  static const Driver& get();

  Call<unsigned> init{"cuInit"};
  Call<int*> version{"cuDriverGetVersion"};
  Call<int*> device_count{"cuDeviceGetCount"};
  Call<int*, int> device{"cuDeviceGet"};
  Call<char*, int, int> device_name{"cuDeviceGetName"};
  Call<char*, int> device_uuid{"cuDeviceGetUuid"};  // 16 bytes.
  Call<size_t*, int> device_memory{"cuDeviceTotalMem_v2"};
  Call<int*, int, int> device_attribute{"cuDeviceGetAttribute"};
  Call<ContextHandle*, int> retain_context{"cuDevicePrimaryCtxRetain"};
  Call<int> release_context{"cuDevicePrimaryCtxRelease_v2"};
  Call<ContextHandle> push_context{"cuCtxPushCurrent_v2"};
  Call<ContextHandle*> pop_context{"cuCtxPopCurrent_v2"};
  Call<Address*, size_t> allocate{"cuMemAlloc_v2"};
  Call<Address> free{"cuMemFree_v2"};
  Call<void**, size_t, unsigned> allocate_host{"cuMemHostAlloc"};
  Call<void*> free_host{"cuMemFreeHost"};
  Call<Address, const void*, size_t, StreamHandle> upload{"cuMemcpyHtoDAsync_v2"};
  Call<void*, Address, size_t, StreamHandle> download{"cuMemcpyDtoHAsync_v2"};
  Call<Address, Address, size_t, StreamHandle> copy{"cuMemcpyDtoDAsync_v2"};
  Call<Address, unsigned char, size_t, StreamHandle> fill{"cuMemsetD8Async"};
  Call<StreamHandle*, unsigned> create_stream{"cuStreamCreate"};
  Call<StreamHandle> destroy_stream{"cuStreamDestroy_v2"};
  Call<StreamHandle> wait_stream{"cuStreamSynchronize"};
  Call<ModuleHandle*, const void*, unsigned, int*, void**> load_module{"cuModuleLoadDataEx"};
  Call<ModuleHandle> unload_module{"cuModuleUnload"};
  Call<FunctionHandle*, ModuleHandle, const char*> find_function{"cuModuleGetFunction"};
  Call<FunctionHandle, int, int> set_function_attribute{"cuFuncSetAttribute"};
  Call<FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, StreamHandle,
       void**, void**>
      launch{"cuLaunchKernel"};

  // A driver that lacks any of the rest still scores host frames.
  Call<LibraryHandle*, const void*, int*, void**, unsigned, int*, void**, unsigned> load_library{
      "cuLibraryLoadData"};
  Call<LibraryHandle> unload_library{"cuLibraryUnload"};
  Call<KernelHandle*, LibraryHandle, const char*> find_kernel{"cuLibraryGetKernel"};
  Call<FunctionHandle*, KernelHandle> kernel_function{"cuKernelGetFunction"};
  Call<char*, int, int> pci_address{"cuDeviceGetPCIBusId"};
  Call<int*> context_device{"cuCtxGetDevice"};
  Call<StreamHandle> query_stream{"cuStreamQuery"};
  Call<StreamHandle, EventHandle, unsigned> stream_wait_event{"cuStreamWaitEvent"};
  Call<EventHandle*, unsigned> create_event{"cuEventCreate"};
  Call<EventHandle> destroy_event{"cuEventDestroy_v2"};
  Call<EventHandle, StreamHandle> record_event{"cuEventRecord"};
  Call<EventHandle> query_event{"cuEventQuery"};
  Call<EventHandle> wait_event{"cuEventSynchronize"};
  Call<unsigned, int*, void**, Address> pointer_attributes{"cuPointerGetAttributes"};
  Call<Address*, size_t*, Address> address_range{"cuMemGetAddressRange_v2"};
  Call<ArrayDescription*, ArrayHandle> describe_array{"cuArray3DGetDescriptor_v2"};
  Call<const Copy2d*, StreamHandle> copy_2d{"cuMemcpy2DAsync_v2"};
  Call<MemoryHandle*, const MemoryDescription*> import_memory{"cuImportExternalMemory"};
  Call<MemoryHandle> destroy_memory{"cuDestroyExternalMemory"};
  Call<Address*, MemoryHandle, const BufferMapping*> map_buffer{"cuExternalMemoryGetMappedBuffer"};
  Call<MipmapHandle*, MemoryHandle, const ArrayMapping*> map_mipmap{
      "cuExternalMemoryGetMappedMipmappedArray"};
  Call<ArrayHandle*, MipmapHandle, unsigned> mipmap_level{"cuMipmappedArrayGetLevel"};
  Call<MipmapHandle> destroy_mipmap{"cuMipmappedArrayDestroy"};
  Call<SemaphoreHandle*, const SemaphoreDescription*> import_semaphore{"cuImportExternalSemaphore"};
  Call<SemaphoreHandle> destroy_semaphore{"cuDestroyExternalSemaphore"};
  Call<const SemaphoreHandle*, const SemaphoreParameters*, unsigned, StreamHandle> wait_semaphores{
      "cuWaitExternalSemaphoresAsync"};
  Call<const SemaphoreHandle*, const SemaphoreParameters*, unsigned, StreamHandle> signal_semaphores{
      "cuSignalExternalSemaphoresAsync"};
  Call<ResourceHandle*, unsigned, unsigned, unsigned> register_gl_image{"cuGraphicsGLRegisterImage"};
  Call<ResourceHandle> unregister_resource{"cuGraphicsUnregisterResource"};
  Call<unsigned, ResourceHandle*, StreamHandle> map_resources{"cuGraphicsMapResources"};
  Call<unsigned, ResourceHandle*, StreamHandle> unmap_resources{"cuGraphicsUnmapResources"};
  Call<ArrayHandle*, ResourceHandle, unsigned, unsigned> resource_array{
      "cuGraphicsSubResourceGetMappedArray"};
};

// Returns the driver's reason and the result's number.
std::string describe(Result result);
[[noreturn]] void fail(const char* symbol, Result result);

template <class... Args>
void Call<Args...>::operator()(Args... args) const {
  if (const Result result = unchecked(args...); result != 0) fail(symbol, result);
}

}  // namespace isobit::fabric::cuda
