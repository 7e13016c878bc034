#include "fabric/descriptor.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/error.h"

namespace isobit::fabric {
namespace {

[[noreturn]] void refuse(int fd) {
  throw InputError("fd {} cannot be used: {}", fd, std::generic_category().message(errno));
}

}  // namespace

FileDescriptor duplicate_fd(int fd) {
  const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) refuse(fd);
  return FileDescriptor(copy);
}

size_t dma_buf_size(int fd) {
  struct statfs system {};
  if (fstatfs(fd, &system) != 0) refuse(fd);
  if (system.f_type != DMA_BUF_MAGIC) throw InputError("fd {} is not a dma-buf", fd);
  // A dma-buf has no position, so this changes nothing for its owner.
  const off_t size = lseek(fd, 0, SEEK_END);
  if (size < 0) refuse(fd);
  return size;
}

}  // namespace isobit::fabric
