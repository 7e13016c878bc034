#include "media/fields.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "kernels/sse/sse.h"

namespace isobit::media {
namespace {

bool has_layout_of(const Frame* frame, const Frame& other) {
  const auto layout = [](const Format& format) {
    return std::tuple(format.width, format.height, format.chroma, format.depth);
  };
  return frame != nullptr && layout(frame->picture.format) == layout(other.picture.format);
}

const Frame& neighbour(const Frame* wanted, const Frame* other, const Frame& present) {
  return has_layout_of(wanted, present) ? *wanted : has_layout_of(other, present) ? *other : present;
}

}  // namespace

uint64_t field_distance(const Picture& a, const Picture& b, int field) {
  if (a.format.height < 2) return 0;
  const int plane = a.format.detailed_plane();
  return kernels::squared_error(
      {kernels::field_of(a.planes[plane], field), kernels::field_of(b.planes[plane], field)}, a.format.depth);
}

Neighbourhood::Neighbourhood(const Frame* past, const Frame& present, const Frame* coming)
    : past_(neighbour(past, coming, present)), present_(present), coming_(neighbour(coming, past, present)) {}

kernels::FieldPlanes Neighbourhood::planes_at(int plane, int kept) const {
  return {past_.picture.planes[plane], present_.picture.planes[plane], coming_.picture.planes[plane],
          present_.picture.format.depth, kept};
}

kernels::Combing Neighbourhood::combing(int kept) const {
  return kernels::measure_combing(planes_at(present_.picture.format.detailed_plane(), kept));
}

bool Neighbourhood::repeats_field() const {
  const uint64_t top = field_distance(past_.picture, present_.picture, 0);
  const uint64_t bottom = field_distance(past_.picture, present_.picture, 1);
  const uint64_t margin = 64 * noise() << 2 * (present_.picture.format.depth - 8);
  return 3 * std::min(top, bottom) + 2 * margin < 2 * std::max(top, bottom);
}

// That is a level in one sample of 256 of a field.
uint64_t Neighbourhood::noise() const {
  const Format& format = present_.picture.format;
  return static_cast<uint64_t>(format.width) * format.height / 512 + 1;
}

// A field alone has half the samples, and all of their teeth are detail.
bool Neighbourhood::is_combed(uint64_t combing) const {
  const uint64_t least = 16 * noise();
  if (combing <= least) return false;
  const Format& format = present_.picture.format;
  const Plane field = kernels::field_of(present_.picture.planes[format.detailed_plane()], 0);
  return combing > least + 4 * kernels::measure_combing({field, field, field, format.depth}).present;
}

void Neighbourhood::deinterlace(int kept, bool kept_is_first, int planes, const Frame& target) const {
  for (int plane = 0; plane < planes; ++plane) {
    kernels::deinterlace({planes_at(plane, kept), kept_is_first, target.writable_row(plane, 0),
                          target.picture.planes[plane].pitch});
  }
}

void Neighbourhood::match(int kept, int planes, const Frame& target) const {
  const kernels::Combing found = combing(kept);
  const std::array costs = {found.present, found.past, found.coming};
  const auto* best = std::ranges::min_element(costs);
  if (is_combed(*best)) return deinterlace(kept, true, planes, target);
  const Frame& partner = *std::array{&present_, &past_, &coming_}[best - costs.begin()];
  const Format& format = present_.picture.format;
  for (int plane = 0; plane < planes; ++plane) {
    for (int y = 0; y < format.plane_height(plane); ++y) {
      const Plane& from = (y % 2 == kept ? present_ : partner).picture.planes[plane];
      std::copy_n(from.row<std::byte>(y), format.row_bytes(plane), target.writable_row(plane, y));
    }
  }
}

std::string describe(const FieldFilter& filter) {
  if (filter.mode == FieldFilter::Mode::kFilm) return "matched by fields, with one frame in five dropped";
  const char* order =
      std::array{"", ", top field first", ", bottom field first"}[static_cast<size_t>(filter.order)];
  const char* kept = filter.mode == FieldFilter::Mode::kField ? "field"
                     : filter.keeps_second                    ? "second field"
                                                              : "first field";
  return std::string("deinterlaced to a frame for each ") + kept + order;
}

}  // namespace isobit::media
