// Y4M and raw video, read without FFmpeg.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "media/input_source.h"
#include "media/layout.h"

namespace isobit::media {

inline constexpr std::string_view kY4mMagic = "YUV4MPEG2";

std::unique_ptr<Source> open_y4m(std::unique_ptr<Input> input, const OpenOptions& options);
std::unique_ptr<Source> open_raw(std::unique_ptr<Input> input, const OpenOptions& options);
// Throws InputError if raw video that is to be read at 8 bits plainly has more. The input is left unread.
void refuse_words_read_as_bytes(Input& input, const RawFormat& raw);

// Frames of one size whose planes follow each other without padding.
class UncompressedSource : public InputSource {
 public:
  std::optional<TimedFrame> preview() final;
  std::optional<Sketch> sketch() final;
  int64_t skip(int64_t frames) final;
  bool seek(const Landmark& landmark) final;

 protected:
  UncompressedSource(std::unique_ptr<Input> input, const OpenOptions& options);

  // Call once, before the rest.
  void set_format(Layout layout, int64_t width, int64_t height);
  int64_t frame_bytes() const { return frame_bytes_; }
  // Reads what comes before a frame's samples. False at the end of the input.
  virtual bool start_frame(int64_t frame) = 0;
  // Moves past a frame. False at the end of the input.
  bool skip_frame(int64_t frame);
  // Throws DeadEnd.
  [[noreturn]] static void fail_truncated(int64_t frame);

  // From frame to frame of a file, or 0 if that varies. Unless damage is allowed, info_.frames is exact.
  int64_t stride_ = 0;

 private:
  // Rows that are read, and checked while they are still in cache, as one job.
  struct Band {
    int plane;
    int top;
    int rows;
    int64_t offset;  // In the stored frame.
  };

  std::optional<double> seconds_of(int64_t frame) const;
  std::optional<TimedFrame> read_frame(FramePool& pool) final;
  void read_band(const Band& band, const Frame& frame, int64_t start);
  void read_planar(const Frame& frame);
  void read_and_unpack(Frame& frame);

  ThreadPool* threads_;
  Layout layout_;
  int64_t frame_bytes_ = 0;
  int64_t sketched_ = 0;
  std::vector<Band> bands_;
  Bytes staging_;
};

}  // namespace isobit::media
