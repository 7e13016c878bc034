// Joins the results of a set's stills, each of which was scored by itself, into one.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "score/report.h"

namespace isobit::score {

class Gallery {
 public:
  explicit Gallery(std::string path) { result_.path = std::move(path); }

  const std::string& path() const { return result_.path; }
  // Why it has no scores, or "". The first cause stays.
  const std::string& error() const { return result_.error; }
  void fail(const std::string& cause);

  // The set has no still for the reference with that number and path. The numbers ascend.
  void miss(int64_t number, const std::string& reference);
  // The set has a still that no reference is for.
  void pass_over(const std::string& still) { extra_.see(still); }
  // Takes one of the results of `report`, which is of the reference with that number. The numbers ascend.
  void add(int64_t number, const Report& report, Result one);

  // After the last add(). It may fail.
  void finish();
  Result take() { return std::move(result_); }

 private:
  // The stills that one thing is true of.
  struct Mentions {
    void see(const std::string& path);
    // Such as "a.png and 2 more".
    std::string describe() const;

    size_t count = 0;
    std::string first;
  };
  using Lines = std::vector<std::pair<std::string, Mentions>>;

  static void mention(Lines& lines, const std::vector<std::string>& more, const std::string& path);
  std::vector<std::string> describe(const Lines& lines) const;
  void add_scores(metrics::Scores scores);

  Result result_;
  Mentions missing_;
  Mentions extra_;
  Lines conversions_;
  Lines notes_;
  std::array<Lines, kTopics> findings_;
};

}  // namespace isobit::score
