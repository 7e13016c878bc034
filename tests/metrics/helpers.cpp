#include "helpers.h"

#include <algorithm>

namespace isobit::test {

Table collect(const metrics::Suite& suite, const Format& format, const KernelSums& sums, size_t first,
              size_t end) {
  metrics::Collector collector(suite.for_video(format));
  const size_t frames = sums[0].size() / suite.kernels()[0]->row_words(format);
  for (size_t frame = 0; frame < frames; ++frame) {
    for (size_t i = 0; i < sums.size(); ++i) {
      const size_t words = suite.kernels()[i]->row_words(format);
      collector.add(i, std::span(sums[i]).subspan(frame * words, words));
    }
  }
  static ThreadPool threads(2);
  const metrics::Scores scores = std::move(collector).finish(first, std::min(end, frames), threads);
  Table table;
  for (const auto& [name, values] : scores.series) EXPECT_TRUE(table.emplace(name, values).second) << name;
  for (const auto& [name, value] : scores.aggregates) table[name] = {value};
  return table;
}

Table score(const metrics::Suite& suite, const kernels::Clip& clip) {
  KernelSums sums;
  for (const auto& kernel : suite.kernels()) sums.push_back(kernels::run_reference(*kernel, clip));
  return collect(suite, clip.format(), sums);
}

Table score_metrics(const std::vector<std::string>& metrics, const kernels::Clip& clip) {
  return score(metrics::Suite({{}, metrics}), clip);
}

kernels::Clip painted_clip(const Format& format, int frames, kernels::Pattern pattern) {
  FramePool pool(format);
  return kernels::paint_clip(pattern, 1, frames, 1, [&] { return pool.take(); });
}

std::vector<std::string> names_of(const Table& table) {
  std::vector<std::string> names;
  for (const auto& entry : table) names.push_back(entry.first);
  return names;
}

std::vector<std::string> kernel_names(const metrics::Suite& suite) {
  std::vector<std::string> names;
  for (const auto& kernel : suite.kernels()) names.emplace_back(kernel->name());
  return names;
}

std::string svm_json(double gamma, double rho, const std::vector<std::string>& vectors) {
  std::string text = fmt::format(R"("svm_type nu_svr\nkernel_type rbf\ngamma {}\nnr_class 2\n)", gamma);
  text += fmt::format(R"(total_sv {}\nrho {}\nSV\n)", vectors.size(), rho);
  for (const std::string& vector : vectors) text += vector + R"( \r\n)";
  return text + '"';
}

std::string model_json(const Members& changes) {
  Members members = changes;
  members.insert({{"model_type", R"("LIBSVMNUSVR")"},
                  {"feature_names", R"(["psnr_y"])"},
                  {"norm_type", R"("none")"},
                  {"model", svm_json(1, -50)}});
  std::string text = R"({"param_dict": {"C": [4]}, "model_dict": {"feature_dict": {}, "unknown": null)";
  for (const auto& [name, value] : members) text += fmt::format(",\r\n\t\"{}\" : {}", name, value);
  return text + "}}";
}

std::string collection_json(const std::vector<double>& scores, Members changes) {
  changes.emplace("model_type", R"("BOOTSTRAP_LIBSVMNUSVR")");
  std::string text = R"({"note": 0)";
  for (size_t i = 0; i < scores.size(); ++i) {
    changes["model"] = svm_json(1, -scores[i]);
    text += fmt::format(", \"{}\": {}", i, model_json(changes));
  }
  return text + "}";
}

}  // namespace isobit::test
