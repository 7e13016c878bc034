#include "media/decoding/runs.h"

#include <algorithm>

#include "base/error.h"

namespace isobit::media {
namespace {

// More packets than a decoder holds back, so that one run pushes out the one before.
constexpr int kLeastRun = 20;
constexpr size_t kMostPacketBytes = size_t{256} << 20;

[[noreturn]] void fail_on_times() { throw Error("its times are out of order"); }

}  // namespace

RunDecoder::RunDecoder(Input& input, Demuxer& demuxer, const Look& look, const Options& options)
    : input_(input), demuxer_(demuxer), look_(look), options_(options), finder_(*demuxer.stream().codecpar) {
  start_run(AV_NOPTS_VALUE);  // The least of all times.
}

// Hardware decoders are slow to close, so they do it side by side.
RunDecoder::~RunDecoder() {
  for (const std::unique_ptr<Worker>& worker : workers_) worker->close();
}

bool RunDecoder::skip_to(const Entry& entry, bool seeks) {
  dispatch();
  const AVPacket* key = entry.find(demuxer_, seeks);
  if (key == nullptr) return false;

  Run& run = runs_.front();
  if (finder_.classify(bytes_of(*key)) == Access::kOpenKey) run.worker->drain();
  run.worker->send(*key);
  run.begin = entry.time + 1;
  latest_sent_ = entry.time;
  ledger_ = {};
  at_entry_ = true;
  return true;
}

Decoded RunDecoder::next() {
  while (!runs_.empty()) {
    while (has_room()) dispatch();
    Worker& worker = *runs_.front().worker;
    const AVFrame* oldest = worker.peek();
    if (oldest == nullptr) {
      unblock(worker);
    } else if (oldest->pts < runs_.front().begin) {
      worker.take();  // That of the first packet, or of a key that was lent.
    } else if (runs_.size() > 1 && oldest->pts >= runs_[1].begin) {
      runs_.pop_front();
    } else {
      // While times ascend, FFmpeg's best effort at one does not depend on those before it.
      if (oldest->pts != AV_NOPTS_VALUE && oldest->pts <= latest_given_) fail_on_times();
      latest_given_ = oldest->pts;
      Decoded decoded = worker.take();
      decoded.bytes = ledger_.claim(decoded.frame->pts);
      return decoded;
    }
  }
  return {};
}

// The decoder of the run being read has no frame and no packet.
void RunDecoder::unblock(Worker& worker) {
  if (!ended_ && (&worker == runs_.back().worker || &worker == before_key_.worker)) return dispatch();
  if (!worker.drain()) runs_.pop_front();
}

// Each decoder has a run, and that of the run being read has its next.
bool RunDecoder::has_room() {
  const auto decoders = static_cast<size_t>(options_.decoders);
  if (ended_ || runs_.size() > decoders + 1) return false;
  Worker::Backlog total;
  for (const std::unique_ptr<Worker>& worker : workers_) {
    const Worker::Backlog backlog = worker->backlog();
    total.packets += backlog.packets;
    total.bytes += backlog.bytes;
  }
  return total.packets < 2 * decoders * options_.frames_each && total.bytes < kMostPacketBytes;
}

void RunDecoder::dispatch() {
  const AVPacket* packet = demuxer_.next();
  if (packet == nullptr) {
    ended_ = true;
    for (const std::unique_ptr<Worker>& worker : workers_) worker->drain();
    return;
  }
  const bool renews = av().av_packet_get_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr;
  if (packet->pts == AV_NOPTS_VALUE || (first_packet_ ? renews : (packet->flags & AV_PKT_FLAG_KEY) == 0)) {
    finder_.give_up();
  }
  if (!first_packet_) first_packet_ = own(av().av_packet_clone(packet));
  const Access role = finder_.classify(bytes_of(*packet));
  at_entry_ &= role == Access::kLeading;
  if (at_entry_) return;
  ledger_.add(*packet);
  if (role == Access::kLeading && before_key_.worker != nullptr) return send_leading(*packet);
  before_key_ = {};
  if (can_cut(*packet, role)) cut(*packet, role);
  if (packet->pts < runs_.back().begin) fail_on_times();
  latest_sent_ = std::max(latest_sent_, packet->pts);
  run_packets_ = std::min(run_packets_ + 1, kLeastRun);
  runs_.back().worker->send(*packet);
}

bool RunDecoder::can_cut(const AVPacket& packet, Access role) const {
  return (role == Access::kKey || role == Access::kOpenKey) && options_.decoders > 1 &&
         run_packets_ >= kLeastRun && packet.pts > latest_sent_;
}

void RunDecoder::start_run(int64_t begin) {
  const size_t turn = started_++ % options_.decoders;
  if (turn == workers_.size()) {
    workers_.push_back(std::make_unique<Worker>(input_, demuxer_.stream(), options_.codec, options_.hardware,
                                                look_, options_.frames_each));
    if (first_packet_) workers_.back()->send(*first_packet_);
  }
  runs_.push_back({begin, workers_[turn].get()});
  run_packets_ = 0;
}

void RunDecoder::cut(const AVPacket& key, Access role) {
  before_key_ = runs_.back();
  key_ = own(av().av_packet_clone(&key));
  start_run(key.pts);
  if (role == Access::kOpenKey) runs_.back().worker->drain();
}

void RunDecoder::send_leading(const AVPacket& packet) {
  if (packet.pts < before_key_.begin || packet.pts >= runs_.back().begin) fail_on_times();
  if (key_) before_key_.worker->send(*key_);
  key_.reset();
  before_key_.worker->send(packet);
}

}  // namespace isobit::media
