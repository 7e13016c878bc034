#include "score/colour_choice.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "base/error.h"
#include "kernels/conform/conform.h"
#include "kernels/light/colorimetry.h"
#include "media/stills/alpha.h"
#include "score/colour_trial.h"

namespace isobit::score {
namespace {

using Matrix = Colour::Matrix;
using Primaries = Colour::Primaries;
using Transfer = Colour::Transfer;
using Readings = std::vector<ColourReading>;

struct ColourInput {
  const media::StreamInfo& info;
  const ColourTags& given;  // By the user. These overrule the file's.
  const Framing& framing;
};

// One input, as its bitstream or as its container has it.
struct ColourSide {
  Format labelled(const ColourTags& tags) const {
    Format result = format;
    result.colour = tags.applied_to(format.colour);
    return result;
  }
  Colour colour() const { return label.applied_to(format.colour); }
  // By the rule that players follow for untagged video.
  bool is_standard_definition() const { return format.width < 1280 && format.height <= 576; }

  bool is_reference;
  bool can_tag_range;  // Whether to say nothing of its range is to say that it is limited.
  Format format;       // Of its scored part, with the file's own colour.
  ColourTags label;    // What overrules that colour.
  ColourTags known;    // All that anyone has said of it.
  std::vector<std::string> steps;
  // Whether its matrix is only the one that its codec prescribes, which encoders often do not convert to.
  bool has_nominal_matrix = false;
};

// Such as "reference taken as full range, as the pictures show".
std::string step_for(bool is_reference, const ColourTags& tags, const char* reason) {
  std::vector<std::string> names;
  if (tags.matrix) names.push_back(name_of(*tags.matrix));
  if (tags.transfer) names.push_back(name_of(*tags.transfer));
  if (tags.primaries) names.push_back(name_of(*tags.primaries));
  if (tags.full_range) names.emplace_back(*tags.full_range ? "full range" : "limited range");
  return fmt::format("{}taken as {}, as {}", is_reference ? "reference " : "", fmt::join(names, " and "),
                     reason);
}

std::vector<ColourSide> sides_of(const ColourInput& input, bool is_reference, bool meets_video) {
  const media::StreamInfo& info = input.info;
  Format format = info.format;
  format.width = input.framing.window.width;
  format.height = input.framing.window.height;
  Stated stated = info.stated;
  if (format.colour.profile != nullptr) stated.transfer = stated.primaries = true;
  // Frames that are saved as stills keep a video's curve and primaries, though they then pass for sRGB.
  ColourTags implied;
  const Colour& colour = format.colour;
  if (info.still && meets_video && colour.profile == nullptr && colour.primaries == Primaries::kBt709 &&
      (colour.transfer == Transfer::kSdr || colour.transfer == Transfer::kSrgb)) {
    stated.transfer = stated.primaries = false;
    implied.transfer = Transfer::kSdr;
  }
  const ColourSide own{is_reference,
                       !is_reference && info.compressed,
                       format,
                       input.given.over(implied),
                       input.given.over(ColourTags::of(format.colour, stated)),
                       {},
                       !info.still && !input.given.matrix && (info.codec == "mjpeg" || info.codec == "vp8")};
  ColourSide other = own;
  other.label = input.given.over(info.container_tags).over(implied);
  if (other.colour() == own.colour()) return {own};
  other.known = other.label.over(own.known);
  other.steps = {step_for(is_reference, info.container_tags, "its container says")};
  return {own, other};
}

// A tag that only one input has is taken for both, so that nothing is converted on a guess.
ColourReading plain_reading(const ColourSide& a, const ColourSide& b) {
  ColourReading reading{a.label, b.label, a.steps};
  reading.steps.insert(reading.steps.end(), b.steps.begin(), b.steps.end());
  const auto share = [&](auto member, auto value) {
    if (!(a.known.*member && b.known.*member)) reading.reference.*member = reading.distorted.*member = value;
  };
  const ColourTags either = a.known.over(b.known);
  const bool hdr = a.colour().is_hdr() || b.colour().is_hdr();
  if (either.transfer || either.primaries) {
    share(&ColourTags::transfer, either.transfer.value_or(Transfer::kSdr));
    share(&ColourTags::primaries, either.primaries.value_or(hdr ? Primaries::kBt2020 : Primaries::kBt709));
  }
  // RGB's plain curve is sRGB's, and it keeps that name when a metric has it as Y'CbCr.
  const auto is_plain_rgb = [](const Colour& colour) {
    return colour.is_rgb() && colour.transfer == Transfer::kSdr;
  };
  const Colour theirs = reading.distorted.applied_to(b.format.colour);
  const Colour ours = reading.reference.applied_to(a.format.colour);
  if (is_plain_rgb(ours) && ours.profile == nullptr && theirs.transfer == Transfer::kSrgb &&
      theirs.profile == nullptr && theirs.primaries == ours.primaries)
    reading.distorted.transfer = Transfer::kSdr;
  // An untagged SDR reference stays BT.709, so that its encodes' tags do not change how metrics read it.
  const std::optional<Matrix> matrix = hdr ? either.matrix : a.known.matrix;
  const Matrix usual = hdr ? Matrix::kBt2020 : Matrix::kBt709;
  const bool has_rgb = a.format.colour.is_rgb() || b.format.colour.is_rgb();
  if (has_rgb || !kernels::is_known(either.matrix.value_or(usual))) {
    if (!a.known.matrix) reading.reference.matrix = usual;
    if (!b.known.matrix) reading.distorted.matrix = usual;
  } else {
    share(&ColourTags::matrix, matrix.value_or(usual));
  }
  // Encoders change the tag for siting, or drop it, and move no sample.
  const bool same_layout = a.format.width == b.format.width && a.format.height == b.format.height &&
                           a.format.chroma == b.format.chroma;
  if (a.label.siting || b.label.siting) {
    reading.reference.heeds_siting = reading.distorted.heeds_siting = true;
  } else if (same_layout) {
    reading.distorted.siting = a.format.colour.siting;
  }
  return reading;
}

// What else `open` may be, where it lacks a tag that `other` has. Each list holds alternatives.
std::array<std::vector<ColourTags>, 3> guesses(const ColourSide& open, const ColourSide& other) {
  std::array<std::vector<ColourTags>, 3> lists;
  auto& [ranges, matrices, lights] = lists;
  const Colour theirs = other.colour();
  const bool small = open.is_standard_definition();
  if (!open.known.full_range && !open.can_tag_range && theirs.full_range)
    ranges.push_back({.full_range = true});
  const bool has_chroma = open.format.planes() > 1 && other.format.planes() > 1;
  if (!open.known.matrix && other.known.matrix && (has_chroma || theirs.is_rgb())) {
    matrices.push_back({.matrix = Matrix::kBt709});
    if (small || theirs.is_rgb()) matrices.push_back({.matrix = Matrix::kBt601});
    if (theirs.is_hdr() || theirs.primaries == Primaries::kBt2020)
      matrices.push_back({.matrix = Matrix::kBt2020});
    std::erase(matrices, ColourTags{.matrix = theirs.matrix});
  }
  if (open.has_nominal_matrix && has_chroma && other.known.matrix && !theirs.is_rgb() &&
      theirs.matrix != open.colour().matrix) {
    matrices.push_back({.matrix = theirs.matrix});
  }
  // HLG is not guessed against PQ, since a tone-mapped picture would pass for it.
  if (theirs.is_hdr()) return lists;
  ColourTags usual;
  const bool has_profile = theirs.profile != nullptr;
  if (!open.known.transfer && (theirs.transfer != Transfer::kSdr || has_profile))
    usual.transfer = Transfer::kSdr;
  if (!open.known.primaries && (theirs.primaries != Primaries::kBt709 || has_profile))
    usual.primaries = Primaries::kBt709;
  if (usual != ColourTags{}) lights.push_back(usual);
  const bool has_525_lines = open.format.height == 480 || open.format.height == 486;
  if (small && has_525_lines && !open.known.primaries && other.known.primaries == Primaries::kBt709)
    lights.push_back({.primaries = Primaries::kBt601Ntsc});
  return lists;
}

// The plain reading, and then the others from the simplest on.
Readings readings_of(const ColourSide& a, const ColourSide& b) {
  // A guess is one more known tag of its side.
  struct Sides {
    ColourSide a;
    ColourSide b;
  };
  std::vector<Sides> all = {{a, b}};
  for (const bool of_reference : {true, false}) {
    for (const std::vector<ColourTags>& alternatives : of_reference ? guesses(a, b) : guesses(b, a)) {
      const size_t before = all.size();
      for (const ColourTags& guess : alternatives) {
        for (size_t i = 0; i < before; ++i) {
          Sides sides = all[i];
          ColourSide& side = of_reference ? sides.a : sides.b;
          side.label = guess.over(side.label);
          side.known = guess.over(side.known);
          side.steps.push_back(step_for(of_reference, guess, "the pictures show"));
          all.push_back(std::move(sides));
        }
      }
    }
  }
  Readings readings;
  for (const Sides& sides : all) readings.push_back(plain_reading(sides.a, sides.b));
  return readings;
}

class ColourChooser {
 public:
  ColourChooser(const ColourInput& reference, const ColourInput& distorted, const ColourNeeds& needs,
                Sampler& sampler, const std::string& path, bool takes_tags)
      : references_(sides_of(reference, true, !distorted.info.still)),
        encodes_(sides_of(distorted, false, !reference.info.still)),
        needs_(needs),
        path_(path),
        takes_tags_(takes_tags) {
    samples_ = [&](size_t index) -> std::optional<std::pair<Frame, Frame>> {
      const SampledPair* pair = sampler.at(index);
      if (pair == nullptr) return std::nullopt;
      std::pair frames(reference.framing.apply(pair->reference.frame),
                       distorted.framing.apply(pair->distorted.frame));
      // Encoders that keep alpha are free to change the pixels that it hides.
      if (frames.first.picture.alpha.data != nullptr && frames.second.picture.alpha.data != nullptr) {
        for (Frame* frame : {&frames.first, &frames.second})
          *frame = media::seen_over(frame->picture, media::Backdrop::kMid, frame->picture.format.depth);
      }
      return frames;
    };
  }

  ColourReading choose() const {
    const Readings readings = candidates();
    ColourReading chosen = readings[best_colours(readings, samples_)];
    require_one_curve(chosen);
    refuse_untagged_hdr(chosen);
    if (!needs_.chroma || chosen.reference.heeds_siting) return chosen;
    const Readings sitings = sitings_of(chosen);
    return sitings[best_siting(sitings, samples_)];
  }

 private:
  std::pair<Format, Format> formats(const ColourReading& reading) const {
    return {references_.front().labelled(reading.reference), encodes_.front().labelled(reading.distorted)};
  }

  // How the user can put a tag right.
  std::string by_means_of(const char* options) const {
    return takes_tags_ ? fmt::format("with {}", options)
                       : "in the file itself, in a format that has colour tags";
  }

  std::optional<std::string> refusal(const ColourReading& reading) const {
    const auto [ours, theirs] = formats(reading);
    if (ours.colour.is_hdr() != theirs.colour.is_hdr() && !needs_.displayed_light) {
      const auto describe = [](const Colour& colour) {
        return colour.is_hdr() ? fmt::format("HDR ({})", name_of(colour.transfer)) : "SDR";
      };
      return fmt::format(
          "it is {} and the reference is {}, so their samples cannot be compared; score it against a master "
          "that was tone-mapped or graded alike, or correct a wrong tag {}",
          describe(theirs.colour), describe(ours.colour),
          by_means_of("--reference-transfer or --distorted-transfer"));
    }
    const std::optional<std::string> tag = kernels::inconvertible_tag(theirs, ours);
    if (!tag) return std::nullopt;
    return fmt::format(
        "its colour is not the reference's, and isobit cannot convert {}; convert one of them first, or "
        "state a missing or wrong tag {}",
        *tag, by_means_of("an option such as --reference-matrix"));
  }

  // Where a container and its bitstream disagree, the one that agrees with the other input comes first.
  Readings candidates() const {
    Readings plain;
    Readings guessed;
    std::optional<std::string> first_refusal;
    for (const ColourSide& reference : references_) {
      for (const ColourSide& encode : encodes_) {
        const Readings readings = readings_of(reference, encode);
        if (std::optional<std::string> reason = refusal(readings.front())) {
          if (!first_refusal) first_refusal = std::move(reason);
          continue;
        }
        plain.push_back(readings.front());
        guessed.insert(guessed.end(), readings.begin() + 1, readings.end());
      }
    }
    if (plain.empty()) throw InputError("{}: {}", path_, first_refusal.value_or(""));
    std::stable_partition(plain.begin(), plain.end(), [&](const ColourReading& reading) {
      const auto [ours, theirs] = formats(reading);
      return ours.colour.full_range == theirs.colour.full_range && !kernels::changes_matrix(theirs, ours) &&
             !kernels::changes_light(theirs, ours);
    });
    for (const ColourReading& reading : guessed) {
      const auto is_same = [&](const ColourReading& listed) { return formats(listed) == formats(reading); };
      if (!refusal(reading) && std::ranges::none_of(plain, is_same)) plain.push_back(reading);
    }
    return plain;
  }

  // An input that is only assumed to be HDR, because the other is, may have been tone-mapped.
  void require_one_curve(const ColourReading& reading) const {
    const Colour colour = formats(reading).first.colour;
    if (colour.is_hdr() != formats(reading).second.colour.is_hdr()) return;
    const bool reference_says = references_.front().colour().is_hdr();
    if (!colour.is_hdr() || (reference_says && encodes_.front().colour().is_hdr())) return;
    if (!has_other_curve(reading, samples_)) return;
    throw InputError(
        "{}: {} is HDR ({}), and the pictures show that {} has another transfer, as after tone mapping; if "
        "it is HDR too, state that {}",
        path_, reference_says ? "the reference" : "it", name_of(colour.transfer),
        reference_says ? "it" : "the reference",
        by_means_of(reference_says ? "--distorted-transfer" : "--reference-transfer"));
  }

  // An input that is only assumed to be SDR, because the other is, may be HDR if it has the bits for that.
  void refuse_untagged_hdr(const ColourReading& reading) const {
    const bool of_reference = !references_.front().known.transfer;
    const ColourSide& open = (of_reference ? references_ : encodes_).front();
    const ColourSide& other = (of_reference ? encodes_ : references_).front();
    if (open.known.transfer || !other.known.transfer || other.colour().is_hdr() || open.format.depth < 10)
      return;
    if (!looks_like_hdr(of_reference, reading, samples_)) return;
    throw InputError(
        "{}: {} is SDR, and the pictures show that {} is HDR without a tag, so their samples cannot be "
        "compared; if both are SDR, state that {}",
        path_, of_reference ? "it" : "the reference", of_reference ? "the reference" : "it",
        by_means_of(of_reference ? "--reference-transfer sdr" : "--distorted-transfer sdr"));
  }

  // The chosen reading, and then those in which whatever resampled the chroma heeded its siting.
  Readings sitings_of(const ColourReading& chosen) const {
    Readings readings = {chosen};
    const auto [ours, theirs] = formats(chosen);
    if (ours.planes() == 1 || kernels::changes_light(theirs, ours)) return readings;
    // A Y4M file says that its chroma is centred unless its writer knew better.
    for (const Colour::Siting siting : {ours.colour.siting, theirs.colour.siting}) {
      ColourReading heeding = chosen;
      heeding.reference.siting = siting;
      heeding.reference.heeds_siting = heeding.distorted.heeds_siting = true;
      heeding.steps.push_back(fmt::format("chroma resampled from its {} siting, as the pictures show",
                                          name_of(theirs.colour.siting)));
      if (kernels::changes_siting(theirs, formats(heeding).first) &&
          formats(heeding) != formats(readings.back()))
        readings.push_back(std::move(heeding));
    }
    return readings;
  }

  std::vector<ColourSide> references_;
  std::vector<ColourSide> encodes_;
  ColourNeeds needs_;
  const std::string& path_;
  bool takes_tags_;
  ColourSamples samples_;
};

// Only the tags that change the first frame's colour, so that equal choices compare equal.
ColourTags essential(ColourTags tags, const Colour& own, const ColourTags& given) {
  const auto drop = [&](auto member) {
    ColourTags fewer = tags;
    fewer.*member = given.*member;
    if (fewer.applied_to(own) == tags.applied_to(own)) tags = fewer;
  };
  drop(&ColourTags::matrix);
  drop(&ColourTags::transfer);
  drop(&ColourTags::full_range);
  drop(&ColourTags::primaries);
  drop(&ColourTags::siting);
  return tags;
}

}  // namespace

std::vector<std::string> choose_colour(Stream& reference, Stream& distorted, const ConformOptions& options,
                                       const ColourNeeds& needs, Sampler& sampler, Agreement& agreement) {
  const ColourInput ours{reference.info(), options.reference_tags, agreement.reference};
  const ColourInput theirs{distorted.info(), options.distorted_tags, agreement.distorted};
  ColourReading reading =
      ColourChooser(ours, theirs, needs, sampler, distorted.path(), options.takes_tags).choose();
  agreement.reference.colour = essential(reading.reference, ours.info.format.colour, ours.given);
  agreement.distorted.colour = essential(reading.distorted, theirs.info.format.colour, theirs.given);
  agreement.target.colour = agreement.reference.labelled(ours.info.format).colour;
  // Luma in another colour is made from chroma too.
  const Format from = agreement.distorted.labelled(theirs.info.format);
  if (kernels::changes_matrix(from, agreement.target) || kernels::changes_light(from, agreement.target))
    distorted.read_chroma();
  return std::move(reading.steps);
}

}  // namespace isobit::score
