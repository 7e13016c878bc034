#include "kernels/float_ansnr/float_ansnr.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/float_ansnr/bodies.cpp"
#include <hwy/foreach_target.h>

#define ISOBIT_KERNEL FloatAnsnr
#define ISOBIT_STAGES "kernels/float_ansnr/stages-generic.h"
#include "kernels/stages/bodies-inl.h"
