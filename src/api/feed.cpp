#include "api/feed.h"

#include <utility>

#include "api/boundary.h"

namespace isobit::library {
namespace {

const Format& format_in(const engine::AnyFrame& frame) {
  const Frame* host = std::get_if<Frame>(&frame);
  return host != nullptr ? host->picture.format : std::get<engine::DeviceFrame>(frame).format;
}

Format& format_in(engine::AnyFrame& frame) { return const_cast<Format&>(format_in(std::as_const(frame))); }

}  // namespace

Feed::Feed(std::string name, const isobit_format& target, Device* device, const Options& options,
           bool mixes_hdr)
    : name_(std::move(name)),
      target_is_stated_(target.matrix != ISOBIT_MATRIX_UNSTATED && target.range != ISOBIT_RANGE_UNSTATED),
      common_(tags_of(target)),
      device_(device),
      options_(options),
      mixes_hdr_(mixes_hdr) {}

engine::AnyFrame Feed::content_of(const isobit_frame* frame) const {
  if (ended_) throw UsageError("the video has ended");
  if (frame == nullptr) throw UsageError("it is NULL, and the video has not ended");
  if (!frame->content) throw UsageError("it is a pool's, and has not been published");
  engine::AnyFrame content = *frame->content;
  const Device* home = frame->loan->device.get();
  if (Frame* host = std::get_if<Frame>(&content)) {
    host->pinned = host->pinned && home == device_;
  } else if (home != device_) {
    throw fabric::UnsupportedError("it is in the memory of {}, and the scorer was not made on that handle",
                                   home->id());
  }
  if (format_in(content).colour.is_rgb() && !target_is_stated_)
    throw InputError("it is RGB, so the scorer's format must state its matrix and range");
  return content;
}

// A tag is converted only where both sides state it.
void Feed::label(Colour& colour, const ColourTags& own, const ColourTags& common) const {
  const Colour target = common.applied_to({});
  ColourTags taken;
  if (!own.matrix || !common.matrix) taken.matrix = target.matrix;
  if (!own.transfer || !common.transfer) taken.transfer = target.transfer;
  if (!own.primaries || !common.primaries) taken.primaries = target.primaries;
  if (!own.siting) taken.siting = target.siting;
  colour = taken.applied_to(colour);
  if (colour.is_hdr() != target.is_hdr() && !mixes_hdr_) {
    throw InputError("{}: frame {} is {} and is to be scored as {}, but HDR cannot be compared with SDR",
                     name_, frames_, name_of(colour.transfer), name_of(target.transfer));
  }
}

void Feed::follow(const engine::AnyFrame& frame, const std::vector<Format>& forms) {
  const Format& format = format_in(frame);
  if (!fitting_) {
    fitting_.emplace(name_, info_, score::Framing{format.width, format.height, media::Window::whole(format)},
                     forms, options_.files.conform);
  }
  Frame blank;
  blank.picture.format = format;
  fitting_->apply({frames_ - 1, {}, blank});
}

void Feed::note_format(const Format& format, const Feed* reference) {
  info_.format = format;
  info_.pixel_format = format.pixel_format();
  if (reference != nullptr && !options_.stretch && !score::same_shape(reference->info_, info_)) {
    const Format& theirs = reference->info_.format;
    throw InputError(
        "{}: its aspect ratio is not the reference's: {}x{} against {}x{}; only --stretch scores that", name_,
        format.width, format.height, theirs.width, theirs.height);
  }
}

engine::AnyFrame Feed::admit(const isobit_frame* frame, const Feed* reference) {
  engine::AnyFrame content =
      within(fmt::format("{}: frame {}", name_, frames_), [&] { return content_of(frame); });
  if (frames_ == 0 && reference == nullptr) {
    ColourTags first = frame->tags;
    first.full_range.reset();
    common_ = common_.over(first);
  }
  label(format_in(content).colour, frame->tags, reference != nullptr ? reference->common_ : common_);
  if (frames_ == 0) note_format(format_in(content), reference);
  if (auto* resident = std::get_if<engine::DeviceFrame>(&content);
      resident != nullptr && resident->checked_as)
    resident->checked_as = fmt::format("frame {} of {}", frames_, name_);
  if (frame->loan->was_copied() && !std::exchange(told_of_copies_, true)) {
    warnings_.push_back(
        fmt::format("the frames of {} are copied on the device, where no program can read them "
                    "as they are",
                    name_));
    options_.notify(warnings_.back());
  }
  ++frames_;
  return content;
}

std::vector<std::string> Feed::conversions() const {
  return fitting_ ? fitting_->conversions() : std::vector<std::string>();
}

}  // namespace isobit::library
