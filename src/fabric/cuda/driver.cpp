#include "fabric/cuda/driver.h"

#include "base/error.h"
#include "base/library.h"

namespace isobit::fabric::cuda {
namespace {

const Library& library() {
  static const Library loaded("libcuda.so.1");
  return loaded;
}

template <class... Args>
void bind_if_present(Call<Args...>& call) try {
  library().bind(call.unchecked, call.symbol);
} catch (const Error&) {
  // The driver lacks this function, and a call of it reports that.
}

Driver load() {
  Driver d;
  try {
    const auto bind = [](auto&... calls) { (library().bind(calls.unchecked, calls.symbol), ...); };
    bind(d.init, d.version, d.device_count, d.device, d.device_name, d.device_uuid, d.device_memory,
         d.device_attribute, d.retain_context, d.release_context, d.push_context, d.pop_context, d.allocate,
         d.free, d.allocate_host, d.free_host, d.upload, d.download, d.copy, d.fill, d.create_stream,
         d.destroy_stream, d.wait_stream, d.load_module, d.unload_module, d.find_function,
         d.set_function_attribute, d.launch);
  } catch (const Error& error) {
    throw DeviceError("no usable NVIDIA driver ({})", error.what());
  }
  const auto offer = [](auto&... calls) { (bind_if_present(calls), ...); };
  offer(d.load_library, d.unload_library, d.find_kernel, d.kernel_function, d.pci_address, d.context_device,
        d.query_stream, d.stream_wait_event, d.create_event, d.destroy_event, d.record_event, d.query_event,
        d.wait_event, d.pointer_attributes, d.address_range, d.describe_array, d.copy_2d, d.import_memory,
        d.destroy_memory, d.map_buffer, d.map_mipmap, d.mipmap_level, d.destroy_mipmap, d.import_semaphore,
        d.destroy_semaphore, d.wait_semaphores, d.signal_semaphores, d.register_gl_image,
        d.unregister_resource, d.map_resources, d.unmap_resources, d.resource_array);
  d.init(0);
  return d;
}

}  // namespace

const Driver& Driver::get() {
  static const Driver driver = load();
  return driver;
}

std::string describe(Result result) {
  Result (*error_string)(Result, const char**) = nullptr;
  library().bind(error_string, "cuGetErrorString");
  const char* reason = nullptr;
  error_string(result, &reason);
  return fmt::format("{} (CUDA error {})", reason != nullptr ? reason : "unknown cause", result);
}

void fail(const char* symbol, Result result) { throw DeviceError("{}: {}", symbol, describe(result)); }

}  // namespace isobit::fabric::cuda
