// Orders a thread's work, to spare registers.
//
// Vulkan's compilers take no cap on registers, and start all that they can as early as they can. They cannot
// start what depends on a zero that they do not know for one.
#pragma once

#include <span>

#include "kernels/schedule.h"
#include "wave/builder.h"

namespace isobit::kernels {

class Pacer {
 public:
  // Declares the next argument. A pacer that is off costs nothing.
  explicit Pacer(bool on) : on_(on), zero_(on ? wave::argument() : wave::U32(0)) {}
  static void pass(bool on, Arguments& arguments) {
    if (on) arguments.add(0U);
  }

  // Zero, once these values are ready.
  wave::U32 after(std::span<const wave::U32> values) const {
    wave::U32 all = 0;
    if (!on_) return all;
    for (const wave::U32 value : values) all |= value;
    return all & zero_;
  }

 private:
  bool on_;
  wave::U32 zero_;
};

}  // namespace isobit::kernels
