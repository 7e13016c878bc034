#include "kernels/float_motion/float_motion.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/float_motion/bodies.cpp"
#include <hwy/foreach_target.h>

#define ISOBIT_KERNEL FloatMotion
#define ISOBIT_STAGES "kernels/float_motion/stages-generic.h"
#include "kernels/stages/bodies-inl.h"
