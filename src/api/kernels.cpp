#include <algorithm>
#include <bit>
#include <climits>
#include <memory>
#include <mutex>
#include <span>

#include <isobit/kernels.h>

#include "api/boundary.h"
#include "plan/operations.h"

namespace isobit::library {
namespace {

constexpr uint32_t kMostThreads = 1024;

// What a handle and its streams share.
struct Runner {
  Runner(const engine::FabricName& fabric, int threads) : pool(threads), operations(fabric, pool) {}

  ThreadPool pool;
  plan::Operations operations;
};

template <class T>
std::span<T> required_array(T* items, size_t count, const char* name) {
  return count == 0 ? std::span<T>() : std::span(&required(items, name), count);
}

std::span<const std::byte> required_bytes(const void* data, size_t length) {
  return required_array(static_cast<const std::byte*>(data), length, "data");
}

// The kernels refuse what is out of their range.
int saturated(uint32_t value) { return static_cast<int>(std::min<uint32_t>(value, INT_MAX)); }

std::vector<kernels::PlanePair> planes_of(const isobit_plane_pair* pairs, size_t count, uint32_t depth) {
  const int64_t sample_bytes = depth > 8 ? 2 : 1;
  std::vector<kernels::PlanePair> planes;
  for (const isobit_plane_pair& pair : required_array(pairs, count, "pairs")) {
    const auto plane = [&](const void* data, int64_t pitch) {
      const int64_t row_bytes = pair.width * sample_bytes;
      if (pitch < row_bytes && pitch > -row_bytes)
        throw InputError("pair {}: a pitch of {} bytes cannot hold {} samples", planes.size(), pitch,
                         pair.width);
      if ((std::bit_cast<intptr_t>(data) | pitch) % sample_bytes != 0)
        throw InputError("pair {}: 16-bit samples need an even address and pitch", planes.size());
      return Plane{&required(static_cast<const std::byte*>(data), "a plane"), pitch, saturated(pair.width),
                   saturated(pair.height)};
    };
    planes.push_back({plane(pair.first, pair.first_pitch), plane(pair.second, pair.second_pitch)});
  }
  return planes;
}

kernels::SearchOptions options_of(const isobit_search_desc* desc) {
  const isobit_search_desc given = read_sized(desc, "desc");
  return {given.block == 0 ? 16 : saturated(given.block), saturated(given.range)};
}

}  // namespace
}  // namespace isobit::library

using namespace isobit;
using namespace isobit::library;

struct isobit_kernels {
  std::shared_ptr<Runner> runner;
  std::mutex mutex;
  StringList steps;
  StringList fallbacks;
};

struct isobit_blake3_stream {
  std::shared_ptr<Runner> runner;
  kernels::Blake3Stream hash;
};

isobit_status isobit_kernels_create(const isobit_kernels_desc* desc, isobit_kernels** kernels) {
  return guard([&] {
    isobit_kernels*& output = required(kernels, "kernels");
    const isobit_kernels_desc given = desc != nullptr ? read_sized(desc, "desc") : isobit_kernels_desc{};
    if (given.threads > kMostThreads)
      throw UsageError("threads: {} is more than {}", given.threads, kMostThreads);
    auto made = std::make_unique<isobit_kernels>();
    made->runner = std::make_shared<Runner>(
        engine::FabricName::parse(given.fabric != nullptr ? given.fabric : "auto"), saturated(given.threads));
    output = made.release();
  });
}

void isobit_kernels_release(isobit_kernels* kernels) { delete kernels; }

isobit_status isobit_kernels_describe(isobit_kernels* kernels, isobit_kernels_info* info) {
  return guard([&] {
    const Runner& runner = *required(kernels, "kernels").runner;
    std::vector<std::string> steps;
    for (const auto& [step, fabrics] : runner.operations.steps()) {
      for (const std::string& fabric : fabrics) steps.push_back(fmt::format("{}={}", step, fabric));
    }
    const std::lock_guard lock(kernels->mutex);
    kernels->steps = StringList(std::move(steps));
    kernels->fallbacks = StringList(runner.operations.fallbacks());
    write_sized(
        info,
        {0, static_cast<uint32_t>(runner.pool.size()), kernels->steps.view(), kernels->fallbacks.view()},
        "info");
  });
}

isobit_status isobit_search_count(const isobit_search_desc* desc, const isobit_plane_pair* pairs,
                                  size_t pair_count, size_t* match_count) {
  return guard([&] {
    required(match_count, "match_count") =
        kernels::Search::count(planes_of(pairs, pair_count, 8), options_of(desc));
  });
}

isobit_status isobit_search(isobit_kernels* kernels, const isobit_search_desc* desc,
                            const isobit_plane_pair* pairs, size_t pair_count, isobit_match* matches,
                            size_t match_count) {
  return guard([&] {
    const std::span output = required_array(matches, match_count, "matches");
    const std::vector<kernels::PlanePair> planes = planes_of(pairs, pair_count, 8);
    std::vector<kernels::Match> found(match_count);
    kernels::Search call(planes, options_of(desc), found);
    required(kernels, "kernels").runner->operations.run(call);
    std::ranges::transform(found, output.begin(), [](const kernels::Match& match) {
      return isobit_match{match.x, match.y, match.cost};
    });
  });
}

isobit_status isobit_inverse_dct_add(isobit_kernels* kernels, const isobit_dct_blocks* blocks) {
  return guard([&] {
    const isobit_dct_blocks given = read_sized(blocks, "blocks");
    const uint32_t across = std::max(given.across, 1U);
    required(kernels, "kernels")
        .runner->operations.inverse_dct_add(
            {required_array(given.coefficients, 64 * given.count, "coefficients"),
             required_array(given.ends, given.count, "ends"),
             required_array(given.samples, given.count, "samples").data(),
             given.pitch != 0 ? given.pitch : int64_t{8} * across, across});
  });
}

isobit_status isobit_sse(isobit_kernels* kernels, uint32_t depth, const isobit_plane_pair* pairs,
                         size_t count, uint64_t* sums) {
  return guard([&] {
    const std::span output = required_array(sums, count, "sums");
    plan::Operations& operations = required(kernels, "kernels").runner->operations;
    std::ranges::copy(operations.sse(planes_of(pairs, count, depth), saturated(depth)), output.begin());
  });
}

isobit_status isobit_blake3(isobit_kernels* kernels, const isobit_message* messages, size_t count,
                            isobit_blake3_digest* digests) {
  return guard([&] {
    const std::span output = required_array(digests, count, "digests");
    std::vector<std::span<const std::byte>> spans;
    for (const isobit_message& message : required_array(messages, count, "messages"))
      spans.push_back(required_bytes(message.data, message.length));
    std::ranges::transform(
        required(kernels, "kernels").runner->operations.blake3(spans), output.begin(),
        [](const kernels::Blake3Digest& digest) { return std::bit_cast<isobit_blake3_digest>(digest); });
  });
}

isobit_status isobit_blake3_stream_create(isobit_kernels* kernels, isobit_blake3_stream** stream) {
  return guard([&] {
    isobit_blake3_stream*& output = required(stream, "stream");
    const std::shared_ptr<Runner>& runner = required(kernels, "kernels").runner;
    output = new isobit_blake3_stream{runner, runner->operations.blake3_stream()};
  });
}

isobit_status isobit_blake3_stream_update(isobit_blake3_stream* stream, const void* data, size_t length) {
  return guard([&] { required(stream, "stream").hash.update(required_bytes(data, length)); });
}

isobit_status isobit_blake3_stream_digest(const isobit_blake3_stream* stream, isobit_blake3_digest* digest) {
  return guard([&] {
    required(digest, "digest") =
        std::bit_cast<isobit_blake3_digest>(required(stream, "stream").hash.digest());
  });
}

void isobit_blake3_stream_release(isobit_blake3_stream* stream) { delete stream; }
