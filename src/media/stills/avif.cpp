// libavif joins the tiles of a grid, and gives the coded planes with the tags as they are stored.
#include <bit>
#include <memory>

#include <avif/avif.h>

#include "media/containers/display_tags.h"
#include "media/input_source.h"
#include "media/stills/light.h"
#include "media/stills/loaded.h"
#include "media/stills/still.h"

namespace isobit::media {
namespace {

struct Avif {
  static constexpr const char* kNeed =
      AVIF_VERSION_MAJOR == 0 ? "reading AVIF needs libavif 0.11" : "reading AVIF needs libavif 1";
  Library library{AVIF_VERSION_MAJOR == 0 ? "libavif.so.15" : "libavif.so.16"};
  ISOBIT_LOADED(avifDecoderCreate);
  ISOBIT_LOADED(avifDecoderDestroy);
  ISOBIT_LOADED(avifDecoderNextImage);
  ISOBIT_LOADED(avifDecoderParse);
  ISOBIT_LOADED(avifDecoderSetIOMemory);
  ISOBIT_LOADED(avifResultToString);
  ISOBIT_LOADED(avifVersion);
};

void require_success(avifResult result, const avifDecoder& decoder, const Input& input) {
  if (result == AVIF_RESULT_OK) return;
  const auto& avif = loaded<Avif>(input);
  if (result == AVIF_RESULT_OUT_OF_MEMORY) throw std::bad_alloc();
  if (result == AVIF_RESULT_TRUNCATED_DATA) input.fail("truncated: the data ends within the picture");
  if (result == AVIF_RESULT_NO_CODEC_AVAILABLE)
    input.fail("reading AVIF needs a libavif with an AV1 decoder, and this machine's has none");
  input.fail("libavif {} cannot read it, so it needs a newer libavif or is damaged ({})", avif.avifVersion(),
             decoder.diag.error[0] != '\0' ? decoder.diag.error : avif.avifResultToString(result));
}

Format format_of(const avifImage& image) {
  const Chroma chroma = image.yuvFormat == AVIF_PIXEL_FORMAT_YUV444   ? Chroma::k444
                        : image.yuvFormat == AVIF_PIXEL_FORMAT_YUV422 ? Chroma::k422
                        : image.yuvFormat == AVIF_PIXEL_FORMAT_YUV420 ? Chroma::k420
                                                                      : Chroma::k400;
  return {static_cast<int>(image.width), static_cast<int>(image.height), chroma,
          static_cast<int>(image.depth), kStillColour};
}

// The picture is cropped, then turned anticlockwise, and then mirrored.
void follow_transforms(const avifImage& image, Still& still) {
  const auto has = [&](avifTransformFlag flag) { return (image.transformFlags & flag) != 0; };
  const auto fraction = [](uint32_t top, uint32_t bottom) {
    return static_cast<int32_t>(top) / static_cast<double>(std::max(bottom, 1U));
  };
  if (const avifCleanApertureBox& box = image.clap; has(AVIF_TRANSFORM_CLAP)) {
    still.window =
        aperture_tags(image.width, image.height,
                      {fraction(box.widthN, box.widthD), fraction(box.heightN, box.heightD),
                       fraction(box.horizOffN, box.horizOffD), fraction(box.vertOffN, box.vertOffD)})
            .window;
  }
  const int quarters = has(AVIF_TRANSFORM_IROT) ? image.irot.angle : 0;
  still.orientation = {quarters % 2 != 0, quarters >= 2, quarters == 1 || quarters == 2};
  // The mirror's one member changes its name between versions.
  if (has(AVIF_TRANSFORM_IMIR))
    (std::bit_cast<uint8_t>(image.imir) == 0 ? still.orientation.flip_y : still.orientation.flip_x) ^= true;
  if (has(AVIF_TRANSFORM_PASP) && image.pasp.vSpacing > 0)
    still.sample_aspect = 1.0 * image.pasp.hSpacing / image.pasp.vSpacing;
}

}  // namespace

Still decode_avif(Input& input, const OpenOptions& options) {
  const auto& avif = loaded<Avif>(input);
  if (!options.film_grain)
    input.fail("libavif always adds film grain, so --no-film-grain cannot read an AVIF");
  const std::string file = read_whole(input);
  avifDecoder* const created = avif.avifDecoderCreate();
  if (created == nullptr) throw std::bad_alloc();
  const std::shared_ptr<avifDecoder> decoder(created, avif.avifDecoderDestroy);
  // Browsers show the files of older writers, which the strict checks refuse.
  decoder->strictFlags = AVIF_STRICT_DISABLED;
  decoder->ignoreExif = decoder->ignoreXMP = AVIF_TRUE;
  decoder->maxThreads = options.pool != nullptr ? options.pool->size() : 1;
  const auto require = [&](avifResult result) { require_success(result, *decoder, input); };
  require(avif.avifDecoderSetIOMemory(created, reinterpret_cast<const uint8_t*>(file.data()), file.size()));
  require(avif.avifDecoderParse(created));
  check_size(input, decoder->image->width, decoder->image->height);
  require(avif.avifDecoderNextImage(created));

  const avifImage& image = *decoder->image;
  const auto plane = [](const uint8_t* data, uint32_t pitch) {
    return Plane{reinterpret_cast<const std::byte*>(data), pitch};
  };
  std::array<Plane, 3> planes;
  for (size_t i = 0; i < planes.size(); ++i) planes[i] = plane(image.yuvPlanes[i], image.yuvRowBytes[i]);
  Format format = format_of(image);
  check_size(input, format.width, format.height);
  Still still{.frame = frame_of(format, planes, decoder),
              .premultiplied = image.alphaPremultiplied != 0,
              .bytes = std::ssize(file),
              .codec = "av1"};
  if (image.alphaPlane != nullptr) {
    format.chroma = Chroma::k400;
    still.alpha = frame_of(format, std::array{plane(image.alphaPlane, image.alphaRowBytes)}, decoder);
  }
  follow_transforms(image, still);

  Colour& colour = still.colour();
  if (image.yuvChromaSamplePosition == AVIF_CHROMA_SAMPLE_POSITION_VERTICAL)
    colour.siting = Colour::Siting::kLeft;
  if (image.yuvChromaSamplePosition == AVIF_CHROMA_SAMPLE_POSITION_COLOCATED)
    colour.siting = Colour::Siting::kTopLeft;
  follow_code_points(colour, image.colorPrimaries, image.transferCharacteristics);
  set_matrix(still, image.matrixCoefficients, image.yuvRange == AVIF_RANGE_FULL);
  // An HDR picture's profile is only there for viewers that know no better.
  if (image.icc.size > 0 && !colour.is_hdr())
    follow_profile(colour, {reinterpret_cast<const char*>(image.icc.data), image.icc.size}, input);
  return still;
}

}  // namespace isobit::media
