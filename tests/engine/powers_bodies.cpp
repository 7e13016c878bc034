#include "engine/powers.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/powers_bodies.cpp"
#include <hwy/foreach_target.h>

#define ISOBIT_KERNEL Powers
#define ISOBIT_STAGES "engine/powers-generic.h"
#include "kernels/stages/bodies-inl.h"
