#include "kernels/cvvdp/cvvdp.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cvvdp/bodies.cpp"
#include <hwy/foreach_target.h>

#define ISOBIT_KERNEL Cvvdp
#define ISOBIT_STAGES "kernels/cvvdp/stages-generic.h"
#include "kernels/stages/bodies-inl.h"
