#include "base/frame.h"

#include <mutex>
#include <utility>
#include <vector>

#include "base/integer.h"

namespace isobit {

FrameLayout::FrameLayout(const Format& format, int planes) {
  for (int plane = 0; plane < planes; ++plane) {
    offset[plane] = size;
    pitch[plane] = round_up(format.row_bytes(plane), kAlignment);
    size += pitch[plane] * format.plane_height(plane);
  }
}

struct FramePool::Shelf {
  struct Block {
    Bytes bytes;
    bool pinned = false;
  };

  Block take() {
    const std::lock_guard lock(mutex);
    if (blocks.empty()) return {};
    Block block = std::move(blocks.back());
    blocks.pop_back();
    return block;
  }

  void put(const Block& block) {
    const std::lock_guard lock(mutex);
    blocks.push_back(block);
  }

  std::mutex mutex;
  std::vector<Block> blocks;
};

FramePool::FramePool(const Format& format, PinnedAllocator allocate_pinned)
    : format_(format),
      layout_(format, format.planes()),
      allocate_pinned_(std::move(allocate_pinned)),
      shelf_(std::make_shared<Shelf>()) {}

Frame FramePool::take() {
  Shelf::Block block = shelf_->take();
  if (!block.bytes && allocate_pinned_) block = {allocate_pinned_(layout_.size), true};
  if (!block.bytes) block = {allocate_aligned(layout_.size, "a frame of " + format_.describe()), false};

  Frame frame;
  frame.picture.format = format_;
  for (int plane = 0; plane < format_.planes(); ++plane) {
    frame.picture.planes[plane] = {block.bytes.get() + layout_.offset[plane],
                                   static_cast<ptrdiff_t>(layout_.pitch[plane]), format_.plane_width(plane),
                                   format_.plane_height(plane)};
  }
  frame.pinned = block.pinned;
  frame.owner = {block.bytes.get(), [shelf = shelf_, block](const void*) { shelf->put(block); }};
  return frame;
}

}  // namespace isobit
