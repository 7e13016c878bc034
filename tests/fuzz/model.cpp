// A model file that is read predicts, and both command lines take it or refuse it.
#include "metrics/model.h"

#include "base/error.h"
#include "compat/messages.h"
#include "compat/model.h"
#include "fuzz/memory_file.h"
#include "fuzz/target.h"
#include "metrics/suite.h"

namespace isobit::fuzz {
namespace {

void predict(const metrics::Model& model, double feature) {
  std::vector<double> raw;
  raw.reserve(model.members.size());
  for (const metrics::Predictor& member : model.members)
    raw.push_back(member.raw_score(std::vector(member.inputs.size(), feature)));
  std::vector<double> scores(model.series_endings().size());
  model.final_scores(raw, scores);
}

bool run(std::string_view input) {
  metrics::Model model;
  if (!succeeds<InputError>([&] { model = metrics::parse_model(input, "input"); })) return false;
  for (const double feature : {0.0, 0.9, 60.0}) predict(model, feature);
  const MemoryFile file = MemoryFile::regular(input);
  compat::set_level(compat::Level::kError);
  succeeds<InputError>([&] { const compat::Model lenient({.source = file.path(), .is_path = true}); });
  return succeeds<Error>([&] { const metrics::Suite suite({{file.path() + ":enable_transform"}, {}}); });
}

// `members` name two features.
std::string predictor(std::string_view type, std::string_view members) {
  constexpr const char* kSvm = R"(svm_type nu_svr\nkernel_type rbf\ngamma 0.04\nnr_class 2\ntotal_sv 2\n)"
                               R"(rho -1.5\nSV\n4 1:0.5 2:0.25 \n-3.5 2:1e-3 \n)";
  return fmt::format(
      R"({{"param_dict": {{"C": 4}}, "model_dict": {{"model_type": "{}", "model": "{}", {}}}}})", type, kSvm,
      members);
}

Seeds seeds() {
  constexpr const char* kPlain = R"("feature_names": ["psnr_y", "float_ssim"], "norm_type": "none")";
  constexpr const char* kVersion0 = R"(
      "feature_names": ["VMAF_integer_feature_adm2_score", "VMAF_integer_feature_vif_scale0_score"],
      "feature_opts_dicts": [{"adm_enhn_gain_limit": 1.0}, {"vif_enhn_gain_limit": "1", "debug": true}],
      "norm_type": "linear_rescale", "slopes": [0.01, 2.8, 1], "intercepts": [-0.3, -1.8, 0], "score_clip": [0, 100],
      "score_transform": {"p0": 1.7, "p1": 1.7, "p2": -0.007, "out_gte_in": "true"})";
  constexpr const char* kVersion1 = R"(
      "feature_names": ["VMAF_integer_feature_adm3_score", "Speed_chroma_feature_speed_chroma_uv_score"],
      "feature_opts_dicts": [{"adm_csf_mode": 2, "adm_norm_view_dist": 3}, {"speed_prescale_method": "bilinear"}],
      "norm_type": "none", "chroma_correction_parameter": 120,
      "score_transform": {"enabled": true, "knots": [[0, 0], [50, 60], [100, 100]], "out_lte_in": false})";
  Seeds all;
  for (const char* members : {kPlain, kVersion0, kVersion1}) all.push_back(predictor("LIBSVMNUSVR", members));
  all.push_back(fmt::format(R"({{"0": {0}, "1": {1}, "2": {0}, "3": {0}}})",
                            predictor("BOOTSTRAP_LIBSVMNUSVR", kPlain),
                            predictor("BOOTSTRAP_LIBSVMNUSVR", kVersion0)));
  return all;
}

}  // namespace

const Target kModel = {"model", seeds, run};

}  // namespace isobit::fuzz
