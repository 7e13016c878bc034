/* Motion search, VP9's inverse DCT, SSE and BLAKE3, on host memory. Every fabric gives the same bits;
 * docs/internals/kernels.md has the definitions. A call returns when its results are there. If it runs out of
 * memory midway, it may have written some of them. */
#ifndef ISOBIT_KERNELS_H
#define ISOBIT_KERNELS_H

#include "isobit/report.h"

/* Threads and devices to run them on. Its calls are thread-safe. */
typedef struct isobit_kernels isobit_kernels;

typedef struct isobit_kernels_desc {
  uint32_t size;
  uint32_t threads;   /* Up to 1024. 0 for one on each core. */
  const char* fabric; /* As --fabric takes it. NULL for "auto", which places each call by its cost. */
} isobit_kernels_desc;

/* `desc` may be NULL. */
ISOBIT_API isobit_status isobit_kernels_create(const isobit_kernels_desc* desc, isobit_kernels** kernels);
ISOBIT_API void isobit_kernels_release(isobit_kernels* kernels);

/* Its strings last until the next isobit_kernels_describe() of that handle, or its release. */
typedef struct isobit_kernels_info {
  uint32_t size;
  uint32_t threads;
  isobit_strings steps;     /* Such as "search=cuda:0": one for each fabric that has run a step. */
  isobit_strings fallbacks; /* What a device should have run and did not, and why. */
} isobit_kernels_info;

ISOBIT_API isobit_status isobit_kernels_describe(isobit_kernels* kernels, isobit_kernels_info* info);

/* Two planes of one size. Addresses and pitches are in bytes, and suit the type of sample. */
typedef struct isobit_plane_pair {
  const void* first;
  int64_t first_pitch;
  const void* second;
  int64_t second_pitch;
  uint32_t width; /* 1 to 16384 */
  uint32_t height;
} isobit_plane_pair;

typedef struct isobit_search_desc {
  uint32_t size;
  uint32_t block; /* The side, in samples. 0 for 16. Only 8 and 16 run on a device. */
  uint32_t range; /* 0 to 127 samples each way. */
} isobit_search_desc;

/* The first plane's block at (X, Y) is most like the second's at (X + x, Y + y). */
typedef struct isobit_match {
  int16_t x;
  int16_t y;
  uint32_t cost; /* The sum of absolute differences. */
} isobit_match;

/* The pairs have 8-bit samples and one size. There is a match for each block, whole or partial, of each pair
 * in turn, row by row. `match_count` must be what the first call gives. */
ISOBIT_API isobit_status isobit_search_count(const isobit_search_desc* desc, const isobit_plane_pair* pairs,
                                             size_t pair_count, size_t* match_count);
ISOBIT_API isobit_status isobit_search(isobit_kernels* kernels, const isobit_search_desc* desc,
                                       const isobit_plane_pair* pairs, size_t pair_count,
                                       isobit_match* matches, size_t match_count);

typedef struct isobit_dct_blocks {
  uint32_t size;
  uint32_t across; /* Blocks in a row of `samples`. 0 for 1. */
  size_t count;
  const int16_t* coefficients; /* 64 for each block. F(v, u), with v the vertical frequency, is at 8v + u. */
  const uint8_t* ends; /* VP9's eob of each: 0 leaves it alone, 1 reads F(0, 0), and more reads all. */
  uint8_t* samples;    /* The prediction, updated in place. */
  int64_t pitch;       /* 0 for 8 * across. */
} isobit_dct_blocks;

ISOBIT_API isobit_status isobit_inverse_dct_add(isobit_kernels* kernels, const isobit_dct_blocks* blocks);

/* The sum of squared differences of each pair. `depth` is 8 to 16. Above 8 a sample is a uint16_t, all of
 * whose bits count. */
ISOBIT_API isobit_status isobit_sse(isobit_kernels* kernels, uint32_t depth, const isobit_plane_pair* pairs,
                                    size_t count, uint64_t* sums);

typedef struct isobit_message {
  const void* data;
  size_t length;
} isobit_message;

typedef struct isobit_blake3_digest {
  uint8_t bytes[32];
} isobit_blake3_digest;

ISOBIT_API isobit_status isobit_blake3(isobit_kernels* kernels, const isobit_message* messages, size_t count,
                                       isobit_blake3_digest* digests);

/* Hashes one message that comes in pieces. It belongs to one thread at a time. */
typedef struct isobit_blake3_stream isobit_blake3_stream;

ISOBIT_API isobit_status isobit_blake3_stream_create(isobit_kernels* kernels, isobit_blake3_stream** stream);
ISOBIT_API isobit_status isobit_blake3_stream_update(isobit_blake3_stream* stream, const void* data,
                                                     size_t length);
/* Of everything so far. More may follow. */
ISOBIT_API isobit_status isobit_blake3_stream_digest(const isobit_blake3_stream* stream,
                                                     isobit_blake3_digest* digest);
ISOBIT_API void isobit_blake3_stream_release(isobit_blake3_stream* stream);

#endif
