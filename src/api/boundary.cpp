#include "api/boundary.h"

#include <array>
#include <new>
#include <span>

#include "base/printable.h"
#include "base/shortage.h"
#include "base/version.h"
#include "fabric/interop.h"

namespace isobit::library {
namespace {

constexpr size_t kMostStructBytes = 4096;

thread_local std::string last_message;
// Static, where there was no memory for the message.
thread_local const char* last_error = "";

struct Failure {
  isobit_status status;
  const char* message;  // It lasts as long as the exception.
};

Failure current_failure() noexcept try { throw; } catch (const StatusError& error) {
  return {error.status(), error.what()};
} catch (const fabric::UnsupportedError& error) {
  return {ISOBIT_UNSUPPORTED, error.what()};
} catch (const fabric::TimeoutError& error) {
  return {ISOBIT_TIMEOUT, error.what()};
} catch (const InputError& error) {
  return {ISOBIT_INVALID, error.what()};
} catch (const UsageError& error) {
  return {ISOBIT_BAD_USAGE, error.what()};
} catch (const DeviceError& error) {
  return {ISOBIT_DEVICE_FAULT, error.what()};
} catch (const std::exception& error) {
  return {shortage_of(error) != nullptr ? ISOBIT_OUT_OF_MEMORY : ISOBIT_INTERNAL, explain(error)};
} catch (...) {
  return {ISOBIT_INTERNAL, "an unknown exception"};
}

}  // namespace

isobit_status report_exception() noexcept {
  const Failure failure = current_failure();
  try {
    last_message = printable(failure.message);
    last_error = last_message.c_str();
  } catch (const std::bad_alloc&) {
    last_error = isobit_status_name(failure.status);
  }
  return failure.status;
}

void rethrow_within(std::string_view context) {
  const Failure failure = current_failure();
  throw StatusError(failure.status, "{}: {}", context, failure.message);
}

size_t stated_size(const void* sized, const char* name) {
  const uint32_t size = required(static_cast<const uint32_t*>(sized), name);
  if (size < 2 * sizeof size || size > kMostStructBytes || size % sizeof size != 0)
    throw UsageError("{}: its size is {}; set that to its sizeof", name, size);
  return size;
}

void read_sized(void* to, size_t known, const void* from, const char* name) {
  const std::span given(static_cast<const unsigned char*>(from), stated_size(from, name));
  const size_t shared = std::min(known, given.size());
  if (std::ranges::any_of(given.subspan(shared), [](unsigned char byte) { return byte != 0; }))
    throw fabric::UnsupportedError("{}: it sets a member that is newer than isobit {}", name, version());
  std::memcpy(to, from, shared);
}

StringList::StringList(std::vector<std::string> strings)
    : strings_(std::move(strings)), pointers_(strings_.size()) {
  std::ranges::transform(strings_, pointers_.begin(), &std::string::c_str);
}

}  // namespace isobit::library

// The version is a string literal, so it ends with a zero byte.
const char* isobit_version() { return isobit::version().data(); }

const char* isobit_status_name(isobit_status status) {
  constexpr std::array kNames = {"ok",          "pending",       "invalid",      "bad usage",
                                 "unsupported", "busy",          "timeout",      "device fault",
                                 "cancelled",   "out of memory", "check failed", "internal error"};
  static_assert(kNames.size() == ISOBIT_INTERNAL + 1);
  const auto index = static_cast<size_t>(status);
  return index < kNames.size() ? kNames[index] : "unknown status";
}

const char* isobit_last_error() { return isobit::library::last_error; }
