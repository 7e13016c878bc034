// Videos are made up as fingerprints, so that thousands can be tried.
#include "align/search.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "align/stills.h"

namespace isobit::align {

void PrintTo(const Event& event, std::ostream* out) {
  *out << event.frames << ' ' << event.kind_name() << " at " << event.first;
}

namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using enum Event::Kind;

using Video = std::vector<Print::Cells>;
using Frames = std::vector<int>;

constexpr int kSeeds = 25;
constexpr int64_t kStep = 40'000;

Frames count(int first, int end) {
  Frames frames(end - first);
  std::iota(frames.begin(), frames.end(), first);
  return frames;
}

Frames operator+(Frames a, const Frames& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Video pick(const Video& video, const Frames& frames) {
  Video picked;
  for (const int frame : frames) picked.push_back(video[frame]);
  return picked;
}

Track track_of(const Video& video, int64_t step = kStep) {
  Track track;
  for (const Print::Cells& cells : video) {
    if (step > 0) track.times.push_back(track.size() * step);
    track.prints.emplace_back(cells);
  }
  return track;
}

bool is_doubted(const Pairs& pairs) {
  for (int64_t first = 0; first < pairs.map.end; first += kStride) {
    if (judge(pairs, first, first + kBlock) >= Verdict::kDoubted) return true;
  }
  return false;
}

// What a run does.
Alignment align(const Track& reference, const Track& distorted) {
  Map map;
  for (int64_t frame = 0; frame < reference.size(); ++frame) {
    const int64_t shown = distorted.times.empty() ? frame : reference.times[frame] / distorted.times[1];
    if (shown < distorted.size()) map.add(frame, shown);
  }
  const Pairs pairs{reference, distorted, map};
  return is_doubted(pairs) || ends_ahead(pairs) ? search(pairs) : Alignment{};
}

Frames frames_of(const Map& map) {
  Frames shown;
  for (int64_t frame = map.first(); frame < map.end; ++frame) shown.push_back(static_cast<int>(map[frame]));
  return shown;
}

class Seeded : public ::testing::TestWithParam<int> {
 protected:
  int between(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }

  // Shots in which each cell drifts, by up to `speed` sixteenths of a level in a frame.
  Video film(int frames, int speed = 48) {
    Video video;
    Print::Cells cells{};
    Print::Cells pace{};
    for (int frame = 0, cut = 0; frame < frames; ++frame) {
      for (int i = 0; i < Print::kCells; ++i) {
        if (frame == cut || between(0, 9) == 0) pace[i] = static_cast<int16_t>(between(-speed, speed));
        cells[i] = static_cast<int16_t>(frame == cut ? between(800, 3200)
                                                     : std::clamp(cells[i] + pace[i], 300, 3700));
      }
      if (frame == cut) cut += between(20, 200);
      video.push_back(cells);
    }
    return video;
  }

  // Each frame moves `share` hundredths of the way from the one before to its source, and has noise.
  Video encode(Video video, int noise = 4, int share = 100) {
    for (size_t frame = 0; frame < video.size(); ++frame) {
      for (int i = 0; i < Print::kCells; ++i) {
        const int before = video[frame - (frame > 0 ? 1 : 0)][i];
        const int moved = between(1, 100) <= share ? video[frame][i] : before;
        video[frame][i] = static_cast<int16_t>(std::clamp(moved + between(-noise, noise), 0, 4095));
      }
    }
    return video;
  }

  static Video relight(Video video, const std::function<int(int frame, int cell)>& light) {
    for (int frame = 0; frame < std::ssize(video); ++frame) {
      for (int16_t& cell : video[frame]) cell = static_cast<int16_t>(light(frame, cell));
    }
    return video;
  }

  Alignment align_frames(const Video& source, const Frames& reference, const Frames& distorted) {
    return align(track_of(pick(source, reference)), track_of(encode(pick(source, distorted))));
  }

  // Even a search that no doubt has asked for must leave it alone.
  void expect_left_alone(const Video& reference, Video distorted) {
    distorted.resize(distorted.size() - between(0, 3));
    Map map;
    for (int frame = 0; frame < std::ssize(distorted); ++frame) map.add(frame, frame);
    EXPECT_THAT(search({track_of(reference), track_of(distorted), map}).map.matches, IsEmpty());
  }

  std::mt19937 random_{static_cast<uint32_t>(GetParam())};
};

TEST_P(Seeded, AHealthyEncodeRaisesNoDoubt) {
  const Video source = film(300);
  Map map;
  for (int frame = 0; frame < 300; ++frame) map.add(frame, frame);
  const Track reference = track_of(source);
  const Track distorted = track_of(encode(source));
  EXPECT_FALSE(is_doubted({reference, distorted, map}));
  EXPECT_EQ(judge({reference, distorted, map}, 0, kBlock), Verdict::kConfirmed);
}

TEST_P(Seeded, VideosInStepKeepTheirPairs) {
  const Video source = film(200, between(2, 60));
  // Starved: much of each picture is left over from the one before.
  expect_left_alone(source, encode(source, between(20, 80), between(50, 90)));
  const Video card = encode(Video(120, source[0]), 6);
  expect_left_alone(card, encode(card, between(1, 30)));
  // A fade, which the encode follows two frames late.
  expect_left_alone(
      relight(card, [](int frame, int cell) { return cell * frame / 120; }),
      encode(relight(card, [](int frame, int cell) { return cell * std::max(frame - 2, 0) / 120; })));
  const Video flashing = relight(card, [](int frame, int cell) { return frame % 2 * 800 + cell; });
  expect_left_alone(flashing, encode(flashing, 20, 30));
  const int period = between(2, 9);
  Frames looped = count(0, 150);
  for (int& frame : looped) frame %= period;
  expect_left_alone(pick(source, looped), encode(pick(source, looped), between(1, 30)));
  expect_left_alone(source, film(200));
}

TEST_P(Seeded, RuinedFramesAreStillScored) {
  const Video source = film(100);
  Video ruined = encode(source);
  for (const int first : {0, between(30, 50), 90}) std::ranges::copy(film(10), ruined.begin() + first);
  expect_left_alone(source, ruined);
}

TEST_P(Seeded, RepeatsAtASteadyRateAreNoEvent) {
  const int repeats = between(2, 4);
  Frames frames = count(0, 120);
  for (int& frame : frames) frame -= frame % repeats;
  const Alignment found = align_frames(film(120), count(0, 120), frames);
  EXPECT_FALSE(found.moves());
  EXPECT_THAT(found.events, IsEmpty());
}

TEST_P(Seeded, LostFramesHoldTheOneBefore) {
  const int first = between(5, 100);
  const int lost = GetParam() % 2 == 0 ? between(1, 3) : between(4, 400);
  const Alignment found = align_frames(film(600), count(0, 600), count(0, first) + count(first + lost, 600));
  EXPECT_EQ(frames_of(found.map), count(0, first) + Frames(lost, first - 1) + count(first, 600 - lost));
  EXPECT_THAT(found.events, ElementsAre(Event{kMissing, first, lost}));
}

TEST_P(Seeded, AFrameLostNearAnEndIsPlaced) {
  const Video source = film(18, 12);
  for (const int lost : {1, 2, 3, 14, 15, 16}) {
    const Alignment found = align_frames(source, count(0, 18), count(0, lost) + count(lost + 1, 18));
    EXPECT_EQ(frames_of(found.map), count(0, lost) + count(lost - 1, 17));
    EXPECT_THAT(found.events, ElementsAre(Event{kMissing, lost, 1}));
  }
}

TEST_P(Seeded, ExtraFramesArePassedOver) {
  const int first = between(5, 100);
  const int extra = GetParam() % 2 == 0 ? between(1, 3) : between(4, 200);
  const Video source = film(200);
  for (const Video& more : {Video(extra, source[first - 1]), film(extra), Video(extra, Print::Cells{})}) {
    Video distorted = source;
    distorted.insert(distorted.begin() + first, more.begin(), more.end());
    const Alignment found = align(track_of(source), track_of(encode(distorted, 2)));
    Frames shown = frames_of(found.map);
    ASSERT_EQ(shown.size(), source.size());
    // Any of the copies may stand for the frame.
    EXPECT_EQ(distorted[std::exchange(shown[first - 1], first - 1)], source[first - 1]);
    EXPECT_EQ(shown, count(0, first) + count(first + extra, 200 + extra));
    EXPECT_THAT(found.events, ElementsAre(Event{kExtra, first, extra}));
  }
}

TEST_P(Seeded, AFreezeIsListedAndScored) {
  const int first = between(5, 60);
  const int frozen = between(1, 30);
  const Alignment found = align_frames(
      film(100), count(0, 100), count(0, first) + Frames(frozen, first - 1) + count(first + frozen, 100));
  EXPECT_FALSE(found.moves());
  EXPECT_THAT(found.events, ElementsAre(Event{kFrozen, first, frozen}));
}

// The filter holds each cell until it is far enough from its source, and then drags it along.
TEST_P(Seeded, ATemporalDenoiserIsNoFreeze) {
  const Video shot = film(2);
  Video source(40, shot[0]);
  const int reach = between(30, 60);
  Video filtered = source;
  for (int i = 0; i < Print::kCells; ++i) {
    const int pace = between(8, 12) * (2 * between(0, 1) - 1);
    for (int frame = 1; frame < 40; ++frame) {
      const int cell = source[frame][i] = static_cast<int16_t>(source[frame - 1][i] + pace);
      filtered[frame][i] =
          static_cast<int16_t>(std::clamp<int>(filtered[frame - 1][i], cell - reach, cell + reach));
    }
  }
  const Track reference = track_of(source);
  const Track distorted = track_of(encode(filtered, 2));
  EXPECT_THAT(find_freezes({reference, distorted, Map{{{0, 0}}, 40}}), IsEmpty());
}

TEST_P(Seeded, ManySlipsAreAllFound) {
  Frames frames;
  for (int frame = 0, slip = 10; frame < 400; ++frame) {
    const bool slips = frame == slip && frame < 390;
    frames = frames + Frames(slips ? 2 * between(0, 1) : 1, frame);
    if (slips) slip += between(8, 40);
  }
  const Alignment found = align_frames(film(400), count(0, 400), frames);
  ASSERT_EQ(found.map.end, 400);
  EXPECT_EQ(Alignment::parse(found.text()), found);
  for (int frame = 0; frame < 400; ++frame)
    EXPECT_EQ(frames[found.map[frame]], std::ranges::binary_search(frames, frame) ? frame : frame - 1);
}

TEST_P(Seeded, ACaptureIsFoundAnywhere) {
  const int first = between(1, 2900);
  const Alignment found = align_frames(film(3000), count(0, 3000), count(first, first + 60));
  EXPECT_EQ(found.map, (Map{{{first, -first}}, first + 60}));
  EXPECT_THAT(found.events, ElementsAre(Event{kMissing, 0, first}));
}

TEST_P(Seeded, AnEncodeMayStartBeforeItsReference) {
  const int extra = between(1, 300);
  const Alignment found = align_frames(film(400), count(extra, extra + 50), count(0, 400));
  EXPECT_EQ(found.map, (Map{{{0, extra}}, 50}));
  EXPECT_THAT(found.events, ElementsAre(Event{kExtra, 0, extra}));
}

TEST_P(Seeded, AStillLeaderIsToldFromALoss) {
  const Video programme = film(80);
  const int lost = between(0, 5);
  Video source = encode(Video(between(50, 200), film(1)[0]), 1);
  source.resize(source.size() + 25);
  const int leader = static_cast<int>(source.size());
  source.insert(source.end(), programme.begin(), programme.end());
  const Alignment found = align_frames(source, count(0, leader + 80), count(leader + lost, leader + 80));
  std::vector<Event> events = {{kMissing, 0, leader, true}};
  if (lost > 0) events.push_back({kMissing, leader, lost});
  EXPECT_EQ(found.events, events);
}

TEST_P(Seeded, WrongClocksPairInOrder) {
  const Video source = film(between(60, 300));
  Track paused = track_of(source);
  for (int64_t frame = between(5, 40); frame < paused.size(); ++frame) paused.times[frame] += 9 * kStep;
  for (const Track& reference : {track_of(source, 41'708), track_of(source, 20'000), paused}) {
    const Alignment found = align(reference, track_of(encode(source)));
    EXPECT_EQ(found.map, (Map{{{0, 0}}, reference.size()}));
    EXPECT_TRUE(found.in_order);
    EXPECT_THAT(found.events, IsEmpty());
  }
}

TEST_P(Seeded, AHalfRateEncodeIsFoundAndHeld) {
  const Video source = film(400);
  const int first = between(3, 200);
  Frames halved = count(0, 50);
  for (int& frame : halved) frame = first + 2 * frame;
  const Alignment found = align(track_of(source), track_of(encode(pick(source, halved)), 2 * kStep));
  Frames held = count(0, 100);
  for (int& frame : held) frame /= 2;
  EXPECT_EQ(frames_of(found.map), held);
  EXPECT_THAT(found.events, ElementsAre(Event{kMissing, 0, first}));
}

TEST_P(Seeded, AHigherRateGivesEachFrameItsOwnPicture) {
  const Video source = film(200);
  Frames repeated = count(0, 250);
  for (int& frame : repeated) frame = (4 * frame + 2) / 5;
  const Alignment found = align(track_of(source), track_of(encode(pick(source, repeated)), kStep * 4 / 5));
  for (int frame = 0; frame < 200; ++frame) EXPECT_EQ(repeated[found.map[frame]], frame);
  EXPECT_THAT(found.events, IsEmpty());
}

// The motion is so slight beside the noise that hardly a frame can be placed by itself.
TEST_P(Seeded, FramesTooAlikeToPlaceFollowTheCadence) {
  const Video source = film(700, 8);
  for (const int64_t step : {38'361, 32'000, 16'667, 48'000}) {
    Frames nearest = count(0, static_cast<int>(699 * kStep / step));
    for (int& frame : nearest) frame = static_cast<int>((frame * step + step / 2) / kStep);
    const Alignment found = align(track_of(source), track_of(encode(pick(source, nearest), 12), step));
    ASSERT_TRUE(found.moves()) << step;
    const auto is_wrong = [&](int frame) { return nearest[found.map[frame]] != frame; };
    // Where the phase meets a frame's time almost exactly, the frame has only itself to go by.
    EXPECT_LE(std::ranges::count_if(nearest, is_wrong), step == 38'361 ? 7 : 0) << step;
    EXPECT_THAT(found.events, IsEmpty()) << step;
  }
}

TEST_P(Seeded, AStarvedEncodeAtHalfTheRateKeepsItsPairs) {
  const Video source = film(200, between(2, 60));
  Frames halved = count(0, 100);
  for (int& frame : halved) frame *= 2;
  const Video starved = pick(encode(source, between(20, 80), between(50, 90)), halved);
  EXPECT_FALSE(align(track_of(source), track_of(starved, 2 * kStep)).moves());
}

// FFmpeg's -r keeps every frame until its pictures lag by over a step.
TEST_P(Seeded, ALowerRateMayKeepAllOfItsFirstFrames) {
  const Video source = film(400);
  for (const int first : {0, between(1, 4), between(5, 200)}) {
    for (const auto& [ratio, lag] : {std::pair(2, 3), {3, 4}, {4, 5}}) {
      Frames kept = count(0, 40);
      for (int& frame : kept) frame = first + std::max(frame, ratio * frame - lag);
      const Alignment found = align(track_of(source), track_of(encode(pick(source, kept)), ratio * kStep));
      EXPECT_EQ(found.map.first(), first);
      for (int frame = 0; frame < 40; ++frame) EXPECT_EQ(found.map[kept[frame]], frame);
      EXPECT_EQ(found.events, std::vector(first > 0 ? 1 : 0, Event{kMissing, 0, first}));
    }
  }
}

TEST_P(Seeded, ALossAtAHigherRateChangesThePhase) {
  const Video source = film(300);
  const int first = between(50, 250);
  const int lost = between(5, 20);
  Frames repeated = count(0, (300 - lost) * 5 / 4 - 1);
  for (int& frame : repeated) {
    frame = (4 * frame + 2) / 5;
    if (frame >= first) frame += lost;
  }
  const Alignment found = align(track_of(source), track_of(encode(pick(source, repeated)), kStep * 4 / 5));
  for (const int frame : repeated) EXPECT_EQ(repeated[found.map[frame]], frame);
}

TEST_P(Seeded, ASlipWithinTheCadenceChangesItsPhase) {
  const Video source = film(200, 16);
  Frames repeated = count(0, 249);
  for (int& frame : repeated) frame = (4 * frame + 2) / 5;
  repeated.erase(repeated.begin() + between(30, 220));
  const Alignment found = align(track_of(source), track_of(encode(pick(source, repeated), 8), kStep * 4 / 5));
  // The frame at the slip has only itself to go by.
  EXPECT_LE(std::ranges::count_if(repeated, [&](int frame) { return repeated[found.map[frame]] != frame; }),
            1);
}

TEST_P(Seeded, ALongHeadInWholeMillisecondsIsNoEvent) {
  const Video source = film(200);
  Frames kept = count(0, 190);
  for (int& frame : kept) frame = std::max(frame, (25 * frame - 28) / 24);
  Track distorted = track_of(encode(pick(source, kept)), 41'667);
  for (int64_t& time : distorted.times) time = (time + 500) / 1000 * 1000;
  EXPECT_THAT(align(track_of(source), distorted).events, IsEmpty());
}

TEST_P(Seeded, AnUnevenHeadHidesNoLoss) {
  const int lost = between(15, 35);
  Frames kept = count(0, 50);
  for (int& frame : kept) frame = std::max(frame, 2 * (frame < lost ? frame : frame + 1) - 3);
  const Video source = film(120);
  EXPECT_THAT(align(track_of(source), track_of(encode(pick(source, kept)), 2 * kStep)).events,
              ElementsAre(Event{kMissing, kept[lost] - 2, 2}));
}

// An encoder refines a picture that stays, so a later copy may be the best.
TEST_P(Seeded, CopiesThatFillAPauseAreNoEvent) {
  const Video source = film(120);
  const int pause = between(30, 80);
  Track reference = track_of(source);
  for (int frame = pause + 1; frame < 120; ++frame) reference.times[frame] += 6 * kStep;
  Frames nearest = count(0, 100);
  for (int& frame : nearest) {
    frame = (5 * frame + 2) / 4;
    frame -= std::clamp(frame - pause, 0, 6);
  }
  Video encoded = encode(pick(source, nearest));
  encoded[std::ranges::upper_bound(nearest, pause) - nearest.begin() - 2] = source[pause];
  EXPECT_THAT(align(reference, track_of(encoded, kStep * 5 / 4)).events, IsEmpty());
}

TEST_P(Seeded, AChangeOfRateLosesNothing) {
  const Video source = film(1200);
  const int64_t step = kStep + std::array{40, 1'667, 10'000}[GetParam() % 3];
  Frames nearest = count(0, static_cast<int>(1195 * kStep / step));
  const int phase = between(1, 30'000);
  for (int& frame : nearest) frame = static_cast<int>((frame * step + phase) / kStep);
  const Alignment found = align(track_of(source), track_of(encode(pick(source, nearest)), step));
  EXPECT_THAT(found.events, IsEmpty());
}

TEST_P(Seeded, VideosWithoutTimesAreAligned) {
  const Video source = film(60);
  const Alignment found =
      align(track_of(source), track_of(encode(pick(source, count(0, 20) + count(21, 60))), 0));
  EXPECT_THAT(found.events, ElementsAre(Event{kMissing, 20, 1}));
}

TEST_P(Seeded, ASearchThatFindsNothingSaysSo) {
  const Alignment found = align(track_of(film(100)), track_of(film(100)));
  EXPECT_FALSE(found.moves());
  EXPECT_EQ(found.unmatched, 0);
}

// Its shots are those of a short film, each time with their cells in another order.
class LongTitle : public Seeded {};

TEST_P(LongTitle, AMinuteIsFoundInThreeHours) {
  constexpr int kMinute = 60 * 25;
  const Video minute = film(kMinute);
  const int first = between(90, 178) * kMinute + between(0, kMinute);
  std::vector<int> order = count(0, Print::kCells);
  Track reference;
  Video capture;
  for (int frame = 0; frame < 180 * kMinute; ++frame) {
    if (frame % kMinute == 0) std::ranges::shuffle(order, random_);
    Print::Cells cells;
    std::ranges::transform(order, cells.begin(),
                           [from = minute[frame % kMinute].data()](int i) { return from[i]; });
    reference.add(Print(cells), frame / 25.0);
    if (frame >= first && frame < first + kMinute) capture.push_back(cells);
  }
  EXPECT_EQ(align(reference, track_of(encode(capture))).map, (Map{{{first, -first}}, first + kMinute}));
}

INSTANTIATE_TEST_SUITE_P(Alignment, LongTitle, ::testing::Values(1));
INSTANTIATE_TEST_SUITE_P(Alignment, Seeded, ::testing::Range(0, kSeeds));

TEST(Track, TakesUnder256BytesForAFrame) { EXPECT_LE(sizeof(Print) + sizeof(int64_t), 208); }

}  // namespace
}  // namespace isobit::align
