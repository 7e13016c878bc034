// Every sum of floats here adds its terms in ascending order, and that order is part of the definition: on
// graphics the covariance is so ill-conditioned that another one moves the score by tenths.
#include <optional>
#include <vector>

#include "base/integer.h"
#include "kernels/speed/host.h"
#include "kernels/speed/speed.h"

namespace isobit::kernels {
namespace speed {
namespace {

using Matrix = std::array<Column, kOrder>;
// Rows of samples.
using Samples = std::vector<std::vector<float>>;

template <class Term>
float sum_of(int begin, int end, Term term) {
  float sum = 0;
  for (int i = begin; i < end; ++i) sum += term(i);
  return sum;
}

template <class Function>
Samples tabulate(int width, int height, Function value) {
  Samples samples(height, std::vector<float>(width));
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) samples[y][x] = value(x, y);
  }
  return samples;
}

float level(const Signal& signal, int x, int y) {
  const int depth = signal.picture->format.depth;
  const int base =
      signal.subtracted != nullptr ? signal.subtracted->sample(signal.plane, x, y) : 1 << (depth - 1);
  return static_cast<float>(signal.picture->sample(signal.plane, x, y) - base) * power_of_two(8 - depth);
}

float prescaled(const Signal& signal, const Geometry& geometry, int x, int y) {
  const int support = geometry.support;
  float sum = 0;
  float weights = 0;
  for (const Tap& row : std::span(geometry.y.sources).subspan(y * support, support)) {
    for (const Tap& column : std::span(geometry.x.sources).subspan(x * support, support)) {
      sum += level(signal, column.index, row.index) * (column.weight * row.weight);
      weights += column.weight * row.weight;
    }
  }
  return geometry.normalised ? sum / weights : sum;
}

// One sample of a plane that is filtered down its columns, then along its rows.
template <class Function>
float filtered(const std::vector<float>& taps, int width, int height, int x, int y, Function value) {
  const int count = static_cast<int>(taps.size());
  return sum_of(0, count, [&](int i) {
    return taps[i] * sum_of(0, count, [&](int j) {
             return taps[j] * value(mirror(x + i - count / 2, width), mirror(y + j - count / 2, height));
           });
  });
}

Samples band_pass(const Signal& signal, const Geometry& geometry) {
  const int width = geometry.x.decimated();
  const int height = geometry.y.decimated();
  const Samples low = tabulate(width, height, [&](int x, int y) {
    return settle(filtered(geometry.antialias, geometry.x.scaled, geometry.y.scaled, kStep * x, kStep * y,
                           [&](int i, int j) { return prescaled(signal, geometry, i, j); }));
  });
  return tabulate(geometry.x.cropped(), geometry.y.cropped(), [&](int x, int y) {
    return settle(low[y][x] - filtered(geometry.local_mean, width, height, x, y,
                                       [&](int i, int j) { return low[j][i]; }));
  });
}

// Of a block's 25 samples, over every place that a block could have.
Matrix covariance(const Samples& band, const Geometry& geometry) {
  const int places = geometry.places();
  std::array<std::vector<int64_t>, kOrder> centred;
  for (int a = 0; a < kOrder; ++a) {
    const auto sample = [&](int place) {
      return band[place / geometry.x.places() + a / kSide][place % geometry.x.places() + a % kSide];
    };
    const float mean = settle(sum_of(0, places, sample)) / static_cast<float>(places);
    for (int place = 0; place < places; ++place) {
      centred[a].push_back(to_fixed(sample(place), kSampleBits) - to_fixed(mean, kSampleBits));
    }
  }
  Matrix matrix;
  for (int a = 0; a < kOrder; ++a) {
    for (int b = 0; b <= a; ++b) {
      Int128 sum = 0;
      for (int place = 0; place < places; ++place) sum += Int128{centred[a][place]} * centred[b][place];
      matrix[a][b] = matrix[b][a] = mean_product(sum, places);
    }
  }
  return matrix;
}

// Householder's reduction to tridiagonal form, and then the sweeps.
std::optional<Column> eigenvalues(Matrix c) {
  Column edges{};
  for (int k = 0; k + 1 < kOrder; ++k) {
    edges[k] = c[k + 1][k];
    const float squares = sum_of(k + 2, kOrder, [&](int i) { return c[i][k] * c[i][k]; });
    if (squares == 0) continue;
    const Reflection<float> reflection(edges[k], squares);
    edges[k] = reflection.edge;
    Column u{};
    Column p{};
    for (int i = k + 1; i < kOrder; ++i) u[i] = i == k + 1 ? 1 : settle(c[i][k] / reflection.divisor);
    for (int i = k + 1; i < kOrder; ++i) {
      p[i] = settle(sum_of(k + 1, kOrder, [&](int j) { return reflection.scale * c[i][j] * u[j]; }));
    }
    const float along = settle(sum_of(k + 1, kOrder, [&](int i) { return p[i] * u[i]; }));
    const float correction = settle(-0.5F * reflection.scale * along);
    for (int i = k + 1; i < kOrder; ++i) p[i] = settle(p[i] + correction * u[i]);
    for (int i = k + 1; i < kOrder; ++i) {
      for (int j = k + 1; j < kOrder; ++j) c[i][j] = settle(c[i][j] - (p[i] * u[j] + u[i] * p[j]));
    }
  }
  Column diagonal;
  for (int i = 0; i < kOrder; ++i) diagonal[i] = c[i][i];
  return diagonalise(diagonal, edges) ? std::optional(diagonal) : std::nullopt;
}

Matrix product(const Matrix& a, const Matrix& b) {
  Matrix result;
  for (int i = 0; i < kOrder; ++i) {
    for (int j = 0; j < kOrder; ++j) {
      result[i][j] = settle(sum_of(0, kOrder, [&](int l) { return a[i][l] * b[l][j]; }));
    }
  }
  return result;
}

// The orthogonal matrix whose product with `c` is upper triangular.
std::optional<Matrix> triangulator(Matrix c) {
  Matrix q{};
  for (int i = 0; i < kOrder; ++i) q[i][i] = 1;
  for (int k = 0; k + 1 < kOrder; ++k) {
    Column u{};
    const auto squares = [&] { return sum_of(k, kOrder, [&](int i) { return u[i] * u[i]; }); };
    for (int i = k; i < kOrder; ++i) u[i] = c[i][k];
    u[k] = settle(u[k] + sqrt(squares()));
    if (squares() < kLeastSquares) return std::nullopt;
    const float length = sqrt(squares());
    for (float& entry : u) entry = settle(entry / length);
    Matrix reflection;
    for (int i = 0; i < kOrder; ++i) {
      for (int l = 0; l < kOrder; ++l) reflection[i][l] = settle(-2 * u[i] * u[l] + (i == l ? 1.0F : 0.0F));
    }
    c = product(reflection, c);
    q = product(reflection, q);
  }
  return q;
}

// y' K^-1 y / 25, where q K = r.
std::optional<float> variance(const Matrix& q, const Matrix& r, const Column& y) {
  Column x{};
  for (int i = kOrder - 1; i >= 0; --i) {
    if (is_singular(abs(r[i][i]))) return std::nullopt;
    float rest = sum_of(0, kOrder, [&](int l) { return q[i][l] * y[l]; });
    for (int l = i + 1; l < kOrder; ++l) rest -= x[l] * r[i][l];
    x[i] = settle(settle(rest) / r[i][i]);
    if (abs(x[i]) > kLargestSolution) return std::nullopt;
  }
  return settle(sum_of(0, kOrder, [&](int i) { return settle(x[i] * y[i]) / kOrder; }));
}

bool analyse(const Signal& signal, const Geometry& geometry, float noise,
             std::span<BlockModel<float>> blocks) {
  const Samples band = band_pass(signal, geometry);
  const Matrix matrix = covariance(band, geometry);
  const std::optional<Column> values = eigenvalues(matrix);
  if (!values) return false;
  const std::optional<Matrix> q = triangulator(matrix);
  if (!q) return false;
  const Matrix r = product(*q, matrix);
  for (int block = 0; block < geometry.blocks(); ++block) {
    const int left = block % geometry.x.blocks() * kSide;
    const int top = block / geometry.x.blocks() * kSide;
    Column y;
    for (int a = 0; a < kOrder; ++a) y[a] = band[top + a / kSide][left + a % kSide];
    const std::optional<float> found = variance(*q, r, y);
    if (!found) return false;
    blocks[block].variance = *found;
  }
  return find_entropies(*values, noise, blocks);
}

}  // namespace
}  // namespace speed

void Speed::reference(const Inputs& inputs, Sums sums) const {
  const speed::Geometry& sizes = geometry(inputs.reference.format);
  std::vector<speed::BlockModel<float>> blocks(2 * sizes.blocks());
  compare(setting_, inputs, sums, blocks, [&](const speed::Signal& signal, auto found) {
    return speed::analyse(signal, sizes, setting_.noise, found);
  });
}

}  // namespace isobit::kernels
