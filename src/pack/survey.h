// The one pass over a source: it identifies the pictures and makes the proxy.
#pragma once

#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <utility>

#include "kernels/blake3/blake3.h"
#include "kernels/conform/conform.h"
#include "pack/index.h"
#include "score/files.h"

namespace isobit::pack {

// Tasks on a pool, whose results are taken in order. The destructor waits for them.
template <class Result>
class OrderedTasks {
 public:
  OrderedTasks(ThreadPool& pool, std::function<void(Result)> take) : pool_(pool), take_(std::move(take)) {}
  OrderedTasks(const OrderedTasks&) = delete;
  ~OrderedTasks() {
    for (const Task& task : tasks_) task.done.wait();
  }

  // First takes results until, with this one, tasks of that cost fit the budget and the threads.
  void add(size_t cost, size_t budget, std::function<Result()> body) {
    while (!tasks_.empty() && (std::ssize(tasks_) > pool_.size() || (tasks_.size() + 1) * cost > budget))
      pop();
    auto result = std::make_shared<Result>();
    // The pool keeps a task until its future goes, so the body lets go of its captures itself.
    auto run = [result, body = std::move(body)]() mutable { *result = std::exchange(body, nullptr)(); };
    tasks_.push_back({pool_.submit(std::move(run)), result});
  }
  void drain() {
    while (!tasks_.empty()) pop();
  }

 private:
  struct Task {
    std::future<void> done;
    std::shared_ptr<Result> result;
  };

  void pop() {
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    task.done.get();
    take_(std::move(*task.result));
  }

  ThreadPool& pool_;
  std::function<void(Result)> take_;
  std::deque<Task> tasks_;
};

class Survey {
 public:
  // Either callback may be empty, for no proxy. They are called on the thread that feeds the survey.
  struct Proxy {
    std::function<Format(const media::StreamInfo& source)> choose;
    std::function<void(Frame)> take;
  };

  // The options and the pool must outlive it.
  Survey(const score::FileOptions& options, ThreadPool& pool, Proxy proxy);

  // Feed the survey through one of these two.
  void see(const media::StreamInfo& info, const score::NumberedFrame& given);
  void read_all();
  Source finish();

  const media::StreamInfo& info() const { return info_; }

 private:
  struct Seen {
    std::string hash;
    Frame proxy;
  };

  Frame convert_later(const Frame& frame, std::function<void(int)>& convert, int strips);

  const score::FileOptions& options_;
  ThreadPool& pool_;
  Proxy proxy_;
  media::StreamInfo info_;
  std::optional<FramePool> proxies_;
  std::shared_ptr<const kernels::Conversion> conversion_;
  size_t frame_budget_ = size_t{64} << 20;
  int64_t frames_ = 0;
  double last_seconds_ = 0;
  kernels::Blake3Stream pictures_;
  OrderedTasks<Seen> tasks_;
};

}  // namespace isobit::pack
