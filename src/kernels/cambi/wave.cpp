#include "kernels/cambi/cambi.h"
#include "kernels/cambi/wave_steps.h"

namespace isobit::kernels {

using namespace cambi;

void Cambi::wave(Schedule& schedule) const {
  const Format& format = schedule.format();
  const auto row_words = static_cast<uint32_t>(Kernel::row_words(format));
  const auto measure = [&](const Batch& batch, const Stack& luma, bool maps, const Destination& destination) {
    const auto bytes = static_cast<uint32_t>(batch.view.samples * sizeof(float));
    const Stack contrasts = maps ? Stack{BufferId::kSums, 8 * kMapWord, 0, 8 * row_words, 0, 0}
                                 : Stack{schedule.zeroed(size_t{bytes} * batch.pictures), 0, 0, bytes, 0, 0};
    const Stack levels = launch_levels(batch, luma, positions(format, batch.view));
    launch_contrasts(batch, visibility_, settings_.largest_step, levels, contrasts);
    launch_pooling(batch, contrasts, destination);
  };
  measure({schedule, View::of_distorted(settings_, format), schedule.frames() * schedule.videos()},
          schedule.distorted(0), settings_.maps, {0, row_words, 1});
  if (!settings_.full_reference) return;
  measure({schedule, View::of_source(settings_, format), schedule.frames()}, schedule.reference(0), false,
          {kSourceWord, row_words, schedule.videos()});
}

}  // namespace isobit::kernels
