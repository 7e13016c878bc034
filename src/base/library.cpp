#include "base/library.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <map>
#include <span>

#include "base/error.h"

namespace isobit {
namespace {

// The loader makes the whole pages of a library's GNU_RELRO segment read-only.
bool is_locked_by_loader(uintptr_t page) {
  const auto holds = [](dl_phdr_info* library, size_t /*size*/, void* address) {
    const uintptr_t last = std::bit_cast<uintptr_t>(address) + getpagesize() - 1;
    for (const Elf64_Phdr& part : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (part.p_type == PT_GNU_RELRO && last - library->dlpi_addr - part.p_vaddr < part.p_memsz) return 1;
    }
    return 0;
  };
  return dl_iterate_phdr(holds, std::bit_cast<void*>(page)) != 0;
}

// A package's own copy of a library has the name that cmake/bundle.cmake gives it.
std::string file_of(std::string name) {
  const size_t end = name.find(".so");
  if (end != std::string::npos &&
      std::string_view(ISOBIT_CARRIED).find(' ' + name.substr(0, end) + ' ') != std::string::npos)
    name.insert(end, "-isobit");
  return name;
}

}  // namespace

Library::Library(const std::string& name) : name_(name), handle_(dlopen(file_of(name).c_str(), RTLD_LAZY)) {
  if (handle_ == nullptr) throw Error("{}", dlerror());
}

void* Library::find(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) throw Error("{} has no function {}", name_, symbol);
  return address;
}

void Library::filter_look_ups(Filter filter) const {
  static std::atomic<Filter> in_force;
  in_force = filter;
  redirect(
      "dlsym",
      +[](void* library, const char* symbol) { return in_force.load()(symbol, dlsym(library, symbol)); });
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

// The library calls an import through a slot of its global offset table, which a relocation names.
void Library::patch_imports(std::string_view symbol, void* function) const {
  link_map* library = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&library)) != 0) throw Error("{}", dlerror());
  std::map<int64_t, uintptr_t> tags;
  for (const Elf64_Dyn* entry = library->l_ld; entry->d_tag != DT_NULL; ++entry)
    tags[entry->d_tag] = entry->d_un.d_ptr;
  // Some loaders leave these addresses relative.
  const uintptr_t base = tags[DT_SYMTAB] < library->l_addr ? library->l_addr : 0;
  const auto* symbols = std::bit_cast<const Elf64_Sym*>(base + tags[DT_SYMTAB]);
  const auto* names = std::bit_cast<const char*>(base + tags[DT_STRTAB]);
  for (const auto& [table, bytes] : {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
    for (const Elf64_Rela& relocation :
         std::span(std::bit_cast<const Elf64_Rela*>(base + tags[table]), tags[bytes] / sizeof(Elf64_Rela))) {
      if (names + symbols[ELF64_R_SYM(relocation.r_info)].st_name != symbol) continue;
      const uintptr_t slot = library->l_addr + relocation.r_offset;
      const uintptr_t page = slot - slot % getpagesize();
      if (mprotect(std::bit_cast<void*>(page), 1, PROT_READ | PROT_WRITE) != 0)
        throw Error("the calls of {} in {} cannot be redirected", symbol, name_);
      std::atomic_ref(*std::bit_cast<void**>(slot)) = function;
      if (is_locked_by_loader(page)) mprotect(std::bit_cast<void*>(page), 1, PROT_READ);
    }
  }
}

}  // namespace isobit
