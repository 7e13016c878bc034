// Aligned host memory.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

namespace isobit {

// A cache line, and the widest vector.
inline constexpr size_t kAlignment = 64;

using Bytes = std::shared_ptr<std::byte>;

// Uninitialised memory, aligned to kAlignment. If there is no room, it throws a MemoryError that starts with
// `use`.
Bytes allocate_aligned(size_t size, std::string_view use = "the work on one frame");

// Copies past the caches, for data that only a device will read. `to` is aligned to kAlignment. The same
// thread must call finish_streaming() before it hands the data on.
void stream_copy(std::byte* to, const std::byte* from, size_t size);
void finish_streaming();

// Working memory that one thread reuses from call to call, so that hot paths do not allocate.
class Scratch {
 public:
  // Aligned to kAlignment, with arbitrary contents. Valid until reset().
  template <class T>
  T* take(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    return reinterpret_cast<T*>(take_bytes(count * sizeof(T)));
  }

  // Takes everything back, and keeps one block large enough for the most that was ever taken.
  void reset();

 private:
  std::byte* take_bytes(size_t size);

  Bytes block_;
  size_t capacity_ = 0;
  size_t used_ = 0;
  std::vector<Bytes> overflow_;
};

}  // namespace isobit
