// The three bodies agree on a frame of ProRes, and on whether it is damaged. The emulator also reports any
// access out of bounds.
#include "kernels/prores/prores.h"

#include <algorithm>

#include "base/error.h"
#include "engine/prores_channel.h"
#include "fabric/emulator.h"
#include "fuzz/target.h"
#include "kernels/prores/example.h"

namespace isobit::fuzz {
namespace {

namespace prores = kernels::prores;

// The emulator takes long over more.
constexpr size_t kMostSlices = 16;

bool decodes_alike(const prores::Packet& packet) {
  FramePool pool(packet.format);
  const Frame expected = pool.take(), given = pool.take();
  const bool is_sound = prores::reference(packet, packet.slices, 3, expected);
  require(prores::simd(packet, packet.slices, 3, given) == is_sound, "the CPU's bodies find the same damage");
  require(!is_sound || prores::have_same_samples(expected, given, 3),
          "the CPU's bodies give the same samples");
  return is_sound;
}

bool run(std::string_view input) {
  static const std::shared_ptr<fabric::Device> emulator = fabric::open_emulator();
  std::vector<std::byte> bytes(input.size() + prores::kPadding);
  std::ranges::copy(std::as_bytes(std::span(input)), bytes.begin());
  const int depth = input.size() % 2 == 0 ? 10 : 12;
  prores::Packet packet;
  if (!succeeds<InputError>([&] { packet = prores::parse(std::span(bytes).first(input.size()), depth); }))
    return false;
  if (!prores::is_opaque(packet)) prores::decode_alpha(packet);
  require(packet.slices.size() > kMostSlices ||
              engine::decodes_as_the_reference(*emulator, std::array{std::string(input)}, depth, 3),
          "the WAVE body agrees with the reference");
  return decodes_alike(packet);
}

Seeds seeds() {
  Seeds all;
  for (const Chroma chroma : {Chroma::k422, Chroma::k444}) {
    for (const Fields fields : {Fields::kProgressive, Fields::kTopFirst, Fields::kBottomFirst})
      all.push_back(prores::write_example({fields == Fields::kProgressive ? 37 : 9, 11, chroma, fields, 1},
                                          all.size()));
  }
  return all;
}

}  // namespace

const Target kProres = {"prores", seeds, run};

}  // namespace isobit::fuzz
