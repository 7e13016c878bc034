#include "score/sampling.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace isobit::score {
namespace {

// Whether a grid of samples of the first plane spans less than a sixteenth of the codes. For RGB that is
// green.
bool is_flat(const Picture& picture) {
  constexpr int kGrid = 48;
  const Format& format = picture.format;
  int least = format.max_sample();
  int most = 0;
  for (int row = 0; row < kGrid; ++row) {
    for (int column = 0; column < kGrid; ++column) {
      const int sample =
          picture.sample(format.detailed_plane(), (2 * column + 1) * format.width / (2 * kGrid),
                         (2 * row + 1) * format.height / (2 * kGrid));
      least = std::min(least, sample);
      most = std::max(most, sample);
    }
  }
  return most - least < 1 << (format.depth - 4);
}

}  // namespace

Sampler::Sampler(Stream& reference, Stream& distorted, Pairing pairing, int64_t offset)
    : reference_(std::make_unique<Cursor>(reference, reference, std::max<int64_t>(-offset, 0))),
      distorted_(std::make_unique<Cursor>(distorted, reference, std::max<int64_t>(offset, 0))) {
  pairer_.emplace(pairing, [this] { return distorted_->next(); });
}

Sampler::Sampler(Stream& reference, Stream& distorted, int64_t first, Partner partner)
    : reference_(std::make_unique<Cursor>(reference, reference, first)),
      distorted_(std::make_unique<Cursor>(distorted, reference, 0)),
      partner_(std::move(partner)) {}

Sampler::~Sampler() = default;

// Nothing if the reference frame has no partner, or one that is only held on screen.
std::optional<NumberedFrame> Sampler::partner_of(const NumberedFrame& reference) {
  if (pairer_) {
    const NumberedFrame* match = pairer_->match(reference);
    ended_ = match == nullptr;
    return match != nullptr && pairer_->fresh() ? std::optional(*match) : std::nullopt;
  }
  const std::optional<int64_t> number = partner_(reference.number);
  return number ? distorted_->at(*number) : std::nullopt;
}

bool Sampler::find_next() try {
  while (!ended_ && seen_++ < Cursor::kMostFrames) {
    std::optional<NumberedFrame> reference = reference_->next();
    if (!reference) break;
    std::optional<NumberedFrame> distorted = partner_of(*reference);
    if (--due_ > 0 || !distorted || is_flat(reference->frame.picture)) continue;
    samples_.push_back({std::move(*reference), std::move(*distorted)});
    due_ = int64_t{1} << samples_.size();
    return true;
  }
  return false;
} catch (const InputError&) {
  return false;
}

const SampledPair* Sampler::at(size_t index) {
  while (index >= samples_.size() && !ended_) {
    if (samples_.size() == kMostSamples || !find_next()) ended_ = true;
  }
  return index < samples_.size() ? &samples_[index] : nullptr;
}

}  // namespace isobit::score
