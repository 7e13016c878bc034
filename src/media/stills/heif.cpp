// libheif joins the tiles of a grid, and crops and turns the picture. It is asked for the coded planes. Old
// versions give RGB instead: 1.15 always, and up to 1.18 for a grid.
#include <algorithm>
#include <memory>
#include <utility>

#include <libheif/heif.h>

#include "media/input_source.h"
#include "media/stills/light.h"
#include "media/stills/loaded.h"
#include "media/stills/still.h"

namespace isobit::media {
namespace {

struct Heif {
  static constexpr const char* kNeed = "reading HEIC needs libheif 1.15 or later";
  Library library{"libheif.so.1"};
  ISOBIT_LOADED(heif_context_alloc);
  ISOBIT_LOADED(heif_context_free);
  ISOBIT_LOADED(heif_context_get_primary_image_handle);
  ISOBIT_LOADED(heif_context_read_from_memory_without_copy);
  ISOBIT_LOADED(heif_context_set_max_decoding_threads);
  ISOBIT_LOADED(heif_decode_image);
  ISOBIT_LOADED(heif_get_version);
  ISOBIT_LOADED(heif_have_decoder_for_format);
  ISOBIT_LOADED(heif_image_get_bits_per_pixel_range);
  ISOBIT_LOADED(heif_image_get_chroma_format);
  ISOBIT_LOADED(heif_image_get_colorspace);
  ISOBIT_LOADED(heif_image_get_height);
  ISOBIT_LOADED(heif_image_get_nclx_color_profile);
  ISOBIT_LOADED(heif_image_get_pixel_aspect_ratio);
  ISOBIT_LOADED(heif_image_get_plane_readonly);
  ISOBIT_LOADED(heif_image_get_width);
  ISOBIT_LOADED(heif_image_handle_get_height);
  ISOBIT_LOADED(heif_image_handle_get_nclx_color_profile);
  ISOBIT_LOADED(heif_image_handle_get_raw_color_profile);
  ISOBIT_LOADED(heif_image_handle_get_raw_color_profile_size);
  ISOBIT_LOADED(heif_image_handle_get_width);
  ISOBIT_LOADED(heif_image_handle_is_premultiplied_alpha);
  ISOBIT_LOADED(heif_image_handle_release);
  ISOBIT_LOADED(heif_image_has_channel);
  ISOBIT_LOADED(heif_image_release);
  ISOBIT_LOADED(heif_init);
  ISOBIT_LOADED(heif_nclx_color_profile_free);
  // This loads its decoders, for as long as the process lasts.
  heif_error started = heif_init(nullptr);
};

using Image = std::shared_ptr<heif_image>;

void require_success(const heif_error& error, const Input& input) {
  if (error.code == heif_error_Ok) return;
  const auto& heif = loaded<Heif>(input);
  const bool readable = error.code != heif_error_Invalid_input;
  if (readable && heif.heif_have_decoder_for_format(heif_compression_HEVC) == 0) {
    input.fail(
        "reading HEIC needs a libheif with an HEVC decoder, and this machine's has none; Debian and Ubuntu "
        "call "
        "it libheif-plugin-libde265");
  }
  if (error.subcode == heif_suberror_End_of_data) input.fail("truncated: the data ends within the picture");
  input.fail("libheif {} cannot read it, so it needs a newer libheif or is damaged ({})",
             heif.heif_get_version(), error.message);
}

Frame frame_in(const Image& image, std::array<heif_channel, 3> channels, Chroma chroma, const Input& input) {
  const auto& heif = loaded<Heif>(input);
  const heif_image* const source = image.get();
  const Format format{heif.heif_image_get_width(source, channels[0]),
                      heif.heif_image_get_height(source, channels[0]), chroma,
                      heif.heif_image_get_bits_per_pixel_range(source, channels[0]), kStillColour};
  check_size(input, format.width, format.height);
  std::array<Plane, 3> planes;
  for (int i = 0; i < format.planes(); ++i) {
    int pitch = 0;
    const uint8_t* data = heif.heif_image_get_plane_readonly(source, channels[i], &pitch);
    if (data == nullptr || format.depth < 8 || format.depth > 16 ||
        heif.heif_image_get_bits_per_pixel_range(source, channels[i]) != format.depth ||
        heif.heif_image_get_width(source, channels[i]) < format.plane_width(i) ||
        heif.heif_image_get_height(source, channels[i]) < format.plane_height(i)) {
      input.fail("libheif {} gives its planes in unequal sizes or depths, which are not read",
                 heif.heif_get_version());
    }
    planes[i] = {reinterpret_cast<const std::byte*>(data), pitch};
  }
  return frame_of(format, planes, image);
}

Still still_of(const Image& image, const Input& input) {
  const auto& heif = loaded<Heif>(input);
  const heif_chroma chroma = heif.heif_image_get_chroma_format(image.get());
  Still still{};
  if (heif.heif_image_get_colorspace(image.get()) == heif_colorspace_RGB) {
    still.frame = frame_in(image, {heif_channel_R, heif_channel_G, heif_channel_B}, Chroma::k444, input);
    still.colour().matrix = Colour::Matrix::kRgb;
    still.conversions.push_back(fmt::format("converted to RGB by libheif {}", heif.heif_get_version()));
  } else {
    // The two enumerations are in one order.
    still.frame = frame_in(image, {heif_channel_Y, heif_channel_Cb, heif_channel_Cr},
                           static_cast<Chroma>(std::min(chroma, heif_chroma_444)), input);
  }
  if (heif.heif_image_has_channel(image.get(), heif_channel_Alpha) != 0) {
    still.alpha = frame_in(image, {heif_channel_Alpha}, Chroma::k400, input);
    if (Window::whole(still.alpha->picture.format) != Window::whole(still.frame.picture.format))
      input.fail("its alpha has another size than its picture");
  }
  uint32_t across = 0;
  uint32_t down = 0;
  heif.heif_image_get_pixel_aspect_ratio(image.get(), &across, &down);
  if (down > 0) still.sample_aspect = 1.0 * across / down;
  return still;
}

// The container's tags describe the light. The image's describe the planes as they are handed over.
void follow_tags(Still& still, const heif_image_handle* handle, const heif_image* image, Input& input) {
  const auto& heif = loaded<Heif>(input);
  heif_color_profile_nclx* found = nullptr;
  heif.heif_image_handle_get_nclx_color_profile(handle, &found);
  const std::shared_ptr<heif_color_profile_nclx> outer(std::exchange(found, nullptr),
                                                       heif.heif_nclx_color_profile_free);
  heif.heif_image_get_nclx_color_profile(image, &found);
  const std::shared_ptr<heif_color_profile_nclx> inner(found, heif.heif_nclx_color_profile_free);
  if (const auto& tags = outer ? outer : inner)
    follow_code_points(still.colour(), tags->color_primaries, tags->transfer_characteristics);
  if (const auto& tags = inner ? inner : outer; tags && !still.colour().is_rgb())
    set_matrix(still, tags->matrix_coefficients, tags->full_range_flag != 0);

  std::string profile(heif.heif_image_handle_get_raw_color_profile_size(handle), '\0');
  if (profile.empty() || still.colour().is_hdr()) return;
  require_success(heif.heif_image_handle_get_raw_color_profile(handle, profile.data()), input);
  follow_profile(still.colour(), profile, input);
}

}  // namespace

Still decode_heif(Input& input, const OpenOptions& options) {
  const auto& heif = loaded<Heif>(input);
  const std::string file = read_whole(input);
  const std::shared_ptr<heif_context> context(heif.heif_context_alloc(), heif.heif_context_free);
  if (!context) throw std::bad_alloc();
  heif.heif_context_set_max_decoding_threads(context.get(),
                                             options.pool != nullptr ? options.pool->size() : 0);
  require_success(
      heif.heif_context_read_from_memory_without_copy(context.get(), file.data(), file.size(), nullptr),
      input);
  heif_image_handle* primary = nullptr;
  require_success(heif.heif_context_get_primary_image_handle(context.get(), &primary), input);
  const std::shared_ptr<heif_image_handle> handle(primary, heif.heif_image_handle_release);
  check_size(input, heif.heif_image_handle_get_width(primary), heif.heif_image_handle_get_height(primary));
  heif_image* decoded = nullptr;
  require_success(
      heif.heif_decode_image(primary, &decoded, heif_colorspace_undefined, heif_chroma_undefined, nullptr),
      input);
  const Image image(decoded, heif.heif_image_release);

  Still still = still_of(image, input);
  still.premultiplied = heif.heif_image_handle_is_premultiplied_alpha(primary) != 0;
  still.bytes = std::ssize(file);
  still.codec = "hevc";
  follow_tags(still, primary, decoded, input);
  return still;
}

}  // namespace isobit::media
