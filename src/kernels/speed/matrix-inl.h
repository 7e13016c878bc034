// SpEED's 25x25 algebra in vectors. Lanes are columns or blocks, so each sum keeps the reference's order.
// Included once for each target.
#if defined(ISOBIT_KERNELS_SPEED_MATRIX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_SPEED_MATRIX_INL_H
#undef ISOBIT_KERNELS_SPEED_MATRIX_INL_H
#else
#define ISOBIT_KERNELS_SPEED_MATRIX_INL_H
#endif

#include <array>
#include <cmath>

#include "kernels/speed/filter-inl.h"

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE::speed_lanes {

// Whole vectors. The entries past kOrder are 0.
struct alignas(kAlignment) Row : std::array<float, round_up(kOrder, kWidth)> {};
using Matrix = std::array<Row, kOrder>;

// body(j) for the vectors that hold a row's entries from `first` on.
template <class Body>
HWY_INLINE void for_columns(int first, Body body) {
  for (int j = first - first % kWidth; j < kOrder; j += kWidth) body(j);
}

inline float dot_from(int first, const Row& a, const Row& b) {
  float sum = 0;
  for (int i = first; i < kOrder; ++i) sum += a[i] * b[i];
  return sum;
}

// `c` stays symmetric, so a row serves for a column. Its finished columns are dead, and may be overwritten.
inline bool find_eigenvalues(Matrix c, Column& values) {
  Column edges{};
  for (int k = 0; k + 1 < kOrder; ++k) {
    const int first = k + 1;
    edges[k] = c[k][first];
    const float squares = dot_from(first + 1, c[k], c[k]);
    if (squares == 0) continue;
    const Reflection<float> reflection(edges[k], squares);
    edges[k] = reflection.edge;
    Row u{};
    Row p{};
    for_columns(first,
                [&](int j) HWY_ATTR { store(settled(load(&c[k][j]) / all(reflection.divisor)), &u[j]); });
    std::fill_n(u.begin(), first, 0.0F);
    u[first] = 1;
    for_columns(first, [&](int i) HWY_ATTR {
      F32 sum = all(0);
      for (int j = first; j < kOrder; ++j) sum += all(reflection.scale) * load(&c[j][i]) * all(u[j]);
      store(settled(sum), &p[i]);
    });
    const F32 correction = all(settle(-0.5F * reflection.scale * settle(dot_from(first, p, u))));
    for_columns(first,
                [&](int j) HWY_ATTR { store(settled(load(&p[j]) + correction * load(&u[j])), &p[j]); });
    for_columns(first, [&](int j) HWY_ATTR {
      for (int i = first; i < kOrder; ++i) {
        store(settled(load(&c[i][j]) - (all(p[i]) * load(&u[j]) + all(u[i]) * load(&p[j]))), &c[i][j]);
      }
    });
  }
  for (int i = 0; i < kOrder; ++i) values[i] = c[i][i];
  return diagonalise(values, edges);
}

// Replaces a vector of b's columns by that of a b. `a` is the identity before row and column `first`.
inline void multiply(const Matrix& a, int first, Matrix& b, int column) {
  std::array<std::array<float, kWidth>, kOrder> result;
  // Five rows at once hide the latency of their sums. The last five may overlap those before.
  for (int next = first; next < kOrder; next += 5) {
    const int i = std::min(next, kOrder - 5);
    std::array sums = {all(0), all(0), all(0), all(0), all(0)};
    for (int l = first; l < kOrder; ++l) {
      const F32 entries = load(&b[l][column]);
      for (int n = 0; n < 5; ++n) sums[n] += all(a[i + n][l]) * entries;
    }
    for (int n = 0; n < 5; ++n) store(settled(sums[n]), result[i + n].data());
  }
  for (int i = first; i < kOrder; ++i) store(load(result[i].data()), &b[i][column]);
}

// Turns `r` from the covariance K into q K, which is upper triangular. Returns false if it is singular.
inline bool factorise(Matrix& q, Matrix& r) {
  Matrix c = r;
  Matrix reflection{};
  q = {};
  for (int i = 0; i < kOrder; ++i) q[i][i] = 1;
  for (int k = 0; k + 1 < kOrder; ++k) {
    Row u{};
    for (int i = k; i < kOrder; ++i) u[i] = c[i][k];
    u[k] = settle(u[k] + sqrt(dot_from(k, u, u)));
    const float squares = dot_from(k, u, u);
    if (squares < kLeastSquares) return false;
    for_columns(k, [&](int j) HWY_ATTR { store(settled(load(&u[j]) / all(sqrt(squares))), &u[j]); });
    for (int i = k; i < kOrder; ++i) {
      for_columns(k,
                  [&](int j) HWY_ATTR { store(settled(all(-2 * u[i]) * load(&u[j])), &reflection[i][j]); });
      reflection[i][i] = -2 * u[i] * u[i] + 1;
    }
    for_columns(k + 1, [&](int j) HWY_ATTR { multiply(reflection, k, c, j); });
    for_columns(0, [&](int j) HWY_ATTR { multiply(reflection, k, q, j); });
  }
  for_columns(0, [&](int j) HWY_ATTR { multiply(q, 0, r, j); });
  for (int i = 0; i < kOrder; ++i) {
    if (is_singular(std::abs(r[i][i]))) return false;
  }
  return true;
}

// Writes y' K^-1 y / 25 for the first kWidth columns y of `samples`. Returns false if a solution runs away.
inline bool solve(const Matrix& q, const Matrix& r, const Matrix& samples, float* variances) {
  Matrix x = samples;
  for (int i = kOrder - 1; i >= 0; --i) {
    F32 rest = all(0);
    for (int l = 0; l < kOrder; ++l) rest += all(q[i][l]) * load(samples[l].data());
    for (int l = i + 1; l < kOrder; ++l) rest -= load(x[l].data()) * all(r[i][l]);
    const F32 entry = settled(settled(rest) / all(r[i][i]));
    if (!hn::AllFalse(kTag<float>, hn::Abs(entry) > all(kLargestSolution))) return false;
    store(entry, x[i].data());
  }
  F32 sum = all(0);
  for (int i = 0; i < kOrder; ++i) sum += settled(load(x[i].data()) * load(samples[i].data())) / all(kOrder);
  store(settled(sum), variances);
  return true;
}

}  // namespace isobit::kernels::HWY_NAMESPACE::speed_lanes
HWY_AFTER_NAMESPACE();
#endif

#endif
