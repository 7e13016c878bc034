#include "base/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <exception>
#include <fstream>
#include <memory>
#include <utility>

#include "base/integer.h"

namespace isobit {
namespace {

thread_local int solos = 0;

// One parallel_for. Helpers that start late find nothing left, and never touch the body.
class SharedLoop {
 public:
  SharedLoop(size_t count, const std::function<void(size_t)>& body) : count_(count), body_(&body) {}

  void help() {
    std::unique_lock lock(mutex_);
    while (next_ < count_ && !failure_) {
      const size_t index = next_++;
      ++running_;
      lock.unlock();
      std::exception_ptr failure;
      try {
        (*body_)(index);
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      --running_;
      if (!failure_) failure_ = failure;
    }
    if (running_ == 0) idle_.notify_all();
  }

  void finish() {
    help();
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [this] { return running_ == 0; });
    next_ = count_;
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  const size_t count_;
  const std::function<void(size_t)>* body_;
  std::mutex mutex_;
  std::condition_variable idle_;
  size_t next_ = 0;
  int running_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

int available_cores() {
  cpu_set_t mask;
  long cores =
      sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : std::thread::hardware_concurrency();
  long quota = 0;
  long period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    cores = std::min(cores, ceil_div(quota, period));
  }
  return static_cast<int>(std::max(cores, 1L));
}

void in_child_of_fork(void (*call)()) { ::pthread_atfork(nullptr, nullptr, call); }

ThreadPool::Solo::Solo() { ++solos; }
ThreadPool::Solo::~Solo() { --solos; }
bool ThreadPool::Solo::is_on() { return solos > 0; }

ThreadPool::ThreadPool(int threads) {
  if (threads == 0) threads = available_cores();
  try {
    for (int i = 0; i < threads; ++i) workers_.emplace_back([this] { work(); });
  } catch (...) {
    stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

std::future<void> ThreadPool::submit(std::function<void()> task) {
  // The wrapper drops the task's captures when it has run; the future's state would keep them.
  std::packaged_task<void()> packaged([run = std::move(task)]() mutable { std::exchange(run, nullptr)(); });
  std::future<void> future = packaged.get_future();
  if (Solo::is_on()) {
    packaged();
    return future;
  }
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(packaged));
  }
  wake_.notify_one();
  return future;
}

void ThreadPool::parallel_for(size_t count, const std::function<void(size_t)>& body) {
  const auto loop = std::make_shared<SharedLoop>(count, body);
  for (size_t helper = 1; helper < std::min(count, workers_.size()) && !Solo::is_on(); ++helper) {
    // Ahead of the waiting tasks: the caller is held up, and is often what feeds them, as a reader is.
    std::unique_lock lock(mutex_);
    tasks_.emplace_front([loop] { loop->help(); });
    lock.unlock();
    wake_.notify_one();
  }
  loop->finish();
}

void ThreadPool::work() {
  for (;;) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [this] { return stopping_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    std::packaged_task<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace isobit
