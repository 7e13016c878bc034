// Scores, and the log.
#include <array>
#include <limits>
#include <string>

#include "base/files.h"
#include "base/output_guard.h"
#include "compat/writers.h"
#include "handles.h"

using namespace isobit;
using namespace isobit::libvmaf;

namespace {

// Each by the C interface's value, less 1.
constexpr std::array kPoolings = {compat::Pooling::kMin, compat::Pooling::kMax, compat::Pooling::kMean,
                                  compat::Pooling::kHarmonicMean};
constexpr std::array kFormats = {compat::LogFormat::kXml, compat::LogFormat::kJson, compat::LogFormat::kCsv,
                                 compat::LogFormat::kSubtitles};

template <class Table>
auto meaning(const Table& table, unsigned value, const char* what) {
  if (value < 1 || value > table.size()) throw UsageError("there is no {} {}", what, value);
  return table[value - 1];
}

compat::Pooling pooling_of(VmafPoolingMethod method) { return meaning(kPoolings, method, "pooling method"); }
compat::Scorer& session_of(VmafContext* context) { return required(context, "the context")->scorer; }

}  // namespace

int vmaf_import_feature_score(VmafContext* vmaf, const char* feature_name, double value, unsigned index) {
  return guard([&] { session_of(vmaf).import(required(feature_name, "the feature's name"), index, value); });
}

int vmaf_score_at_index(VmafContext* vmaf, VmafModel* model, double* score, unsigned index) {
  return vmaf_score_pooled(vmaf, model, VMAF_POOL_METHOD_MEAN, score, index, index);
}

int vmaf_score_pooled(VmafContext* vmaf, VmafModel* model, VmafPoolingMethod pool_method, double* score,
                      unsigned index_low, unsigned index_high) {
  return guard([&] {
    double& result = *required(score, "the place for the score");
    // FFmpeg prints the score even after a failure.
    result = std::numeric_limits<double>::quiet_NaN();
    result = session_of(vmaf).pool_model(required(model, "the model")->model, pooling_of(pool_method),
                                         {index_low, index_high});
  });
}

int vmaf_score_at_index_model_collection(VmafContext* vmaf, VmafModelCollection* model_collection,
                                         VmafModelCollectionScore* score, unsigned index) {
  return vmaf_score_pooled_model_collection(vmaf, model_collection, VMAF_POOL_METHOD_MEAN, score, index,
                                            index);
}

int vmaf_score_pooled_model_collection(VmafContext* vmaf, VmafModelCollection* model_collection,
                                       VmafPoolingMethod pool_method, VmafModelCollectionScore* score,
                                       unsigned index_low, unsigned index_high) {
  return guard([&] {
    VmafModelCollectionScore& result = *required(score, "the place for the score");
    const compat::Interval pooled =
        session_of(vmaf).pool_collection(required(model_collection, "the collection")->model,
                                         pooling_of(pool_method), {index_low, index_high});
    result = {VMAF_MODEL_COLLECTION_SCORE_BOOTSTRAP,
              {pooled.bagging, pooled.deviation, {{pooled.low, pooled.high}}}};
  });
}

int vmaf_feature_score_at_index(VmafContext* vmaf, const char* feature_name, double* score, unsigned index) {
  return guard([&] {
    double& result = *required(score, "the place for the score");
    result = session_of(vmaf).feature(required(feature_name, "the feature's name"), index);
  });
}

int vmaf_feature_score_pooled(VmafContext* vmaf, const char* feature_name, VmafPoolingMethod pool_method,
                              double* score, unsigned index_low, unsigned index_high) {
  return guard([&] {
    double& result = *required(score, "the place for the score");
    result = session_of(vmaf).pool_feature(required(feature_name, "the feature's name"),
                                           pooling_of(pool_method), {index_low, index_high});
  });
}

int vmaf_write_output(VmafContext* vmaf, const char* output_path, VmafOutputFormat fmt) {
  return guard([&] {
    const std::string path = compat::literal_path(required(output_path, "the path"));
    OutputGuard(required(vmaf, "the context")->model_sources).spare_inputs(path);
    require_writable(path);
    write_file(path, compat::format_log(session_of(vmaf).log(), meaning(kFormats, fmt, "output format")));
  });
}
