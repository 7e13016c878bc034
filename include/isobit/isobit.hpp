// The C interface for C++17, whose headers document each call. Handles release themselves, and a status that
// is an error is thrown as an Error.
#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "isobit/isobit.h"

namespace isobit::api {

class Error : public std::runtime_error {
 public:
  Error(isobit_status status, const char* message) : std::runtime_error(message), status_(status) {}
  isobit_status status() const { return status_; }

 private:
  isobit_status status_;
};

// False for ISOBIT_PENDING.
inline bool check(isobit_status status) {
  if (status != ISOBIT_OK && status != ISOBIT_PENDING) throw Error(status, isobit_last_error());
  return status == ISOBIT_OK;
}

// A struct of zeros that knows its size.
template <class Struct>
Struct sized() {
  Struct made{};
  made.size = sizeof(Struct);
  return made;
}

inline std::vector<std::string> strings(isobit_strings list) { return {list.items, list.items + list.count}; }

namespace detail {

// Owns one reference, or is empty.
template <class T, void (*release)(T*)>
class Handle {
 public:
  Handle() = default;
  explicit Handle(T* adopted) : handle_(adopted) {}

  T* get() const { return handle_.get(); }
  explicit operator bool() const { return handle_ != nullptr; }
  void reset() { handle_.reset(); }

 private:
  struct Release {
    void operator()(T* handle) const { release(handle); }
  };
  std::unique_ptr<T, Release> handle_;
};

// These give what a call puts in its last argument.
template <class T, class Call, class... Args>
T get(Call call, Args... args) {
  T output{};
  check(call(args..., &output));
  return output;
}

template <class Struct, class Call, class... Args>
Struct describe(Call call, Args... args) {
  auto output = sized<Struct>();
  check(call(args..., &output));
  return output;
}

inline std::vector<const char*> pointers(const std::vector<std::string>& texts) {
  std::vector<const char*> list(texts.size());
  for (size_t i = 0; i < list.size(); ++i) list[i] = texts[i].c_str();
  return list;
}

inline uint64_t count(std::chrono::nanoseconds time) {
  return time.count() > 0 ? static_cast<uint64_t>(time.count()) : 0;
}

template <class Struct, class Call>
std::vector<Struct> describe_all(size_t count, Call call) {
  std::vector<Struct> all(count);
  for (size_t i = 0; i < count; ++i) all[i] = describe<Struct>(call, i);
  return all;
}

}  // namespace detail

inline std::vector<isobit_metric_info> metrics() {
  return detail::describe_all<isobit_metric_info>(isobit_metric_count(), isobit_metric_describe);
}

inline std::vector<isobit_known_model> models() {
  return detail::describe_all<isobit_known_model>(isobit_model_count(), isobit_model_describe);
}

class Options : public detail::Handle<isobit_options, isobit_options_release> {
 public:
  // What a callback throws cancels the run, and score_files() throws it again. A scorer drops it.
  struct Callbacks {
    std::function<void(const std::string&)> notice;
    std::function<bool(int64_t frames, int64_t expected)> progress;  // False cancels.
    std::function<void(const isobit_row&)> row;
  };

  Options() : Handle(detail::get<isobit_options*>(isobit_options_create)) {}

  static std::vector<isobit_option_info> all() {
    return detail::describe_all<isobit_option_info>(isobit_option_count(), isobit_option_describe);
  }

  Options& set(const std::string& name, const std::string& value = "true") {
    check(isobit_options_set(get(), name.c_str(), value.c_str()));
    return *this;
  }
  Options& on_notice(std::function<void(const std::string&)> notice) {
    callbacks_.notice = std::move(notice);
    return *this;
  }
  Options& on_progress(std::function<bool(int64_t, int64_t)> progress) {
    callbacks_.progress = std::move(progress);
    return *this;
  }
  Options& on_row(std::function<void(const isobit_row&)> row) {
    callbacks_.row = std::move(row);
    return *this;
  }
  const Callbacks& callbacks() const { return callbacks_; }

 private:
  Callbacks callbacks_;
};

namespace detail {

// The options of one run, with their callbacks made safe to call from C.
struct BoundOptions {
  explicit BoundOptions(const Options& source)
      : options(get<isobit_options*>(isobit_options_copy, source.get())), callbacks(source.callbacks()) {
    if (callbacks.row) check(isobit_options_on_row(options.get(), row, this));
    if (!callbacks.notice && !callbacks.progress) return;
    check(isobit_options_on_notice(options.get(), notice, this));
    check(isobit_options_on_progress(options.get(), progress, this));
  }
  BoundOptions(const BoundOptions&) = delete;

  static void notice(void* user, const char* text) {
    auto& self = *static_cast<BoundOptions*>(user);
    try {
      if (self.callbacks.notice) self.callbacks.notice(text);
    } catch (...) {
      self.thrown = std::current_exception();
    }
  }

  static int progress(void* user, int64_t frames, int64_t expected) {
    auto& self = *static_cast<BoundOptions*>(user);
    try {
      if (!self.thrown && (!self.callbacks.progress || self.callbacks.progress(frames, expected))) return 0;
    } catch (...) {
      self.thrown = std::current_exception();
    }
    return 1;
  }

  static int row(void* user, const isobit_row* row) {
    auto& self = *static_cast<BoundOptions*>(user);
    try {
      self.callbacks.row(*row);
      return 0;
    } catch (...) {
      self.thrown = std::current_exception();
    }
    return 1;
  }

  Handle<isobit_options, isobit_options_release> options;
  Options::Callbacks callbacks;
  std::exception_ptr thrown;
};

}  // namespace detail

// An empty one stands for no device.
class Device : public detail::Handle<isobit_device, isobit_device_release> {
 public:
  using Handle::Handle;
  explicit Device(const std::string& fabric, uint32_t index = 0)
      : Handle(detail::get<isobit_device*>(isobit_device_open, fabric.c_str(), index)) {}
  Device(const std::string& fabric, const isobit_context& context)
      : Handle(detail::get<isobit_device*>(isobit_device_open_around, fabric.c_str(), &context)) {}

  static uint32_t count(const std::string& fabric) {
    return detail::get<uint32_t>(isobit_device_count, fabric.c_str());
  }
  isobit_device_info info() const {
    return detail::describe<isobit_device_info>(isobit_device_describe, get());
  }
};

class Fence : public detail::Handle<isobit_fence, isobit_fence_release> {
 public:
  using Handle::Handle;
  static Fence host() { return Fence(detail::get<isobit_fence*>(isobit_fence_create)); }

  void signal() { check(isobit_fence_signal(get())); }
  bool poll() const { return check(isobit_fence_wait(get(), 0)); }
  // False only for a timeout of 0; any other that runs out throws.
  bool wait(std::chrono::nanoseconds timeout) const {
    return check(isobit_fence_wait(get(), detail::count(timeout)));
  }
  isobit_sync sync() const { return detail::get<isobit_sync>(isobit_fence_sync, get()); }
};

// Copies share the frame.
class Frame : public detail::Handle<isobit_frame, isobit_frame_release> {
 public:
  using Handle::Handle;
  Frame() = default;
  Frame(const Frame& other) : Handle(isobit_frame_retain(other.get())) {}
  Frame(Frame&&) noexcept = default;
  Frame& operator=(Frame other) noexcept {
    Handle::operator=(std::move(other));
    return *this;
  }

  // Waits for pending fences, as isobit_frame_import_wait() does.
  Frame(const Device& device, const isobit_frame_desc& desc, std::chrono::nanoseconds timeout = {})
      : Handle(detail::get<isobit_frame*>(isobit_frame_import_wait, device.get(), &desc,
                                          detail::count(timeout))) {}
  // Empty if it is busy.
  static Frame try_import(const Device& device, const isobit_frame_desc& desc) {
    isobit_frame* frame = nullptr;
    if (const isobit_status status = isobit_frame_import(device.get(), &desc, &frame); status != ISOBIT_BUSY)
      check(status);
    return Frame(frame);
  }

  Fence release_fence(const isobit_sync& kind = {ISOBIT_FENCE_HOST, 0, 0, 0, 0}) const {
    return Fence(detail::get<isobit_fence*>(isobit_frame_release_fence, get(), &kind));
  }
  void publish(const isobit_sync& written = {}) { check(isobit_frame_publish(get(), &written)); }
};

class Pool : public detail::Handle<isobit_pool, isobit_pool_release> {
 public:
  Pool(const Device& device, const isobit_pool_desc& desc)
      : Handle(detail::get<isobit_pool*>(isobit_pool_create, device.get(), &desc)) {}

  // Empty if every frame is in use.
  Frame take(isobit_frame_desc& where) {
    where = sized<isobit_frame_desc>();
    isobit_frame* frame = nullptr;
    if (const isobit_status status = isobit_pool_take(get(), &where, &frame); status != ISOBIT_BUSY)
      check(status);
    return Frame(frame);
  }
};

class Report : public detail::Handle<isobit_report, isobit_report_release> {
 public:
  using Handle::Handle;

  isobit_report_info info() const {
    return detail::describe<isobit_report_info>(isobit_report_describe, get());
  }
  isobit_result result(uint32_t video = 0) const {
    return detail::describe<isobit_result>(isobit_report_result, get(), video);
  }
  isobit_still still(size_t index, uint32_t video = 0) const {
    return detail::describe<isobit_still>(isobit_report_still, get(), video, index);
  }
  isobit_segment segment(size_t index, uint32_t video = 0) const {
    return detail::describe<isobit_segment>(isobit_report_segment, get(), video, index);
  }
  isobit_shot shot(size_t index, uint32_t video = 0) const {
    return detail::describe<isobit_shot>(isobit_report_shot, get(), video, index);
  }
  double shot_pooled(size_t index, const std::string& name, const std::string& statistic = "mean",
                     uint32_t video = 0) const {
    return detail::get<double>(isobit_report_shot_pooled, get(), video, index, name.c_str(),
                               statistic.c_str());
  }
  std::vector<double> series(const std::string& name, uint32_t video = 0) const {
    const double* values = nullptr;
    const auto count = detail::get<size_t>(isobit_report_series, get(), video, name.c_str(), &values);
    return {values, values + count};
  }
  double pooled(const std::string& name, const std::string& statistic = "mean", uint32_t video = 0) const {
    return detail::get<double>(isobit_report_pooled, get(), video, name.c_str(), statistic.c_str());
  }
  // Gives a heat map's size, and its values row after row.
  std::pair<isobit_map, std::vector<float>> map(const std::string& series, int64_t frame,
                                                uint32_t video = 0) const {
    auto info = detail::describe<isobit_map>(isobit_report_map, get(), video, series.c_str(), frame, nullptr,
                                             size_t{0});
    std::vector<float> values(size_t{info.width} * info.height);
    api::check(isobit_report_map(get(), video, series.c_str(), frame, values.data(), values.size(), &info));
    return {info, std::move(values)};
  }
  // It lasts as long as the report.
  std::string_view text(const std::string& form) const {
    const char* start = nullptr;
    const auto length = detail::get<size_t>(isobit_report_text, get(), form.c_str(), &start);
    return {start, length};
  }
  void write(const std::string& form, const std::string& path, bool force = false) const {
    api::check((force ? isobit_report_overwrite : isobit_report_write)(get(), form.c_str(), path.c_str()));
  }
  void commit_files() { api::check(isobit_report_commit_files(get())); }
  void check(const char* threshold = nullptr) const { api::check(isobit_report_check(get(), threshold)); }
};

inline Report score_files(const Options& options, const std::string& reference,
                          const std::vector<std::string>& distorted) {
  const std::vector<const char*> paths = detail::pointers(distorted);
  detail::BoundOptions bound(options);
  isobit_report* made = nullptr;
  const isobit_status status =
      isobit_score_files(bound.options.get(), reference.c_str(), paths.data(), paths.size(), &made);
  Report report(made);
  if (bound.thrown) std::rethrow_exception(bound.thrown);
  check(status);
  return report;
}

inline int64_t count_frames(const Options& options, const std::string& path) {
  detail::BoundOptions bound(options);
  int64_t frames = 0;
  const isobit_status status = isobit_count_frames(bound.options.get(), path.c_str(), &frames);
  if (bound.thrown) std::rethrow_exception(bound.thrown);
  check(status);
  return frames;
}

inline std::vector<std::string> list_files(const std::string& path) {
  std::vector<std::string> files;
  const auto add = [](void* user, const char* file) {
    static_cast<std::vector<std::string>*>(user)->emplace_back(file);
  };
  check(isobit_list_files(path.c_str(), add, &files));
  return files;
}

inline Report merge_reports(const Options& options, const std::vector<std::string>& paths) {
  return Report(detail::get<isobit_report*>(isobit_merge_reports, options.get(),
                                            detail::pointers(paths).data(), paths.size()));
}

class Scorer {
 public:
  Scorer(const Device& device, const Options& options, const isobit_scorer_desc& desc)
      : bound_(std::make_unique<detail::BoundOptions>(options)),
        handle_(
            detail::get<isobit_scorer*>(isobit_scorer_create, device.get(), bound_->options.get(), &desc)) {}

  isobit_scorer* get() const { return handle_.get(); }
  isobit_scorer_info info() const {
    return detail::describe<isobit_scorer_info>(isobit_scorer_describe, get());
  }

  void submit(const Frame& reference, const Frame& distorted) {
    isobit_frame* const only = distorted.get();
    check(isobit_scorer_submit(get(), reference.get(), &only, 1));
  }
  // A video that has ended gives an empty frame.
  void submit(const Frame& reference, const std::vector<Frame>& distorted) {
    std::vector<isobit_frame*> frames(distorted.size());
    for (size_t i = 0; i < frames.size(); ++i) frames[i] = distorted[i].get();
    check(isobit_scorer_submit(get(), reference.get(), frames.data(), frames.size()));
  }
  void end_video(uint32_t video) { check(isobit_scorer_end_video(get(), video)); }
  void flush() { check(isobit_scorer_flush(get())); }
  Report finish() { return Report(detail::get<isobit_report*>(isobit_scorer_finish, get())); }

  uint64_t ready(uint32_t video = 0) { return detail::get<uint64_t>(isobit_scorer_ready, get(), video); }
  // Nothing if it is pending.
  std::optional<double> score(const std::string& series, uint64_t frame, uint32_t video = 0) {
    double value = 0;
    if (!check(isobit_scorer_score(get(), video, frame, series.c_str(), &value))) return std::nullopt;
    return value;
  }

 private:
  std::unique_ptr<detail::BoundOptions> bound_;
  detail::Handle<isobit_scorer, isobit_scorer_release> handle_;
};

}  // namespace isobit::api
