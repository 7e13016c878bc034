#include "bodies.h"

#include <algorithm>
#include <cstring>
#include <ctime>
#include <memory>

#include "engine/device_clip.h"
#include "engine/operation_channel.h"
#include "fabric/emulator.h"
#include "fabric/registry.h"
#include "kernels/targets.h"
#include "support/gpus.h"

namespace isobit::harness {
namespace {

using kernels::Clip;
using kernels::Kernel;

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

template <class Action>
double least_seconds(clockid_t clock, Action action) {
  double least = 1e9;
  const double end = seconds_on(clock) + 0.3;
  for (int runs = 0; runs < 3 || seconds_on(clock) < end; ++runs) {
    const double start = seconds_on(clock);
    action();
    least = std::min(least, seconds_on(clock) - start);
  }
  return least;
}

Body simd_body(const std::string& target) {
  const auto run = [target](const Kernel& kernel, const Clip& clip) {
    kernels::force_simd_target(target);
    // Junk in the working memory exposes a body that counts on its contents.
    constexpr size_t kJunk = 4 << 20;
    Scratch scratch;
    scratch.take<std::byte>(kJunk);
    scratch.reset();
    std::memset(scratch.take<std::byte>(kJunk), 0xc5, kJunk);
    return run_simd(kernel, clip, scratch);
  };
  const auto time = [target](const Kernel& kernel, const Clip& clip) {
    kernels::force_simd_target(target);
    Scratch scratch;
    // The thread's own time, which other work on the machine disturbs less than the wall clock's.
    return least_seconds(CLOCK_THREAD_CPUTIME_ID, [&] { run_simd(kernel, clip, scratch); });
  };
  const auto operate = [target](kernels::Operation& call) {
    kernels::force_simd_target(target);
    run_simd(call);
  };
  return {"cpu/" + target, run, time, operate};
}

ThreadPool& pool() {
  static ThreadPool threads;
  return threads;
}

Body device_body(const std::string& name, const std::shared_ptr<fabric::Device>& device) {
  const auto run = [device](const Kernel& kernel, const Clip& clip) {
    // The clips take turns to come from the host, and from the device at aligned and at odd addresses.
    constexpr std::array<std::optional<size_t>, 3> kPaddings = {std::nullopt, 16, 3};
    return engine::DeviceClip(*device, kernel, clip, pool(), kPaddings[clip.format().height % 3]).run();
  };
  const auto time = [device](const Kernel& kernel, const Clip& clip) {
    engine::DeviceClip loaded(*device, kernel, clip, pool());
    loaded.run();
    return least_seconds(CLOCK_MONOTONIC, [&] { loaded.run(); });
  };
  const auto operate = [device](kernels::Operation& call) {
    size_t done = 0;
    engine::OperationChannels(*device, pool()).run(call, call.wave(), done);
    call.finish();
  };
  return {name, run, time, operate};
}

}  // namespace

std::vector<Body> all_bodies() {
  std::vector<Body> bodies;
  for (const std::string& target : kernels::simd_targets()) bodies.push_back(simd_body(target));
  bodies.push_back(device_body("emulator", fabric::open_emulator({}, &pool())));
  bodies.push_back(
      device_body("emulator/small", fabric::open_emulator({.wave_width = 16, .limits = {}}, &pool())));
  bodies.push_back(device_body("emulator/floor", fabric::open_emulator({.floor = true}, &pool())));
  bodies.back().on_request = true;
  fabric::probe_gpus([&](const fabric::Probe& probe) {
    if (!test::opened(probe)) return true;
    bodies.push_back(device_body(probe.id, probe.device));
    bodies.back().on_request = probe.device->info().is_software;
    return true;
  });
  return bodies;
}

}  // namespace isobit::harness
