#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace isobit {

// The cores that this process may use: its affinity mask, capped by its control group's quota.
int available_cores();

// Has the child of every later fork call this first. A fork copies no thread but its caller.
void in_child_of_fork(void (*call)());

// Worker threads that take tasks first in, first out. The destructor finishes the queued tasks.
class ThreadPool {
 public:
  // While one lives, its thread does all its work itself, in every pool. That is for many small jobs side by
  // side, where waking a thread costs more than a task does.
  class Solo {
   public:
    Solo();
    Solo(const Solo&) = delete;
    ~Solo();

    static bool is_on();
  };

  // 0 means available_cores().
  explicit ThreadPool(int threads = 0);
  ~ThreadPool();

  int size() const { return static_cast<int>(workers_.size()); }

  // The future carries what the task throws. Tasks must not wait on each other's futures.
  std::future<void> submit(std::function<void()> task);

  // Runs body(0) to body(count - 1) on the caller and on idle workers, at most size() at once, and
  // rethrows the first exception. A task may call it.
  void parallel_for(size_t count, const std::function<void(size_t)>& body);

 private:
  void work();
  void stop();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::packaged_task<void()>> tasks_;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace isobit
