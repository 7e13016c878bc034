#pragma once

#include <filesystem>
#include <string>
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

 private:
  void* find(const char* symbol) const;

  std::string name_;
  void* handle_;
};

// The folders of the library that holds this code, if one does, and of the program.
std::vector<std::filesystem::path> own_folders();

}  // namespace isobit
