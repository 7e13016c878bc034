// Brings frames of any format to the one being scored, on the fabric in use.
#pragma once

#include <deque>
#include <memory>

#include "engine/job.h"
#include "engine/placement.h"

namespace isobit::engine {

// Whether the host's conversions are by the reference body.
inline bool converts_plainly(const Placement& placement) {
  return placement.conform.value_or(placement.places.front()) == Place::kReference;
}

// Belongs to one thread.
class Conformer {
 public:
  // Makes the first `planes` planes. The pool must outlive it.
  Conformer(const Format& target, int planes, ThreadPool& pool)
      : frames_(target), planes_(planes), pool_(pool) {}

  // A frame that needs no conversion is only relabelled. If the placement's device does not qualify for a
  // conversion, the frame comes back converted, and the placement gains a fallback.
  AnyFrame admit(const Frame& frame, Placement& placement);
  // Gives the frame its conversion, if it needs one. False if the placement's device does not qualify for it.
  bool admit(DeviceFrame& frame, Placement& placement);
  // Before a placement with another device.
  void forget_routes() { routes_.clear(); }
  // Whether it has converted a frame in place of the device.
  bool stood_in() const { return stood_in_; }

 private:
  struct Route {
    std::shared_ptr<const kernels::Conversion> conversion;
    bool device_refused = false;
  };

  const Route& route(const Format& from, Placement& placement);

  FramePool frames_;
  int planes_;
  ThreadPool& pool_;
  std::deque<Route> routes_;
  bool stood_in_ = false;
};

}  // namespace isobit::engine
