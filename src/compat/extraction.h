// Runs the requested extractors over numbered pairs of frames, and logs their values as libvmaf does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "compat/log.h"
#include "compat/request.h"
#include "score/scorer.h"

namespace isobit::compat {

// There is at least one request.
metrics::Suite suite_of(std::span<const Request> requests);

class Extraction {
 public:
  // The placement is of kernels_of(suite). The threads and the log must outlive it.
  Extraction(std::span<const Request> requests, const metrics::Suite& suite, const Format& format,
             engine::Placement placement, ThreadPool& threads, Log& log);

  const score::Scorer& scorer() const { return scorer_; }

  // Frame numbers ascend.
  void add(const engine::AnyFrame& reference, const engine::AnyFrame& distorted, uint32_t frame);
  // Waits for the frames so far, and logs those whose values no later frame can change.
  void catch_up();
  // Logs the rest. It is the last call.
  void finish();

 private:
  // The series start at the added frame `first`.
  void record(std::vector<metrics::Series> columns, size_t first);
  void report_fallbacks();

  Log& log_;
  ThreadPool& threads_;
  std::set<std::string> unbounded_;  // The series in which libvmaf gives a perfect copy infinite decibels.
  double perfect_;                   // What isobit gives it.
  std::vector<uint32_t> frames_;
  size_t logged_ = 0;
  size_t fallbacks_reported_ = 0;
  score::Scorer scorer_;
};

}  // namespace isobit::compat
