// Decodes separate runs of a stream at once, and gives their frames in order.
//
// The runs go to the decoders in turn. A decoder is not flushed between its runs unless it must be, since
// FFmpeg then builds a hardware decoder of H.264 anew: the start of its next run pushes out the last frames.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "media/decoding/cuts.h"
#include "media/decoding/sketcher.h"
#include "media/decoding/worker.h"

namespace isobit::media {

// For a stream that is sound and regular. It throws Error as soon as it is not sure to give what a Decoder
// would, and the frames that it has given by then are right.
class RunDecoder {
 public:
  struct Options {
    int decoders = 1;
    size_t frames_each = 1;  // How many frames each may hold ready.
    CodecOptions codec{};
    Hardware* hardware = nullptr;
  };

  // The demuxer is at its start. It, the input and the hardware must outlive this.
  RunDecoder(Input& input, Demuxer& demuxer, const Look& look, const Options& options);
  RunDecoder(const RunDecoder&) = delete;
  ~RunDecoder();

  // Before next(), which then starts with the frame after the entry's. It comes there by the demuxer's
  // seeking, or else by reading every packet. After false, this decoder is of no more use.
  bool skip_to(const Entry& entry, bool seeks);
  // No frame at the end.
  Decoded next();

 private:
  // It has the frames whose times are from `begin` to the next run's.
  struct Run {
    int64_t begin;
    Worker* worker;
  };

  bool has_room();
  void dispatch();
  bool can_cut(const AVPacket& packet, Access role) const;
  void start_run(int64_t begin);
  void cut(const AVPacket& key, Access role);
  void send_leading(const AVPacket& packet);
  void unblock(Worker& worker);

  Input& input_;
  Demuxer& demuxer_;
  Look look_;
  Options options_;
  CutFinder finder_;
  ByteLedger ledger_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::deque<Run> runs_;  // From the one being read to the one being sent.
  size_t started_ = 0;    // Runs.
  int run_packets_ = 0;
  bool ended_ = false;
  bool at_entry_ = false;  // Whether leading pictures would be those of the key that was skipped to.
  Owned<AVPacket> first_packet_;
  int64_t latest_sent_ = AV_NOPTS_VALUE;
  int64_t latest_given_ = AV_NOPTS_VALUE;
  // A key's leading pictures belong to the run before, whose decoder needs the key too.
  Run before_key_{};  // Its worker is null once no more can come.
  Owned<AVPacket> key_;
};

}  // namespace isobit::media
