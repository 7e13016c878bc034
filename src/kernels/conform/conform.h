// Converts a picture to any other format. Size, chroma format, bit depth, range and matrix change in one pass
// of integers. Transfer, primaries and profile change by way of light, between two such passes. The form of
// the HDR models has a way of its own, in kernels/ictcp. docs/internals/conforming.md specifies the
// arithmetic.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/conform/mixing.h"
#include "kernels/light/light.h"

namespace isobit::kernels {

class IctcpConversion;

// Whether samples must change. Both formats' tags are taken at their word.
bool needs_conforming(const Format& from, const Format& to);
// Whether they change by way of light.
bool changes_light(const Format& from, const Format& to);
// The name of a tag that would have to be converted and cannot be, such as "YCgCo".
std::optional<std::string> inconvertible_tag(const Format& from, const Format& to);

// Immutable, so one object serves many threads.
class Conversion {
 public:
  // Makes the first `planes` planes of the target. Throws InputError for an inconvertible_tag().
  Conversion(const Format& from, const Format& to, int planes);

  const Format& from() const { return from_; }
  const Format& to() const { return to_; }
  // How many planes of the source it reads.
  int source_planes() const;

  // `target` has FrameLayout's layout. What lies past a row's width is left alone, or zeroed.
  void reference(const Picture& source, std::byte* target) const;
  // Makes one of `parts` horizontal strips of every plane.
  void simd(const Picture& source, std::byte* target, int part, int parts, Scratch& scratch) const;

  // On a device both pictures have FrameLayout's layout, at an offset in a buffer.
  struct Binding {
    BufferId source;
    uint32_t source_offset;
    BufferId target;
    uint32_t target_offset;
    BufferId table;    // Holds table().
    BufferId scratch;  // Of scratch_bytes().
    // Further pictures follow at these distances.
    uint32_t count = 1;
    uint32_t source_stride = 0;
    uint32_t target_stride = 0;
  };
  std::vector<Launch> wave(const Binding& binding) const;
  std::span<const std::byte> table() const { return table_; }
  size_t scratch_bytes() const;

 private:
  void on_host(const Picture& source, std::byte* target, int part, int parts, Scratch& scratch,
               bool plain) const;
  std::vector<Launch> wave_one(const Binding& binding) const;
  // The size of the picture between two passes, or 0.
  size_t between_bytes() const;

  Format from_;
  Format to_;
  int planes_;
  std::shared_ptr<const IctcpConversion> ictcp_;  // If given, it does all the work.
  std::vector<Mixing> passes_;                    // One, or two with light_ between them.
  std::optional<Relighting> light_;
  std::vector<std::byte> table_;      // That of each pass, and then light_'s.
  std::vector<uint32_t> table_ends_;  // Of each pass.
};

// A new frame with all the planes of `to`, made on this thread.
Frame convert(const Picture& source, const Format& to);

}  // namespace isobit::kernels
