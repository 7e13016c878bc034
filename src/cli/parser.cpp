#include "cli/parser.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include <CLI/CLI.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/version.h"
#include "cli/outline.h"

namespace isobit::cli {
namespace {

// CLI11 splits an argument like "[a,b]" into a list, so such a file name passes through it behind a zero
// byte, which no argument can hold.
std::string shielded(const std::string& argument) {
  return argument.starts_with('[') ? '\0' + argument : argument;
}

// Values are taken as text, since CLI11's own conversions read "010" as octal.
CLI::Option* add(CLI::App& app, const std::string& name, const std::string& help,
                 std::function<void(const std::string&)> take) {
  const bool optional = name.front() == '[';
  CLI::Option* option = app.add_option(
      optional ? name.substr(1, name.size() - 2) : name,
      [take = std::move(take)](const CLI::results_t& values) {
        for (const std::string& value : values) take(value.substr(value.starts_with('\0') ? 1 : 0));
        return true;
      },
      help);
  return option->required(name.front() != '-' && !optional)->type_name(name.front() == '-' ? "TEXT" : "");
}

template <class T>
void add_number(CLI::App& app, const std::string& name, T& target, T least, T most, const std::string& help) {
  add(app, name, help, [=, &target](const std::string& text) {
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), target);
    if (error != std::errc() || stop != text.data() + text.size() || !(target >= least && target <= most)) {
      throw UsageError("{} {}: expected a {}number from {} to {}", name, text,
                       std::is_integral_v<T> ? "whole " : "", least, most);
    }
  })->type_name("N");
}

// CLI11 shows a check's choices as "TEXT:{a,b}".
std::string shown_value(const CLI::Option& option) {
  if (option.get_items_expected_max() == 0) return "";
  std::string shown = option.get_type_name();
  const size_t brace = shown.find('{');
  if (brace == std::string::npos) return shown.empty() ? "TEXT" : shown;
  std::ranges::replace(shown, ',', '|');
  return shown.substr(brace + 1, shown.rfind('}') - brace - 1);
}

}  // namespace

Command Command::subcommand(const std::string& name, const std::string& help) const {
  return Command(*app_->add_subcommand(name, help)->require_subcommand(0, 1));
}

void Command::on_run(std::function<void()> action) const {
  app_->final_callback([app = app_, action = std::move(action)] {
    if (app->get_subcommands().empty()) action();
  });
}

void Command::listing(const std::string& name, std::function<std::string()> make,
                      const std::string& help) const {
  const auto print = [make = std::move(make)] {
    write_file("-", make());
    throw CLI::Success();
  };
  app_->add_flag_callback(name, print, help);
}

void Command::text(const std::string& name, std::string& target, const std::string& help) const {
  add(*app_, name, help, [name, &target](const std::string& value) {
    if (value.empty()) throw UsageError("{} is empty", name);
    target = value;
  });
}

void Command::choice(const std::string& name, std::string& target, const std::vector<std::string>& choices,
                     const std::string& help) const {
  add(*app_, name, help, [&target](const std::string& value) {
    target = value;
  })->check(CLI::IsMember(choices));
}

void Command::list(const std::string& name, std::vector<std::string>& target, const std::string& help) const {
  CLI::Option* option = add(*app_, name, help, [name, &target](const std::string& value) {
    if (value.empty()) throw UsageError("{} is empty", name);
    target.push_back(value);
  });
  if (name.front() == '-') {
    option->take_all();
  } else {
    option->expected(1, -1)->allow_extra_args();
  }
}

void Command::each(const std::string& name, const std::string& shown, bool repeats,
                   std::function<void(const std::string&)> take, const std::string& help) const {
  CLI::Option* option = add(*app_, name, help, std::move(take))->type_name(shown);
  if (repeats) option->take_all();
}

void Command::flag(const std::string& name, bool& target, const std::string& help) const {
  app_->add_flag_callback(
      name, [&target] { target = true; }, help);
}

void Command::integer(const std::string& name, int& target, int least, int most,
                      const std::string& help) const {
  add_number(*app_, name, target, least, most, help);
}

void Command::real(const std::string& name, double& target, double least, double most,
                   const std::string& help) const {
  add_number(*app_, name, target, least, most, help);
}

Outline Command::outline() const {
  Outline outline;
  outline.name = app_->get_name();
  outline.help = app_->get_description();
  for (const CLI::Option* option : std::as_const(*app_).get_options()) {
    Outline::Argument argument = {{},
                                  shown_value(*option),
                                  option->get_description(),
                                  option->get_required(),
                                  option->get_expected_max() > 1 ||
                                      option->get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll};
    for (const std::string& name : option->get_snames()) argument.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) argument.names.push_back("--" + name);
    if (option->get_positional()) argument.names = {option->get_name(true)};
    (option->get_positional() ? outline.positionals : outline.flags).push_back(argument);
  }
  for (CLI::App* command : app_->get_subcommands([](CLI::App*) { return true; }))
    outline.commands.push_back(Command(*command).outline());
  return outline;
}

void parse_and_run(int argc, const char* const* argv, const std::function<void(Command)>& declare) {
  CLI::App app("Scores video quality, with the same bits on every CPU and GPU.", "isobit");
  app.set_version_flag("--version", fmt::format("isobit {}", version()));
  app.require_subcommand(0, 1);
  const Command root(app);
  root.on_run([] { throw UsageError("no command given; `isobit --help` lists them"); });
  declare(root);
  try {
    std::vector<std::string> reversed;
    for (int i = argc - 1; i > 0; --i) reversed.push_back(shielded(argv[i]));
    app.parse(reversed);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    write_file("-", text.str());
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}", error.what());
  }
}

}  // namespace isobit::cli
