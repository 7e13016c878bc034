#include <memory>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.h"
#include "base/printable.h"
#include "cli/commands.h"
#include "metrics/model_store.h"
#include "report/table.h"

namespace isobit::cli {
namespace {

using metrics::ModelStatus;

void list() {
  std::vector<report::Row> rows = {{"model", "short names", "state"}};
  for (const ModelStatus& model : metrics::ModelStore::standard().list()) {
    const std::string place = model.place == ModelStatus::kBuiltIn  ? "built in"
                              : model.place == ModelStatus::kFolder ? model.path.string()
                                                                    : "missing";
    rows.push_back({model.name, fmt::format("{}", fmt::join(model.short_names, ", ")), place});
  }
  write_file("-", report::format_table(rows, "<<<"));
}

void add(const std::vector<std::string>& arguments, bool force) {
  const metrics::ModelStore store = metrics::ModelStore::standard();
  const std::vector<std::string> added =
      store.add(std::vector<std::filesystem::path>(arguments.begin(), arguments.end()), force);
  write_file(
      "-", fmt::format("added to {}: {}\n", printable(store.user_folder().string()), fmt::join(added, ", ")));
}

void fetch(const std::string& mirror, bool force) {
  const metrics::ModelStore store = metrics::ModelStore::standard();
  const size_t count = store.fetch(mirror, force).size();
  write_file("-", count == 0 ? "every model is installed already\n"
                             : fmt::format("added {} to {}\n",
                                           count == 1 ? "1 model" : fmt::format("{} models", count),
                                           printable(store.user_folder().string())));
}

}  // namespace

void add_models(Command root) {
  const Command models = root.subcommand("models", "List Netflix's VMAF models, or get them");
  models.on_run(list);
  models.subcommand("list", "List them, and where each is found (the default)").on_run(list);
  const Command adder = models.subcommand("add", "Check models' hashes, and copy them to your data folder");
  const auto paths = std::make_shared<std::vector<std::string>>();
  adder.list("PATH", *paths, "Model files, or folders that hold some");
  const auto force = std::make_shared<bool>();
  declare_force(adder, *force);
  adder.on_run([paths, force] { add(*paths, *force); });
  const Command fetcher =
      models.subcommand("fetch", "Download the missing ones to your data folder, and check their hashes");
  const auto mirror = std::make_shared<std::string>();
  fetcher.text("--from", *mirror, "The URL of a mirror of Netflix's repository");
  declare_force(fetcher, *force);
  fetcher.on_run([mirror, force] { fetch(*mirror, *force); });
}

}  // namespace isobit::cli
