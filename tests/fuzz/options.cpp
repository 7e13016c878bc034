// Options, one on a line: the library's as NAME=VALUE, after a line "vmaf" the arguments of that program, or
// after a line "encode" a target, a knob and FFmpeg's options.
// Where the library's give a small raw format, a clip of it is scored, and every score must be finite.
#include "api/options.h"

#include <getopt.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "compat/arguments.h"
#include "compat/messages.h"
#include "encode/arguments.h"
#include "encode/target.h"
#include "fuzz/target.h"
#include "kernels/clip.h"
#include "metrics/registry.h"
#include "metrics/text.h"

namespace isobit::fuzz {
namespace {

using Lines = std::vector<std::string_view>;

constexpr int kFrames = 2;
constexpr int kMostSide = 256;

void score(const metrics::Suite& suite, const Format& format) {
  static ThreadPool threads(1);
  metrics::Collector collector(suite);
  FramePool pool(format);
  const kernels::Clip clip =
      kernels::paint_clip(kernels::Pattern::kEnhanced, 1, kFrames, 1, [&] { return pool.take(); });
  Scratch scratch;
  std::vector<std::vector<uint64_t>> sums;
  for (const auto& kernel : suite.kernels()) sums.push_back(kernels::run_simd(*kernel, clip, scratch));
  for (size_t frame = 0; frame < kFrames; ++frame) {
    for (size_t i = 0; i < sums.size(); ++i)
      collector.add(i,
                    std::span(sums[i]).subspan(frame * sums[i].size() / kFrames, sums[i].size() / kFrames));
  }
  for (const metrics::Series& series : std::move(collector).finish(0, kFrames, threads).series)
    require(std::ranges::all_of(series.values, [](double x) { return std::isfinite(x); }),
            "scores are finite");
}

void run_library(const Lines& lines) {
  isobit_options given;
  for (const std::string_view line : lines) {
    const metrics::Assignment item(line);
    const std::string value(item.value.value_or(""));
    const isobit_status status =
        isobit_options_set(&given, std::string(item.name).c_str(), item.value ? value.c_str() : nullptr);
    if (status == ISOBIT_BAD_USAGE) throw UsageError("{}", isobit_last_error());
    require(status == ISOBIT_OK, "an option is taken, or is bad usage");
  }
  const library::Options options = library::Options::from(&given);
  const metrics::Suite suite = options.make_suite();
  const media::RawFormat& raw = options.files.raw;
  if (std::min(raw.width, raw.height) == 0 || std::max(raw.width, raw.height) > kMostSide) return;
  const Format format{raw.width, raw.height, Chroma::k420, std::max(raw.depth, 8)};
  score(suite.for_video(format, 25), format);
}

void run_vmaf(const Lines& lines) {
  std::vector<std::string> words(lines.begin(), lines.end());
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  opterr = 0;
  compat::set_level(compat::Level::kError);
  const compat::Arguments arguments = compat::parse_arguments(static_cast<int>(words.size()), argv.data());
  for (const compat::ModelArgument& asked : arguments.models) {
    compat::Model model(asked.source);
    for (const auto& [extractor, options] : asked.overloads) model.overload(extractor, options);
  }
  for (const auto& [extractor, options] : arguments.features)
    const compat::Request request(extractor, options);
}

void run_encode(const Lines& lines) {
  if (lines.size() < 3) throw UsageError("too few");
  const encode::Target target{std::string(lines[1]), std::nullopt};
  require(std::isfinite(target.loss(target.value())) && target.is_met_by(target.value()),
          "a target can be met");
  const encode::Arguments arguments({lines.begin() + 3, lines.end()}, "mp4", std::string(lines[2]));
  const encode::Knob& knob = arguments.encoder.knob;
  require(knob.best <= knob.usual && knob.usual <= knob.worst && knob.doubling > 0, "a knob has a range");
  arguments.has_probes();
  arguments.limits_rate();
}

bool run(std::string_view input) {
  // So that no input writes a file, or reads one outside the current folder.
  for (const char* word : {"/", "heatmaps_path"}) {
    if (input.find(word) != std::string_view::npos) return false;
  }
  const Lines lines = metrics::split(input, '\n');
  return succeeds<Error>([&] {
    (lines.front() == "vmaf" ? run_vmaf : lines.front() == "encode" ? run_encode : run_library)(lines);
  });
}

// A request for each option that has values to choose from.
std::vector<std::string> requests_of(const metrics::Extractor& extractor) {
  using metrics::Option;
  std::vector<std::string> requests = {std::string(extractor.name)};
  for (const Option& option : extractor.options) {
    if (option.type == Option::kText) continue;
    const std::string value = option.type == Option::kFlag     ? "true"
                              : option.type == Option::kChoice ? std::string(option.choices.back())
                                                               : fmt::format("{}", option.fallback);
    const std::string request = fmt::format("{}={}={}", extractor.name, option.name, value);
    if (succeeds<UsageError>([&] { metrics::parse_metric(request); })) requests.push_back(request);
  }
  return requests;
}

Seeds seeds() {
  Seeds all = {
      "metric=psnr\nfail-under=psnr_y.mean=30\nfabric=cuda:1\noptimize=energy\nplace=psnr=cpu\ncosts=c",
      "metric=ssim\nmeter=false\ndecode=gpu\nthreads=3\nframes=10:20\nallow_empty\nno-seek=1\npair=time",
      "metric=psnr\noffset=auto\nsubsample=5\nscale=640x360\ncrop\nallow-damage\nno-film-grain",
      "metric=psnr\nexplain\noffset=-2\npixel-format=422",
      "metric=psnr\nmetric=motion\nstrict\nwidth=17\nheight=9\nbit-depth=10",
      "metric=psnr\nfail-under=psnr_y.p95=50\nallow-partial",
      "metric=psnr\nreference-matrix=bt709\ndistorted-transfer=pq\nfields=keep",
      "encode\nvmaf=93\nqp=1:255:2\n-c:v\nlibrav1e\n-vf\nscale=64:48\n-an\n-maxrate\n1M\n-map\n0:a",
      "encode\npsnr_y=40\ncrf=51:1\n-preset\nslow\n-x264-params\naq-mode=3\n-c:a:0\ncopy\n-r\n25",
      "vmaf\n-r\na\n-d\nb\n-w\n64\n-h\n0x30\n-p\n420\n-b\n10\n-n",
      "vmaf\n-ra\n-db\n-n\n--feature\nadm=adm_enhn_gain_limit=1.5x:y=1\n--cpumask=3\n--gpumask=1",
      "vmaf\n-ra\n-db\n-nq\n--json\n--output=c\n--subsample=2\n--frame_cnt=9\n--threads=2\n--fabric=vulkan:0",
      "vmaf\n-ra\n-db\n-n\n--xml\n--csv\n--sub\n--frame_skip_ref=1\n--frame_skip_dist=2",
  };
  // Netflix's models may be missing.
  for (const char* with_model :
       {"model=v0:name=a:disable_clip:adm.adm_enhn_gain_limit=1.2\nmodel=phone",
        "model=name=b:version=vmaf_v0.6.1neg:enable_transform=true", "model=v1\nwidth=256\nheight=216",
        "vmaf\n-ra\n-db\n--aom_ctc=v7.0", "vmaf\n-ra\n-db\n--nflx_ctc=v1.0",
        "vmaf\n-ra\n-db\n-m\nversion=vmaf_v0.6.1:name=c:vif.vif_enhn_gain_limit=1"}) {
    if (run(with_model)) all.emplace_back(with_model);
  }
  for (const metrics::Extractor& extractor : metrics::extractors()) {
    for (const std::string& request : requests_of(extractor)) {
      const std::string small = "metric=" + request + "\nwidth=66\nheight=49";
      const std::string large = "metric=" + request + "\nwidth=224\nheight=176";
      all.push_back(run(small) ? small : run(large) ? large : "metric=" + request);
    }
  }
  return all;
}

}  // namespace

const Target kOptions = {"options", seeds, run};

}  // namespace isobit::fuzz
