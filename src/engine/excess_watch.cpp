#include "engine/excess_watch.h"

#include "engine/loader.h"

namespace isobit::engine {

void ExcessWatch::start(fabric::Device& device, fabric::Queue& queue, size_t frames, bool any) {
  frames_.clear();
  if (!any || (words_ && words_->size() >= 4 * frames)) return;
  words_ = device.allocate(4 * frames);
  downloaded_ = allocate_transfer(device, 4 * frames);
  queue.clear(*words_);  // Once is enough, since a word that is set ends the run.
}

Unpacking ExcessWatch::watch(Unpacking unpacking) {
  if (!unpacking.frame->checked_as) return unpacking;
  unpacking.excess = words_.get();
  unpacking.excess_offset = 4 * frames_.size();
  frames_.emplace_back(*unpacking.frame->checked_as, unpacking.frame->format.depth);
  return unpacking;
}

void ExcessWatch::download(fabric::Queue& queue) {
  if (!frames_.empty()) queue.download({downloaded_.get(), 4 * frames_.size()}, *words_, 0);
}

void ExcessWatch::refuse() const {
  const auto* word = reinterpret_cast<const uint32_t*>(downloaded_.get());
  for (const auto& [name, depth] : frames_) kernels::refuse_excess(name, *word++, depth);
}

}  // namespace isobit::engine
