// The programs that `isobit wave` works on: a user's file, or the built-in ones.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/parser.h"
#include "isa/module.h"
#include "wave/ir.h"

namespace isobit::cli {

inline constexpr size_t kMaxWaveBytes = 16 << 20;

// Visits once each program that a metric launches, at each sample size and on large and small devices, until
// `visit` returns false. With no `metrics`, those of the fixed steps and of every metric at its default
// options.
void for_each_built_in(const std::vector<std::string>& metrics,
                       const std::function<bool(std::string_view step, const wave::Program&)>& visit);

// One kernel in either form. The other is made on demand.
struct WaveKernel {
  const wave::Program* built_in = nullptr;
  std::optional<wave::isa::Kernel> from_file;

  wave::Program program() const;
  wave::isa::Kernel kernel() const;
};

struct WaveSource {
  void declare(Command command);
  // Every kernel, or the one that --kernel names.
  std::vector<WaveKernel> load();
  wave::isa::Module load_module();

  std::string path;
  std::string kernel;
  std::vector<std::string> metrics;
  bool stripped = false;  // Set by loading.
};

void add_wave_run(Command parent);

}  // namespace isobit::cli
