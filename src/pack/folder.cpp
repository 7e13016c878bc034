#include "pack/folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "pack/index.h"

namespace isobit::pack {
namespace {

namespace fs = std::filesystem;

constexpr int kReading = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

}  // namespace

OpenFile::OpenFile(int descriptor, std::string name) : name_(std::move(name)) {
  if (descriptor < 0) fail("open");
  descriptor_ = std::make_shared<FileDescriptor>(descriptor);
}

void OpenFile::fail(const char* action) const {
  const std::string cause = std::generic_category().message(errno);
  throw Fault(name_, fmt::format("cannot {}: {}", action, cause));
}

cmaf::File OpenFile::contents() const {
  struct stat status {};
  if (::fstat(descriptor(), &status) != 0) fail("read");
  if (!S_ISREG(status.st_mode)) throw Fault(name_, "it is not a regular file");
  return {static_cast<uint64_t>(status.st_size), [file = *this](uint64_t offset, char* data, size_t count) {
            for (size_t done = 0; done < count;) {
              const ssize_t got =
                  ::pread(file.descriptor(), data + done, count - done, static_cast<off_t>(offset + done));
              if (got == 0) throw Fault(file.name_, "it shrank while it was read");
              if (got < 0 && errno != EINTR) file.fail("read");
              done += std::max<ssize_t>(got, 0);
            }
          }};
}

void OpenFile::write(std::string_view bytes) const {
  if (!descriptor_->write(bytes)) fail("write");
}

void OpenFile::sync() const {
  if (!descriptor_->sync()) fail("write");
}

OpenFile open_to_read(const std::string& path) { return {::open(path.c_str(), kReading), path}; }

void create_file(const std::string& path, std::string_view contents, int mode) {
  const OpenFile file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode), path);
  try {
    file.write(contents);
    file.sync();
  } catch (...) {
    ::unlink(path.c_str());
    throw;
  }
}

void stream_out(const cmaf::File& file, const ByteSink& sink) {
  constexpr uint64_t kStep = 1 << 20;
  for (uint64_t at = 0; at < file.size; at += kStep) sink(file.read(at, std::min(kStep, file.size - at)));
}

Folder::Folder(const fs::path& path) : top_(::open(path.c_str(), kReading | O_DIRECTORY), path) {}

OpenFile Folder::objects() const {
  return {::openat(top_.descriptor(), kObjectFolder, kReading | O_DIRECTORY | O_NOFOLLOW), kObjectFolder};
}

void Folder::list(const std::function<void(const std::string&)>& visit) const {
  for (const fs::directory_entry& entry : fs::directory_iterator(top_.alias())) {
    if (entry.path().filename() != kObjectFolder) visit(entry.path().filename());
  }
  const OpenFile inner = objects();
  for (const fs::directory_entry& entry : fs::directory_iterator(inner.alias())) {
    visit(kObjectFolder / entry.path().filename());
  }
}

bool Folder::has(const std::string& name) const {
  struct stat status {};
  return ::fstatat(top_.descriptor(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0;
}

// Merely opening a device can have an effect, so the type is checked before as well as after.
cmaf::File Folder::open(const std::string& path) const {
  const std::string name = fs::path(path).filename();
  const OpenFile parent = name == path ? top_ : objects();
  struct stat status {};
  if (::fstatat(parent.descriptor(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
    if (errno == ENOENT) throw Fault(path, "it is missing");
  } else if (!S_ISREG(status.st_mode)) {
    throw Fault(path, "it is not a regular file");
  }
  return OpenFile(::openat(parent.descriptor(), name.c_str(), kReading | O_NOFOLLOW), path).contents();
}

std::string Folder::read(const std::string& path, uint64_t limit) const {
  const cmaf::File file = open(path);
  if (file.size > limit) throw Fault(path, fmt::format("it is larger than the limit of {} bytes", limit));
  return file.read(0, file.size);
}

}  // namespace isobit::pack
