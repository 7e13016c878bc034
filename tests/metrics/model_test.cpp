#include "metrics/model.h"

#include <cmath>

#include "helpers.h"

namespace isobit::metrics {
namespace {

using test::collection_json;
using test::Members;
using test::model_json;
using test::svm_json;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

Predictor predictor(const Members& changes) { return parse_model(model_json(changes), "m.json").members[0]; }

double transformed(const std::string& members, double score) {
  return predictor({{"score_transform", R"({"enabled": true, )" + members + "}"}}).final_score(score);
}

TEST(Model, RescalesAndRegresses) {
  const Predictor model = predictor({{"feature_names", R"(["a", "b"])"},
                                     {"norm_type", R"("linear_rescale")"},
                                     {"slopes", "[0.5, 2, 1]"},
                                     {"intercepts", "[1, -1, 0]"},
                                     {"model", svm_json(0.25, 0.5, {"3 1:1 2:2", "-2 2:1"})}});
  // The input becomes (1, 2), and the second vector is (0, 1).
  EXPECT_DOUBLE_EQ(model.raw_score(std::vector{1.0, 2.0}), (3 - 2 * std::exp(-0.5) - 0.5 - 1) / 0.5);
}

TEST(Model, TransformsThenClips) {
  EXPECT_EQ(transformed(R"("p0": 1, "p1": 2, "p2": 3)", 10), 321);
  EXPECT_EQ(transformed(R"("p0": 1, "p1": null)", 10), 1);
  EXPECT_EQ(transformed(R"("p0": null, "knots": null)", 10), 10);
  EXPECT_EQ(transformed(R"("p1": 2, "out_lte_in": "true")", 10), 10);
  EXPECT_EQ(transformed(R"("p1": 2, "out_lte_in": "false")", 10), 20);
  EXPECT_EQ(transformed(R"("p1": 0.5, "out_gte_in": true)", 10), 10);
  for (const auto& [x, y] : std::map<double, double>{{-1, -2}, {5, 10}, {10, 20}, {15, 20}, {40, 30}}) {
    EXPECT_EQ(transformed(R"("knots": [[0, 0], [10, 20], [20, 20], [30, 25]])", x), y);
  }
  const Predictor clipped = predictor({{"score_clip", "[0, 100]"}, {"score_transform", R"({"p1": 9})"}});
  EXPECT_EQ(clipped.final_score(-1), 0);
  EXPECT_EQ(clipped.final_score(5), 5);
  EXPECT_EQ(clipped.final_score(101), 100);
  EXPECT_EQ(predictor({{"score_clip", "null"}}).final_score(101), 101);
}

TEST(Model, EstimatesMissingChroma) {
  const auto raw = [](const char* gain, double chroma) {
    return predictor({{"feature_names", R"(["x_adm3", "x_speed_chroma_uv"])"},
                      {"chroma_correction_parameter", gain},
                      {"model", svm_json(0.001, 0, {"1 1:1"})}})
        .raw_score(std::vector{0.75, chroma});
  };
  EXPECT_EQ(raw("120", 0), raw("null", 30));
  EXPECT_EQ(raw("120", 1), raw("null", 1));
  EXPECT_EQ(raw("0", 0), raw("null", 0));
}

TEST(Model, SummarisesACollection) {
  const std::vector<double> raw = {5, 30, 10};
  const Model model =
      parse_model(collection_json(raw, {{"score_transform", R"({"enabled": true, "p1": 2})"}}), "m.json");
  EXPECT_THAT(model.series_endings(),
              ElementsAre("", "_0001", "_0002", "_bagging", "_stddev", "_ci_p95_lo", "_ci_p95_hi"));
  std::vector<double> scores(7);
  model.final_scores(raw, scores);
  EXPECT_THAT(scores, testing::Pointwise(DoubleNear(1e-10), {10, 60, 20, 40, 20, 21, 59}));
}

TEST(Model, SkipsMembersOutOfTurn) {
  std::string json = collection_json({1, 2});
  json.insert(1, R"("2": {}, )");
  EXPECT_EQ(parse_model(json, "m.json").members.size(), 2);
}

TEST(Model, AcceptsAByteOrderMark) {
  EXPECT_EQ(parse_model("\xEF\xBB\xBF \r\n" + model_json() + "\r\n", "m.json").members.size(), 1);
}

void expect_refusal(const std::string& json, const std::string& cause) {
  EXPECT_THAT(
      test::message_of<InputError>([&] { parse_model(json, "m.json"); }),
      testing::AllOf(testing::StartsWith("m.json: "), HasSubstr(cause), testing::Not(HasSubstr("\n"))));
}

TEST(Model, RefusesMalformedJson) {
  expect_refusal("", "empty");
  expect_refusal("<html>", "invalid JSON");
  expect_refusal("[1e999]", "too large");
  expect_refusal("[]", "model_dict is missing");
  expect_refusal(model_json({{"conversion_target", "{}"}}), "conversion_target");
  expect_refusal(R"({"model_dict": 1})", "expected an object");
  expect_refusal(std::string(100000, '['), "nested");
  std::string objects = "[";
  while (objects.size() < 40000) objects += "{},";
  expect_refusal(objects, "JSON objects");
  const std::string whole = model_json();
  for (size_t size = 1; size < whole.size(); ++size) expect_refusal(whole.substr(0, size), "ends early");
  expect_refusal(collection_json({1}), "a collection needs");
  expect_refusal(collection_json({1, 2}, {{"model_type", R"("LIBSVMNUSVR")"}}), "member 1: ");
}

TEST(Model, RefusesMalformedMembers) {
  const auto svm_with = [](const std::string& from, const std::string& to) {
    std::string text = svm_json(1, 0, {"1 1:1"});
    return text.replace(text.find(from), from.size(), to);
  };
  const std::vector<std::array<std::string, 3>> cases = {
      {"model_type", R"("FOREST\n")", "model_type is"},
      {"feature_names", "[]", "1 to 64 entries"},
      {"feature_names", "[1]", "expected a string"},
      {"feature_opts_dicts", "[{}, {}]", "expected 1 entries"},
      {"norm_type", "null", "norm_type is missing"},
      {"norm_type", R"("clip_0to1")", "norm_type is"},
      {"slopes", "[1]", "slopes: expected 2"},
      {"slopes", "[0, 1]", "is 0"},
      {"intercepts", R"([0, "0"])", "expected a number"},
      {"score_clip", "[100, 0]", "out of order"},
      {"score_transform", R"({"knots": [[1, 1], [1, 2]]})", "out of order"},
      {"score_transform", R"({"knots": [[1, 2], [2, 1]]})", "out of order"},
      {"chroma_correction_parameter", "120", "exactly one speed_chroma"},
      {"model", "null", "model is missing"},
      {"model", R"("")", "no line SV"},
      {"model", svm_with("nu_svr", "c_svc"), "svm_type"},
      {"model", svm_with("rbf", "linear"), "kernel_type"},
      {"model", svm_with("rho", "ro"), "no rho"},
      {"model", svm_with("gamma 1", "gamma nan"), "in place of a number"},
      {"model", svm_with("gamma 1", "gamma -1"), "negative"},
      {"model", svm_with("total_sv 1", "total_sv 2"), "after 1 of 2"},
      {"model", svm_with("total_sv 1", "total_sv 0"), "more support vectors"},
      {"model", svm_with("total_sv 1", "total_sv 1e18"), "total_sv"},
      {"model", svm_with("1:1", "2:1"), "feature index"},
      {"model", svm_with("1:1", "1:1 1:1"), "do not rise"},
      {"model", svm_with("1:1", "1"), "index:value"},
  };
  for (const auto& [name, value, cause] : cases) {
    Members members = {{"norm_type", R"("linear_rescale")"}, {"slopes", "[1, 1]"}, {"intercepts", "[0, 0]"}};
    members[name] = value;
    expect_refusal(model_json(members), cause);
  }
}

}  // namespace
}  // namespace isobit::metrics
