// Gives a run's scores to the caller's callback, one frame of one video at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <isobit/options.h>

#include "api/boundary.h"
#include "score/report.h"

namespace isobit::library {

using RowSink = std::function<void(const isobit_row&)>;

class Rows {
 public:
  // The paths are those of the distorted videos.
  Rows(std::vector<std::string> paths, RowSink sink);

  // Every row lists the series of all the videos, so each video is announced before the first row.
  void announce(size_t video, const std::vector<metrics::Series>& series);
  // It passes over a frame that has been given already, and a video that has not been announced.
  void give(const score::Result& rows);
  // Gives the rows that are left.
  void finish(const score::Report& report);

 private:
  std::vector<std::string> paths_;
  RowSink sink_;
  std::map<size_t, int64_t> next_frames_;  // By announced video.
  std::vector<std::string> names_;
  std::optional<StringList> listed_;  // The names, from the first row on.
};

}  // namespace isobit::library
