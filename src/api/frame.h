// A frame of the C interface, and the loan of its memory.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "api/descriptor.h"
#include "api/fence.h"
#include "engine/job.h"

namespace isobit::library {

// The frame's handle and every reader share it, so its destructor is the frame's release.
class Loan {
 public:
  explicit Loan(std::shared_ptr<Device> owner) : device(std::move(owner)) {}
  Loan(const Loan&) = delete;
  ~Loan();

  bool was_copied() const;
  // Thread-safe. The other members are set before it is shared.
  void signal_at_release(const isobit_fence& fence);

  std::shared_ptr<Device> device;  // Null for a host frame that was imported without one.
  std::vector<fabric::ImportedPlane> planes;
  std::shared_ptr<const void> pool_slot;
  isobit_release_fn on_release = nullptr;
  void* user = nullptr;

 private:
  std::mutex mutex_;
  std::vector<isobit_fence> fences_;
};

// The frame as a scorer takes it, which shares the loan. For fences that the host checks it waits, and then
// throws TimeoutError; with no patience it is busy.
engine::AnyFrame import_frame(const std::shared_ptr<Loan>& loan, const isobit_frame_desc& desc,
                              std::chrono::nanoseconds patience);

}  // namespace isobit::library

struct isobit_frame {
  explicit isobit_frame(std::shared_ptr<isobit::library::Device> device)
      : loan(std::make_shared<isobit::library::Loan>(std::move(device))) {}

  std::atomic<size_t> references = 1;
  std::shared_ptr<isobit::library::Loan> loan;
  // Nothing until a pool's frame is published, and constant from then on.
  std::optional<isobit::engine::AnyFrame> content;
  isobit::ColourTags tags;  // Those that its description stated.

  // Of a pool's frame: where it is written, and whether that has FrameLayout's layout in pinned memory.
  std::optional<isobit_frame_desc> unpublished;
  bool pinned = false;
};
