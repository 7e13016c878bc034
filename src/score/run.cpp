#include "score/run.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/ranges.h>

namespace isobit::score {

Run::Run(RunOptions options) : options_(std::move(options)) {
  if (options_.session != nullptr) return;
  ThreadPool& pool = options_.placing.home().threads(options_.threads);
  options_.session = &own_session_.emplace(options_.fabric, options_.placing, pool);
}

void Run::notify(const std::vector<std::string>& lines) const {
  if (options_.notice) std::ranges::for_each(lines, options_.notice);
}

Scorer& Run::add(const std::vector<metrics::Suite>& suites, Probe probe) {
  if (std::exchange(choices_, suites.front().choices()).empty()) notify(choices_);
  return scorers_.emplace_back(suites, options_.subsample, threads(), std::move(probe));
}

void Run::start(plan::Workload workload) {
  workload.subsample = options_.subsample;
  for (const Scorer& scorer : scorers_) std::ranges::copy(scorer.parts(), std::back_inserter(workload.parts));
  place(placer_.emplace(session(), std::move(workload)).start());
  notify(session().take_notices());
}

void Run::place(const std::vector<engine::Placement>& placements) {
  std::span<const engine::Placement> rest = placements;
  for (Scorer& scorer : scorers_) {
    scorer.place(rest);
    rest = rest.subspan(scorer.parts().size());
  }
}

bool Run::move_if_due() {
  engine::CpuTime spent;
  for (const Scorer& scorer : scorers_) {
    for (const View& view : scorer.views()) {
      const engine::CpuTime& own = view.engine().cpu_time();
      spent = {spent.seconds + own.seconds, std::max(spent.frames, own.frames)};
    }
  }
  if (!placer_->should_move(spent)) return false;
  for (Scorer& scorer : scorers_) scorer.drain();
  place(placer_->move());
  return true;
}

RunInfo Run::describe() const {
  RunInfo info;
  std::map<std::string, std::set<std::string>> steps;
  for (const Scorer& scorer : scorers_) {
    for (const View& view : scorer.views()) {
      info.host_copies += static_cast<int64_t>(view.engine().host_copies());
      for (const auto& [step, fabrics] : view.engine().steps())
        steps[step].insert(fabrics.begin(), fabrics.end());
      for (const std::string& fallback : view.engine().fallbacks()) {
        if (std::ranges::count(info.fallbacks, fallback) == 0) info.fallbacks.push_back(fallback);
      }
    }
  }
  for (const auto& [step, fabrics] : steps) info.steps[step] = fmt::format("{}", fmt::join(fabrics, "+"));
  return info;
}

RunInfo Run::finish_pass() {
  placer_->finish();
  notify(session().take_notices());
  return describe();
}

RunInfo Run::finish() {
  RunInfo info = finish_pass();
  conclude(info);
  return info;
}

void Run::conclude(RunInfo& info) {
  if (own_session_) info.account = own_session_->close();
  info.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Run::clear() {
  placer_.reset();
  for (const Scorer& scorer : scorers_) {
    if (std::ranges::any_of(scorer.views(), &View::lost_device)) session().give_up_devices();
  }
  scorers_.clear();
}

}  // namespace isobit::score
