#include "cmaf/track.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "base/error.h"

namespace isobit::cmaf {
namespace {

constexpr uint64_t kMostTableBytes = uint64_t{128} << 20;
constexpr int64_t kMostTicks = std::numeric_limits<int32_t>::max();

// Calls visit(body, offset) for each box of a type at the top of the file.
template <class Visit>
void for_each_top(const File& file, std::string_view type, Visit visit) {
  for (uint64_t at = 0; at < file.size;) {
    const uint64_t room = file.size - at;
    const std::string bytes = file.read(at, std::clamp<uint64_t>(room, 8, BoxHead::kMostBytes));
    const BoxHead head = BoxHead::require(bytes, room);
    if (head.size > room) throw InputError("truncated: its {} box is cut short", printable_type(head.type));
    if (head.type == type) {
      if (head.size > kMostTableBytes)
        throw InputError("its {} box has over {} bytes", type, kMostTableBytes);
      visit(file.read(at + head.head_bytes, head.size - head.head_bytes), at);
    }
    at += head.size;
  }
}

std::string read_movie(const File& file) {
  const std::string type = file.size >= 8 ? file.read(4, 4) : "";
  if (std::ranges::count(std::vector{"ftyp", "styp", "moov", "mdat", "free", "skip", "wide"}, type) == 0) {
    throw InputError("not an MP4 or CMAF file; `ffmpeg -i FILE -c copy FILE.mp4` makes one without loss");
  }
  std::string movie;
  for_each_top(file, "moov", [&](std::string body, uint64_t /*offset*/) {
    if (!movie.empty()) throw InputError("it has two moov boxes");
    movie = std::move(body);
  });
  if (movie.empty())
    throw InputError("it has no moov box: it is unfinished, or a segment without its header");
  return movie;
}

Box sample_table_of(const Box& trak) { return trak.child("mdia").child("minf").child("stbl"); }

Box choose_track(const Box& moov) {
  std::optional<Box> best;
  std::tuple<bool, bool, uint64_t> best_rank;
  moov.for_each([&](const Box& trak) {
    if (trak.type != "trak") return;
    if (trak.child("mdia").child("hdlr").full().take(8).substr(4) != "vide") return;
    const Box stbl = sample_table_of(trak);
    Fields entry = stbl.child("stsd").full();
    entry.take(12 + kEntrySizeOffset);
    const uint64_t width = entry.number(2);
    const bool moves = (stbl.child("stsz").full().number(8) & 0xffffffff) != 1;
    const bool enabled = (trak.child("tkhd").full().flags & 1) != 0;
    const std::tuple rank(moves, enabled, width * entry.number(2));
    if (best && rank <= best_rank) return;
    best = trak;
    best_rank = rank;
  });
  if (!best) throw InputError("it has no video track");
  return *best;
}

// Of mvhd, tkhd and mdhd: what follows their two dates.
Fields after_dates(const Box& header) {
  Fields fields = header.full();
  fields.wide();
  fields.wide();
  return fields;
}

uint32_t timescale_of(const Box& header) {
  const uint32_t timescale = after_dates(header).u32();
  if (timescale == 0 || timescale > kMostTicks) throw InputError("damaged: its time scale is {}", timescale);
  return timescale;
}

Coding read_coding(const Box& stbl) {
  Fields entries = stbl.child("stsd").full();
  if (const uint32_t count = entries.u32(); count != 1) {
    throw InputError("its video has {} sample descriptions, and a floor has one", count);
  }
  const BoxHead head = BoxHead::require(entries.rest(), entries.rest().size());
  return Coding::of({head.type, entries.take(head.size).substr(head.head_bytes)});
}

void check_samples(const File& file, std::vector<Sample>& samples) {
  if (samples.empty()) throw InputError("it has no frames");
  // Muxers may not know how long the last frame lasts.
  if (samples.back().duration == 0)
    samples.back().duration = samples.size() > 1 ? samples.end()[-2].duration : 1;
  uint64_t total = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    const Sample& sample = samples[i];
    if (sample.offset > file.size || sample.size > file.size - sample.offset) {
      throw InputError("truncated: the data ends at frame {}", i);
    }
    if (sample.size == 0) throw InputError("damaged: frame {} is empty", i);
    if (sample.duration == 0 || sample.duration > kMostTicks)
      throw InputError("its clock jumps at frame {}", i);
    total += sample.size;
  }
  if (total > file.size) throw InputError("damaged: its frames overlap");
}

// When each sample is shown, from the first one's decoding.
std::vector<int64_t> presentation_times(const std::vector<Sample>& samples) {
  std::vector<int64_t> times;
  times.reserve(samples.size());
  int64_t clock = 0;
  for (const Sample& sample : samples) {
    times.push_back(clock + sample.lag);
    clock += sample.duration;
  }
  return times;
}

// An edit may delay the whole, or take off the lag of reordering. Players of CMAF do not agree on more.
void check_edits(const Box& moov, const Box& trak, const Track& track, uint64_t origin) {
  const std::optional<Box> elst = trak.find("edts").value_or(Box{}).find("elst");
  if (!elst) return;
  const std::vector<int64_t> times = presentation_times(track.samples);
  Fields edits = elst->full();
  int shown = 0;
  for (uint32_t count = edits.u32(); count > 0; --count) {
    const __int128_t length = edits.wide();
    const uint64_t from = edits.wide();
    const uint32_t rate = edits.u32();
    if (from == (edits.version == 1 ? ~uint64_t{0} : ~uint32_t{0})) continue;
    if (++shown > 1 || rate != 0x10000) throw InputError("its edit list splices or retimes it");
    // The length is rounded to the movie's ticks, and need not count fragments.
    const bool bounded = length > 0 && !moov.find("mvex");
    const __int128_t first = __int128_t{from} - origin;
    const __int128_t end = first + (length + 1) * track.timescale / timescale_of(moov.child("mvhd"));
    const auto hidden =
        std::ranges::count_if(times, [&](int64_t time) { return time < first || (bounded && time > end); });
    if (hidden > 0) {
      throw InputError("its edit list hides {} of its frames, which pieces cannot do; cut it at a key frame",
                       hidden);
    }
  }
}

// Makes the least lag 0, however the file wrote them.
void normalise_lags(std::vector<Sample>& samples) {
  const int64_t least = std::ranges::min(samples, {}, &Sample::lag).lag;
  for (Sample& sample : samples) {
    sample.lag -= least;
    if (sample.lag > kMostTicks) throw InputError("damaged: its frames are shown far from their decoding");
  }
}

void find_starts(const File& file, Track& track) {
  const std::vector<int64_t> times = presentation_times(track.samples);
  std::vector<int64_t> earliest = times;  // Of each sample and all after it.
  for (size_t i = times.size() - 1; i > 0; --i) earliest[i - 1] = std::min(earliest[i - 1], earliest[i]);
  track.delay = static_cast<uint32_t>(earliest.front());
  int64_t latest = -1;
  for (size_t i = 0; i < times.size(); ++i) {
    Sample& sample = track.samples[i];
    const bool marked = sample.key;
    sample.key = marked && latest < earliest[i] &&
                 track.coding.starts_stream(file, sample.offset, sample.size, earliest[i] < times[i]);
    if (sample.key) track.starts.push_back({i, earliest[i] - track.delay});
    if (marked && !sample.key) ++track.open_keys;
    latest = std::max(latest, times[i]);
    track.duration = std::max(track.duration, times[i] + sample.duration - track.delay);
  }
  if (!track.samples.front().key) throw InputError("it does not start with a key frame that stands alone");
}

}  // namespace

Track read_track(const File& file) {
  const std::string movie = read_movie(file);
  const Box moov{"moov", movie};
  const Box trak = choose_track(moov);
  Track track;
  track.coding = read_coding(sample_table_of(trak));
  track.timescale = timescale_of(trak.child("mdia").child("mdhd"));
  Fields tkhd = after_dates(trak.child("tkhd"));
  const uint32_t id = tkhd.u32();
  tkhd.u32();
  tkhd.wide();
  tkhd.take(16);
  track.display = tkhd.take(kDisplayBytes);

  track.samples = read_sample_table(sample_table_of(trak));
  FragmentReader fragments(moov, id, track.samples);
  for_each_top(file, "moof", [&](const std::string& body, uint64_t offset) {
    fragments.read({"moof", body}, offset);
  });
  check_samples(file, track.samples);
  check_edits(moov, trak, track, fragments.origin());
  normalise_lags(track.samples);
  find_starts(file, track);
  return track;
}

}  // namespace isobit::cmaf
