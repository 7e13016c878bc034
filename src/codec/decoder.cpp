#include <optional>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/shortage.h"
#include "codec/base_frame.h"
#include "codec/codec.h"
#include "codec/refinement.h"
#include "codec/stream.h"

namespace isobit::codec {
namespace {

// Reads the base's header and its first group, and returns its quantiser.
int open_base(ValueReader& reader, const Piece& piece) {
  Input& input = reader.input();
  const Format& proxy = piece.proxy;
  if (!is_codable(proxy) || piece.frames < 1)
    input.fail(fmt::format("cannot be {} frames of {}x{} at {} bits", piece.frames, proxy.width, proxy.height,
                           proxy.depth));
  input.expect_header(kBaseMagic, proxy);
  const int quantiser = input.number(1);
  if (quantiser == 0) input.fail("has a quantiser of 0");
  reader.begin_frame();
  return quantiser;
}

struct Refinement {
  Refinement(const Piece& piece, Decoder::Stream stream)
      : format(piece.proxy), reader(std::move(stream), kRefinementContexts, piece) {
    Input& input = reader.input();
    input.expect_header(kRefinementMagic, piece.proxy);
    const int layout = input.number(1);
    const int depth = input.number(1);
    if (layout != layout_of(piece.proxy) || depth != piece.proxy.depth)
      input.fail(fmt::format("is not {}", piece.proxy.pixel_format()));
    reader.begin_frame();
  }

  void decode(const Picture& base, std::span<const Motion> motion) {
    if (planes.empty()) {
      planes = make_refined_planes(format);
      frame = FramePool(format).take();
    }
    reader.begin_frame();
    for (RefinedPlane& plane : planes) plane.decode(frame, base, motion, reader);
    reader.end_frame();
  }

  Format format;
  ValueReader reader;
  std::vector<RefinedPlane> planes;
  Frame frame;
};

// A flat picture of any size takes only a table and the rANS states, so no length of stream shows a size to
// be false. Pictures are therefore allocated last: after the first groups are read, and if there is room.
BaseFrame start_base(ValueReader& reader, std::optional<Refinement>& refinement, const Piece& piece,
                     const std::string& name, Decoder::Stream refinement_stream,
                     plan::Operations& operations) {
  const int quantiser = open_base(reader, piece);
  if (refinement_stream.read) refinement.emplace(piece, std::move(refinement_stream));
  require_memory(working_memory(piece.proxy, refinement.has_value()),
                 fmt::format("{}: decoding it at {}x{}", name, piece.proxy.width, piece.proxy.height));
  return {piece.proxy, quantiser, operations};
}

}  // namespace

class Decoder::State {
 public:
  State(const Piece& piece, plan::Operations& operations, Stream base_stream, Stream refinement_stream)
      : frames_left(piece.frames),
        reader({base_stream.name, std::move(base_stream.read)}, kBaseContexts, piece),
        base(start_base(reader, refinement, piece, base_stream.name, std::move(refinement_stream),
                        operations)) {}

  int64_t frames_left;
  ValueReader reader;
  std::optional<Refinement> refinement;
  BaseFrame base;
  Picture picture;
};

Decoder::Decoder(const Piece& piece, plan::Operations& operations, Stream base, Stream refinement)
    : state_(std::make_unique<State>(piece, operations, std::move(base), std::move(refinement))) {}

Decoder::~Decoder() = default;

bool Decoder::next() {
  State& state = *state_;
  std::optional<Refinement>& refinement = state.refinement;
  if (state.frames_left == 0) {
    state.reader.input().expect_end();
    if (refinement) refinement->reader.input().expect_end();
    return false;
  }
  --state.frames_left;
  state.base.decode(state.reader);
  state.picture = state.base.decoded().picture();
  if (refinement) refinement->decode(state.picture, state.base.motion());
  return true;
}

const Picture& Decoder::base() const { return state_->picture; }

const Picture& Decoder::refined() const {
  const std::optional<Refinement>& refinement = state_->refinement;
  if (!refinement) throw UsageError("the piece was opened without its refinement");
  return refinement->frame.picture;
}

}  // namespace isobit::codec
