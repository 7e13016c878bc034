// The libraries that only some stills need, each loaded on first use.
#pragma once

#include "base/library.h"
#include "media/containers/input.h"

// Declares a function in a structure whose first member is the Library `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define ISOBIT_LOADED(name) decltype(&::name) name = isobit::media::bound<decltype(::name)>(library, #name)

namespace isobit::media {

template <class Function>
Function* bound(const Library& library, const char* name) {
  Function* function = nullptr;
  library.bind(function, name);
  return function;
}

// The one such structure. Its kNeed says what needs which library.
template <class Functions>
const Functions& loaded(const Input& input) try {
  static const Functions functions;
  return functions;
} catch (const Error& error) {
  input.fail("{}, which is missing or too old on this machine ({})", Functions::kNeed, error.what());
}

}  // namespace isobit::media
