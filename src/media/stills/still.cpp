#include "media/stills/still.h"

#include <algorithm>
#include <utility>

#include "kernels/conform/conform.h"
#include "media/stills/alpha.h"

namespace isobit::media {
namespace {

// FFmpeg counts a packet's bytes in an int.
constexpr size_t kMaxStillBytes = 2047 << 20;

// Whether the crop or a flip would part the luma samples that share a chroma sample.
bool splits_chroma(const Format& format, const Window& window, const Orientation& turn) {
  const bool reverses_rows = turn.transpose ? turn.flip_y : turn.flip_x;
  const bool reverses_columns = turn.transpose ? turn.flip_x : turn.flip_y;
  return ((window.left | (reverses_rows ? window.width : 0)) & format.shift_x(1)) != 0 ||
         ((window.top | (reverses_columns ? window.height : 0)) & format.shift_y(1)) != 0;
}

}  // namespace

Frame cropped_and_turned(const Frame& frame, const Window& window, const Orientation& orientation) {
  Frame cropped = crop(frame, window);
  if (!orientation.moves()) return cropped;
  Frame turned = FramePool(orientation.turn(cropped.picture.format)).take();
  orientation.turn(cropped.picture, cropped.picture.format.planes(), turned);
  return turned;
}

std::string read_whole(Input& input) {
  constexpr size_t kStep = 1 << 20;
  std::string bytes;
  for (size_t count = 1; count > 0;) {
    const size_t start = bytes.size();
    const size_t size = input.size() ? input.size().value_or(0) : start + kStep;
    if (size > kMaxStillBytes) input.fail("is larger than the limit of {} bytes for a still", kMaxStillBytes);
    bytes.resize(std::max(size, start + 1));
    count = input.read_some(&bytes[start], std::min(bytes.size() - start, kMaxStillBytes));
    bytes.resize(start + count);
  }
  return bytes;
}

Frame frame_of(const Format& format, std::span<const Plane> planes, std::shared_ptr<const void> owner) {
  Frame frame{{format, {}}, std::move(owner)};
  for (int i = 0; i < format.planes(); ++i)
    frame.picture.planes[i] = {planes[i].data, planes[i].pitch, format.plane_width(i),
                               format.plane_height(i)};
  return frame;
}

void set_matrix(Still& still, int matrix, bool full_range) {
  constexpr int kUnspecified = 2;
  constexpr int kBt470 = 5;
  constexpr int kOfPrimaries = 12;
  Picture& picture = still.frame.picture;
  Colour& colour = still.colour();
  colour.full_range = full_range;
  still.states_matrix = matrix != kUnspecified;
  if (picture.format.planes() == 1 || matrix == kUnspecified || matrix == kBt470) return;
  colour.matrix = static_cast<Colour::Matrix>(matrix);
  if (matrix == kOfPrimaries && colour.primaries == Colour::Primaries::kBt709)
    colour.matrix = Colour::Matrix::kBt709;
  if (matrix == kOfPrimaries && colour.primaries == Colour::Primaries::kBt2020)
    colour.matrix = Colour::Matrix::kBt2020;
  // RGB is coded as G, B and R.
  if (colour.is_rgb()) picture.planes = {picture.planes[2], picture.planes[0], picture.planes[1]};
}

Frame present(Still& still) {
  Colour& colour = still.colour();
  const Format& coded = still.frame.picture.format;
  // Equal samples must have equal formats, so what means nothing here takes its default.
  if (colour.is_rgb() && colour.transfer == Colour::Transfer::kSrgb) colour.transfer = Colour::Transfer::kSdr;
  if (coded.planes() == 1) colour.matrix = Colour{}.matrix;
  const bool subsampled = coded.planes() > 1 && coded.chroma != Chroma::k444;
  if (!subsampled) colour.siting = Colour{}.siting;

  const Window window = still.window.value_or(Window::whole(coded));
  if (window != Window::whole(coded))
    still.conversions.push_back(describe_crop(coded, window) + " by its tag");
  if (still.orientation.moves()) still.conversions.push_back(still.orientation.describe() + " by its tag");
  if (still.alpha) still.alpha = cropped_and_turned(*still.alpha, window, still.orientation);
  if (still.alpha && is_opaque(still.alpha->picture)) still.alpha.reset();

  Frame frame = still.frame;
  const bool sideways = still.orientation.transpose && coded.chroma == Chroma::k422;
  if (subsampled && (still.alpha || sideways || splits_chroma(coded, window, still.orientation))) {
    Format whole = coded;
    whole.chroma = Chroma::k444;
    whole.colour.siting = Colour{}.siting;
    frame.picture.format.colour.heeds_siting = true;
    frame = kernels::convert(frame.picture, whole);
    still.conversions.emplace_back("chroma resampled to 4:4:4");
  }
  frame = cropped_and_turned(frame, window, still.orientation);
  return still.alpha ? with_alpha(frame, *still.alpha, still.premultiplied) : frame;
}

}  // namespace isobit::media
