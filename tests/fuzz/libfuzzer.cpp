// The entry points of `isobit-fuzz --target=NAME [LIBFUZZER'S FLAGS] FOLDER|FILE...`. libFuzzer ignores a
// flag with two dashes, and passes it on to the processes that it starts.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <span>

#include <fmt/core.h>

#include "base/files.h"
#include "fuzz/mutate.h"
#include "fuzz/target.h"

namespace {

using namespace isobit::fuzz;

const Target* chosen = nullptr;

const Target& choose(std::span<char*> arguments) {
  std::string names;
  for (const Target* target : kTargets) {
    if (std::ranges::count(arguments, fmt::format("--target={}", target->name)) > 0) return *target;
    names += fmt::format(" {}", target->name);
  }
  fmt::print(stderr, "give --target= with one of:{}\n", names);
  std::exit(2);
}

void plant_seeds(const std::filesystem::path& corpus) {
  for (int number = 0; const std::string& seed : chosen->seeds())
    isobit::write_file(corpus / fmt::format("seed-{}", number++), seed);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter): libFuzzer declares them.
#pragma GCC visibility push(default)
extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::span arguments(*argv + 1, *argc - 1);
  chosen = &choose(arguments);
  const auto corpus =
      std::ranges::find_if(arguments, [](const char* word) { return std::filesystem::is_directory(word); });
  if (corpus != arguments.end()) plant_seeds(*corpus);
  return 0;
}

// libFuzzer's own changes seldom leave a text well formed.
size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  if (seed % 3 != 0) return LLVMFuzzerMutate(data, size, most);
  std::minstd_rand random(seed);
  std::string input(data, data + size);
  mutate_token(input, random);
  return input.copy(reinterpret_cast<char*>(data), most);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen->run({reinterpret_cast<const char*>(data), size});
  return 0;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)
