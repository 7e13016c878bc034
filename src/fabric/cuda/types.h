// The types and constants of NVIDIA's driver API that the CUDA fabric uses.
//
// They follow the CUDA Driver API reference, so no toolkit or header is needed to build.
#pragma once

#include <array>
#include <cstddef>

namespace isobit::fabric::cuda {

using Result = int;
using Address = unsigned long long;
using ContextHandle = struct OpaqueContext*;
using ModuleHandle = struct OpaqueModule*;
using LibraryHandle = struct OpaqueLibrary*;
using KernelHandle = struct OpaqueKernel*;
using FunctionHandle = struct OpaqueFunction*;
using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;
using ArrayHandle = struct OpaqueArray*;
using MipmapHandle = struct OpaqueMipmap*;
using MemoryHandle = struct OpaqueMemory*;
using SemaphoreHandle = struct OpaqueSemaphore*;
using ResourceHandle = struct OpaqueResource*;

// CUresult.
inline constexpr Result kInvalidValue = 1;
inline constexpr Result kInvalidContext = 201;
inline constexpr Result kInvalidHandle = 400;
inline constexpr Result kNotReady = 600;
inline constexpr Result kNotSupported = 801;

// CUdevice_attribute, CUfunction_attribute, CUjit_option, CUstream_flags and CUevent_flags.
inline constexpr int kMaxThreadsPerBlock = 1;
inline constexpr int kCapabilityMajor = 75;
inline constexpr int kCapabilityMinor = 76;
inline constexpr int kMaxSharedMemoryOptIn = 97;
inline constexpr int kFunctionMaxDynamicShared = 8;
inline constexpr int kFunctionSharedPercent = 9;
inline constexpr int kJitErrorLog = 5;
inline constexpr int kJitErrorLogSize = 6;
inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kEventWithoutTiming = 2;

// CUpointer_attribute and CUmemorytype.
inline constexpr int kPointerContext = 1;
inline constexpr int kPointerMemoryType = 2;
inline constexpr int kPointerIsManaged = 8;
inline constexpr int kPointerDevice = 9;
inline constexpr int kPointerRangeStart = 11;
inline constexpr int kPointerRangeSize = 12;
inline constexpr unsigned kDeviceMemory = 2;
inline constexpr unsigned kArrayMemory = 3;

// CUarray_format. The normalised ones have 1, 2 and 4 channels of 8 bits, then of 16.
inline constexpr int kUnsigned8 = 1;
inline constexpr int kUnsigned16 = 2;
inline constexpr int kUnsigned32 = 3;
inline constexpr int kUnorm1010102 = 0x50;
inline constexpr int kUnorm8x1 = 0xc0;
inline constexpr int kUnorm16x4 = 0xc5;

// Types and flags of external memory, external semaphores and GL images.
inline constexpr int kOpaqueFd = 1;
inline constexpr unsigned kDedicatedMemory = 1;
inline constexpr int kTimelineSemaphoreFd = 9;
inline constexpr unsigned kGlTexture2d = 0x0de1;
inline constexpr unsigned kReadOnly = 1;

// CUDA_MEMCPY2D.
struct Copy2d {
  struct Side {
    size_t x_bytes = 0;
    size_t y = 0;
    unsigned type = 0;
    void* host = nullptr;
    Address address = 0;
    ArrayHandle array = nullptr;
    size_t pitch = 0;
  };

  Side from;
  Side to;
  size_t row_bytes = 0;
  size_t rows = 0;
};

// CUDA_ARRAY3D_DESCRIPTOR.
struct ArrayDescription {
  size_t width = 0;
  size_t height = 0;
  size_t depth = 0;
  int format = 0;
  unsigned channels = 0;
  unsigned flags = 0;
};

// A union, whose largest member is two pointers.
struct alignas(void*) SystemHandle {
  int fd = -1;
  std::array<int, 3> rest = {};
};

using Reserved = std::array<unsigned, 16>;

// CUDA_EXTERNAL_MEMORY_HANDLE_DESC.
struct MemoryDescription {
  int type = 0;
  SystemHandle handle;
  unsigned long long size = 0;
  unsigned flags = 0;
  Reserved reserved = {};
};

// CUDA_EXTERNAL_MEMORY_BUFFER_DESC.
struct BufferMapping {
  unsigned long long offset = 0;
  unsigned long long size = 0;
  unsigned flags = 0;
  Reserved reserved = {};
};

// CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC.
struct ArrayMapping {
  unsigned long long offset = 0;
  ArrayDescription array;
  unsigned levels = 0;
  Reserved reserved = {};
};

// CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC.
struct SemaphoreDescription {
  int type = 0;
  SystemHandle handle;
  unsigned flags = 0;
  Reserved reserved = {};
};

// CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS and _SIGNAL_PARAMS, which differ only in what a timeline leaves zero.
struct SemaphoreParameters {
  unsigned long long value = 0;
  std::array<unsigned, 34> rest = {};
};

}  // namespace isobit::fabric::cuda
