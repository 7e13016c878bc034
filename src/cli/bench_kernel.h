// `isobit bench --kernel`.
#pragma once

#include <string>

#include "cli/parser.h"
#include "measure/bench.h"

namespace isobit::cli {

struct Figures {
  std::string json;
  std::string summary;
};

struct KernelBench {
  void declare(Command command);
  // Takes the size, depth, fabric, threads and seconds from `bench`.
  Figures run(const measure::BenchOptions& bench) const;

  std::string name;
  std::string block = "16";
  int range = 16;
};

}  // namespace isobit::cli
