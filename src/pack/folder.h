// Open files, and a package's folder, which is untrusted.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/file_descriptor.h"
#include "base/files.h"
#include "cmaf/boxes.h"

namespace isobit::pack {

// What is wrong with one file of a package.
class Fault : public InputError {
 public:
  Fault(const std::string& path, std::string_view cause) : InputError("{}: {}", path, cause) {}
};

// Puts the path before the message of an InputError that names no file yet.
template <class Body>
auto blaming(const std::string& path, const Body& body) {
  try {
    return body();
  } catch (const Fault&) {
    throw;
  } catch (const InputError& error) {
    throw Fault(path, error.what());
  }
}

// Copies share the descriptor. Failures throw Fault.
class OpenFile {
 public:
  // Takes what open() gave, and throws for -1.
  OpenFile(int descriptor, std::string name);

  int descriptor() const { return descriptor_->get(); }
  // A name by which this process can open it again.
  std::string alias() const { return descriptor_->alias(); }
  // Only of a regular file.
  cmaf::File contents() const;
  void write(std::string_view bytes) const;
  void sync() const;
  [[noreturn]] void fail(const char* action) const;

 private:
  std::shared_ptr<FileDescriptor> descriptor_;
  std::string name_;
};

// Never waits for the writer of a FIFO.
OpenFile open_to_read(const std::string& path);
// Fails if the path exists.
void create_file(const std::string& path, std::string_view contents, int mode = 0666);

void stream_out(const cmaf::File& file, const ByteSink& sink);

// Follows no link inside it, and opens only regular files. Thread-safe.
class Folder {
 public:
  explicit Folder(const std::filesystem::path& path);

  // Gives the path of everything in it and in its objects, but for that folder itself.
  void list(const std::function<void(const std::string&)>& visit) const;
  bool has(const std::string& name) const;
  // The path is a name, or "objects/" and a name.
  cmaf::File open(const std::string& path) const;
  std::string read(const std::string& path, uint64_t limit) const;

 private:
  OpenFile objects() const;

  OpenFile top_;
};

}  // namespace isobit::pack
