#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace isobit {

// A shared library loaded at run time. It stays loaded, since drivers and codecs leave threads behind.
class Library {
 public:
  // Throws Error with the loader's reason.
  explicit Library(const std::string& name);

  // Throws Error if the symbol is missing.
  template <class Function>
  void bind(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(find(symbol));
  }

  // Sends this library's calls of a function that it imports to another. Calls from elsewhere are as they
  // were.
  template <class Function>
  void redirect(const char* symbol, Function* function) const {
    patch_imports(symbol, reinterpret_cast<void*>(function));
  }

  // Passes every function that this library finds by name at run time through `filter`, which gives it or a
  // stand-in. A process has one such filter.
  using Filter = void* (*)(std::string_view symbol, void* function);
  void filter_look_ups(Filter filter) const;

 private:
  void patch_imports(std::string_view symbol, void* function) const;
  void* find(const char* symbol) const;

  std::string name_;
  void* handle_;
};

template <class Function>
Function* bound(const Library& library, const char* name) {
  Function* function = nullptr;
  library.bind(function, name);
  return function;
}

// Declares a function in a structure whose first member is the Library `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define ISOBIT_LOADED(name) decltype(&::name) name = isobit::bound<decltype(::name)>(library, #name)

// The folders of the library that holds this code, if one does, and of the program.
std::vector<std::filesystem::path> own_folders();

}  // namespace isobit
