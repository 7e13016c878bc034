// A device runs a kernel only after it has given the reference's output with the same programs.
//
// Verdicts are kept in the user's cache folder, by device, driver and translated code. One that is missing,
// damaged or cannot be stored is worked out again.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "fabric/device.h"
#include "kernels/ingest/layout.h"
#include "kernels/kernel.h"

namespace isobit::engine {

// Why the device may not run the kernel on this format, or nothing if it may.
std::optional<std::string> disqualify(fabric::Device& device, const kernels::Kernel& kernel,
                                      const Format& format, ThreadPool& pool);

// The same for one program, which `trial` compares with its reference.
std::optional<std::string> disqualify(const fabric::Device& device, const wave::Program& program,
                                      const std::function<bool()>& trial);

// The same for programs that work together.
std::optional<std::string> disqualify(const fabric::Device& device,
                                      const std::vector<const wave::Program*>& programs,
                                      const std::function<bool()>& trial);

// The same for the programs that take in frames of this layout which are already on the device.
std::optional<std::string> disqualify_ingest(fabric::Device& device, kernels::PixelLayout layout, int depth);

}  // namespace isobit::engine
