#include "fabric/host_fences.h"

#include <linux/dma-buf.h>
#include <linux/sync_file.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <system_error>

#include "fabric/descriptor.h"
#include "fabric/egl.h"

namespace isobit::fabric {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A century stands for "for ever", which would overflow the clock.
Clock::time_point deadline_after(std::chrono::nanoseconds timeout) {
  return Clock::now() + std::clamp<std::chrono::nanoseconds>(timeout, 0ns, std::chrono::years(100));
}

class HostFence final : public Signal {
 public:
  bool wait(std::chrono::nanoseconds timeout) const override {
    std::unique_lock lock(mutex_);
    return changed_.wait_until(lock, deadline_after(timeout), [&] { return done_; });
  }

  void signal() override {
    const std::lock_guard lock(mutex_);
    done_ = true;
    changed_.notify_all();
  }

  ExternalFence external() const override { return {FenceKind::kHost}; }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  bool done_ = false;
};

// Returns 1 if the fence is done, 0 if it is pending, or a negated errno; and nothing if it is not a
// sync_file.
std::optional<int> sync_file_status(int fd) {
  sync_file_info info{};
  return ioctl(fd, SYNC_IOC_FILE_INFO, &info) == 0 ? std::optional(info.status) : std::nullopt;
}

class PolledFence final : public Fence {
 public:
  explicit PolledFence(FileDescriptor descriptor) : descriptor_(std::move(descriptor)) {}

  bool wait(std::chrono::nanoseconds timeout) const override {
    const short events = poll_until(deadline_after(timeout));
    if (events == 0) return false;
    if ((events & POLLIN) == 0) throw InputError("a fence's fd was closed before it was signalled");
    if (const int status = sync_file_status(descriptor_.get()).value_or(1); status < 0)
      throw InputError("the work behind a sync_file failed: {}", std::generic_category().message(-status));
    return true;
  }

 private:
  short poll_until(Clock::time_point deadline) const {
    pollfd watched{descriptor_.get(), POLLIN, 0};
    while (true) {
      const auto left = std::max<std::chrono::nanoseconds>(deadline - Clock::now(), 0ns);
      const timespec span{left / 1s, (left % 1s).count()};
      if (ppoll(&watched, 1, &span, nullptr) >= 0) return watched.revents;
      if (errno != EINTR) throw Error("cannot poll a fence: {}", std::generic_category().message(errno));
    }
  }

  FileDescriptor descriptor_;
};

// A GLsync can be used only while a context is current. An EGL sync that follows it needs none.
class EglFence final : public Fence {
 public:
  EglFence(const Egl& egl, GLsync after) : egl_(egl), display_(egl.eglGetCurrentDisplay()) {
    egl.glWaitSync(after, 0, GL_TIMEOUT_IGNORED);
    if (egl.eglCreateSyncKHR != nullptr) sync_ = egl.eglCreateSyncKHR(display_, EGL_SYNC_FENCE_KHR, nullptr);
    if (sync_ == EGL_NO_SYNC_KHR)
      throw UnsupportedError("handle is a pending GL sync, and this context has no EGL_KHR_fence_sync");
    egl.glFlush();
  }
  EglFence(const EglFence&) = delete;
  ~EglFence() override { egl_.eglDestroySyncKHR(display_, sync_); }

  bool wait(std::chrono::nanoseconds timeout) const override {
    const EGLint result = egl_.eglClientWaitSyncKHR(display_, sync_, 0, std::max(timeout, 0ns).count());
    if (result == EGL_FALSE)
      throw InputError("cannot wait for a GL sync: EGL error {:#x}", egl_.eglGetError());
    return result == EGL_CONDITION_SATISFIED_KHR;
  }

 private:
  const Egl& egl_;
  EGLDisplay display_;
  EGLSyncKHR sync_ = EGL_NO_SYNC_KHR;
};

}  // namespace

std::shared_ptr<Signal> make_host_fence() { return std::make_shared<HostFence>(); }

std::shared_ptr<const Fence> import_sync_file(int fd) {
  FileDescriptor copy = duplicate_fd(fd);
  // A file or a device would always seem done. An eventfd has no type.
  struct stat file {};
  const bool stands_in = fstat(fd, &file) == 0 && (S_ISFIFO(file.st_mode) || (file.st_mode & S_IFMT) == 0);
  if (!stands_in && !sync_file_status(fd)) throw InputError("fd {} is not a sync_file", fd);
  return std::make_shared<PolledFence>(std::move(copy));
}

std::shared_ptr<const Fence> import_implicit_fences(int dma_buf) {
  dma_buf_size(dma_buf);
  // Before Linux 6.0 there is no snapshot, and polling the dma-buf also waits for later writes.
  dma_buf_export_sync_file snapshot{DMA_BUF_SYNC_READ, -1};
  const bool taken = ioctl(dma_buf, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &snapshot) == 0;
  return std::make_shared<PolledFence>(taken ? FileDescriptor(snapshot.fd) : duplicate_fd(dma_buf));
}

std::shared_ptr<const Fence> import_gl_sync(uint64_t handle) {
  const Egl& egl = Egl::current();
  const auto sync = std::bit_cast<GLsync>(handle);
  if (egl.glIsSync(sync) == GL_FALSE)
    throw InputError("handle {:#x} is not a GL sync of the current context", handle);
  if (egl.glClientWaitSync(sync, GL_SYNC_FLUSH_COMMANDS_BIT, 0) != GL_ALREADY_SIGNALED)
    return std::make_shared<EglFence>(egl, sync);
  const std::shared_ptr<Signal> done = make_host_fence();
  done->signal();
  return done;
}

}  // namespace isobit::fabric
