// A made-up /sys and /proc for the meter.
#pragma once

#include <filesystem>
#include <string>

#include "base/files.h"
#include "meter/meter.h"
#include "support/support.h"

namespace isobit::test {

class MeterTest : public testing::Test {
 protected:
  static constexpr int kOurPid = 40;

  MeterTest() {
    std::filesystem::create_directories(folder_ / "proc/40");
    std::filesystem::create_directory_symlink("40", folder_ / "proc/self");
  }

  void put(const std::string& name, const std::string& contents) const {
    std::filesystem::create_directories((folder_ / name).parent_path());
    write_file(folder_ / name, contents + "\n");
  }

  TemporaryFolder folder_;
  meter::System system_{.sys = folder_ / "sys",
                        .proc = folder_ / "proc",
                        .nvml = folder_ / "no-nvml.so",
                        .pid = kOurPid,
                        .sample_period = std::chrono::milliseconds(2),
                        .patience = std::chrono::seconds(30)};
};

}  // namespace isobit::test
