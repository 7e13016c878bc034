// The base codec and its lossless refinement (docs/internals/base-codec.md). A piece is a run of frames that
// decodes alone. Its bytes depend only on its samples and settings, never on the fabric or the threads.
//
// An encoder or decoder belongs to one thread at a time. Any number of them may share one plan::Operations,
// which must outlive them. Their memory does not grow with the length of the piece.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "base/frame.h"
#include "base/picture.h"

namespace isobit::plan {
class Operations;
}

namespace isobit::codec {

// The base and the refinement share this version.
inline constexpr int kVersion = 1;

inline constexpr int kMaxRange = 64;
inline constexpr int kMaxQuantiser = 255;

struct Settings {
  int range = 16;      // Of the motion search, in samples each way: 0 to kMaxRange.
  int quantiser = 20;  // The step of the orthonormal DCT's coefficients: 1 to kMaxQuantiser.
};

// The base has the proxy's size and colour, at 8 bits and 4:2:0. RGB becomes BT.709 with limited range.
Format base_format(const Format& proxy);

// Estimates the most bytes that one encoder or decoder holds, to decide how many may run at once.
size_t working_memory(const Format& proxy, bool refined);

// Takes the next bytes of a stream.
using Sink = std::function<void(std::span<const std::byte>)>;
// Fills the span with the next bytes of a stream and returns their number, which is smaller only at the end.
using Supply = std::function<size_t(std::span<std::byte>)>;

// The bytes must outlive the source.
Supply read_from(std::span<const std::byte> bytes);

class Encoder {
 public:
  // The encoder calls these from add() and finish(), some frames late.
  struct Outputs {
    Sink base;
    Sink refinement;  // Empty for a piece without one. The base's bytes are the same either way.
    // If given, it gets each frame in order: the proxy in the base's format, and what a decoder makes of the
    // base. Both are valid during the call.
    std::function<void(const Picture& original, const Picture& decoded)> picture;
  };

  // The proxy may have any size, depth and chroma format. Throws UsageError for settings out of range.
  Encoder(const Format& proxy, const Settings& settings, plan::Operations& operations, Outputs outputs);
  ~Encoder();

  // The encoder keeps a reference to the frame until its group is coded.
  void add(const Frame& proxy);
  // Ends a piece of at least one frame.
  void finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

// What the caller expects of a piece. A stream that differs is refused.
struct Piece {
  Format proxy;  // Without a refinement only the size matters.
  int64_t frames = 0;
};

// The streams are untrusted: damage gives an InputError that begins with the stream's name, or else other
// pictures, the same on every fabric. After an error the decoder may only be destroyed.
class Decoder {
 public:
  struct Stream {
    std::string name;
    Supply read;
  };

  Decoder(const Piece& piece, plan::Operations& operations, Stream base, Stream refinement = {});
  ~Decoder();

  // Decodes the next frame. After the last it checks that the streams end there, and returns false.
  bool next();
  // The picture is valid until next().
  const Picture& base() const;
  // Returns the proxy itself, which needs the refinement.
  const Picture& refined() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace isobit::codec
