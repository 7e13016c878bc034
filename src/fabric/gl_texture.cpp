#include "fabric/gl_texture.h"

#include <array>
#include <bit>
#include <cstring>

#include "base/integer.h"
#include "fabric/egl.h"

namespace isobit::fabric {
namespace {

// These modifiers are from Linux's drm_fourcc.h. Both have tiles of 32 rows.
constexpr uint64_t kYTiled = 0x0100000000000002;
constexpr uint64_t kTile4 = 0x0100000000000009;

struct Shape {
  GLint width = 0;
  GLint height = 0;
  GLint texel_bits = 0;
};

// The shape is empty unless the name is a GL_TEXTURE_2D. The context keeps its binding.
Shape shape_of(const Egl& egl, GLuint name) {
  const auto bound = [&] {
    GLint texture = 0;
    egl.glGetIntegerv(GL_TEXTURE_BINDING_2D, &texture);
    return static_cast<GLuint>(texture);
  };
  const auto level = [&](GLenum parameter) {
    GLint value = 0;
    egl.glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, parameter, &value);
    return value;
  };
  if (egl.glIsTexture(name) == GL_FALSE) return {};
  const GLuint before = bound();
  egl.glBindTexture(GL_TEXTURE_2D, name);
  if (bound() != name) return {};
  const Shape shape{level(GL_TEXTURE_WIDTH), level(GL_TEXTURE_HEIGHT),
                    level(GL_TEXTURE_RED_SIZE) + level(GL_TEXTURE_GREEN_SIZE) + level(GL_TEXTURE_BLUE_SIZE) +
                        level(GL_TEXTURE_ALPHA_SIZE)};
  egl.glBindTexture(GL_TEXTURE_2D, before);
  return shape;
}

void check_shape(const Egl& egl, const ExternalPlane& texture) {
  const Shape shape = texture.handle <= UINT32_MAX ? shape_of(egl, texture.handle) : Shape{};
  if (shape.width == 0)
    throw InputError("handle {} is not a 2D texture of the current context", texture.handle);
  if (shape.texel_bits != 8 * texture.texel_bytes) {
    throw InputError("handle {} has texels of {} bits, and the layout needs {}", texture.handle,
                     shape.texel_bits, 8 * texture.texel_bytes);
  }
  if (static_cast<size_t>(shape.width) * texture.texel_bytes < texture.row_bytes ||
      shape.height < texture.rows) {
    throw InputError("handle {} is a texture of {}x{}, too small for {} rows of {} bytes", texture.handle,
                     shape.width, shape.height, texture.rows, texture.row_bytes);
  }
}

// An EGLImage of the texture, for as long as the export takes.
std::shared_ptr<void> image_of(const Egl& egl, EGLDisplay display, uint64_t name) {
  const char* extensions = egl.eglQueryString(display, EGL_EXTENSIONS);
  if (extensions == nullptr || std::strstr(extensions, "EGL_MESA_image_dma_buf_export") == nullptr)
    throw UnsupportedError("kind is GL texture, which needs EGL_MESA_image_dma_buf_export");
  constexpr std::array<EGLint, 3> kKeepContents = {EGL_IMAGE_PRESERVED_KHR, EGL_TRUE, EGL_NONE};
  EGLImageKHR image = egl.eglCreateImageKHR(display, egl.eglGetCurrentContext(), EGL_GL_TEXTURE_2D_KHR,
                                            std::bit_cast<EGLClientBuffer>(name), kKeepContents.data());
  if (image == EGL_NO_IMAGE_KHR)
    throw UnsupportedError("handle {} is a texture that EGL cannot share (error {:#x})", name,
                           egl.eglGetError());
  return {image, [&egl, display](EGLImageKHR made) { egl.eglDestroyImageKHR(display, made); }};
}

}  // namespace

ExportedTexture export_texture(const ExternalPlane& texture) {
  const Egl& egl = Egl::current();
  check_shape(egl, texture);
  EGLDisplay display = egl.eglGetCurrentDisplay();
  const std::shared_ptr<void> image = image_of(egl, display, texture.handle);

  // A compressed layout has further planes, up to four in all.
  int planes = 0;
  std::array<EGLuint64KHR, 4> modifiers{};
  int fd = -1;
  EGLint pitch = 0;
  EGLint offset = 0;
  int fourcc = 0;
  if (!egl.eglExportDMABUFImageQueryMESA(display, image.get(), &fourcc, &planes, modifiers.data()) ||
      planes != 1 || !egl.eglExportDMABUFImageMESA(display, image.get(), &fd, &pitch, &offset) || fd < 0)
    throw UnsupportedError("handle {} is a texture that EGL does not export as one dma-buf", texture.handle);
  ExportedTexture exported{FileDescriptor(fd),
                           {.kind = MemoryKind::kDmaBuf,
                            .fd = fd,
                            .offset = static_cast<size_t>(offset),
                            .pitch = static_cast<size_t>(pitch),
                            .row_bytes = texture.row_bytes,
                            .rows = texture.rows},
                           modifiers[0]};
  if (exported.modifier == kYTiled || exported.modifier == kTile4) {
    exported.plane.row_bytes = pitch;
    exported.plane.rows = round_up(texture.rows, 32);
  } else if (exported.modifier != 0) {
    throw UnsupportedError("handle {} is a texture with modifier {:#018x}, whose layout is not known",
                           texture.handle, exported.modifier);
  }
  egl.glFlush();
  return exported;
}

}  // namespace isobit::fabric
