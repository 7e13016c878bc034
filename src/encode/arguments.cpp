#include "encode/arguments.h"

#include <algorithm>
#include <regex>

#include "base/error.h"

namespace isobit::encode {
namespace {

// Whether the name is among the words of the list.
bool is_among(const std::string& name, const std::string& list) {
  return !name.empty() && (' ' + list + ' ').find(' ' + name + ' ') != std::string::npos;
}

// Every other option of FFmpeg has a value.
bool is_flag(const std::string& name) {
  return is_among(name.starts_with("no") ? name.substr(2) : name,
                  "an vn sn dn y n stdin stats hide_banner shortest bitexact xerror autoscale copyts "
                  "start_at_zero copyinkf ignore_unknown copy_unknown benchmark report psnr vstats");
}

// "-c:v:0" has the name "c" and is for the streams of the kind 'v'. Without a kind that is 0.
struct Name {
  explicit Name(const std::string& option) : text(option.substr(1, option.find(':') - 1)) {
    if (option.size() > text.size() + 2) kind = option[text.size() + 2];
    if (kind == 'V' || kind == '0') kind = 'v';
    if (is_among(text, "an acodec ab ar ac af aq atag sample_fmt channel_layout ch_layout")) kind = 'a';
    if (is_among(text, "sn scodec dn")) kind = 's';
  }
  bool may_be_for_video() const { return kind == 0 || kind == 'v'; }

  std::string text;
  char kind = 0;
};

void refuse_misfit(const std::string& option, const std::string& value, const Knob& knob) {
  const Name name(option);
  if (is_among(name.text, "i ss sseof t to frames vframes fs vn itsoffset output_ts_offset"))
    throw UsageError("{}: isobit encodes the whole of its source; cut the source first", option);
  if (is_among(name.text, "filter_complex lavfi filter_complex_script filter_script"))
    throw UsageError("{}: give the filters with -vf and -af", option);
  if (!name.may_be_for_video()) return;
  static const std::regex setting("(^|:)(crf|qp|bitrate|tbr|cq-level|lossless)=[^0]");
  const bool is_list = name.text.ends_with("-params") || name.text == "x264opts";
  if (name.text == Name('-' + knob.name).text || (is_list && std::regex_search(value, setting)) ||
      is_among(name.text, "crf qp cq q qscale global_quality pass") ||
      (is_among(name.text, "b vb lossless") && value != "0")) {
    throw UsageError("{} {}: isobit sets the quality itself, with -{}, so leave that out", option, value,
                     knob.name);
  }
}

}  // namespace

Arguments::Arguments(const Words& words, const std::string& format, const std::string& own_knob) {
  std::vector<std::pair<std::string, std::string>> options;
  std::string codec = format == "webm" ? "vp9" : "h264";
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (word->size() < 2 || !word->starts_with('-'))
      throw UsageError("{}: expected an output option of FFmpeg; the output's name goes after -o", *word);
    const Name name(*word);
    auto& [option, value] = options.emplace_back(*word, "");
    if (is_flag(name.text)) continue;
    if (++word == words.end()) throw UsageError("{}: this option of FFmpeg needs a value", option);
    value = *word;
    if (name.may_be_for_video() && is_among(name.text, "c codec vcodec")) codec = value;
    if (name.text == "f" && value != format)
      throw UsageError("-f {}: the output's name says that it is {}", value, format);
  }
  if (codec == "copy") throw UsageError("-c:v copy: name an encoder, such as libx264");
  encoder = Encoder::named(codec);
  if (!own_knob.empty()) encoder.knob = Knob::parse(own_knob, encoder.knob);
  if (encoder.knob.name.empty())
    throw UsageError("{}: name this encoder's option for quality, as in --knob qp=1:255", codec);
  for (const auto& [option, value] : options) {
    refuse_misfit(option, value, encoder.knob);
    take(option, value);
  }
}

// An option that has no kind and is not known goes to both, as FFmpeg passes over what it cannot use.
void Arguments::take(const std::string& option, const std::string& value) {
  const Name name(option);
  const auto add_to = [&](Words& words) {
    words.push_back(option);
    if (!is_flag(name.text)) words.push_back(value);
  };
  if (is_among(name.text, "f y n nostdin v loglevel stats nostats hide_banner vsync fps_mode copyts")) return;
  if (name.text == "map") return maps.push_back(value);
  // Cover art is a video stream too, and would refuse the tag.
  if (is_among(name.text, "tag vtag") && name.may_be_for_video())
    return append(for_file, {"-tag:v:0", value});
  if (is_among(name.text,
               "metadata map_metadata map_chapters tag disposition movflags timecode attach "
               "shortest"))
    return add_to(for_file);
  copies_sound |= name.kind == 'a' && value == "copy";
  treats_sound |= name.kind == 'a';
  if (!name.may_be_for_video()) return add_to(for_file);
  if (is_among(name.text, "c codec vcodec")) return;
  if (is_among(name.text, "vf filter")) {
    filters = value;
  } else if (name.text == "r") {
    rate = value;
  } else if (name.text == encoder.list_option) {
    list = value;
  } else {
    add_to(for_shots);
    if (name.kind == 0 && !is_among(name.text, "s pix_fmt aspect bsf profile level force_key_frames flags"))
      add_to(for_file);
  }
}

std::optional<std::string> Arguments::find(std::string_view name) const {
  std::optional<std::string> value;
  for (size_t i = 0; i < for_shots.size(); ++i) {
    const std::string found = Name(for_shots[i]).text;
    if (is_flag(found)) continue;
    ++i;
    if (found == name) value = for_shots[i];
  }
  return value;
}

bool Arguments::has_probes() const {
  return !encoder.speed_option.empty() && find("deadline") != "realtime" && find("usage") != "realtime" &&
         std::ranges::count(encoder.quick_speeds, find(encoder.speed_option).value_or("")) == 0;
}

bool Arguments::limits_rate() const {
  return find("maxrate") || (list + find("x264opts").value_or("")).find("vbv-") != std::string::npos;
}

}  // namespace isobit::encode
