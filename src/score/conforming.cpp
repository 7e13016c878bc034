#include "score/conforming.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/icc_profile.h"
#include "kernels/conform/conform.h"

namespace isobit::score {
namespace {

using Reshape = ConformOptions::Reshape;

struct Shape {
  int width;
  int height;
  double sample_aspect;  // 0 when untagged.

  double stored_ratio() const { return static_cast<double>(width) / height; }
  double sample_ratio() const { return sample_aspect > 0 ? sample_aspect : 1; }
  double ratio() const { return stored_ratio() * sample_ratio(); }
  std::string describe() const { return fmt::format("{}x{} ({:.2f}:1)", width, height, ratio()); }
};

Shape shape_of(const media::StreamInfo& info) {
  return {info.format.width, info.format.height, info.sample_aspect};
}

// Whether one picture is the other scaled whole.
bool same_shape(const Shape& a, const Shape& b) {
  if (a.width == b.width && a.height == b.height) return true;
  // Encoders round sizes: by two samples, or by a hundredth to reach a multiple of 16.
  const double tolerance = std::max(0.01, 2.0 / std::min({a.width, a.height, b.width, b.height}));
  const auto near = [&](double x, double y) { return std::abs(x - y) <= tolerance * std::min(x, y); };
  // One side kept and samples of one shape: the other was cut or padded, however little, as 1080 is to 1088.
  if ((a.width == b.width || a.height == b.height) && a.sample_ratio() == b.sample_ratio()) {
    return false;
  }
  const bool untagged = a.sample_aspect == 0 || b.sample_aspect == 0;
  return near(a.ratio(), b.ratio()) || (untagged && near(a.stored_ratio(), b.stored_ratio()));
}

// Of a line, the middle samples. Chroma stays in step, as they start at an even sample.
void centre(int& start, int& length, int kept) {
  start = (length - kept) / 4 * 2;
  length = kept;
}

int even_part(int length, double share) {
  return std::min(std::max(2 * static_cast<int>(std::lround(length * share / 2)), 2), length);
}

// Bars are taken to be above and below, unless the heights are equal.
void crop_to_agree(const Shape& a, const Shape& b, media::Window& in_a, media::Window& in_b) {
  if (a.ratio() > b.ratio()) return crop_to_agree(b, a, in_b, in_a);
  const double share = a.ratio() / b.ratio();
  const auto keep = [&](int length, int other) {
    return std::abs(length * share - other) < 1 ? std::min(other, length) : even_part(length, share);
  };
  if (a.height == b.height) {
    centre(in_b.left, in_b.width, keep(b.width, a.width));
  } else {
    centre(in_a.top, in_a.height, keep(a.height, b.height));
  }
}

const char* name_of(Chroma chroma) {
  return std::array{"4:0:0", "4:2:0", "4:2:2", "4:4:4"}[static_cast<size_t>(chroma)];
}

using isobit::name_of;

}  // namespace

media::Window Framing::window_in(const Format& format) const {
  if (format.width == width && format.height == height) return window;
  media::Window part = media::Window::whole(format);
  if (window.width != width) centre(part.left, part.width, even_part(part.width, 1.0 * window.width / width));
  if (window.height != height)
    centre(part.top, part.height, even_part(part.height, 1.0 * window.height / height));
  return part;
}

Format Framing::labelled(Format format) const {
  format.colour = colour.applied_to(format.colour);
  return format;
}

Frame Framing::apply(const Frame& frame) const {
  Frame part = media::crop(frame, window_in(frame.picture.format));
  part.picture.format = labelled(part.picture.format);
  return part;
}

bool same_shape(const media::StreamInfo& a, const media::StreamInfo& b) {
  return same_shape(shape_of(a), shape_of(b));
}

kernels::Offer Agreement::offer(const media::StreamInfo& of_reference,
                                const media::StreamInfo& of_distorted) const {
  const auto framed = [](Format format, const Framing& framing) {
    format.width = framing.window.width;
    format.height = framing.window.height;
    return framing.labelled(format);
  };
  return {framed(of_reference.format, reference),
          framed(of_distorted.format, distorted),
          target,
          of_reference.frame_rate,
          of_reference.still,
          of_reference.has_alpha || of_distorted.has_alpha,
          of_reference.stated.transfer || reference.colour.transfer.has_value()};
}

Agreement agree(const media::StreamInfo& reference, const media::StreamInfo& distorted,
                const std::string& path, const ConformOptions& options) {
  const auto whole = [](const Format& format) {
    return Framing{format.width, format.height, media::Window::whole(format)};
  };
  Agreement agreement{reference.format, whole(reference.format), whole(distorted.format)};
  if (options.reshape != Reshape::kStretch && !same_shape(reference, distorted)) {
    if (options.reshape == Reshape::kRefuse) {
      throw InputError(
          "{}: its aspect ratio is not the reference's: {} against {}; give --crop to score the middle that "
          "both have, or --stretch",
          path, shape_of(distorted).describe(), shape_of(reference).describe());
    }
    crop_to_agree(shape_of(reference), shape_of(distorted), agreement.reference.window,
                  agreement.distorted.window);
  }
  Format& target = agreement.target;
  target.width = options.width > 0 ? options.width : agreement.reference.window.width;
  target.height = options.height > 0 ? options.height : agreement.reference.window.height;
  target.depth = std::max(target.depth, distorted.format.depth);
  return agreement;
}

Fitting::Fitting(std::string path, const media::StreamInfo& info, const Framing& framing,
                 std::vector<Format> forms, const ConformOptions& options,
                 const std::vector<std::string>& choices)
    : path_(std::move(path)),
      framing_(framing),
      forms_(std::move(forms)),
      options_(options),
      first_sample_aspect_(info.sample_aspect),
      format_(framing.labelled(info.format)) {
  for (const std::string& step : info.conversions) list(step, "");
  for (const std::string& step : choices) list(step, "");
  for (const Format& form : forms_) list_steps(form, "");
}

engine::AnyFrame Fitting::apply(const NumberedFrame& given) {
  if (framing_.labelled(given.frame.picture.format) != format_) follow_change(given);
  if (given.frame.picture.alpha.data != nullptr) list("seen over grey through its alpha", "");
  return framing_.apply(given);
}

engine::AnyFrame Framing::apply(const NumberedFrame& given) const {
  if (!given.on_device) return apply(given.frame);
  engine::DeviceFrame frame = media::crop(*given.on_device, window_in(given.frame.picture.format));
  frame.format = labelled(frame.format);
  // If a program that it needs does not qualify, the run goes on and counts the copies.
  frame.may_visit_host = true;
  return frame;
}

void Fitting::follow_change(const NumberedFrame& given) {
  const Colour before = std::exchange(format_, framing_.labelled(given.frame.picture.format)).colour;
  if (before.is_hdr() != format_.colour.is_hdr()) {
    throw InputError("{}: frame {} changes the transfer from {} to {}, and HDR cannot be compared with SDR",
                     path_, given.number, name_of(before.transfer), name_of(format_.colour.transfer));
  }
  const Shape first{framing_.width, framing_.height, first_sample_aspect_};
  const Shape now{format_.width, format_.height, given.sample_aspect};
  if (options_.reshape != Reshape::kStretch && !same_shape(first, now)) {
    throw InputError("{}: frame {} changes the aspect ratio from {} to {}; only --stretch scores that", path_,
                     given.number, first.describe(), now.describe());
  }
  for (const Format& form : forms_) list_steps(form, fmt::format(", first at frame {}", given.number));
}

void Fitting::list(const std::string& step, const std::string& when) {
  if (options_.strict) throw InputError("{}: --strict refuses a conversion: {}{}", path_, step, when);
  const auto same = [&](const std::string& listed) {
    return listed == step || listed.starts_with(step + ",");
  };
  if (std::ranges::none_of(conversions_, same)) conversions_.push_back(step + when);
}

void Fitting::list_steps(const Format& target, const std::string& when) {
  const media::Window window = framing_.window_in(format_);
  if (window != media::Window::whole(format_)) list(media::describe_crop(format_, window), when);
  if (window.width != target.width || window.height != target.height) {
    list(fmt::format("scaled from {}x{}", window.width, window.height), when);
  }
  if (format_.chroma != target.chroma) {
    list(fmt::format("chroma resampled from {} to {}", name_of(format_.chroma), name_of(target.chroma)),
         when);
  }
  list_colour_steps(target, when);
  if (format_.depth != target.depth) {
    const bool is_scaled = format_.colour.full_range && target.colour.full_range;
    list(
        fmt::format("{} from {} to {} bits", is_scaled ? "rescaled" : "shifted", format_.depth, target.depth),
        when);
  }
}

void Fitting::list_colour_steps(const Format& target, const std::string& when) {
  if (const std::optional<std::string> tag = kernels::inconvertible_tag(format_, target))
    throw InputError("{}: isobit cannot convert {}{}", path_, *tag, when);
  const Colour& from = format_.colour;
  const Colour& to = target.colour;
  const auto list_change = [&](const std::string& was, const std::string& becomes) {
    if (was != becomes) list(fmt::format("converted from {} to {}", was, becomes), when);
  };
  if (kernels::changes_matrix(format_, target)) list_change(name_of(from.matrix), name_of(to.matrix));
  if (from.is_rgb() == to.is_rgb() && from.full_range != to.full_range)
    list_change(from.full_range ? "full" : "limited", to.full_range ? "full range" : "limited range");
  if (!kernels::changes_light(format_, target)) return;
  if (from.profile != to.profile) {
    const auto describe = [](const Colour& colour) {
      return colour.profile != nullptr
                 ? "the profile " + colour.profile->name
                 : fmt::format("{} with {}", name_of(colour.transfer), name_of(colour.primaries));
    };
    return list(fmt::format("converted from {} to {}", describe(from), describe(to)), when);
  }
  list_change(name_of(from.transfer), name_of(to.transfer));
  list_change(name_of(from.primaries), name_of(to.primaries));
}

}  // namespace isobit::score
