#include "media/decoding/worker.h"

#include <utility>

#include "base/error.h"

namespace isobit::media {
namespace {

// A hardware decoder's frame is uncropped.
Window shown_part(const AVFrame& frame) {
  return {static_cast<int>(frame.crop_left), static_cast<int>(frame.crop_top),
          frame.width - static_cast<int>(frame.crop_left + frame.crop_right),
          frame.height - static_cast<int>(frame.crop_top + frame.crop_bottom)};
}

// The frame that the software decoder would give, without its samples.
Owned<AVFrame> describe_surface(const AVFrame& surface, int pixel_format) {
  Owned<AVFrame> frame = own(av().av_frame_alloc());
  if (av().av_frame_copy_props(frame.get(), &surface) < 0) throw std::bad_alloc();
  frame->width = shown_part(surface).width;
  frame->height = shown_part(surface).height;
  frame->format = pixel_format;
  return frame;
}

}  // namespace

Look::Look(const AVFrame& frame, int reorder_delay)
    : width(frame.width),
      height(frame.height),
      pixel_format(frame.format),
      matrix(frame.colorspace),
      transfer(frame.color_trc),
      range(frame.color_range),
      aspect_width(frame.sample_aspect_ratio.num),
      aspect_height(aspect_width > 0 ? frame.sample_aspect_ratio.den : 0),
      interlaced(is_interlaced(frame)),
      delay(reorder_delay) {}

Worker::Worker(Input& input, const AVStream& stream, const CodecOptions& options, Hardware* hardware,
               const Look& look, size_t capacity)
    : look_(look),
      capacity_(capacity),
      wants_grain_(options.film_grain && stream.codecpar->codec_id == AV_CODEC_ID_AV1),
      session_(hardware != nullptr ? hardware->open_session() : nullptr),
      codec_(open_codec(input, stream, options, session_.get(), watch_)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

void Worker::push(Owned<AVPacket> packet) {
  drained_ = packet == nullptr;
  const std::lock_guard lock(mutex_);
  if (packet) bytes_ += packet->size;
  packets_.push_back(std::move(packet));
  changed_.notify_all();
}

void Worker::send(const AVPacket& packet) { push(own(av().av_packet_clone(&packet))); }

bool Worker::drain() {
  if (drained_) return false;
  push(nullptr);
  return true;
}

Worker::Backlog Worker::backlog() {
  const std::lock_guard lock(mutex_);
  return {packets_.size(), bytes_};
}

const AVFrame* Worker::peek() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return failure_ || !frames_.empty() || packets_.empty(); });
  if (failure_) std::rethrow_exception(failure_);
  return frames_.empty() ? nullptr : frames_.front().frame.get();
}

Decoded Worker::take() {
  const std::lock_guard lock(mutex_);
  Decoded oldest = std::move(frames_.front());
  frames_.pop_front();
  changed_.notify_all();
  return oldest;
}

void Worker::work(const std::stop_token& stop) try {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !packets_.empty(); }) && !stop.stop_requested()) {
    const AVPacket* packet = packets_.front().get();
    lock.unlock();
    decode(packet, stop);
    lock.lock();
    if (packet != nullptr) bytes_ -= packet->size;
    packets_.pop_front();
    if (packets_.empty()) changed_.notify_all();
  }
  lock.unlock();
  codec_.reset();
} catch (...) {
  const std::lock_guard lock(mutex_);
  failure_ = std::current_exception();
  changed_.notify_all();
}

void Worker::decode(const AVPacket* packet, const std::stop_token& stop) {
  const LogScope log;
  if (packet != nullptr) watch_.count_packet(*codec_, *packet);
  int code = av().avcodec_send_packet(codec_.get(), packet);
  while (code >= 0) {
    Owned<AVFrame> frame = own(av().av_frame_alloc());
    code = av().avcodec_receive_frame(codec_.get(), frame.get());
    if (const char* cause = watch_.take()) throw Error("{}", cause);
    if (code >= 0 && is_concealed(*frame)) throw Error("{}", DamageWatch::kConcealed);
    if (code < 0 || !log.first_error().empty()) break;
    Decoded decoded = finish(std::move(frame));
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [this] { return frames_.size() < capacity_; })) return;
    frames_.push_back(std::move(decoded));
    changed_.notify_all();
  }
  if ((code != AVERROR(EAGAIN) && code != AVERROR_EOF) || !log.first_error().empty()) {
    throw Error("FFmpeg says: {}", log.cause(code));
  }
  if (packet != nullptr) return;
  av().avcodec_flush_buffers(codec_.get());
  watch_.restart();
}

Decoded Worker::finish(Owned<AVFrame> frame) {
  const Owned<AVFrame> surface = session_ ? std::move(frame) : nullptr;
  if (surface && wants_grain_ &&
      av().av_frame_get_side_data(surface.get(), AV_FRAME_DATA_FILM_GRAIN_PARAMS) != nullptr) {
    throw Error("it has film grain");
  }
  Decoded decoded{surface ? describe_surface(*surface, codec_->sw_pix_fmt) : std::move(frame)};
  if (Look(*decoded.frame, reorder_delay(*codec_)) != look_) throw Error("its format changes");
  if (!surface) return decoded;
  const std::optional<Layout> layout = layout_of(look_.pixel_format);
  if (!layout) throw Error("its pixel format is unknown");
  const Format format = layout->format(surface->width, surface->height);
  decoded.on_device =
      std::make_shared<engine::DeviceFrame>(crop(session_->take(*surface, format), shown_part(*surface)));
  return decoded;
}

}  // namespace isobit::media
