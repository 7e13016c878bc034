#include "base/memory.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/integer.h"
#include "base/shortage.h"

namespace isobit {

Bytes allocate_aligned(size_t size, std::string_view use) {
  require_memory(size, use);
  // Faulting in small pages is a large part of a short run on many threads, so large blocks ask for huge
  // ones. The last is completed only if that wastes little.
  constexpr size_t kHugePage = 2 << 20;
  if (const size_t rest = -size % kHugePage; rest <= size / 16) size += rest;
  const std::align_val_t alignment{size >= kHugePage ? kHugePage : kAlignment};
  auto* block = static_cast<std::byte*>(::operator new(size, alignment, std::nothrow));
  if (block == nullptr) run_out_of_memory(size, use);
  if (size >= kHugePage) ::madvise(block, size - size % kHugePage, MADV_HUGEPAGE);
  return {block, [alignment](std::byte* bytes) { ::operator delete(bytes, alignment); }};
}

void stream_copy(std::byte* to, const std::byte* from, size_t size) {
  size_t done = 0;
#ifdef __SSE2__
  for (; done < size - size % kAlignment; done += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
  }
#endif
  std::memcpy(to + done, from + done, size - done);
}

void finish_streaming() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

std::byte* Scratch::take_bytes(size_t size) {
#ifdef __SANITIZE_ADDRESS__
  // AddressSanitizer sees an overrun only at the end of an allocation.
  return overflow_.emplace_back(allocate_aligned(size)).get();
#else
  const size_t start = used_;
  used_ += round_up(size, kAlignment);
  if (used_ <= capacity_) return block_.get() + start;
  return overflow_.emplace_back(allocate_aligned(size)).get();
#endif
}

void Scratch::reset() {
  overflow_.clear();
  if (used_ > capacity_) {
    block_ = allocate_aligned(used_);
    capacity_ = used_;
  }
  used_ = 0;
}

}  // namespace isobit
