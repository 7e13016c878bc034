#include "pack/base_builder.h"

#include <algorithm>

#include "metrics/arithmetic.h"

namespace isobit::pack {
namespace {

constexpr int kDefaultWidth = 256;
constexpr int kDefaultHeight = 144;
// Raise this whenever the encoder would choose other bytes, so that a parent's bytes are not taken for its
// own.
constexpr int kEncoderVersion = 1;
// A piece's frames are held until a thread is free, so large pictures make short pieces.
constexpr size_t kMostPieceFrames = 60;
constexpr size_t kPieceBytes = size_t{32} << 20;
constexpr size_t kBudget = size_t{192} << 20;

}  // namespace

BaseBuilder::BaseBuilder(const Options& options, const Package* parent, Draft& draft,
                         plan::Operations& operations, ThreadPool& pool)
    : options_(options),
      parent_(parent),
      draft_(draft),
      operations_(operations),
      tasks_(pool, [this](Base::Piece piece) { base_.pieces.push_back(std::move(piece)); }) {}

void BaseBuilder::expect(const Rendition& rendition) {
  for (const Rendition::Piece& piece : rendition.pieces)
    expected_frames_ += static_cast<double>(piece.frames);
}

Survey::Proxy BaseBuilder::feed() {
  return {[this](const media::StreamInfo& source) {
            if (parent_ == nullptr && expected_frames_ == 0)
              expected_frames_ = static_cast<double>(source.frames);
            return start(source.format);
          },
          [this](Frame frame) {
            frames_.push_back(std::move(frame));
            if (frames_.size() >= std::min(kMostPieceFrames, kPieceBytes / frame_bytes_)) flush();
          }};
}

Format BaseBuilder::start(const Format& source) {
  if (options_.base_width > source.width || options_.base_height > source.height) {
    throw UsageError("--base-size {}x{}: the source is only {}x{}", options_.base_width, options_.base_height,
                     source.width, source.height);
  }
  const bool sized = options_.base_width > 0;
  base_.settings = {sized ? options_.base_width : std::min(kDefaultWidth, source.width),
                    sized ? options_.base_height : std::min(kDefaultHeight, source.height),
                    kEncoderVersion,
                    options_.quantiser,
                    options_.search,
                    static_cast<int>(metrics::arithmetic_versions().at("conform"))};
  proxy_ = base_.proxy_format(source);
  frame_bytes_ = FrameLayout(proxy_, proxy_.planes()).size;
  const double reach = 2 * options_.search + 1;
  operations_.expect("search", expected_frames_ * proxy_.width * proxy_.height * reach * reach);
  if (parent_ == nullptr) return proxy_;
  const Index& old = parent_->index;
  if (old.base && old.source && old.base->settings == base_.settings &&
      old.base->proxy_format(old.source->format) == proxy_) {
    for (const Base::Piece& piece : old.base->pieces) {
      if (piece.refinement || !options_.refine) inheritable_[piece.proxy] = &piece;
    }
  }
  return proxy_;
}

void BaseBuilder::flush() {
  if (frames_.empty()) return;
  const size_t cost = frames_.size() * frame_bytes_ + codec::working_memory(proxy_, options_.refine);
  tasks_.add(cost, kBudget, [this, frames = std::exchange(frames_, {})] { return make(frames); });
}

Base BaseBuilder::finish() {
  flush();
  tasks_.drain();
  return base_;
}

Base::Piece BaseBuilder::make(const std::vector<Frame>& frames) {
  PictureHash hash;
  for (const Frame& frame : frames) hash.add(frame.picture);
  const std::string proxy = hash.finish();
  if (const std::optional<Base::Piece> inherited = inherit(proxy)) {
    ++reused_;
    return *inherited;
  }
  Base::Piece piece = encode(frames);
  piece.proxy = proxy;
  return piece;
}

Base::Piece BaseBuilder::encode(const std::vector<Frame>& frames) const {
  Base::Piece piece;
  piece.frames = std::ssize(frames);
  Draft::Object object(draft_, Kind::kBase);
  std::optional<Draft::Object> refinement;
  PictureHash hash;
  const auto sink = [](Draft::Object& into) {
    return [&into](std::span<const std::byte> bytes) { into.write(text_of(bytes)); };
  };
  codec::Encoder::Outputs outputs{sink(object), {}, [&](const Picture& original, const Picture& decoded) {
                                    hash.add(decoded);
                                    add_errors(piece.sse, original, decoded, operations_);
                                  }};
  if (options_.refine) outputs.refinement = sink(refinement.emplace(draft_, Kind::kRefinement));
  codec::Encoder encoder(proxy_, {options_.search, options_.quantiser}, operations_, std::move(outputs));
  for (const Frame& frame : frames) encoder.add(frame);
  encoder.finish();
  piece.object = object.finish();
  if (refinement) piece.refinement = refinement->finish();
  piece.sha256 = hash.finish();
  return piece;
}

// The objects are copied, since with links damage to one package would be damage to both.
std::optional<Base::Piece> BaseBuilder::inherit(const std::string& proxy) const {
  const auto found = inheritable_.find(proxy);
  if (found == inheritable_.end()) return std::nullopt;
  Base::Piece piece = *found->second;
  if (!options_.refine) piece.refinement.reset();
  std::vector<std::pair<Blob, Kind>> objects = {{piece.object, Kind::kBase}};
  if (piece.refinement) objects.emplace_back(*piece.refinement, Kind::kRefinement);
  try {
    for (const auto& [blob, kind] : objects) parent_->check(object_path(blob, kind), operations_);
  } catch (const Fault&) {
    return std::nullopt;
  }
  for (const auto& [blob, kind] : objects) {
    const std::string path = object_path(blob, kind);
    Draft::Object copy(draft_, kind);
    stream_out(parent_->folder.open(path), [&](std::string_view bytes) { copy.write(bytes); });
    if (copy.finish() != blob) throw Fault(path, "it changed in the parent while it was read");
  }
  return piece;
}

}  // namespace isobit::pack
