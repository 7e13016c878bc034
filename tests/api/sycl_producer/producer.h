// A SYCL program's side of an import. The SYCL compiler builds it, and the test loads it at run time.
#pragma once

#include <cstddef>
#include <cstdint>

// Queues are sycl::queue*, and events sycl::event*. All that it gives lasts until reset().
struct SyclProducer {
  enum Kind : uint8_t { kDevice, kHost, kShared };
  // All are on one device, and all but kUnordered are in order. kForeign has a context of its own.
  enum Which : uint8_t { kFirst, kSecond, kForeign, kUnordered };

  void* (*queue)(Which which);
  std::byte* (*allocate)(Which which, Kind kind, size_t size);
  // `after` may be null. `from` is read when the copy runs.
  void* (*copy)(Which which, void* to, const void* from, size_t size, const void* after);
  void (*wait)(void* event);
  // Holds the queue up until reset(), or for that long at most.
  void* (*hold)(Which which, int milliseconds);
  void (*reset)();
};

extern "C" __attribute__((visibility("default"))) const SyclProducer* isobit_sycl_producer();
