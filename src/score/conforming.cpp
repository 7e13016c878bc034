#include "score/conforming.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/error.h"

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

bool same_shape(const media::StreamInfo& a, const media::StreamInfo& b) {
  return same_shape(shape_of(a), shape_of(b));
}

kernels::Offer Agreement::offer(const media::StreamInfo& of_reference,
                                const media::StreamInfo& of_distorted) const {
  const auto framed = [](Format format, const Framing& framing) {
    format.width = framing.window.width;
    format.height = framing.window.height;
    return format;
  };
  return {framed(of_reference.format, reference), framed(of_distorted.format, distorted), target,
          of_reference.frame_rate};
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
  // Metrics that are for SDR must hear of either video's tag.
  if (!target.colour.is_hdr()) target.colour.transfer = distorted.format.colour.transfer;

  return agreement;
}

std::vector<std::string> colour_warnings(const media::StreamInfo& reference,
                                         const media::StreamInfo& distorted) {
  const Colour& ours = distorted.format.colour;
  const Colour& theirs = reference.format.colour;
  std::vector<std::string> lines;
  const auto compare = [&](auto own, auto other) {
    if (own == other) return;
    lines.push_back(fmt::format("it is tagged {} and the reference {}; neither is converted to the other",
                                name_of(own), name_of(other)));
  };
  if (ours.is_rgb() != theirs.is_rgb()) {
    const media::StreamInfo& coded = ours.is_rgb() ? reference : distorted;
    if (!coded.stated.matrix && coded.format.planes() > 1) {
      lines.push_back(
          fmt::format("{} has no matrix tag, so it meets RGB as BT.709; if it was made with BT.601, "
                      "as FFmpeg does by default, the scores are too low",
                      ours.is_rgb() ? "the reference" : "it"));
    }
  } else if (reference.stated.matrix && distorted.stated.matrix) {
    compare(ours.matrix, theirs.matrix);
  }
  if (reference.stated.transfer && distorted.stated.transfer) compare(ours.transfer, theirs.transfer);
  return lines;
}

Fitting::Fitting(std::string path, const media::StreamInfo& info, const Framing& framing,
                 std::vector<Format> forms, const ConformOptions& options)
    : path_(std::move(path)),
      framing_(framing),
      forms_(std::move(forms)),
      options_(options),
      first_sample_aspect_(info.sample_aspect),
      format_(info.format) {
  for (const std::string& step : info.conversions) list(step, "");
  for (const Format& form : forms_) list_steps(form, "");
}

engine::AnyFrame Fitting::apply(const NumberedFrame& given) {
  if (given.frame.picture.format != format_) follow_change(given);
  if (!given.on_device) return framing_.apply(given.frame);
  engine::DeviceFrame frame = media::crop(*given.on_device, framing_.window_in(format_));
  // If a program that it needs does not qualify, the run goes on and counts the copies.
  frame.may_visit_host = true;
  return frame;
}

void Fitting::follow_change(const NumberedFrame& given) {
  format_ = given.frame.picture.format;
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
  const Colour& from = format_.colour;
  const Colour& to = target.colour;
  if (window != media::Window::whole(format_)) list(media::describe_crop(format_, window), when);
  if (window.width != target.width || window.height != target.height) {
    list(fmt::format("scaled from {}x{}", window.width, window.height), when);
  }
  if (format_.chroma != target.chroma) {
    list(fmt::format("chroma resampled from {} to {}", name_of(format_.chroma), name_of(target.chroma)),
         when);
  }
  if (from.is_rgb() != to.is_rgb()) {
    list(fmt::format("converted from {} to {}", name_of(from.matrix), name_of(to.matrix)), when);
  } else if (from.full_range != to.full_range) {
    list(from.full_range ? "converted from full to limited range" : "converted from limited to full range",
         when);
  }
  if (format_.depth != target.depth) {
    list(fmt::format("shifted from {} to {} bits", format_.depth, target.depth), when);
  }
}

}  // namespace isobit::score
