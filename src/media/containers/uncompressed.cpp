#include "media/containers/uncompressed.h"

#include <algorithm>
#include <utility>

#include "media/stills/alpha.h"

namespace isobit::media {
namespace {

// Fits a core's second-level cache, and makes the cost of the system call negligible.
constexpr int64_t kBandBytes = 512 << 10;
// A smaller frame is read sooner than another thread wakes.
constexpr int64_t kSplitBytes = 1 << 20;

}  // namespace

UncompressedSource::UncompressedSource(std::unique_ptr<Input> input, const OpenOptions& options)
    : InputSource(std::move(input), options), threads_(options.pool) {}

void UncompressedSource::set_format(Layout layout, int64_t width, int64_t height) {
  check_size(*input_, width, height);
  layout_ = std::move(layout);
  info_.format = layout_.format(static_cast<int>(width), static_cast<int>(height));
  info_.pixel_format = layout_.name;
  info_.codec = "rawvideo";
  note_layout(layout_);

  const StoredPlanes stored = layout_.tight_planes(info_.format.width, info_.format.height);
  for (int plane = 0; plane < std::ssize(stored); ++plane) {
    const int rows = stored[plane].height;
    const int64_t pitch = stored[plane].pitch;
    if (layout_.is_planar() && plane < info_.format.planes()) {
      const int step = static_cast<int>(kBandBytes / pitch);
      for (int top = 0; top < rows; top += step) {
        bands_.push_back({plane, top, std::min(step, rows - top), frame_bytes_ + top * pitch});
      }
    }
    frame_bytes_ += rows * pitch;
  }
}

void UncompressedSource::fail_truncated(int64_t frame) {
  throw DeadEnd("truncated: the data ends in the middle of frame {}", frame);
}

bool UncompressedSource::skip_frame(int64_t frame) {
  if (!start_frame(frame)) return false;
  if (!input_->skip(frame_bytes_)) fail_truncated(frame);
  return true;
}

std::optional<double> UncompressedSource::seconds_of(int64_t frame) const {
  return info_.frame_rate > 0 ? std::optional(static_cast<double>(frame) / info_.frame_rate) : std::nullopt;
}

// Damage is left for the reading that counts.
std::optional<TimedFrame> UncompressedSource::preview() {
  if (index_ > 0 || !input_->seekable()) return std::nullopt;
  const int64_t start = input_->position();
  const bool chroma = std::exchange(chroma_, true);
  std::optional<TimedFrame> first;
  try {
    FramePool pool(info_.format);
    first = read_frame(pool);
  } catch (const InputError&) {
    first.reset();
  }
  chroma_ = chroma;
  input_->seek(start);
  return first;
}

std::optional<Sketch> UncompressedSource::sketch() {
  if (input_->allows_damage() || sketched_ >= info_.frames) return std::nullopt;
  return Sketch{seconds_of(sketched_++), frame_bytes_};
}

int64_t UncompressedSource::skip(int64_t frames) {
  if (stride_ > 0) {
    input_->skip(frames * stride_);
    index_ = frames;
  }
  seek({frames, {}});
  return index_;
}

bool UncompressedSource::seek(const Landmark& landmark) {
  while (index_ < landmark.frame && skip_frame(index_)) ++index_;
  return index_ == landmark.frame;
}

std::optional<TimedFrame> UncompressedSource::read_frame(FramePool& pool) {
  if (!start_frame(index_)) return std::nullopt;
  // Before a header's word is taken for how much to allocate.
  if (!input_->seekable() && input_->peek(1).empty()) fail_truncated(index_);
  const int64_t end = input_->position() + frame_bytes_;
  if (end > input_->size().value_or(end)) fail_truncated(index_);

  TimedFrame timed{
      .frame = spare_.take(pool, info_.format), .sample_aspect = info_.sample_aspect, .bytes = frame_bytes_};
  timed.frame.picture.fields = info_.fields;
  timed.seconds = seconds_of(index_);
  if (layout_.is_planar() && std::ssize(layout_.components) == info_.format.planes()) {
    read_planar(timed.frame);
  } else {
    read_and_unpack(timed.frame);
  }
  if (!input_->skip(end - input_->position())) fail_truncated(index_);
  return timed;
}

void UncompressedSource::read_band(const Band& band, const Frame& frame, int64_t start) {
  const Plane& plane = frame.picture.planes[band.plane];
  const size_t row_bytes = info_.format.row_bytes(band.plane);
  const int run = std::cmp_equal(plane.pitch, row_bytes) ? band.rows : 1;
  std::vector<ReadTarget> pieces;
  pieces.reserve(band.rows / run);
  for (int y = band.top; y < band.top + band.rows; y += run) {
    pieces.push_back({frame.writable_row(band.plane, y), run * row_bytes});
  }
  const bool whole = input_->seekable() ? input_->read_at(start + band.offset, pieces) : input_->read(pieces);
  if (!whole) fail_truncated(index_);
  check_depth(plane, info_.format.depth, band.top, band.rows);
}

void UncompressedSource::read_planar(const Frame& frame) {
  const int64_t start = input_->position();
  const std::span wanted(bands_.begin(),
                         std::ranges::lower_bound(bands_, wanted_planes(info_.format), {}, &Band::plane));
  if (threads_ != nullptr && input_->seekable() && frame_bytes_ >= kSplitBytes) {
    threads_->parallel_for(wanted.size(), [&](size_t i) { read_band(wanted[i], frame, start); });
  } else {
    for (const Band& band : wanted) read_band(band, frame, start);
  }
}

void UncompressedSource::read_and_unpack(Frame& frame) {
  if (!staging_) staging_ = allocate_aligned(frame_bytes_);
  ReadTarget whole{staging_.get(), static_cast<size_t>(frame_bytes_)};
  if (!input_->read({&whole, 1})) fail_truncated(index_);

  StoredPlanes stored = layout_.tight_planes(info_.format.width, info_.format.height);
  const std::byte* next = staging_.get();
  for (Plane& plane : stored) plane.data = std::exchange(next, next + plane.pitch * plane.height);
  const std::optional<Frame> alpha = alpha_of(layout_, stored, info_.format);
  if (alpha) chroma_ = true;
  layout_.unpack(stored, wanted_planes(info_.format), frame);
  check_depth(frame.picture);
  if (alpha) frame = with_alpha(frame, *alpha, false);
}

}  // namespace isobit::media
