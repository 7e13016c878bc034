// A codec's configuration record after the four letters of its box, and then packets that each follow a '|'.
#include "cmaf/h264.h"
#include "cmaf/video_signal.h"
#include "fuzz/target.h"
#include "metrics/text.h"
#include "pack/crypto.h"

namespace isobit::fuzz {
namespace {

using namespace cmaf;

void read_packets(const Syntax& syntax, std::span<const std::string_view> pieces) {
  H264Numbering numbering(syntax, pieces.front().substr(4));
  for (const std::string_view packet : pieces.subspan(1)) {
    size_t bytes = 0;
    for (Units units(syntax, packet); const std::optional<Unit> unit = units.next();)
      bytes += unit->bytes.size();
    require(bytes <= packet.size(), "units lie in their packet");
    access_of(syntax, packet);
    numbering.skips(packet);
  }
}

bool run(std::string_view input) {
  const std::vector<std::string_view> pieces = metrics::split(input, '|');
  if (pieces.empty() || pieces.front().size() < 4) return false;
  for (const Codec codec : {Codec::kH264, Codec::kHevc, Codec::kAv1, Codec::kVp9}) {
    for (const size_t length_bytes : {0, 1, 4}) read_packets({codec, length_bytes}, pieces);
  }
  const Signal signal = stated_signal({input.substr(0, 4), pieces.front().substr(4)});
  require(signal.sample_aspect[0] >= 0 && signal.sample_aspect[1] >= 0, "a sample's sides are not negative");
  return signal.colour.transfer == 16 && pieces.size() == 3;
}

// Each states PQ. All but the last are from FFmpeg's encoders.
Seeds seeds() {
  using pack::from_hex;
  const std::string slices = '|' + from_hex("000000056588840033") + '|' + from_hex("00000005419a216c45");
  const std::string frames = '|' + from_hex("1200320210ff") + '|' + from_hex("82498342");
  return {
      "avcC" +
          from_hex("0164000affe1001a6764000aacd9447b0e6a122012800000030080000019078912cb01000668ebe3cb22c0") +
          slices,
      "hvcC" +
          from_hex("0101600000009000000000001ef000fcfdf8f800000f03200001001840010c01ffff016000000300900000"
                   "03000003001e959809210001002c42010101600000030090000003000003001ea02083165959ae4e578735"
                   "09100904000003000400000300642022000100064401c173d089") +
          slices,
      "av1C" + from_hex("81000c000a0d00000002aff79fff3212201208") + frames,
      "vpcC" + from_hex("010000000229a20910090000") + frames};
}

}  // namespace

const Target kBitstream = {"bitstream", seeds, run};

}  // namespace isobit::fuzz
