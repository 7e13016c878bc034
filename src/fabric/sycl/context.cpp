#include "fabric/sycl/context.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <thread>

#include "base/library.h"

namespace isobit::fabric::sycl {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFileName = "libisobit-sycl.so";

std::string module_path() {
  if (const char* named = std::getenv("ISOBIT_SYCL_MODULE"); named != nullptr && *named != '\0') return named;
  for (const fs::path& folder : own_folders()) {
    for (const fs::path& path : {folder / kFileName, folder.parent_path() / "lib" / kFileName}) {
      if (std::error_code ignored; fs::exists(path, ignored)) return path;
    }
  }
  throw DeviceError("the optional module {} is not installed; building it needs a SYCL compiler", kFileName);
}

const IsobitSyclModule& load_module() {
  const std::string path = module_path();
  decltype(&isobit_sycl_module) entry = nullptr;
  try {
    Library(path).bind(entry, "isobit_sycl_module");
  } catch (const Error& error) {
    throw DeviceError("the SYCL module does not load: {}", error.what());
  }
  const IsobitSyclModule* module = entry(kIsobitSyclVersion);
  if (module == nullptr) throw DeviceError("{} belongs to another version of isobit; build it again", path);
  return *module;
}

}  // namespace

const IsobitSyclModule& loaded_module() {
  static const IsobitSyclModule& module = load_module();
  return module;
}

void check(IsobitSyclError error) {
  if (error == nullptr) return;
  const std::string_view text = error;
  throw DeviceError("SYCL: {}", text.substr(0, text.find('\n')));
}

Event make_event(const void* original) {
  IsobitSyclEvent* event = nullptr;
  check(loaded_module().make_event(original, &event));
  return {event, loaded_module().free_event};
}

// SYCL has no wait with a time limit.
bool EventFence::wait(std::chrono::nanoseconds timeout) const {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  for (const Event& event : events_) {
    for (bool complete = false;;) {
      check(context_->api.poll(context_->device, event.get(), &complete));
      if (complete) break;
      const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
      if (waited >= timeout) return false;
      std::this_thread::sleep_for(std::clamp<std::chrono::nanoseconds>(waited / 8, 20us, 1ms));
    }
  }
  return true;
}

}  // namespace isobit::fabric::sycl
