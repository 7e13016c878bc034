// Runs stages on a device. Each is one launch, with a workgroup for each tile of each pair of frames.
#pragma once

#include <functional>
#include <vector>

#include "kernels/kernel.h"
#include "kernels/schedule.h"
#include "kernels/stages/stage.h"

namespace isobit::kernels {

// It has PlainDriver's calls, and lists their launches.
class WaveDriver {
 public:
  using Sample = std::function<wave::F32(int, int)>;
  using Value = std::function<wave::F32(int)>;

  // A stage with its type erased, since recording is not where the time goes.
  struct Recorded : Stage {
    int columns;
    int outputs;
    int terms;
    int step;
    Border border;
    std::function<std::vector<wave::F32>(const Sample&)> down;
    std::function<std::vector<wave::F32>(const Sample&, const Value&, const Value&)> across;
  };

  // The planes of one picture or of one stage, for every pair of the batch.
  struct Planes {
    Stack stack;
    int count = 1;
    int sample_bytes = 4;
    bool of_reference = false;  // If so, the pairs of a frame share them.
  };

  WaveDriver(const Kernel& kernel, Schedule& schedule) : kernel_(kernel), schedule_(schedule) {}

  Image samples(Side side, int plane = 0);

  template <class S>
  Images run(const S& stage, const Images& inputs, const Reduction& reduction = {}) {
    static_assert(S::kColumns <= 7, "the columns of a tile must fit 16 KB of local memory");
    const auto listed = [](const auto& values) { return std::vector(values.begin(), values.end()); };
    const auto down = [&]([[maybe_unused]] const Sample& in) {
      if constexpr (S::kColumns > 0) return listed(stage.template down<wave::F32>(in));
      return std::vector<wave::F32>();
    };
    const auto across = [&](const Sample& in, const Value& centre, const Value& parameter) {
      return listed(stage.template across<wave::F32>(Across{in, centre, parameter}));
    };
    launch({stage, S::kColumns, S::kOutputs, S::kTerms, S::kStep, S::kBorder, down, across}, inputs,
           reduction, output_size<S>(inputs[0].width), output_size<S>(inputs[0].height));
    return outputs_of<S>(static_cast<int>(sources_.size()) - 1, inputs);
  }

 private:
  void launch(const Recorded& stage, const Images& inputs, const Reduction& reduction, uint32_t width,
              uint32_t height);

  const Kernel& kernel_;
  Schedule& schedule_;
  std::vector<Planes> sources_;
};

}  // namespace isobit::kernels
