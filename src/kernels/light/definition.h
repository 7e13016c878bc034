// The arithmetic of a Relighting, for plain floats and for WAVE.
#pragma once

#include "kernels/light/curves.h"
#include "kernels/light/light.h"
#include "kernels/parts/floats.h"

namespace isobit::kernels::light {

#include "kernels/light/pixel-generic.h"

}  // namespace isobit::kernels::light
