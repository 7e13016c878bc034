#include "metrics/extractor.h"

#include <fmt/core.h>

namespace isobit::metrics {

void append_debug_outputs(std::vector<Output>& outputs, std::string_view stem, int scales) {
  const auto append = [&](const char* ending) {
    outputs.push_back({.name = fmt::format("{}{}", stem, ending),
                       .flags = {kDebugOption.name},
                       .better = *ending == 0 ? Better::kHigher : Better::kNeither});
  };
  for (const char* ending : {"", "_num", "_den"}) append(ending);
  for (int scale = 0; scale < scales; ++scale) {
    append(fmt::format("_num_scale{}", scale).c_str());
    append(fmt::format("_den_scale{}", scale).c_str());
  }
}

}  // namespace isobit::metrics
