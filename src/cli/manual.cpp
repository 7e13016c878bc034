// `isobit manual` and `isobit completion`, and the manual page.
#include <memory>
#include <string>
#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.h"
#include "base/version.h"
#include "cli/commands.h"
#include "cli/outline.h"

namespace isobit::cli {
namespace {

constexpr std::string_view kClosingSections = R"(.SH EXIT STATUS
0 when done, 1 for bad input or a failed check, and 2 for bad usage.
Results go to standard output; progress, warnings and errors go to standard error.
.SH ENVIRONMENT
.TP
.B ISOBIT_MODEL_DIR
A folder of VMAF models that are not built in.
.TP
.B XDG_DATA_HOME
Holds isobit/models, where \fBisobit models add\fR and \fBfetch\fR put models.
.TP
.B XDG_CACHE_HOME
Holds isobit, where what is known of each GPU is kept. It may be removed.
.SH EXAMPLES
.nf
isobit score source.y4m 1080p.mp4 720p.mp4
isobit score source.mov encode.mkv \-\-model v1 \-\-json scores.json
.fi
.SH SEE ALSO
The full manual is installed in share/doc/isobit.
)";

// Text that roff prints as it is, even at the start of a line.
std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    const std::string_view plain(&c, 1);
    escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '`' ? "\\(ga" : c == '\n' ? " " : plain;
  }
  return escaped;
}

std::string usage(const Outline& command) {
  std::string line;
  for (const Outline::Argument& argument : command.positionals) {
    const std::string word = argument.names.front() + (argument.repeats ? "..." : "");
    line += argument.required ? " " + word : " [" + word + "]";
  }
  return line;
}

void describe(const Outline& command, const std::string& path, std::string& page) {
  page += fmt::format(".SS \"{}\"\n{}.\n", roff(path + usage(command)), roff(command.help));
  for (const Outline::Argument& argument : command.positionals)
    page += fmt::format(".TP\n\\fI{}\\fR\n{}.\n", roff(argument.names.front()), roff(argument.help));
  for (const Outline::Argument& flag : command.flags) {
    if (flag.names.back() == "--help") continue;
    page +=
        fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}.\n", roff(fmt::format("{}", fmt::join(flag.names, ", "))),
                    roff(flag.value), roff(flag.help));
  }
  for (const Outline& inner : command.commands) describe(inner, path + " " + inner.name, page);
}

}  // namespace

std::string manual_page(const Outline& program) {
  std::string page = fmt::format(R"(.TH ISOBIT 1 "" "isobit {}" "User Commands"
.nh
.ad l
.SH NAME
isobit \- score video quality
.SH SYNOPSIS
\fBisobit\fR \fICOMMAND\fR [\fIARGUMENT\fR...] [\fIOPTION\fR...]
.br
\fBisobit\fR \fB\-\-version\fR
.SH DESCRIPTION
{}
Every command takes \fB\-\-help\fR.
.SH COMMANDS
)",
                                 version(), roff(program.help));
  for (const Outline& command : program.commands) describe(command, "isobit " + command.name, page);
  return page.append(kClosingSections);
}

void add_manual(Command root) {
  root.subcommand("manual", "Print the manual page, for `man -l -`").on_run([root] {
    write_file("-", manual_page(root.outline()));
  });
  const Command completion = root.subcommand("completion", "Print a shell's completion script");
  const auto shell = std::make_shared<std::string>();
  completion.choice("SHELL", *shell, {"bash", "zsh"}, "bash or zsh");
  completion.on_run([root, shell] {
    write_file("-", *shell == "bash" ? bash_completion(root.outline()) : zsh_completion(root.outline()));
  });
}

}  // namespace isobit::cli
