// Exit status: 0 done, 1 bad input or a failed check, 2 bad usage.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include <isobit/isobit.hpp>

#include "base/error.h"
#include "base/shortage.h"
#include "cli/commands.h"
#include "cli/vmaf.h"

namespace {

// A closed standard stream would lend its number to the next file opened, and "-" would mean that file.
// /dev/null, opened the wrong way round, holds the number and still fails on use.
void hold_closed_streams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  using namespace isobit::cli;
  hold_closed_streams();
  // A closed pipe, or a limit on file sizes, is then an error like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (const auto status = run_if_vmaf(argc, argv)) return *status;
  isobit_take_ffmpeg_log();
  parse_and_run(argc, argv, [](Command root) {
    for (const auto add : {add_score, add_frames, add_merge, add_packages, add_bench, add_calibrate,
                           add_fabrics, add_models, add_wave, add_vmaf})
      add(root);
    add_manual(root);
  });
  return 0;
} catch (const isobit::UsageError& error) {
  isobit::cli::complain(error.what());
  return 2;
} catch (const isobit::api::Error& error) {
  isobit::cli::complain(error.what());
  return error.status() == ISOBIT_BAD_USAGE ? 2 : 1;
} catch (const std::exception& error) {
  isobit::cli::complain(isobit::explain(error));
  return 1;
}
