#include "api/frame.h"

#include <algorithm>

#include "api/boundary.h"

namespace isobit::library {
namespace {

// A device that has failed reads nothing more, and the run reports that.
template <class Step>
void despite_failure(const Step& step) noexcept try {
  step();
} catch (const std::exception&) {
  return;
}

isobit_status import_handle(const isobit_device* device, const isobit_frame_desc* given,
                            std::chrono::nanoseconds patience, isobit_frame** frame) {
  return guard([&] {
    isobit_frame*& made = required(frame, "the place for the frame");
    const isobit_frame_desc desc = read_sized(given, "desc");
    auto imported = std::make_unique<isobit_frame>(device_of(device));
    imported->content = import_frame(imported->loan, desc, patience);
    imported->tags = tags_of(desc.format);
    imported->loan->on_release = desc.on_release;
    imported->loan->user = desc.user;
    made = imported.release();
  });
}

}  // namespace

Loan::~Loan() {
  // An import's own copy is a reader too, even of a frame that no scorer took.
  for (const fabric::ImportedPlane& plane : planes) {
    if (plane.copied && plane.ready) despite_failure([&] { plane.ready->finish(); });
  }
  planes.clear();
  pool_slot.reset();
  for (const isobit_fence& fence : fences_) despite_failure([&] { fence.signal->signal(); });
  if (on_release != nullptr) on_release(user);
}

bool Loan::was_copied() const { return std::ranges::any_of(planes, &fabric::ImportedPlane::copied); }

void Loan::signal_at_release(const isobit_fence& fence) {
  const std::lock_guard lock(mutex_);
  fences_.push_back(fence);
}

}  // namespace isobit::library

using namespace isobit;
using namespace isobit::library;

isobit_status isobit_frame_import(isobit_device* device, const isobit_frame_desc* desc,
                                  isobit_frame** frame) {
  return import_handle(device, desc, {}, frame);
}

isobit_status isobit_frame_import_wait(isobit_device* device, const isobit_frame_desc* desc,
                                       uint64_t timeout_ns, isobit_frame** frame) {
  return import_handle(device, desc, timeout_ns > 0 ? timeout_of(timeout_ns) : fabric::kFencePatience, frame);
}

isobit_frame* isobit_frame_retain(isobit_frame* frame) {
  if (frame != nullptr) ++frame->references;
  return frame;
}

void isobit_frame_release(isobit_frame* frame) {
  if (frame != nullptr && --frame->references == 0) delete frame;
}

isobit_status isobit_frame_release_fence(isobit_frame* frame, const isobit_sync* kind, isobit_fence** fence) {
  return guard([&] {
    isobit_fence*& made = required(fence, "the place for the fence");
    Loan& loan = *required(frame, "frame").loan;
    auto release = std::make_unique<isobit_fence>(
        within("the release fence", [&] { return make_release_fence(loan.device, required(kind, "kind")); }));
    loan.signal_at_release(*release);
    made = release.release();
  });
}
