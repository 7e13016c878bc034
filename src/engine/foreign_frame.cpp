#include "engine/foreign_frame.h"

#include <utility>

namespace isobit::engine {

ForeignFrame::ForeignFrame(Frame source, std::shared_ptr<const kernels::Conversion> conversion,
                           FramePool pool, bool plain)
    : source_(std::move(source)),
      conversion_(std::move(conversion)),
      pool_(std::move(pool)),
      plain_(plain),
      parts_(plain ? 1 : 1 + conversion_->to().height / 256),
      unfinished_(parts_) {}

void ForeignFrame::convert(int part) {
  {
    const std::lock_guard lock(mutex_);
    if (!converted_.owner) converted_ = pool_.take();
  }
  std::byte* target = converted_.writable_row(0, 0);
  if (plain_) return conversion_->reference(source_.picture, target);
  thread_local Scratch scratch;
  scratch.reset();
  conversion_->simd(source_.picture, target, part, parts_, scratch);
}

const Frame& ForeignFrame::converted() {
  for (int part = next_part_++; part < parts_; part = next_part_++) {
    try {
      convert(part);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
    }
    unfinished_.count_down();
  }
  unfinished_.wait();
  if (failure_) std::rethrow_exception(failure_);
  return converted_;
}

}  // namespace isobit::engine
