// A host frame of another format than the one being scored. A device converts its own copy; the CPU
// converts it once, when a kernel first needs it.
#pragma once

#include <atomic>
#include <exception>
#include <latch>
#include <memory>
#include <mutex>

#include "base/frame.h"
#include "kernels/conform/conform.h"

namespace isobit::engine {

class ForeignFrame {
 public:
  // The converted frame will come from `pool`, by the reference body if `plain`.
  ForeignFrame(Frame source, std::shared_ptr<const kernels::Conversion> conversion, FramePool pool,
               bool plain);

  const Frame& source() const { return source_; }
  const std::shared_ptr<const kernels::Conversion>& conversion() const { return conversion_; }
  // Threads that ask at the same time share the work.
  const Frame& converted();

 private:
  void convert(int part);

  Frame source_;
  std::shared_ptr<const kernels::Conversion> conversion_;
  FramePool pool_;
  bool plain_;
  int parts_;
  std::atomic<int> next_part_ = 0;
  std::latch unfinished_;
  std::mutex mutex_;
  Frame converted_;
  std::exception_ptr failure_;
};

}  // namespace isobit::engine
