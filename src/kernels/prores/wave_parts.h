// What the two programs of the WAVE body share.
//
// A frame's table has its two matrices of weights, and then four words for each slice:
//   where its luma starts in the input;
//   the bytes of Y, and those of Cb, in 16 bits each;
//   the bytes of Cr, and the scale;
//   its column of macroblocks in 12 bits, the logarithm of its width in 3, whether it is of a field in 1, and
//   its first row.
//
// The coefficients pass between the programs in rounds of four words. A word has a coefficient's place in its
// high half and its value in the low one. The rounds of 32 neighbouring slices are interleaved, so that a
// wave stores them in one piece. Round 0 of a component holds only the number of its rounds.
#pragma once

#include <cstdint>
#include <vector>

#include "wave/builder.h"

namespace isobit::kernels::prores {

inline constexpr uint32_t kWeightBytes = 128, kEntryBytes = 16;
inline constexpr uint32_t kInterleaved = 32, kRoundBytes = 16, kRoundStep = kInterleaved * kRoundBytes;
inline constexpr uint32_t kNoCoefficient = 0xffff0000;
inline constexpr uint32_t kCodewordThreads = 128;

// The arguments that both programs start with. Axis 1 of their grids is the frame.
struct BatchArguments {
  wave::U32 table() const { return wave::group_id(1) * table_bytes; }

  wave::Memory input = wave::Memory::input();
  wave::U32 slices = wave::argument();
  wave::U32 table_bytes = wave::argument();
  wave::U32 chroma_shift = wave::argument();
  // These five say how the coefficients lie: the bytes of a frame and of its planes, and the room of a
  // component.
  wave::U32 frame_bytes = wave::argument();
  wave::U32 luma_bytes = wave::argument();
  wave::U32 chroma_bytes = wave::argument();
  wave::U32 luma_rounds = wave::argument();
  wave::U32 chroma_rounds = wave::argument();
};

// One component of one slice.
struct Component {
  Component(const BatchArguments& batch, wave::U32 slice, wave::U32 plane)
      : entry(batch.input.load_words(4, batch.table() + slice * kEntryBytes, kWeightBytes)),
        is_luma(plane == 0),
        shift(select(is_luma, wave::U32(0), batch.chroma_shift)),
        block_bits((entry[3] >> 12 & 7) + 2 - shift),
        first_round(wave::group_id(1) * batch.frame_bytes +
                    select(is_luma, wave::U32(0), batch.luma_bytes + (plane - 1) * batch.chroma_bytes) +
                    slice / kInterleaved * select(is_luma, batch.luma_rounds, batch.chroma_rounds) *
                        kRoundStep +
                    slice % kInterleaved * kRoundBytes) {}

  wave::U32 luma_start() const { return entry[0]; }
  wave::U32 size(int plane) const { return plane == 1 ? entry[1] >> 16 : entry[1 + plane / 2] & 0xffff; }
  wave::U32 scale() const { return entry[2] >> 16; }
  wave::U32 left() const { return (entry[3] & 0xfff) * 16 >> shift; }
  wave::U32 is_field() const { return entry[3] >> 15 & 1; }
  wave::U32 top() const { return entry[3] >> 16; }
  wave::U32 blocks() const { return wave::U32(1) << block_bits; }

  std::vector<wave::U32> entry;
  wave::Bool is_luma;
  wave::U32 shift;  // It is 1 for a plane of half the width.
  wave::U32 block_bits;
  wave::U32 first_round;
};

void record_codewords();
void record_samples(int depth);

}  // namespace isobit::kernels::prores
