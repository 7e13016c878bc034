// Does one job through the C library, for features.py.
//
//   call score|merge|compare|encode|ladder|pack|verify|unpack [--NAME=VALUE...] PATH... [-- FFMPEG_OPTION...]
#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include <isobit/isobit.hpp>

namespace {

namespace api = isobit::api;

struct Call {
  std::string verb;
  std::multimap<std::string, std::string> values{};
  std::vector<const char*> paths{};
  std::vector<const char*> arguments{};

  // "" if it was not given.
  std::string take(const std::string& name) {
    const auto node = values.extract(name);
    return node ? node.mapped() : "";
  }
};

void run_on_package(const Call& call) {
  std::vector<isobit_setting> settings;
  settings.reserve(call.values.size());
  for (const auto& [name, value] : call.values) settings.push_back({name.c_str(), value.c_str()});
  const auto function = call.verb == "pack"     ? isobit_pack
                        : call.verb == "verify" ? isobit_verify
                                                : isobit_unpack;
  isobit_outcome* outcome = nullptr;
  api::check(function(nullptr, call.paths.at(0), settings.data(), settings.size(), &outcome));
  isobit_outcome_release(outcome);
}

void run(Call call) {
  if (call.verb == "pack" || call.verb == "verify" || call.verb == "unpack") return run_on_package(call);
  std::map<std::string, std::string> outputs;
  for (const char* form : {"json", "csv", "html"}) outputs[form] = call.take(form);
  const std::string output = call.take("output");
  const std::string target = call.take("target");
  api::Options options;
  for (const auto& [name, value] : call.values) options.set(name, value);
  const char* const first = call.paths.at(0);
  const char* const* const others = call.paths.data() + 1;
  isobit_report* made = nullptr;
  if (call.verb == "compare") {
    isobit_comparison* comparison = nullptr;
    api::check(isobit_compare_reports(options.get(), first, others, call.paths.size() - 1, &comparison));
    return isobit_comparison_release(comparison);
  }
  if (call.verb == "score") {
    api::check(isobit_score_files(options.get(), first, others, call.paths.size() - 1, &made));
  } else if (call.verb == "merge") {
    api::check(isobit_merge_reports(options.get(), call.paths.data(), call.paths.size(), &made));
  } else {
    auto desc = api::sized<isobit_encode_desc>();
    desc.source = first;
    desc.output = output.c_str();
    desc.target = target.c_str();
    desc.arguments = call.arguments.data();
    desc.argument_count = call.arguments.size();
    api::check((call.verb == "encode" ? isobit_encode : isobit_ladder)(options.get(), &desc, &made));
  }
  const api::Report report(made);
  for (const auto& [form, path] : outputs) {
    if (!path.empty()) report.write(form, path);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  Call call{argc > 1 ? argv[1] : ""};
  for (int i = 2; i < argc && call.arguments.empty(); ++i) {
    const std::string word = argv[i];
    if (word == "--") {
      call.arguments.assign(argv + i + 1, argv + argc);
    } else if (const size_t equals = word.find('='); word.starts_with("--")) {
      call.values.emplace(word.substr(2, equals - 2), word.substr(equals + 1));
    } else {
      call.paths.push_back(argv[i]);
    }
  }
  run(std::move(call));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "call: %s\n", error.what());
  return 1;
}
