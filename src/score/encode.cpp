#include "score/encode.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "score/colour_choice.h"
#include "score/framing_choice.h"

namespace isobit::score {
namespace {

void append(std::vector<std::string>& lines, const std::vector<std::string>& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

}  // namespace

Encode::Encode(const media::Location& location, const FileOptions& options, const media::OpenOptions& open)
    : options_(options), stream_(location, open), matcher_(stream_, options) {
  result_.path = location.name;
}

void Encode::fail(const std::string& error) {
  matcher_.abandon();
  result_ = {};
  result_.path = stream_.path();
  result_.error = error;
}

void Encode::prepare(Stream& reference, const metrics::Suite& suite, const KnownAlignment& known) {
  reference_ = &reference;
  matcher_.prepare(reference, known);
  Sampler sampler = matcher_.make_sampler();
  auto [overlap, refusal] =
      choose_framing(reference, stream_, options_.conform, sampler, matcher_.knows_start());
  agreement_ = agree(reference.info().format, stream_.info().format, overlap, options_.conform);
  agreement_.fields = reference.fields();
  const std::vector<std::string> colour_steps =
      choose_colour(reference, stream_, options_.conform,
                    {suite.reads_chroma(), suite.compares_displayed_light()}, sampler, agreement_);
  suite_ = suite.for_pair(agreement_.offer(reference.info(), stream_.info()));
  agreement_.target = suite_->lead_form();
  const bool hdr_alone = stream_.info().format.colour.is_hdr() && !reference.info().format.colour.is_hdr();
  suite_->check(options_.conform.width > 0 ? "--scale" : hdr_alone ? stream_.path() : reference.path());
  if (options_.prepared) options_.prepared(stream_.path(), *suite_);
  fitting_.emplace(stream_.path(), stream_.info(), agreement_.distorted,
                   suite_->listed_forms(options_.conform.strict), options_.conform, colour_steps);
  matcher_.start_checking(agreement_);
  // A search alone gives no scores, and the pass after it looks again.
  if (options_.search != Search::kOnly) refusal_ = std::move(refusal);
  if (matcher_.witness() == nullptr) require_framing();
}

void Encode::require_framing() const {
  if (!refusal_.empty()) throw InputError("{}", refusal_);
}

std::optional<engine::AnyFrame> Encode::pair(const NumberedFrame& reference) {
  const NumberedFrame* given = matcher_.match(reference);
  if (given == nullptr || !fitting_) return std::nullopt;
  if (given->skipped) {
    throw InputError("{}: the frames' times are not those of the packets, so give --no-seek", stream_.path());
  }
  if (const Witness* witness = matcher_.witness(); witness != nullptr && witness->confirmed() >= 0)
    require_framing();
  engine::AnyFrame frame = fitting_->apply(*given);
  matcher_.mark_seams(reference, *given);
  return frame;
}

void Encode::keep(const NumberedFrame& reference) {
  result_.frames.push_back(reference.number);
  if (reference.seconds) result_.seconds.push_back(*reference.seconds);
  const int64_t shift = matcher_.matched() - reference.number;
  if (result_.matches.empty() || result_.matches.back().shift != shift) {
    result_.matches.push_back({reference.number, shift});
  }
}

void Encode::describe(const Fitting& reference_fitting) {
  require_framing();
  if ((options_.mergeable ? matcher_.pairs() == 0 : result_.frames.empty()) || !fitting_) {
    throw InputError("{}: it has {} frames in common with the reference, and none of them is to be scored",
                     stream_.path(), matcher_.pairs());
  }
  result_.stream = stream_.info();

  result_.agreement = agreement_;
  result_.landmarks = stream_.landmarks();
  for (const std::string& step : reference_fitting.conversions())
    result_.conversions.push_back("reference " + step);
  append(result_.conversions, fitting_->conversions());
  Findings& findings = result_.findings;
  std::ranges::move(reference_->warnings("the reference"), &findings[Topic::kReferenceTags]);
  std::ranges::move(stream_.warnings("it"), &findings[Topic::kTags]);
  if (ignores_field_flags_) {
    findings[Topic::kReferenceInterlacing].clear();
    // An encode at another rate may have been interlaced from them.
    if (std::abs(stream_.info().frame_rate - reference_->info().frame_rate) < 0.1)
      findings[Topic::kInterlacing].clear();
  }
  if (reference_->info().has_alpha && stream_.info().compressed && !stream_.info().has_alpha)
    findings[Topic::kAlpha].emplace_back(
        "it starts opaque and the reference does not; a lost alpha counts as error");
  matcher_.describe(result_);
}

}  // namespace isobit::score
