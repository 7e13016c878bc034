/* Frames in the caller's memory or a pool's. Their calls are thread-safe. */
#ifndef ISOBIT_FRAME_H
#define ISOBIT_FRAME_H

#include "isobit/device.h"

enum { ISOBIT_CHROMA_420 = 0, ISOBIT_CHROMA_422 = 1, ISOBIT_CHROMA_444 = 2, ISOBIT_CHROMA_400 = 3 };

/* An unstated range is limited. A frame's other unstated tags are the scorer's, and the scorer's are those of
 * the first reference frame, or else BT.709 and SDR. RGB must state its matrix, range and transfer. */
enum {
  ISOBIT_MATRIX_UNSTATED = 0,
  ISOBIT_MATRIX_BT709 = 1,
  ISOBIT_MATRIX_BT601 = 2,
  ISOBIT_MATRIX_BT2020 = 3,
  ISOBIT_MATRIX_RGB = 4, /* The samples are R, G and B, at 4:4:4 and full range. */
  ISOBIT_MATRIX_ICTCP = 5
};
enum { ISOBIT_RANGE_UNSTATED = 0, ISOBIT_RANGE_LIMITED = 1, ISOBIT_RANGE_FULL = 2 };
enum {
  ISOBIT_TRANSFER_UNSTATED = 0,
  ISOBIT_TRANSFER_SDR = 1, /* BT.1886's curve for Y'CbCr, and sRGB's for RGB */
  ISOBIT_TRANSFER_PQ = 2,
  ISOBIT_TRANSFER_HLG = 3,
  ISOBIT_TRANSFER_SRGB = 4,
  ISOBIT_TRANSFER_GAMMA22 = 5,
  ISOBIT_TRANSFER_GAMMA28 = 6,
  ISOBIT_TRANSFER_LINEAR = 7
};
enum {
  ISOBIT_PRIMARIES_UNSTATED = 0,
  ISOBIT_PRIMARIES_BT709 = 1,
  ISOBIT_PRIMARIES_BT601_625 = 2,
  ISOBIT_PRIMARIES_BT601_525 = 3,
  ISOBIT_PRIMARIES_BT2020 = 4,
  ISOBIT_PRIMARIES_P3 = 5 /* With the white of D65 */
};
/* Where a subsampled chroma sample lies among its luma samples. If it is unstated, scaling takes it for
 * centred. */
enum {
  ISOBIT_SITING_UNSTATED = 0,
  ISOBIT_SITING_LEFT = 1,
  ISOBIT_SITING_CENTRE = 2,
  ISOBIT_SITING_TOP_LEFT = 3,
  ISOBIT_SITING_TOP = 4,
  ISOBIT_SITING_BOTTOM_LEFT = 5,
  ISOBIT_SITING_BOTTOM = 6
};

/* What a picture is, however it is stored. Chroma sizes round up. */
typedef struct isobit_format {
  uint32_t width; /* 1 to 16384 */
  uint32_t height;
  uint32_t chroma; /* ISOBIT_CHROMA_... */
  uint32_t depth;  /* 8 to 16. A sample above it is an error; see ISOBIT_IMPORT_CLAMP. */
  uint32_t matrix;
  uint32_t range;
  uint32_t transfer;
  uint32_t primaries;
  uint32_t siting;
  uint32_t reserved[3];
} isobit_format;

/* How it is stored. Above 8 bits, words are little-endian. */
enum {
  ISOBIT_LAYOUT_PLANAR = 0,      /* A plane for each component; samples in the low bits */
  ISOBIT_LAYOUT_PLANAR_HIGH = 1, /* The same in the high bits of 16 */
  ISOBIT_LAYOUT_SEMI_PLANAR = 2, /* Y, then Cb and Cr in turn; high bits. NV12, NV16, NV24, P010 to P416 */
  ISOBIT_LAYOUT_YUYV = 3,        /* 4:2:2; high bits. YUYV, Y210, Y212 */
  ISOBIT_LAYOUT_UYVY = 4,        /* 4:2:2 at 8 bits */
  ISOBIT_LAYOUT_V210 = 5,        /* 4:2:2 at 10 bits */
  ISOBIT_LAYOUT_AYUV = 6,        /* 4:4:4 at 8 bits: the bytes A, Y, Cb, Cr */
  ISOBIT_LAYOUT_VUYX = 7, /* 4:4:4 at 8 bits: the bytes Cr, Cb, Y, X, which DXGI and VA-API call AYUV */
  ISOBIT_LAYOUT_Y410 = 8, /* 4:4:4 at 10 bits */
  ISOBIT_LAYOUT_XV36 = 9, /* 4:4:4 at 12 bits */
  ISOBIT_LAYOUT_RGB = 10, /* With ISOBIT_MATRIX_RGB. Alpha is ignored. */
  ISOBIT_LAYOUT_RGBA = 11,
  ISOBIT_LAYOUT_BGRA = 12
};

/* The DRM format modifiers that are read. Others are refused. */
#define ISOBIT_MODIFIER_LINEAR UINT64_C(0)
#define ISOBIT_MODIFIER_INTEL_Y_TILED UINT64_C(0x0100000000000002)
#define ISOBIT_MODIFIER_INTEL_4_TILED UINT64_C(0x0100000000000009)

/* How Vulkan's memory was made. */
enum { ISOBIT_PLANE_OPTIMAL_TILING = 1 << 0, ISOBIT_PLANE_DEDICATED = 1 << 1 };

typedef struct isobit_plane {
  uint64_t handle;     /* Borrowed until the frame's release. */
  int32_t fd;          /* Borrowed for the call. */
  uint32_t flags;      /* ISOBIT_PLANE_... */
  uint64_t offset;     /* To the first row, in bytes. */
  int64_t pitch;       /* In bytes; negative on the host only. Arrays, images and textures need none. */
  uint64_t allocation; /* Its size from `handle`, or 0 if unknown. A file descriptor's must be given. */
  uint64_t modifier;
  uint32_t image_layout; /* The VkImageLayout that an image has, and keeps. */
  uint32_t image_plane;  /* 0 for a whole image; n + 1 for VK_IMAGE_ASPECT_PLANE_n_BIT. */
  /* Signalled once the plane is written. Borrowed for the call, but a VkSemaphore until the release. With
   * none, the first plane's counts; with none there either, a dma-buf's implicit fences. */
  isobit_sync acquire;
  uint64_t reserved[3];
} isobit_plane;

enum {
  /* Lets memory that no program can read, such as an array, be copied on the device. Never through the host.
   */
  ISOBIT_IMPORT_ALLOW_COPY = 1 << 0,
  /* Clamps samples above the depth. Without it, such a sample fails the import of host memory. In a device's
   * memory it fails the scorer, in the call that collects the frame's scores. */
  ISOBIT_IMPORT_CLAMP = 1 << 1
};

/* Runs once, when the last reference is gone and every reader has run, after the release fences are signalled
 * or queued; never for an import that failed. It runs inside the call that drops the last reference, which
 * may be a scorer's, so it must not call that scorer. */
typedef void (*isobit_release_fn)(void* user);

typedef struct isobit_frame_desc {
  uint32_t size;
  uint32_t memory; /* ISOBIT_MEMORY_... */
  uint32_t layout; /* ISOBIT_LAYOUT_... */
  uint32_t flags;  /* ISOBIT_IMPORT_... */
  isobit_format format;
  uint64_t plane_count;
  isobit_plane planes[4];
  const char* label;       /* Names the input in refusals. May be NULL. */
  const char* pci_address; /* Of the GPU that exported the memory. May be NULL. */
  isobit_release_fn on_release;
  void* user;
} isobit_frame_desc;

/* Counts references. It may feed any number of scorers, each of which holds it for as long as it needs. */
typedef struct isobit_frame isobit_frame;

/* The producer leaves the memory alone from its acquire fences until the release. `device` may be NULL for
 * host memory, and a host frame suits every scorer. This never waits: a device waits for its own kinds of
 * fence later, and any other fence that is pending gives ISOBIT_BUSY. */
ISOBIT_API isobit_status isobit_frame_import(isobit_device* device, const isobit_frame_desc* desc,
                                             isobit_frame** frame);
/* The same, but if it is busy, waits for the fences and tries once more. A timeout of 0 means 10 s. */
ISOBIT_API isobit_status isobit_frame_import_wait(isobit_device* device, const isobit_frame_desc* desc,
                                                  uint64_t timeout_ns, isobit_frame** frame);
/* Adds a reference, and returns `frame`. */
ISOBIT_API isobit_frame* isobit_frame_retain(isobit_frame* frame);
/* The last one waits for a copy that the import queued on the device, and so for its acquire fences. */
ISOBIT_API void isobit_frame_release(isobit_frame* frame);

/* Gives a fence that is signalled at the frame's release. `kind` names a host fence, a CUDA or SYCL event,
 * all of which are made here, or the caller's timeline and its value. An event is not recorded until the
 * release, and a stream would not wait for it before, so queue that wait from the release callback. */
ISOBIT_API isobit_status isobit_frame_release_fence(isobit_frame* frame, const isobit_sync* kind,
                                                    isobit_fence** fence);

/* Frames that are allocated once. Those in use outlive it. */
typedef struct isobit_pool isobit_pool;

typedef struct isobit_pool_desc {
  uint32_t size;
  uint32_t count; /* Leave room for isobit_scorer_info's `most_held`. */
  isobit_format format;
  uint32_t layout;
  uint32_t on_host; /* 1 for host memory that the device uploads directly. Implied without a GPU. */
  uint32_t flags;   /* ISOBIT_IMPORT_..., for each frame that is published. */
} isobit_pool_desc;

/* `device` may be NULL. */
ISOBIT_API isobit_status isobit_pool_create(isobit_device* device, const isobit_pool_desc* desc,
                                            isobit_pool** pool);
ISOBIT_API void isobit_pool_release(isobit_pool* pool);
/* Gives a frame that nothing reads, or ISOBIT_BUSY, and says in `where` how to write it. */
ISOBIT_API isobit_status isobit_pool_take(isobit_pool* pool, isobit_frame_desc* where, isobit_frame** frame);
/* Makes a pool's frame fit to score, once, before it is shared. `written` is its acquire fence, or NULL. Busy
 * as an import is. */
ISOBIT_API isobit_status isobit_frame_publish(isobit_frame* frame, const isobit_sync* written);

#endif
