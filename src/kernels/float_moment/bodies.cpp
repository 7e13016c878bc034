#include "kernels/float_moment/float_moment.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/float_moment/bodies.cpp"
#include <hwy/foreach_target.h>

#define ISOBIT_KERNEL FloatMoment
#define ISOBIT_STAGES "kernels/float_moment/stages-generic.h"
#include "kernels/stages/bodies-inl.h"
