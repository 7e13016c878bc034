// The C interface of the SYCL module. The two sides are built by different compilers, so nothing of C++ and
// no exception crosses it. Any change here takes a new version.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

enum : uint32_t { kIsobitSyclVersion = 1 };  // NOLINT(performance-enum-size)

// A context with one in-order queue.
struct IsobitSyclDevice;
// A translated program.
struct IsobitSyclProgram;
// A sycl::event.
struct IsobitSyclEvent;

// The texts live as long as the device.
struct IsobitSyclDescription {
  const char* name;
  const char* driver;
  const char* pci_address;  // Empty if unknown.
  const char* uuid;         // 16 bytes, or null.
  uint64_t memory_bytes;
  uint64_t largest_allocation;
  uint64_t local_bytes;
  uint64_t threads;
  int32_t index;  // -1 for a caller's device that has none.
  bool is_gpu;
  bool takes_dma_bufs;
};

// Where a pointer leads.
struct IsobitSyclAllocation {
  bool in_context;
  bool on_other_device;
  uint64_t start;
  uint64_t size;  // 0 if the driver cannot say.
};

// It is null on success. Otherwise it is the reason, which lasts until this thread's next call.
using IsobitSyclError = const char*;

// Every function is thread-safe.
struct IsobitSyclModule {
  // Returns null if no program has that name. `hash` becomes the SHA-256 of its source, in hexadecimal.
  const IsobitSyclProgram* (*find_program)(const char* name, const char** hash);

  IsobitSyclError (*count_devices)(int* count);
  // Opens the device and context of `around`, a sycl::queue, or if that is null the device of that index.
  IsobitSyclError (*open)(int index, void* around, IsobitSyclDevice** device,
                          IsobitSyclDescription* description);
  void (*close)(IsobitSyclDevice* device);

  // Gives null if no memory is left.
  void* (*allocate)(IsobitSyclDevice* device, size_t size, bool on_host);
  void (*free)(IsobitSyclDevice* device, void* memory);
  IsobitSyclError (*locate)(IsobitSyclDevice* device, const void* pointer, IsobitSyclAllocation* allocation);
  // The descriptor stays open until the memory is unmapped.
  IsobitSyclError (*map_dma_buf)(IsobitSyclDevice* device, int fd, size_t size, void** memory);
  void (*unmap_dma_buf)(IsobitSyclDevice* device, void* memory);

  IsobitSyclError (*copy)(IsobitSyclDevice* device, void* to, const void* from, size_t size);
  IsobitSyclError (*clear)(IsobitSyclDevice* device, void* memory, size_t size);
  IsobitSyclError (*launch)(IsobitSyclDevice* device, const IsobitSyclProgram* program, const uint32_t* grid,
                            void* const* buffers, const uint32_t* scalars);

  // A copy of the sycl::event `original`, or if that is null an event that is complete.
  IsobitSyclError (*make_event)(const void* original, IsobitSyclEvent** event);
  void (*free_event)(IsobitSyclEvent* event);
  // Queues an empty kernel behind `after`, and sets `done` to its event. Either may be null.
  IsobitSyclError (*join)(IsobitSyclDevice* device, const IsobitSyclEvent* after, IsobitSyclEvent* done);
  // Sets `done` to an event behind what the queue that the device was opened around now holds.
  IsobitSyclError (*follow_caller)(IsobitSyclDevice* device, IsobitSyclEvent* done);
  // These also report any failure of the device's earlier commands.
  IsobitSyclError (*poll)(IsobitSyclDevice* device, const IsobitSyclEvent* event, bool* complete);
  IsobitSyclError (*wait)(IsobitSyclDevice* device, const IsobitSyclEvent* event);
};

// This is the module's one export. It returns null if the module has another version.
__attribute__((visibility("default"))) const IsobitSyclModule* isobit_sycl_module(uint32_t version);
}
