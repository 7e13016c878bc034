// The eye's contrast sensitivity, as ColorVideoVDP has it.
#pragma once

namespace isobit::kernels::cvvdp {

// The frequency is in cycles a degree, and the background's luminance in cd/m².
double sensitivity(int channel, double frequency, double luminance);

}  // namespace isobit::kernels::cvvdp
