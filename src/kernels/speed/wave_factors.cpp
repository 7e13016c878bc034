// The eigenvalues and the QR factors of the covariances. A workgroup takes a plane, and a thread a column.
#include "kernels/speed/formulas.h"
#include "kernels/speed/wave_stages.h"

namespace isobit::kernels::speed {
namespace {

using namespace wave;

constexpr int kThreads = 32;

// Runs on the threads whose column is `first` or later, and then waits for all.
void across(U32 first, const std::function<void(U32)>& body) {
  when(thread_id() >= first && thread_id() < kOrder, [&] { body(thread_id()); });
  barrier();
}

// Leaves the diagonal in `c`, which stays symmetric. Thread 0 sets the edges.
void tridiagonalise(const FloatArray& c, const FloatArray& edges) {
  const FloatArray u = FloatArray::local(FloatArray::kRowBytes);
  const FloatArray raw = FloatArray::local(FloatArray::kRowBytes);
  const FloatArray p = FloatArray::local(FloatArray::kRowBytes);
  for_range(0, kOrder - 1, 1, [&](U32 k) {
    const FloatArray column = c.row(k);
    const F32 first = column[k + 1];
    const F32 squares = ordered_sum(k + 2, kOrder, [&](U32 i) {
      const F32 entry = column[i];
      return entry * entry;
    });
    when(thread_id() == 0, [&] { edges.set(k, first); });
    when(squares > 0.0F, [&] {
      const Reflection<F32> reflection(first, squares);
      when(thread_id() == 0, [&] { edges.set(k, reflection.edge); });
      across(k + 1,
             [&](U32 i) { u.set(i, select(i == k + 1, F32(1.0F), settle(column[i] / reflection.divisor))); });
      across(k + 1, [&](U32 i) {
        raw.set(i, settle(ordered_sum(k + 1, kOrder,
                                      [&](U32 j) { return reflection.scale * c.row(j)[i] * u[j]; })));
      });
      across(k + 1, [&](U32 i) {
        const F32 along = settle(ordered_sum(k + 1, kOrder, [&](U32 j) { return raw[j] * u[j]; }));
        p.set(i, settle(raw[i] + settle(-0.5F * reflection.scale * along) * u[i]));
      });
      across(k + 1, [&](U32 i) {
        const F32 own_p = p[i];
        const F32 own_u = u[i];
        for_range(k + 1, kOrder, 1,
                  [&](U32 j) { c.row(j).set(i, settle(c.row(j)[i] - (own_p * u[j] + own_u * p[j]))); });
      });
    });
  });
}

void sweep(const FloatArray& diagonal, const FloatArray& edges, U32 low, U32 high) {
  const Variable<float> x(
      shifted_start(diagonal[low], edges[low], diagonal[high - 1], edges[high - 1], diagonal[high]));
  const Variable<float> bulge(edges[low]);
  const Variable<float> edge(edges[low]);
  for_range(low, high, 1, [&](U32 k) {
    F32 upper = diagonal[k];
    F32 lower = diagonal[k + 1];
    F32 turned = edge.get();
    F32 next = edges[k + 1];
    const Rotation<F32> rotation(x.get(), bulge.get());
    rotation.turn(upper, turned, lower);
    bulge.set(rotation.spill(next));
    edge.set(next);
    x.set(turned);
    diagonal.set(k, upper);
    diagonal.set(k + 1, lower);
    when(k > low, [&] { edges.set(k - 1, rotation.length); });
  });
  edges.set(high - 1, x.get());
}

// The sweeps are serial, so thread 0 runs them. Bit i of `live` says that edge i has not deflated.
void diagonalise(const FloatArray& diagonal, const FloatArray& edges) {
  const Memory live = Memory::local(4);
  const U32 thread = thread_id();
  when(thread == 0, [&] { live.store(4, (1U << (kOrder - 1)) - 1, 0); });
  barrier();
  for_range(0, kMostSweeps, 1, [&](U32 /*sweep*/) {
    across(1, [&](U32 i) {
      when(deflates(edges[i - 1], diagonal[i - 1], diagonal[i]),
           [&] { live.atomic(AtomicKind::kAnd, ~(U32(1) << (i - 1)), 0); });
    });
    const U32 mask = live.load(4, 0);
    break_if(mask == 0);
    const U32 high = 32 - leading_zeros(mask);
    const U32 low = 32 - leading_zeros(~mask & ((U32(1) << high) - 1));
    when(thread == 0, [&] { sweep(diagonal, edges, low, high); });
    barrier();
  });
}

void copy_matrix(const FloatArray& from, const FloatArray& to) {
  across(0, [&](U32 j) {
    const Registers column = from.read_column(j);
    for (int i = 0; i < kOrder; ++i) to.row(i).set(j, column[i]);
  });
}

void find_eigenvalues(const Record& record, const Memory& singular) {
  const FloatArray c = FloatArray::local(FloatArray::kMatrixBytes);
  const FloatArray diagonal = FloatArray::local(FloatArray::kRowBytes);
  const FloatArray edges = FloatArray::local(FloatArray::kRowBytes);
  copy_matrix(record.covariance, c);
  tridiagonalise(c, edges);
  // A sweep reads the edge after its last, and drops what it makes of it.
  when(thread_id() == 0, [&] { edges.set(kOrder - 1, 0.0F); });
  across(0, [&](U32 i) { diagonal.set(i, c.row(i)[i]); });
  diagonalise(diagonal, edges);
  across(0, [&](U32 i) {
    record.eigenvalues.set(i, diagonal[i]);
    when(is_singular(diagonal[i]), [&] { singular.atomic_add(1, group_id(0) * 4); });
  });
}

// Makes the reflection for column k of `c`. Returns the sum of its vector's squares.
F32 make_reflection(const FloatArray& c, U32 k, const FloatArray& reflection) {
  const FloatArray unit = FloatArray::local(FloatArray::kRowBytes);
  Registers u = c.read_column(k);
  for (int i = 0; i < kOrder; ++i) u[i] = select(k <= i, u[i], F32(0.0F));
  const F32 first = settle(c.row(k)[k] + sqrt(dot(u, u)));
  for (int i = 0; i < kOrder; ++i) u[i] = select(k == i, first, u[i]);
  const F32 squares = dot(u, u);
  across(0, [&](U32 i) {
    const F32 entry = select(i < k, F32(0.0F), select(i == k, first, c.row(i)[k]));
    unit.set(i, settle(entry / sqrt(max(squares, F32(kLeastSquares)))));
  });
  across(0, [&](U32 l) {
    const Registers rows = unit.read();
    const F32 own = unit[l];
    for (int i = 0; i < kOrder; ++i) {
      reflection.row(i).set(l, settle(-2.0F * rows[i] * own + select(l == i, F32(1.0F), F32(0.0F))));
    }
  });
  return squares;
}

void find_factors(const Record& record, const Memory& singular) {
  const FloatArray c = FloatArray::local(FloatArray::kMatrixBytes);
  const FloatArray q = FloatArray::local(FloatArray::kMatrixBytes);
  const FloatArray reflection = FloatArray::local(FloatArray::kMatrixBytes);
  const auto give_up_if = [&](Bool failed) {
    when(failed, [&] { singular.atomic_add(1, group_id(0) * 4); });
  };
  copy_matrix(record.covariance, c);
  across(0, [&](U32 j) {
    for (int i = 0; i < kOrder; ++i) q.row(i).set(j, select(j == i, F32(1.0F), F32(0.0F)));
  });
  for_range(0, kOrder - 1, 1, [&](U32 k) {
    give_up_if(make_reflection(c, k, reflection) < kLeastSquares);
    across(0, [&](U32 j) {
      const Registers c_column = c.read_column(j);
      const Registers q_column = q.read_column(j);
      for_range(k, kOrder, 1, [&](U32 i) {
        const Registers row = reflection.row(i).read();
        c.row(i).set(j, settle(dot(row, c_column)));
        q.row(i).set(j, settle(dot(row, q_column)));
      });
    });
  });
  copy_matrix(q, record.q);
  across(0, [&](U32 j) {
    const Registers column = record.covariance.read_column(j);
    for_range(0, j + 1, 1, [&](U32 i) {
      const F32 entry = settle(dot(q.row(i).read(), column));
      record.r.row(i).set(j, entry);
      give_up_if(i == j && is_singular(abs(entry)));
    });
  });
}

// Both are long chains, and neither needs the other.
void record_factors() {
  const Record record(Memory::output(), group_id(0));
  const Memory singular = Memory::output();
  when(
      group_id(1) == 0, [&] { find_eigenvalues(record, singular); }, [&] { find_factors(record, singular); });
}

}  // namespace

void launch_factors(Schedule& schedule, const Planes& planes) {
  schedule.launch(cached_program("speed_factors", kThreads, record_factors), {planes.count, 2},
                  Arguments(planes.records, planes.singular));
}

}  // namespace isobit::kernels::speed
