#include "kernels/adm/wave_pooling.h"

#include <limits>

namespace isobit::kernels::adm::device {

using namespace wave;

namespace {

// The size of a weighted coefficient of scales 1 to 3.
I32 weighted_size(I32 value, I32 weight) { return abs(I32(round_shift(mul_wide_signed(value, weight), 28))); }

// What a coefficient adds to the threshold of its own position, and to those of its neighbours.
struct Shares {
  I32 centre;
  I32 neighbour;
};

Shares masking_shares(int scale, int band, I32 masker, I32 weight) {
  if (scale == 0) {
    const I32 size = abs(band == kD ? (masker * weight + 65535) >> 17 : round_shift(masker * weight, 15));
    // Of the definition's wraps to 16 bits only the centre's can act. Scaling by 16 brings it about.
    return {round_shift(size * (8738 * 16), 16), round_shift(size * 4369, 12)};
  }
  const U32 size(weighted_size(masker, weight));
  const auto share = [&](uint32_t factor) {
    return I32(high(mul_wide(size, factor) + -(uint64_t{1} << 31)));
  };
  return {share(286331153), share(143165577)};
}

}  // namespace

void Pooling::pass(const Geometry& geometry, const Stack& row_sums, Arguments& arguments) {
  arguments.add(row_sums);
  arguments.add(geometry.denominator_cube_shift());
  arguments.add(geometry.masked_cube_shift(kH));
  arguments.add(geometry.masked_cube_shift(kD));
}

Pooling::Pooling(const Tile& tile, int scale)
    : tile_(tile),
      fixed_(1, 1, scale),
      shares_(Memory::local(4 * TileShape::kColumns * tile.shape.rows)),
      partial_pitch_(8 * tile.shape.runs_per_row() + 16),  // The padding avoids bank conflicts.
      partials_(Memory::local(Adm::kBands * tile.shape.rows * partial_pitch_)) {}

void Pooling::add_reference(const Details& ref, U32 plane, int slot) const {
  BandSums sums = {0, 0, 0};
  for (int band = 0; band < Adm::kBands; ++band) {
    for (int i = 0; i < tile_.shape.run; ++i) {
      const U32 size = select(tile_.pools(i), U32(abs(ref[band][i])), U32(0));
      if (fixed_.scale == 0) {
        sums[band] += mul_wide(size * size, size);
      } else {
        const U32 square(mul_wide(size, size) >> fixed_.denominator_square_shift());
        sums[band] += round_shift_by(mul_wide(square + 1, size), reference_shift_);
      }
    }
  }
  add_to_rows(sums, plane, slot);
}

void Pooling::add_masked(const Details& signal, const Details& masker, const Parameters& options, U32 plane,
                         int slot) const {
  const Run threshold = thresholds(masker, options);
  BandSums sums = {0, 0, 0};
  for (int band = 0; band < Adm::kBands; ++band) {
    const I32 weight = options.weight(band);
    for (int i = 0; i < tile_.shape.run; ++i) {
      const I32 size =
          fixed_.scale == 0 ? abs(signal[band][i]) * weight : weighted_size(signal[band][i], weight);
      // A position that is not pooled is hidden altogether.
      const I32 offset = select(tile_.pools(i), threshold[i] * -(1 << fixed_.threshold_shift(band)),
                                I32(std::numeric_limits<int32_t>::min()));
      const I32 visible = max(size + offset, I32(0));
      const I32 square(round_shift(mul_wide_signed(visible, visible), fixed_.masked_square_shift(band)));
      sums[band] += U64(
          round_shift_by(mul_wide_signed(square, visible), band == kD ? diagonal_shift_ : straight_shift_));
    }
  }
  add_to_rows(sums, plane, slot);
}

Run Pooling::thresholds(const Details& masker, const Parameters& options) const {
  Run centres(tile_.shape.run, 0);
  Run neighbours(tile_.shape.run, 0);
  for (int band = 0; band < Adm::kBands; ++band) {
    for (int i = 0; i < tile_.shape.run; ++i) {
      const Shares shares = masking_shares(fixed_.scale, band, masker[band][i], options.weight(band));
      centres[i] += shares.centre;
      neighbours[i] += shares.neighbour;
    }
  }
  const Run boxes = box_sums(neighbours);
  return make_run(boxes.size(), [&](int i) { return boxes[i] - neighbours[i] + centres[i]; });
}

// The sums over 3 x 3 positions, mirrored at the ends of the bands. Elsewhere, those on the rim of the tile
// are arbitrary. Includes a barrier.
Run Pooling::box_sums(const Run& shares) const {
  const TileShape& shape = tile_.shape;
  const uint32_t stride = 4 * shape.threads();
  const uint32_t pitch = 4 * shape.runs_per_row();
  const U32 own = 4 * thread_id();
  for (int i = 0; i < shape.run; ++i) shares_.store(4, U32(shares[i]), own, i * stride);
  barrier();

  const U32 above = select(tile_.row == 0, own + pitch, own - pitch);
  const U32 below = select(tile_.row == shape.rows - 1 || tile_.y == tile_.height - 1, own, own + pitch);
  // Element i is of the run's position i - 1. The two at the ends are the neighbouring threads'.
  Run columns = make_run(shape.run + 2, [&](int i) {
    const bool inner = i > 0 && i <= shape.run;
    const uint32_t at = inner ? (i - 1) * stride : i == 0 ? (shape.run - 1) * stride - 4 : 4;
    const I32 middle = inner ? shares[i - 1] : I32(shares_.load(4, own, at));
    return middle + I32(shares_.load(4, above, at) + shares_.load(4, below, at));
  });
  columns[0] = select(tile_.x == 0, columns[2], columns[0]);
  return make_run(shape.run, [&](int i) {
    return columns[i] + columns[i + 1] +
           select(tile_.width - tile_.x == i + 1, columns[i + 1], columns[i + 2]);
  });
}

// A thread for each band and row gathers its runs. Includes a barrier, and another must precede the next
// call.
void Pooling::add_to_rows(const BandSums& sums, U32 plane, int slot) const {
  const TileShape& shape = tile_.shape;
  const U32 own = tile_.row * partial_pitch_ + thread_id() % shape.runs_per_row() * 8;
  for (int band = 0; band < Adm::kBands; ++band) {
    partials_.store_words(std::array{U32(sums[band]), high(sums[band])}, own,
                          band * shape.rows * partial_pitch_);
  }
  barrier();
  when(thread_id() < Adm::kBands * shape.rows, [&] {
    U64 total = 0;
    for (int run = 0; run < shape.runs_per_row(); run += 2) {
      const std::vector<U32> words = partials_.load_words(4, thread_id() * partial_pitch_, 8 * run);
      total += join(words[0], words[1]) + join(words[2], words[3]);
    }
    // Rows outside the region have nothing to add.
    when(total != 0, [&] {
      const U32 row = tile_.top + thread_id() % shape.rows - tile_.region_top;
      row_sums_.memory.atomic_add_wide(total, row_sums_.row(plane, row) + thread_id() / shape.rows * 8,
                                       8 * Adm::kBands * slot);
    });
  });
}

}  // namespace isobit::kernels::adm::device
