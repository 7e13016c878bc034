// ADM's decoupling in WAVE: the part of each distorted coefficient that the reference's explains.
#pragma once

#include <functional>
#include <span>

#include "kernels/adm/wave_options.h"
#include "kernels/adm/wave_tile.h"

namespace isobit::kernels::adm::device {

// A reference coefficient, ready to divide by.
struct Divisor {
  explicit Divisor(wave::I32 coefficient);

  wave::I32 value;
  wave::U32 excess;      // The bits that its size has beyond 15.
  wave::U32 reciprocal;  // 2^30 over the size without those, or 0 for 0.
};

class Decoupler {
 public:
  using Consumer = std::function<void(const Parameters&, const Details& preserved, const Details& extra)>;

  // Does the work that distorted videos share.
  Decoupler(int scale, const Details& ref);

  // Hands on each variant's two parts in turn.
  void split(const Details& dis, std::span<const Parameters> variants, const Consumer& consume) const;

 private:
  Run ungained(int band, const Run& dis) const;

  int scale_;
  Details ref_;
  // Scale 0 divides only where the run has a large coefficient, and later scales always.
  std::array<wave::Bool, Adm::kBands> has_large_;
  std::array<std::vector<Divisor>, Adm::kBands> divisors_;
};

}  // namespace isobit::kernels::adm::device
