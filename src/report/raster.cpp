#include "report/raster.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include <jpeglib.h>
#include <png.h>
#include <zlib.h>

#include "base/error.h"

namespace isobit::report {
namespace {

constexpr int kJpegQuality = 90;

// It owns libjpeg's state and the file that it writes.
struct JpegWriter {
  JpegWriter() {
    state.err = jpeg_std_error(&errors);
    // By default, libjpeg ends the process.
    errors.error_exit = [](j_common_ptr failed) {
      std::array<char, JMSG_LENGTH_MAX> message{};
      failed->err->format_message(failed, message.data());
      throw Error("cannot make a JPEG: {}", message.data());
    };
    jpeg_create_compress(&state);
  }
  JpegWriter(const JpegWriter&) = delete;
  ~JpegWriter() {
    jpeg_destroy_compress(&state);
    std::free(file);  // NOLINT(*-no-malloc): libjpeg allocates it so.
  }

  jpeg_compress_struct state{};
  jpeg_error_mgr errors{};
  unsigned char* file = nullptr;
  unsigned long size = 0;
};

struct PngWriter {
  PngWriter() {
    if (info != nullptr) return;
    png_destroy_write_struct(&state, nullptr);
    throw std::bad_alloc();
  }
  PngWriter(const PngWriter&) = delete;
  ~PngWriter() { png_destroy_write_struct(&state, &info); }

  static void fail(png_struct* /*state*/, const char* message) {
    throw Error("cannot make a PNG: {}", message);
  }

  png_struct* state = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, nullptr);
  png_info* info = png_create_info_struct(state);
};

}  // namespace

PictureFile to_png(const Raster& raster, std::span<const uint8_t> palette) {
  PngWriter writer;
  png_struct* const png = writer.state;
  std::string file;
  const auto append = [](png_struct* of, png_byte* bytes, size_t count) {
    static_cast<std::string*>(png_get_io_ptr(of))->append(reinterpret_cast<const char*>(bytes), count);
  };
  png_set_write_fn(png, &file, append, nullptr);
  const int type = !palette.empty()       ? PNG_COLOR_TYPE_PALETTE
                   : raster.channels == 1 ? PNG_COLOR_TYPE_GRAY
                                          : PNG_COLOR_TYPE_RGB;
  png_set_IHDR(png, writer.info, raster.width, raster.height, 8, type, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  if (!palette.empty())
    png_set_PLTE(png, writer.info, reinterpret_cast<const png_color*>(palette.data()),
                 static_cast<int>(palette.size() / 3));
  png_set_sRGB(png, writer.info, PNG_sRGB_INTENT_PERCEPTUAL);
  // Pictures of video have few long matches, and looking for them takes most of the time.
  png_set_filter(png, PNG_FILTER_TYPE_BASE, palette.empty() ? PNG_FILTER_PAETH : PNG_FILTER_NONE);
  png_set_compression_strategy(png, Z_RLE);
  png_write_info(png, writer.info);
  for (size_t y = 0; std::cmp_less(y, raster.height); ++y)
    png_write_row(png, &raster.samples[y * raster.width * raster.channels]);
  png_write_end(png, nullptr);
  return {"image/png", file};
}

PictureFile to_jpeg(const Raster& raster) {
  JpegWriter writer;
  jpeg_compress_struct& state = writer.state;
  jpeg_mem_dest(&state, &writer.file, &writer.size);
  state.image_width = raster.width;
  state.image_height = raster.height;
  state.input_components = raster.channels;
  state.in_color_space = raster.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&state);
  jpeg_set_quality(&state, kJpegQuality, TRUE);
  state.optimize_coding = TRUE;
  jpeg_start_compress(&state, TRUE);
  while (state.next_scanline < state.image_height) {
    // libjpeg only reads the row.
    auto* row =
        const_cast<uint8_t*>(&raster.samples[size_t{state.next_scanline} * raster.width * raster.channels]);
    jpeg_write_scanlines(&state, &row, 1);
  }
  jpeg_finish_compress(&state);
  return {"image/jpeg", {reinterpret_cast<const char*>(writer.file), writer.size}};
}

}  // namespace isobit::report
