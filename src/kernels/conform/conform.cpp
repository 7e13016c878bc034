#include "kernels/conform/conform.h"

#include <algorithm>

#include "base/error.h"
#include "kernels/ictcp/ictcp.h"
#include "kernels/light/colorimetry.h"

namespace isobit::kernels {
namespace {

bool is_ictcp(const Format& format) {
  return format.colour.matrix == Colour::Matrix::kIctcp && format.planes() > 1;
}

// The colour with its curve spelled out. Where both sides are plain SDR they have one curve, as they do when
// only a matrix lies between RGB and Y'CbCr.
Colour with_curve(const Colour& own, const Colour& other) {
  Colour colour = own;
  const bool meets_plain_rgb =
      other.is_rgb() && other.profile == nullptr &&
      (other.transfer == Colour::Transfer::kSdr || other.transfer == Colour::Transfer::kSrgb);
  if (own.transfer == Colour::Transfer::kSdr && (own.is_rgb() || meets_plain_rgb))
    colour.transfer = Colour::Transfer::kSrgb;
  return colour;
}

// One side as a Relighting sees it.
Colour lit(const Format& own, const Format& other) {
  Colour colour = with_curve(own.colour, other.colour);
  colour.heeds_siting = true;
  if (own.planes() == 1 && !is_known(colour.matrix)) colour.matrix = Colour::Matrix::kBt709;
  return colour;
}

}  // namespace

bool changes_light(const Format& from, const Format& to) {
  const Colour a = lit(from, to);
  const Colour b = lit(to, from);
  if (a.profile != nullptr || b.profile != nullptr) return a.profile != b.profile;
  // All primaries have one white, so grey is the same in each.
  if (a.transfer != b.transfer || (from.planes() > 1 && a.primaries != b.primaries)) return true;
  return changes_matrix(from, to) && (is_ictcp(from) || b.matrix == Colour::Matrix::kIctcp);
}

bool needs_conforming(const Format& from, const Format& to) {
  return from.width != to.width || from.height != to.height || from.chroma != to.chroma ||
         from.depth != to.depth || from.colour.full_range != to.colour.full_range ||
         changes_matrix(from, to) || changes_light(from, to) ||
         ((from.colour.heeds_siting || to.colour.heeds_siting) && changes_siting(from, to));
}

std::optional<std::string> inconvertible_tag(const Format& from, const Format& to) {
  if (is_hdr_model_form(to)) return unknown_light(from);
  const bool light = changes_light(from, to);
  if (!light && !changes_matrix(from, to)) return std::nullopt;
  for (const Format* side : {&from, &to}) {
    const Colour& colour = side->colour;
    if (side->planes() > 1 && !is_known(colour.matrix)) return name_of(colour.matrix);
    if (!light || colour.profile != nullptr) continue;
    if (!is_known(colour.transfer)) return name_of(colour.transfer);
    const bool keeps_primaries = from.colour.primaries == to.colour.primaries &&
                                 from.colour.profile == to.colour.profile &&
                                 colour.transfer != Colour::Transfer::kHlg;
    if (!is_known(colour.primaries) && !keeps_primaries) return name_of(colour.primaries);
    if (is_ictcp(*side) && unknown_light(*side)) return unknown_light(*side);
  }
  return std::nullopt;
}

Conversion::Conversion(const Format& from, const Format& to, int planes)
    : from_(from), to_(to), planes_(planes) {
  if (const std::optional<std::string> tag = inconvertible_tag(from, to))
    throw InputError("colour cannot be converted to or from {}", *tag);
  if (is_hdr_model_form(to)) {
    ictcp_ = std::make_shared<IctcpConversion>(from, to, planes);
    table_ = ictcp_->device_table();
  } else if (changes_light(from, to)) {
    Format before = Relighting::format(to.width, to.height, lit(from, to));
    Format after = Relighting::format(to.width, to.height, lit(to, from));
    Format target = to;
    target.colour = after.colour;
    passes_.emplace_back(from, before, 3, Mixing::Filter::kLinear);
    light_.emplace(before.colour, after.colour);
    passes_.emplace_back(after, target, planes, Mixing::Filter::kLinear);
  } else {
    passes_.emplace_back(from, to, planes);
  }
  for (const Mixing& pass : passes_) {
    pass.append_table(table_);
    table_ends_.push_back(static_cast<uint32_t>(table_.size()));
  }
  if (light_) std::ranges::copy(std::as_bytes(light_->table()), std::back_inserter(table_));
}

int Conversion::source_planes() const { return ictcp_ ? from_.planes() : passes_.front().source_planes(); }

void Conversion::on_host(const Picture& source, std::byte* target, int part, int parts, Scratch& scratch,
                         bool plain) const {
  const auto run = [&](const Mixing& pass, const Picture& picture, int top, const Mixing::Strip& rows) {
    plain ? pass.reference(picture, top, rows) : pass.simd(picture, top, rows, scratch);
  };
  const FrameLayout layout(to_, planes_);
  Mixing::Strip strip;
  for (int plane = 0; plane < planes_; ++plane) {
    const int top = to_.plane_height(plane) * part / parts;
    strip[plane] = {top, to_.plane_height(plane) * (part + 1) / parts,
                    target + layout.offset[plane] + top * layout.pitch[plane], layout.pitch[plane]};
  }
  if (!light_) return run(passes_.front(), source, 0, strip);

  // Only the rows that this strip reads go through light.
  int top = to_.height;
  int end = 0;
  for (int plane = 0; plane < planes_; ++plane) {
    const Mixing::Rows read = passes_.back().rows_read(plane, strip[plane]);
    top = std::min(top, read.top);
    end = std::max(end, read.end);
  }
  if (top >= end) return;
  Picture between{passes_.back().from(), {}};
  const size_t pitch = FrameLayout(between.format, 1).pitch[0];
  const size_t count = pitch / 2 * (end - top);
  std::array<uint16_t*, 3> planes{};
  Mixing::Strip rows;
  for (int plane = 0; plane < 3; ++plane) {
    planes[plane] = scratch.take<uint16_t>(count);
    rows[plane] = {top, end, reinterpret_cast<std::byte*>(planes[plane]), pitch};
    between.planes[plane] = {rows[plane].data, static_cast<ptrdiff_t>(pitch), to_.width, end - top};
  }
  run(passes_.front(), source, 0, rows);
  plain ? light_->reference(planes, count) : light_->simd(planes, count);
  run(passes_.back(), between, top, strip);
}

void Conversion::reference(const Picture& source, std::byte* target) const {
  if (ictcp_) return ictcp_->reference(source, target);
  Scratch scratch;
  on_host(source, target, 0, 1, scratch, true);
}

void Conversion::simd(const Picture& source, std::byte* target, int part, int parts, Scratch& scratch) const {
  if (ictcp_) return ictcp_->simd(source, target, part, parts, scratch);
  on_host(source, target, part, parts, scratch, false);
}

size_t Conversion::between_bytes() const { return light_ ? FrameLayout(passes_.back().from(), 3).size : 0; }

size_t Conversion::scratch_bytes() const {
  if (ictcp_) return ictcp_->scratch_bytes();
  return between_bytes() + std::max(passes_.front().scratch_bytes(), passes_.back().scratch_bytes());
}

std::vector<Launch> Conversion::wave(const Binding& binding) const {
  if (ictcp_ && ictcp_->is_one_launch()) return ictcp_->wave(binding);
  std::vector<Launch> launches;
  Binding one = binding;
  one.count = 1;
  for (uint32_t i = 0; i < binding.count; ++i) {
    std::ranges::move(wave_one(one), std::back_inserter(launches));
    one.source_offset += binding.source_stride;
    one.target_offset += binding.target_stride;
  }
  return launches;
}

std::vector<Launch> Conversion::wave_one(const Binding& binding) const {
  if (ictcp_) return ictcp_->wave(binding);
  const Mixing::Place source{binding.source, binding.source_offset};
  const Mixing::Place target{binding.target, binding.target_offset};
  const Mixing::Place between{binding.scratch, 0};
  const Mixing::Place scratch{binding.scratch, static_cast<uint32_t>(between_bytes())};
  std::vector<Launch> launches =
      passes_.front().wave(source, light_ ? between : target, {binding.table, 0}, scratch);
  if (!light_) return launches;
  launches.push_back(light_->wave(binding.scratch, between_bytes() / 6, binding.table, table_ends_.back()));
  std::ranges::move(passes_.back().wave(between, target, {binding.table, table_ends_.front()}, scratch),
                    std::back_inserter(launches));
  return launches;
}

Frame convert(const Picture& source, const Format& to) {
  Frame converted = FramePool(to).take();
  Scratch scratch;
  Conversion(source.format, to, to.planes()).simd(source, converted.writable_row(0, 0), 0, 1, scratch);
  return converted;
}

}  // namespace isobit::kernels
