// What a kernel asks of a device for one batch of frames: buffers and launches, as plain data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/frame.h"
#include "wave/ir.h"

namespace isobit::kernels {

// The frames of a batch lie one after another, each as FrameLayout has it. Both buffers start with the
// earlier frames, and the distorted one holds each frame's videos in turn.
struct BatchShape {
  Format format;
  int planes = 1;
  int history = 0;
  int distorted_history = 0;
  int frames = 1;
  int videos = 1;

  FrameLayout layout() const { return {format, planes}; }
  size_t reference_bytes() const { return layout().size * (history + frames); }
  size_t distorted_bytes() const { return layout().size * (distorted_history + frames) * videos; }
};

// A kernel's own buffers are numbered after these. kSums starts zeroed, and takes each frame's Sums in turn.
enum class BufferId : uint32_t { kReference, kDistorted, kSums, kFirstOwn };

// Planes of one size in one buffer. Offsets, pitches and strides are multiples of 64 bytes, and a row may
// be read or written up to its pitch; what lies past its width is arbitrary.
struct Stack {
  BufferId buffer;
  uint32_t offset;
  uint32_t pitch;
  uint32_t stride;  // From one plane to the next.
  uint32_t width;
  uint32_t height;
};

// A launch's buffers and scalars, each in the order in which the program declares them.
struct Arguments {
  template <class... Items>
  explicit Arguments(const Items&... items) {
    (add(items), ...);
  }
  void add(BufferId buffer) { buffers.push_back(buffer); }
  void add(uint32_t scalar) { scalars.push_back(scalar); }
  // For a StackArgument.
  void add(const Stack& stack);

  std::vector<BufferId> buffers;
  std::vector<uint32_t> scalars;
};

struct Launch {
  const wave::Program* program;
  wave::Extent grid;
  Arguments arguments;
};

// Records the program on first use, and keeps it for the life of the process. The name, which is a C
// identifier, must spell out everything that `body` depends on. See wave::Program for `is_trusted`.
const wave::Program& cached_program(const std::string& name, int threads, const std::function<void()>& body,
                                    bool is_trusted = true);

// A kernel's choice of programs may depend on its options, limits() and whatever Kernel::trial_format keeps
// of the format. It asks for the same buffers in the same order for any count of frames or videos, and for no
// more bytes when there are fewer.
class Schedule {
 public:
  struct OwnBuffer {
    size_t size = 0;
    bool zeroed = false;
    std::span<const std::byte> contents = {};
  };

  // With `only`, the kernel sees that one of the batch's videos, as if there were no other.
  Schedule(const BatchShape& shape, const wave::Limits& limits, std::optional<int> only = std::nullopt)
      : shape_(shape), limits_(limits), only_(only) {}

  const Format& format() const { return shape_.format; }
  uint32_t frames() const { return shape_.frames; }
  uint32_t videos() const { return only_ ? 1 : shape_.videos; }
  const wave::Limits& limits() const { return limits_; }

  // Plane i is of the frame `back` before frame i.
  Stack reference(int plane, int back = 0) const;
  // Plane i * videos() + v is of video v, `back` before frame i.
  Stack distorted(int plane, int back = 0) const;

  // Arbitrary at the start of each batch.
  BufferId scratch(size_t size) { return add({size}); }
  Stack scratch_stack(uint32_t width, uint32_t height, uint32_t sample_bytes, uint32_t count);
  BufferId zeroed(size_t size) { return add({size, true}); }
  // Uploaded once. The contents must live as long as the kernel.
  BufferId table(std::span<const std::byte> contents) { return add({contents.size(), false, contents}); }

  // Launches run in order, and each sees what the earlier ones wrote.
  void launch(const wave::Program& program, wave::Extent grid, Arguments arguments);

  const std::vector<OwnBuffer>& own_buffers() const { return buffers_; }
  const std::vector<Launch>& launches() const { return launches_; }

 private:
  BufferId add(const OwnBuffer& buffer);
  Stack frames_in(BufferId buffer, int plane, int first) const;

  BatchShape shape_;
  wave::Limits limits_;
  std::optional<int> only_;
  std::vector<OwnBuffer> buffers_;
  std::vector<Launch> launches_;
};

}  // namespace isobit::kernels
