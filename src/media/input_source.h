// What the readers share: an input, cancellation, the frame count and the checks on a picture.
#pragma once

#include <memory>
#include <optional>

#include "media/containers/input.h"
#include "media/layout.h"
#include "media/source.h"

namespace isobit::media {

inline constexpr int64_t kFingerprintBytes = 32 << 20;

// Refuses an empty picture, or one over kMaxDimension.
void check_size(const Input& input, int64_t width, int64_t height);

// Of a seekable input. It reads at most about `budget` bytes, in blocks at even steps from its first to its
// last.
std::string fingerprint_of(const Input& input, int64_t budget = kFingerprintBytes);

// Damage that nothing can be read after. The message is the cause alone.
class DeadEnd : public InputError {
 public:
  using InputError::InputError;
};

// Gives frames of the formats that a caller's pool lacks.
class SparePool {
 public:
  Frame take(FramePool& offered, const Format& format);

 private:
  std::optional<FramePool> own_;
};

class InputSource : public Source {
 public:
  const StreamInfo& info() const final { return info_; }
  std::optional<TimedFrame> read(FramePool& pool) final;
  const Damage& damage() const final { return input_->damage(); }
  std::string fingerprint() const final { return fingerprint_of(*input_); }
  void read_chroma() final { chroma_ = true; }
  void cancel() final { input_->cancel(); }

 protected:
  InputSource(std::unique_ptr<Input> input, const OpenOptions& options);

  // Reads frame number index_. It may throw DeadEnd.
  virtual std::optional<TimedFrame> read_frame(FramePool& pool) = 0;

  // Lists any conversion that unpacking makes.
  void note_layout(const Layout& layout);
  // How many planes must be filled.
  int wanted_planes(const Format& format) const {
    return chroma_ || format.colour.is_rgb() ? format.planes() : 1;
  }
  // Refuses a sample above the bit depth in `rows` rows of a plane, from row `top`.
  void check_depth(const Plane& plane, int depth, int top, int rows) const;
  // The same for all the wanted planes.
  void check_depth(const Picture& picture) const;

  std::unique_ptr<Input> input_;
  StreamInfo info_;
  int64_t index_ = 0;
  SparePool spare_;
  bool chroma_;

 private:
  bool ended_ = false;
};

}  // namespace isobit::media
