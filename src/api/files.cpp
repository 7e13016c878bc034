// Scoring files.
#include "score/files.h"

#include <span>

#include <fmt/format.h>

#include "api/options.h"
#include "api/report.h"
#include "media/ffmpeg_log.h"

using namespace isobit;
using namespace isobit::library;

isobit_status isobit_score_files(const isobit_options* options, const char* reference,
                                 const char* const* distorted, size_t count, isobit_report** report) {
  return guard([&] {
    isobit_report*& made = required(report, "the place for the report");
    Options run = Options::from(options);
    run.files.reference = required_text(reference, "reference");
    if (count == 0) throw UsageError("there is no distorted file to score");
    for (const char* path : std::span(&required(distorted, "distorted"), count))
      run.files.distorted.emplace_back(required_text(path, "a distorted path"));
    score::Report scored = score::score_files(run.make_suite(), run.files);
    if (scored.range) scored.range->options = run.compared();
    run.inputs.assign(distorted, distorted + count);
    run.inputs.push_back(run.files.reference);
    made = new isobit_report{std::make_shared<Report>(std::move(scored), run)};
  });
}

void isobit_take_ffmpeg_log() { media::take_ffmpeg_log(); }
