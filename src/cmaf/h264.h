// The headers of ITU-T H.264, as far as they number the frames.
#pragma once

#include <array>
#include <optional>

#include "cmaf/bits.h"
#include "cmaf/units.h"

namespace isobit::cmaf {

struct H264Sequence {
  uint64_t id = 0;
  uint64_t number_bits = 0;
  bool separate_planes = false;
  bool allows_gaps = true;
};

// Reads a sequence parameter set (7.3.2.1.1) from its NAL header up to its usability information.
H264Sequence read_h264_sequence(Bits& bits);

// Follows frame_num, which counts the reference frames.
class H264Numbering {
 public:
  // The configuration is an avcC record, or NAL units with start codes.
  H264Numbering(const Syntax& syntax, std::string_view configuration);

  // Takes each packet in turn. A picture that is no reference has the number of the next that is one, so this
  // says whether the number has moved on after such a picture, and a reference frame is therefore missing.
  bool skips(std::string_view packet);
  bool allows_gaps() const { return allows_gaps_; }
  // The next packet need not follow the last.
  void restart() { due_ = last_reference_ = std::nullopt; }

 private:
  bool read(int type, std::string_view unit);

  Syntax syntax_;
  std::array<H264Sequence, 32> sequences_;
  std::array<uint8_t, 256> sequence_of_{};  // By picture parameter set.
  std::optional<uint64_t> last_reference_;
  std::optional<uint64_t> due_;
  bool allows_gaps_ = false;
};

}  // namespace isobit::cmaf
