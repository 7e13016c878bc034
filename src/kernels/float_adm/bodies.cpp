#include "kernels/adm/definition.h"
#include "kernels/float_adm/float_adm.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/float_adm/bodies.cpp"
#include <hwy/foreach_target.h>

#define ISOBIT_KERNEL FloatAdm
#define ISOBIT_STAGES "kernels/float_adm/stages-generic.h"
#include "kernels/stages/bodies-inl.h"
