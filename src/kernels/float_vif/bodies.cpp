#include "kernels/float_vif/float_vif.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/float_vif/bodies.cpp"
#include <hwy/foreach_target.h>

#define ISOBIT_KERNEL FloatVif
#define ISOBIT_STAGES "kernels/float_vif/stages-generic.h"
#include "kernels/stages/bodies-inl.h"
