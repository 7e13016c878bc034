#include "encode/ffmpeg.h"

#include <algorithm>
#include <cmath>
#include <regex>
#include <sstream>

#include <fmt/ranges.h>

#include "base/child.h"
#include "base/error.h"
#include "encode/target.h"

namespace isobit::encode {
namespace {

// Its first lines, which name the cause, without the banners that some encoders always print.
std::string message_of(const ChildOutcome& outcome) {
  constexpr size_t kMostLines = 4;
  const std::regex address(" @ 0x[0-9a-f]+");
  Words lines;
  std::istringstream output(outcome.output);
  for (std::string line; std::getline(output, line) && lines.size() < kMostLines;) {
    if (line.find("[info]") != std::string::npos || line.starts_with("Svt[warn]")) continue;
    line.erase(line.find_last_not_of(" .\r") + 1);
    if (!line.empty()) lines.push_back(std::regex_replace(line, address, ""));
  }
  return fmt::format("{}", fmt::join(lines, "; "));
}

std::string run(const Words& command, const std::stop_token& stop,
                const std::function<void(const ByteSink&)>& feed = {}) {
  const ChildOutcome outcome = run_child(command, stop, feed);
  if (outcome.succeeded()) return outcome.output;
  const std::string message = message_of(outcome);
  throw InputError("{} ended with {}{}{}", command.front(), outcome.failure, message.empty() ? "" : ": ",
                   message);
}

// FFmpeg has the planes of RGB in the order green, blue, red.
void pack_planes(const Picture& picture, std::string& bytes) {
  const Format& format = picture.format;
  bytes.clear();
  for (int index = 0; index < format.planes(); ++index) {
    const int plane = format.colour.is_rgb() && format.planes() > 1 ? (index + 1) % 3 : index;
    for (int y = 0; y < format.plane_height(plane); ++y)
      bytes.append(picture.planes[plane].row<char>(y), format.row_bytes(plane));
  }
}

std::function<void(const ByteSink&)> feeder(const Shot& shot, Clip& frames) {
  return [&shot, &frames](const ByteSink& sink) {
    std::string bytes;
    frames.read(shot.first, shot.end(), [&](int64_t /*number*/, const Frame& frame) {
      pack_planes(frame.picture, bytes);
      sink(bytes);
    });
  };
}

void require_own_rate(const std::string& text, const Title& title) {
  const size_t slash = text.find('/');
  const double below = slash == std::string::npos ? 1 : number_in(text.substr(slash + 1)).value_or(0);
  if (std::abs(number_in(text.substr(0, slash)).value_or(0) - title.rate.value() * below) >= 0.01 * below) {
    throw UsageError("-r {}: an encode keeps the source's frames and times, at {:.5g} a second", text,
                     title.rate.value());
  }
}

}  // namespace

std::string Ffmpeg::version_of(const std::string& program) { return run({program, "-version"}, {}); }

Ffmpeg::Ffmpeg(std::string program, const Arguments& arguments, const Title& title, std::stop_token stop)
    : program_(std::move(program)),
      arguments_(arguments),
      title_(title),
      stop_(std::move(stop)),
      longest_shot_(std::ranges::max(title.shots, {}, &Shot::frames).frames) {
  if (!arguments.rate.empty()) require_own_rate(arguments.rate, title);
}

// The offset lets a filter that reads the clock, such as subtitles, see the shot's own time.
Words Ffmpeg::input_options(const Shot& shot) const {
  const Format& format = title_.info.format;
  Words words = {"-f",
                 "rawvideo",
                 "-pixel_format",
                 format.planes() == 1 ? Format{.chroma = format.chroma, .depth = format.depth}.pixel_format()
                                      : format.pixel_format(),
                 "-video_size",
                 fmt::format("{}x{}", format.width, format.height),
                 "-framerate",
                 fmt::format("{}/{}", title_.rate.above, title_.rate.below),
                 "-itsoffset",
                 fmt::format("{:.6f}", title_.seconds_at(shot.first))};
  const media::StoredTags& tags = title_.tags;
  const int matrix = format.colour.is_rgb() ? media::StoredTags::kUnspecified : tags.matrix;
  for (const auto& [option, number] : {std::pair("-colorspace", matrix),
                                       {"-color_trc", tags.transfer},
                                       {"-color_primaries", tags.primaries}}) {
    if (number != media::StoredTags::kUnspecified) append(words, {option, std::to_string(number)});
  }
  const ColourTags stated = ColourTags::of(format.colour, title_.info.stated);
  if (stated.full_range && !format.colour.is_rgb())
    append(words, {"-color_range", *stated.full_range ? "pc" : "tv"});
  if (stated.siting)
    append(words, {"-chroma_sample_location", std::to_string(static_cast<int>(*stated.siting) + 1)});
  append(words, {"-i", "pipe:0"});
  return words;
}

std::string Ffmpeg::filters(const Look& look) const {
  Words chain;
  if (title_.info.sample_aspect > 0) {
    constexpr int kMostTerm = 65535;
    const media::Ratio aspect = media::Ratio::near(title_.info.sample_aspect, kMostTerm);
    chain.push_back(fmt::format("setsar={}/{}:max={}", aspect.above, aspect.below, kMostTerm));
  }
  if (title_.info.fields != Fields::kProgressive)
    chain.emplace_back(title_.info.fields == Fields::kTopFirst ? "setfield=tff" : "setfield=bff");
  if (!arguments_.filters.empty()) chain.push_back(arguments_.filters);
  if (!look.filtering.colour.empty()) chain.push_back(look.filtering.colour);
  if (look.width > 0) chain.push_back(fmt::format("scale={}:{}:flags=lanczos", look.width, look.height));
  return chain.empty() ? "null" : fmt::format("{}", fmt::join(chain, ","));
}

// Of an option that is given twice, FFmpeg takes the last, so the user's overrule those before them.
Words Ffmpeg::shot_command(const Shot& shot, const Look& look, double setting, bool is_probe,
                           int threads) const {
  const Encoder& encoder = arguments_.encoder;
  Words words = {program_, "-nostdin", "-v", "error", "-y", "-filter_threads", "1"};
  append(words, input_options(shot));
  append(words, {"-vf", filters(look), "-fps_mode", "passthrough", "-c:v", encoder.name, "-threads",
                 std::to_string(threads)});
  append(words, encoder.options);
  if (look.fixes_keys) {
    const std::string interval = arguments_.find("g").value_or(std::to_string(longest_shot_ + 1));
    append(words, {"-g", interval, "-keyint_min", interval});
    append(words, encoder.fixed_key_options);
  }
  append(words, arguments_.for_shots);
  if (!encoder.list_option.empty()) {
    std::string list = fmt::format(fmt::runtime(encoder.list), threads);
    if (look.is_hdr) list += encoder.hdr_list(title_.tags.hdr);
    if (!arguments_.list.empty()) list += ':' + arguments_.list;
    if (is_probe && !encoder.probe_list.empty()) list.append(":").append(encoder.probe_list);
    if (look.fixes_keys) list.append(":").append(encoder.fixed_key_list);
    append(words, {fmt::format("-{}", encoder.list_option), list});
  }
  if (is_probe) append(words, {fmt::format("-{}:v", encoder.speed_option), std::string(encoder.probe_speed)});
  append(words,
         {'-' + encoder.knob.name, fmt::format("{}", encoder.knob.value_of(setting)), "-f", "matroska"});
  return words;
}

void Ffmpeg::encode(Words command, const Shot& shot, Clip& frames, const std::string& path) const {
  command.push_back("file:" + path);
  run(command, stop_, feeder(shot, frames));
}

// A command that fails here fails again as an encode, whose message is clearer.
Filtering Ffmpeg::try_filters(const Shot& shot, Clip& frames) const {
  if (arguments_.filters.empty() && !title_.info.format.colour.is_rgb()) return {};
  Words words = shot_command(shot, {}, arguments_.encoder.knob.usual, false, 1);
  std::ranges::find(words, "-v")[1] = "info";
  std::ranges::find(words, "-vf")[1] = Filtering::traced(arguments_.filters);
  append(words, {"-hide_banner", "-nostats", "-f", "null", "-"});
  const ChildOutcome outcome = run_child(words, stop_, feeder(shot, frames));
  return Filtering::read(outcome.succeeded() ? outcome.output : "", arguments_, title_);
}

// Both inputs keep their own times, and are moved so that the earlier of picture and sound starts at 0. A
// codec's priming, before 0, does not count as sound.
void Ffmpeg::finish(const std::string& joined, const std::string& format, const Words& tracks,
                    const Words& more, const std::string& path) const {
  const media::StoredTags& tags = title_.tags;
  Words words = {program_, "-nostdin", "-v", "error", "-y", "-copyts"};
  // FFmpeg 5 moves a transport stream's sound to 0 if the offset is exactly that of the file's start.
  constexpr double kNudge = 2e-6;
  const bool reads_source = title_.info.compressed && !title_.info.still;
  const double start = tags.audio_codecs.empty() ? tags.video_start
                                                 : std::min(tags.video_start, std::max(tags.file_start, 0.0));
  if (reads_source) {
    append(words, {"-protocol_whitelist", "file", "-itsoffset", fmt::format("{:.6f}", kNudge - start), "-i",
                   "file:" + title_.path});
  }
  append(words, {"-itsoffset", fmt::format("{:.6f}", tags.video_start - start), "-i", "file:" + joined,
                 "-map", reads_source ? "1:v" : "0:v"});
  if (reads_source) append(words, tracks);
  // At a variable rate, FFmpeg would give the last frame the mean length of them all.
  if (const int64_t frames = title_.frames(); title_.times.back() != frames) {
    append(words, {"-bsf:v:0", fmt::format("setts=pts=PTS:dts=DTS:duration={:.6f}/TB",
                                           title_.seconds_of({frames - 1, 1}))});
  }
  append(words, arguments_.for_file);
  append(words, more);
  append(words, {"-c:v", "copy", "-fflags", "+bitexact", "-f", format, "file:" + path});
  run(words, stop_);
}

}  // namespace isobit::encode
