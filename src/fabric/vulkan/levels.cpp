#include "fabric/vulkan/levels.h"

#include <algorithm>
#include <tuple>

namespace isobit::fabric::vulkan {
namespace {

// So few leave most of a large GPU idle.
constexpr size_t kFewThreads = 1 << 14;

size_t threads_of(const Command& command) {
  if (command.kind != Command::kLaunch) return 0;
  return command.pipeline->threads * command.grid.x * command.grid.y * command.grid.z;
}

size_t length_of(const Command& command) {
  return threads_of(command) > 0 ? command.pipeline->instructions : 0;
}

bool waits_for(const Command& later, const Command& earlier) {
  return later.level > earlier.level && conflict(earlier, later);
}

// The longest launch of few threads would hold up all the others at its barrier. So the largest launch before
// it is put off to run beside it, unless it needs that one.
void hide_serial_launch(std::vector<Command>& commands) {
  const auto serial = std::ranges::max_element(
      commands, {}, [](const Command& one) { return threads_of(one) < kFewThreads ? length_of(one) : 0; });
  const auto large = std::ranges::max_element(commands, {}, [&](const Command& one) {
    return one.level < serial->level ? threads_of(one) * length_of(one) : 0;
  });
  if (large->level >= serial->level || threads_of(*large) < kFewThreads) return;
  std::vector<Command*> moved = {&*large};
  for (auto later = large + 1; later != commands.end(); ++later) {
    if (std::ranges::none_of(moved, [&](const Command* one) { return waits_for(*later, *one); })) continue;
    if (later == serial) return;
    moved.push_back(&*later);
  }
  const int delay = serial->level - large->level;
  for (Command* one : moved) one->level += delay;
}

}  // namespace

bool conflict(const Command& a, const Command& b) {
  for (size_t i = 0; i < a.regions.size(); ++i) {
    for (size_t j = 0; j < b.regions.size(); ++j) {
      if (a.regions[i].overlaps(b.regions[j]) && (a.writes(i) || b.writes(j))) return true;
    }
  }
  return false;
}

// Some devices pause between copies and launches, so each level keeps its kinds together, and the downloads
// that nothing waits for go last. Launches of few threads start first, since they take the longest for their
// size.
void arrange(std::vector<Command>& commands) {
  if (commands.empty()) return;
  hide_serial_launch(commands);
  const int last = std::ranges::max_element(commands, {}, &Command::level)->level;
  for (auto one = commands.begin(); one != commands.end(); ++one) {
    const auto waits = [&](const Command& later) { return waits_for(later, *one); };
    if (one->kind == Command::kDownload && std::none_of(one + 1, commands.end(), waits)) one->level = last;
  }
  std::ranges::stable_sort(commands, {}, [](const Command& one) {
    return std::tuple(one.level, one.kind, threads_of(one) >= kFewThreads);
  });
}

}  // namespace isobit::fabric::vulkan
