// CUDA cannot take back a wait, and its own waits have no timeout. Freeing memory even waits for the whole
// context. So while a caller's fence is pending, the host polls before it makes such a call, and may give up.
#pragma once

#include <functional>
#include <memory>

#include "fabric/cuda/context.h"

namespace isobit::fabric::cuda {

// The event is behind a wait for a caller's fence.
void watch_for_stall(const SharedContext& context, std::shared_ptr<const Event> event);

// Each of these waits until `is_done`, or until no caller's fence is pending in the context. The first throws
// TimeoutError. The second is for destructors: it gives false, and at once if an earlier wait has given up.
void pass_stall(const SharedContext& context, const std::function<bool()>& is_done = {});
bool try_to_pass_stall(const SharedContext& context, const std::function<bool()>& is_done = {});

// Frees what queued work may use. In a stalled context that is put off, until a later call finds it moving.
void free_past_stall(const SharedContext& context, std::function<void()> free);

// As own(), for what is freed in that way.
template <class Object>
std::shared_ptr<Object> own_past_stall(const SharedContext& context, Object* handle,
                                       Call<Object*> Driver::*free) {
  return {handle,
          [context, free](Object* owned) { free_past_stall(context, [=] { own(context, owned, free); }); }};
}

}  // namespace isobit::fabric::cuda
