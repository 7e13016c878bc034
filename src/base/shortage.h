// Running short of memory: foreseeing it, and saying so.
#pragma once

#include <cstdint>
#include <exception>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>

namespace isobit {

// It is no InputError, since the input may be sound.
class MemoryError : public std::bad_alloc {
 public:
  // NOLINTNEXTLINE(bugprone-throw-keyword-missing): the member only holds the text.
  explicit MemoryError(const std::string& message) : message_(message) {}
  const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // Copying it cannot throw.
};

// How many more bytes the process can use, by its limits, its control group's and what the machine has free.
uint64_t available_memory();

// For work whose size an input states. Throws MemoryError, starting with `work`, if so many more bytes are
// past the process's limits, its control group's, or what the machine has free. Linux would grant them, and
// kill the process when it used them.
void require_memory(uint64_t bytes, std::string_view work);

// Throws that error, for bytes that were refused.
[[noreturn]] void run_out_of_memory(uint64_t bytes, std::string_view work);

// What to tell the user if the exception is of a lack of memory or of threads, and otherwise null.
const char* shortage_of(const std::exception& error) noexcept;

// That, or else its own message.
inline const char* explain(const std::exception& error) noexcept {
  const char* shortage = shortage_of(error);
  return shortage != nullptr ? shortage : error.what();
}

}  // namespace isobit
