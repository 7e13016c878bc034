#include "score/sampling.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/error.h"

namespace isobit::score {
namespace {

// More than a minute of black at 60 frames a second.
constexpr int64_t kMostFramesSampled = 4096;
// What the reference's frames may take while a pipe is read ahead.
constexpr size_t kLookAheadBytes = size_t{512} << 20;
constexpr int64_t kLeastLookAhead = 8;
constexpr int64_t kMostLookAhead = 1024;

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
          picture.sample(format.colour.is_rgb() ? 1 : 0, (2 * column + 1) * format.width / (2 * kGrid),
                         (2 * row + 1) * format.height / (2 * kGrid));
      least = std::min(least, sample);
      most = std::max(most, sample);
    }
  }
  return most - least < 1 << (format.depth - 4);
}

}  // namespace

// Gives an input's frames in rising order, and leaves the input itself as it was.
class Sampler::Cursor {
 public:
  Cursor(Stream& stream, Stream& reference, int64_t first)
      : stream_(stream), reference_(reference), next_(first) {}

  std::optional<NumberedFrame> next() { return at(next_); }

  // Nothing for a frame that has been given or passed.
  std::optional<NumberedFrame> at(int64_t number) {
    if (number < next_) return std::nullopt;
    next_ = number + 1;
    if (!stream_.info().can_reopen()) return look_ahead(number);
    if (std::optional<NumberedFrame> first = number == 0 ? stream_.peek(0) : std::nullopt) return first;
    if (!again_) {
      again_ = stream_.reopen_with_chroma();
      if (number > 1) again_->skip(number);
      // With so small a share of the machine it has one decoder, which runs the least far ahead.
      again_->start({.inputs = std::numeric_limits<int16_t>::max()});
    }
    std::optional<NumberedFrame> given = again_->next();
    while (given && given->number < number) given = again_->next();
    return given;
  }

 private:
  std::optional<NumberedFrame> look_ahead(int64_t number) {
    const auto frame_bytes = [](Stream& stream) {
      const Format& format = stream.info().format;
      return FrameLayout(format, format.planes()).size;
    };
    const size_t bytes = std::max(frame_bytes(reference_), frame_bytes(stream_));
    if (number >= std::clamp(static_cast<int64_t>(kLookAheadBytes / bytes), kLeastLookAhead, kMostLookAhead))
      return std::nullopt;
    reference_.let_pipes_reach(number);
    return stream_.peek(number);
  }

  Stream& stream_;
  Stream& reference_;
  int64_t next_;
  std::unique_ptr<Stream> again_;
};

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
  while (!ended_ && seen_++ < kMostFramesSampled) {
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
