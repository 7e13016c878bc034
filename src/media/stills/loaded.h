// The libraries that only some stills need, each loaded on first use.
#pragma once

#include <mutex>

#include "base/library.h"
#include "media/containers/input.h"

namespace isobit::media {

// The one such structure. Its kNeed says what needs which library.
template <class Functions>
const Functions& loaded(const Input& input) try {
  // ThreadSanitizer does not know that one failed initialisation of a static ends before the next begins.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  static const Functions functions;
  return functions;
} catch (const Error& error) {
  input.fail("{}, which is missing or too old on this machine ({})", Functions::kNeed, error.what());
}

}  // namespace isobit::media
