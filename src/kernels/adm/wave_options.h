// One variant of ADM at one scale, as a WAVE program sees it. Its numbers are arguments; only the kind of
// gain, and whether there are additive sums, shape the program.
#pragma once

#include <string>

#include "kernels/adm/adm.h"
#include "kernels/adm/definition.h"
#include "kernels/parts/soft_double.h"

namespace isobit::kernels::adm::device {

class Parameters {
 public:
  // What a program's name must say of the variant.
  static std::string shape_name(const Adm::Variant& variant);
  // Adds the arguments that the constructor declares.
  static void pass(const Adm::Variant& variant, int scale, Arguments& arguments);

  Parameters(const Adm::Variant& variant, int scale);

  bool additive() const { return additive_; }
  bool amplifies() const { return gain_ != Gain::kOne; }
  wave::I32 weight(int band) const { return band == kD ? diagonal_ : straight_; }
  // part times the gain limit in doubles, rounded towards zero; or else a value beyond any coefficient.
  wave::I32 amplified(wave::I32 part) const;

 private:
  enum class Gain : uint8_t { kOne, kWhole, kFraction };
  static Gain gain_of(const Adm::Variant& variant);

  int scale_;
  bool additive_;
  Gain gain_;
  wave::I32 straight_{wave::argument()};
  wave::I32 diagonal_{wave::argument()};
  wave::I32 factor_;
  wave::I32 largest_part_;
  SoftDouble fraction_;
};

}  // namespace isobit::kernels::adm::device
