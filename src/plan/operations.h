// Runs motion search, the inverse DCT, SSE and BLAKE3, each where it was placed.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/placement.h"
#include "kernels/blake3/blake3.h"
#include "kernels/idct/idct.h"
#include "kernels/search/search.h"

namespace isobit::plan {

class Session;

// Thread-safe, and tasks of its pool may call it. A call returns when it is done, and throws UsageError for
// arguments that its kernel refuses. A device runs a program only once it has qualified; what it cannot take
// or fails to finish, the CPU's threads do.
class Operations {
 public:
  // Each step goes where the session wishes. `auto` places each call by the table of costs, and opens a GPU
  // once the calls to come would repay that. Throws DeviceError if a named fabric is missing. The session and
  // the pool must outlive it.
  Operations(Session& session, ThreadPool& pool);
  // These run every step on one fabric, with a session of their own.
  Operations(const engine::FabricName& fabric, ThreadPool& pool);
  Operations(const std::shared_ptr<fabric::Device>& device, ThreadPool& pool);
  ~Operations();

  // Tells `auto` how much work of a step is to come, in the units of units_of(). Without this it
  // expects as much again as there has been.
  void expect(const std::string& step, double units);

  // For each pair in turn, the best match in its second plane of each block of its first, row by row.
  std::vector<kernels::Match> search(std::span<const kernels::PlanePair> pairs,
                                     const kernels::SearchOptions& options);
  void inverse_dct_add(const kernels::DctBlocks& blocks);
  std::vector<uint64_t> sse(std::span<const kernels::PlanePair> pairs, int depth);
  std::vector<kernels::Blake3Digest> blake3(std::span<const std::span<const std::byte>> messages);
  kernels::Blake3Digest blake3(std::span<const std::byte> message);
  // The stream must not outlive this object.
  kernels::Blake3Stream blake3_stream();

  // Runs any operation on the caller's arrays.
  void run(kernels::Operation& call);

  // Returns, for each step, the fabrics that have given results.
  std::map<std::string, std::set<std::string>> steps() const;
  // What a device should have run and did not, and why.
  std::vector<std::string> fallbacks() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace isobit::plan
