#include "media/input_source.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/integer.h"
#include "base/sha256.h"

namespace isobit::media {

void check_size(const Input& input, int64_t width, int64_t height) {
  if (width < 1 || height < 1) input.fail("the frame size {}x{} is not valid", width, height);
  if (width > kMaxDimension || height > kMaxDimension) {
    input.fail("the frame size {}x{} is over the limit of {} samples a side", width, height, kMaxDimension);
  }
}

std::string fingerprint_of(const Input& input, int64_t budget) {
  constexpr int64_t kBlockBytes = 64 << 10;
  const int64_t size = input.size().value_or(0);
  std::string block(std::min(size, kBlockBytes), '\0');
  const int64_t last = size - std::ssize(block);
  const int64_t step = std::max(kBlockBytes, ceil_div(size, std::max<int64_t>(budget / kBlockBytes, 1)));
  std::string hashes = std::to_string(size);
  for (int64_t position = 0;; position = std::min(position + step, last)) {
    ReadTarget whole{block.data(), block.size()};
    if (!input.read_at(position, {&whole, 1})) input.fail("it has shrunk since it was opened");
    hashes += sha256(block);
    if (position == last) return sha256(hashes);
  }
}

Frame SparePool::take(FramePool& offered, const Format& format) {
  if (offered.format() == format) return offered.take();
  if (!own_ || own_->format() != format) own_.emplace(format);
  return own_->take();
}

InputSource::InputSource(std::unique_ptr<Input> input, const OpenOptions& options)
    : input_(std::move(input)), chroma_(options.chroma) {
  if (input_->seekable()) info_.file_bytes = input_->size().value_or(0);
}

std::optional<TimedFrame> InputSource::read(FramePool& pool) {
  if (ended_ || input_->cancelled()) return std::nullopt;
  std::optional<TimedFrame> frame;
  try {
    frame = read_frame(pool);
  } catch (const Cancelled&) {
    return std::nullopt;
  } catch (const DeadEnd& end) {
    input_->damaged("{}", end.what());
    ended_ = true;
  }
  if (frame) ++index_;
  if (index_ == 0) input_->fail("has no frames");
  return frame;
}

void InputSource::note_layout(const Layout& layout) {
  if (layout.repeats_chroma()) info_.conversions.push_back(layout.describe_repeat());
}

void InputSource::check_depth(const Plane& plane, int depth, int top, int rows) const {
  if (depth % 8 == 0) return;
  // Several vectors' worth, so that no load waits for the one before.
  constexpr int kChannels = 32;
  std::array<uint16_t, kChannels> channels{};
  uint16_t bits = 0;
  for (int y = top; y < top + rows; ++y) {
    const auto* row = plane.row<uint16_t>(y);
    const auto* const end = row + plane.width;
    for (; end - row >= kChannels; row += kChannels) {
      for (int i = 0; i < kChannels; ++i) channels[i] |= row[i];
    }
    for (; row < end; ++row) bits |= *row;
  }
  for (const uint16_t channel : channels) bits |= channel;
  if (bits >> depth == 0) return;
  input_->fail(
      "frame {} has a sample of {} bits, above the bit depth of {}; the depth or byte order is probably not "
      "the one stated, or the samples lie in the high bits, as in p010le",
      index_, std::bit_width(bits), depth);
}

void InputSource::check_depth(const Picture& picture) const {
  for (int plane = 0; plane < wanted_planes(picture.format); ++plane) {
    check_depth(picture.planes[plane], picture.format.depth, 0, picture.planes[plane].height);
  }
}

}  // namespace isobit::media
