// Runs kernels over a stream of frames, each where it was placed, with a bounded number in flight.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/channel.h"
#include "engine/conformer.h"
#include "engine/placement.h"

namespace isobit::engine {

// What the frames that have finished took of the CPU's threads, added up.
struct CpuTime {
  double seconds = 0;
  int64_t frames = 0;
};

// Belongs to one thread. Frames gather into batches; a batch's CPU kernels are tasks on the pool, and its
// device kernels take a channel. If the device fails, the CPU redoes its unfinished work and takes the rest.
class Engine {
 public:
  // Gets each job's Sums for every pass, in the order of submission, inside submit(), poll(), flush() or
  // drain().
  using Sink = std::function<void(std::span<const kernels::Sums>)>;

  // No job has more than `videos` distorted frames. The kernels and the pool must outlive the engine.

  Engine(std::vector<Pass> passes, const Format& format, int videos, Placement placement, ThreadPool& pool,
         Sink sink);

  // How many earlier frames each job must hold.
  int history() const { return shape_.history; }
  int distorted_history() const { return shape_.distorted_history; }

  const Placement& placement() const { return placement_; }
  // Null when everything runs on the CPU.
  const std::shared_ptr<fabric::Device>& device() const { return placement_.device; }

  // The most frames of one input that it and its caller's history hold at once. A producer with fewer must
  // call flush() when it runs out.
  size_t most_frames_held() const;

  // Makes a frame of any format fit for a job. A device frame that is malformed is an InputError. One that a
  // step cannot read where it is, is an UnsupportedError that names the steps, unless it may visit the host.
  AnyFrame admit(const AnyFrame& frame);

  // The next three throw TimeoutError if the host has waited too long for a frame's fence. No job is lost,
  // not even submit()'s own, and a later call tries again. A DeviceError with frames on the device ends the
  // run, and every later call repeats it.

  // Jobs are of consecutive frames. It waits while too much is in flight.
  void submit(Job job);
  // Starts the jobs that are waiting for their batch to fill. It waits only if there is no room.
  void flush();
  // Finishes every job submitted so far.
  void drain();
  // Never waits. Drops the device frames that have been read, and gives the sink the jobs that have finished.
  void poll();
  // Whether another batch can start without waiting for an earlier one.
  bool has_room() const { return in_flight_.size() < most_in_flight_; }

  // Before the first job. Limits the frames in flight to about that many bytes, though never below one job.
  void hold_at_most(size_t bytes);
  // Drains, and gives later jobs to a device. There must be none in use. It raises most_frames_held().
  void move_to(Placement placement);
  bool lost_device() const { return lost_device_; }
  const CpuTime& cpu_time() const { return cpu_time_; }

  // How many device frames it has copied through the host.
  size_t host_copies() const { return host_copies_; }
  // By kernel name, the fabrics that have given results.
  const std::map<std::string, std::set<std::string>>& steps() const { return steps_; }
  const std::vector<std::string>& fallbacks() const { return placement_.fallbacks; }

 private:
  struct Batch {
    Batch() = default;
    Batch(const Batch&) = delete;
    ~Batch();

    std::vector<Job> jobs;
    std::vector<std::vector<uint64_t>> sums;  // By kernel. A device's are in the channel.
    std::vector<Place> places;
    std::vector<std::future<void>> tasks;
    std::atomic<int64_t> cpu_nanoseconds = 0;
    size_t videos = 0;
    bool converts = false;
    std::unique_ptr<Channel> channel;
    // Behind the commands that read device frames, until those are dropped; and behind all, once polled.
    std::shared_ptr<const fabric::Fence> read;
    std::shared_ptr<const fabric::Fence> finished;
  };

  void size_batches();
  std::optional<std::string> obstacle(DeviceFrame& frame);
  size_t next_batch_size() const;
  void drop_read_frames();
  bool has_finished(Batch& batch);
  void throw_if_failed() const;
  void start_batch();
  void take_back_newest();
  void start_on_cpu(Batch& batch, size_t kernel);
  void start_on_device(Batch& batch);
  void abandon_device(const std::string& reason);
  void note_steps(const Batch& batch);
  void retire_oldest();
  kernels::Sums sums_of(Batch& batch, size_t kernel, size_t job) const;

  std::vector<Pass> passes_;
  KernelList kernels_;  // Those of the passes.
  Placement placement_;
  ThreadPool& pool_;
  Sink sink_;
  kernels::BatchShape shape_;  // Its `frames` is the size of a batch.
  Conformer conformer_;
  size_t most_in_flight_ = 1;
  // Huge frames keep fewer threads busy instead of exhausting memory.
  size_t most_bytes_ = size_t{4} << 30;
  // By layout and depth: why the device may not unpack it.
  std::map<std::pair<kernels::PixelLayout, int>, std::optional<std::string>> ingest_verdicts_;
  bool took_device_frames_ = false;
  bool lost_device_ = false;
  std::optional<std::string> failure_;
  std::optional<FramePool> downloads_;
  size_t host_copies_ = 0;
  CpuTime cpu_time_;
  // After a move, the next jobs hold earlier frames whose conversions the device has not qualified for.
  int jobs_with_old_frames_ = 0;
  std::map<std::string, std::set<std::string>> steps_;

  Channel* last_loaded_ = nullptr;
  std::vector<std::unique_ptr<Channel>> idle_channels_;
  std::deque<Job> gathering_;
  std::deque<Batch> in_flight_;
};

}  // namespace isobit::engine
