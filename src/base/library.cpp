#include "base/library.h"

#include <dlfcn.h>

#include "base/error.h"

namespace isobit {

Library::Library(const std::string& name) : name_(name), handle_(dlopen(name.c_str(), RTLD_LAZY)) {
  if (handle_ == nullptr) throw Error("{}", dlerror());
}

void* Library::find(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) throw Error("{} has no function {}", name_, symbol);
  return address;
}

std::vector<std::filesystem::path> own_folders() {
  static constexpr char kOwnByte = 0;
  std::vector<std::filesystem::path> folders;
  if (Dl_info own{}; dladdr(&kOwnByte, &own) != 0 && own.dli_fname[0] == '/')
    folders.push_back(std::filesystem::path(own.dli_fname).parent_path());
  std::error_code error;
  if (const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", error); !error)
    folders.push_back(program.parent_path());
  return folders;
}

}  // namespace isobit
