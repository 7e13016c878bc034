#include <bit>
#include <cmath>
#include <random>

#include "base/math.h"
#include "helpers.h"
#include "kernels/vif/vif.h"
#include "metrics/extractors/adm_root.h"
#include "metrics/extractors/adm_weights.h"
#include "metrics/registry.h"

namespace isobit::metrics {
namespace {

using test::collect;
using test::painted_clip;
using test::score_metrics;
using test::Table;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;

constexpr Format kSmall = {40, 36};

template <class Reference, class Distorted>
kernels::Clip luma_clip(int width, int height, Reference reference, Distorted distorted) {
  kernels::Clip clip = painted_clip({width, height, Chroma::k400});
  for (int i = 0; i < height; ++i) {
    for (int j = 0; j < width; ++j) {
      clip.reference[0].writable_row(0, i)[j] = static_cast<std::byte>(reference(i, j));
      clip.distorted[0][0].writable_row(0, i)[j] = static_cast<std::byte>(distorted(i, j));
    }
  }
  return clip;
}

AdmWeights weights_of(const std::string& options) {
  return AdmWeights(parse_metric("adm=" + options).front().options);
}

// The values expected of this clip are those of libvmaf's scalar code.
kernels::Clip known_clip() {
  const auto reference = [](int i, int j) { return ((i * i + 2 * j * j + 3 * i * j) >> 4) % 256; };
  const auto distorted = [&](int i, int j) {
    return std::min(255, (9 * reference(i, j) >> 3) + (i ^ j) % 8);
  };
  return luma_clip(100, 75, reference, distorted);
}

// libvmaf prints six decimals, and its sums in floats move the last.
TEST(FloatForms, GiveKnownValues) {
  const Table table = score_metrics(
      {"float_vif", "float_vif=vif_enhn_gain_limit=1", "float_adm", "float_adm=adm_enhn_gain_limit=1"},
      known_clip());
  const std::map<std::string, double> known = {{"vif_scale0", 0.651219},
                                               {"vif_scale1", 0.898234},
                                               {"vif_scale2", 0.956333},
                                               {"vif_scale3", 0.989912},
                                               {"vif_scale0_egl_1", 0.630498},
                                               {"adm2", 1.040076},
                                               {"aim", 0.001987},
                                               {"adm3", 1.019044},
                                               {"adm_scale3", 1.073598},
                                               {"adm2_egl_1", 0.950109}};
  for (const auto& [name, value] : known) EXPECT_NEAR(table.at(name)[0], value, 2e-6) << name;
}

TEST(Adm, GivesKnownValues) {
  const Table table = score_metrics(
      {"adm", "adm=adm_enhn_gain_limit=1",
       "adm=adm_noise_weight=0.02:adm_csf_mode=2:adm_dlm_weight=0.7:adm_enhn_gain_limit=1:adm_min_val=0.5"},
      known_clip());
  const auto values = [&](const std::string& suffix) {
    return std::vector{table.at("integer_adm2" + suffix)[0], table.at("integer_aim" + suffix)[0],
                       table.at("integer_adm3" + suffix)[0]};
  };
  EXPECT_THAT(values(""), ElementsAre(1.040107699940694, 0.0019868963269365708, 1.0190604018068787));
  EXPECT_THAT(values("_egl_1"), ElementsAre(0.95011217985323171, 0.0020310402140415176, 0.97404056981959508));
  EXPECT_THAT(values("_csf_2_dlmw_0.7_egl_1_min_0.5_nw_0.02"),
              ElementsAre(0.95080403242113809, 0.0014282758625399534, 0.9651343399360347));
}

TEST(Adm, GivesKnownValuesInEachMode) {
  const Table table =
      score_metrics({"adm=debug=true:adm_norm_view_dist=5", "adm=debug=true:adm_csf_mode=3",
                     "adm=debug=true:adm_csf_mode=1:adm_csf_scale=0.004:adm_csf_diag_scale=0.002"},
                    known_clip());
  // libvmaf prints six decimals.
  EXPECT_NEAR(table.at("integer_adm_num_nvd_5")[0], 203.281670, 5e-7);
  EXPECT_NEAR(table.at("integer_adm_num_scfd_0.002_csf_1_scf_0.004")[0], 540.657829, 5e-7);
  EXPECT_NEAR(table.at("integer_adm_num_csf_3")[0], 323.797474, 5e-7);
}

TEST(Adm, TableWeightsBecomeFixedPoint) {
  const decltype(AdmWeights::fixed) expected = {
      {{24809, 36087}, {107485848, 50586124}, {184468848, 102727024}, {251775280, 154193616}}};
  EXPECT_EQ(weights_of("adm_csf_mode=2").fixed, expected);
  EXPECT_EQ(weights_of("adm_csf_mode=2:adm_ref_display_height=2160:adm_norm_view_dist=1.5").fixed, expected);
}

// Twice the distance puts each scale at the frequency of the one before it.
TEST(Adm, FormulasMeetTheDefaultsAndShiftWithDistance) {
  const AdmWeights defaults = weights_of("adm_csf_mode=0");
  const AdmWeights nearly = weights_of("adm_norm_view_dist=3.00001");
  const std::string barten = "adm_csf_mode=1:adm_csf_scale=0.002:adm_csf_diag_scale=0.001";
  const AdmWeights near = weights_of(barten);
  const AdmWeights far = weights_of(barten + ":adm_norm_view_dist=6");
  for (int scale = 0; scale < 4; ++scale) {
    EXPECT_NEAR(nearly.real[scale].straight / defaults.real[scale].straight, 1, 1e-5);
    EXPECT_NEAR(nearly.real[scale].diagonal / defaults.real[scale].diagonal, 1, 1e-5);
    EXPECT_EQ(near.real[scale].straight, 2 * near.real[scale].diagonal);
    EXPECT_TRUE(scale == 0 || far.real[scale].straight == near.real[scale - 1].straight);
  }
  EXPECT_NEAR(near.real[0].straight / 0.002, 1.2, 0.05);
}

TEST(Adm, RootIsTheRoundedPower) {
  std::mt19937 random(1);
  for (int i = 0; i < 50000; ++i) {
    const auto value = std::bit_cast<float>(static_cast<uint32_t>(i == 0 ? 0 : random() % 0x7f800000));
    ASSERT_EQ(adm_root(value), static_cast<float>(math::pow(value, 0x1.555556p-2))) << value;
  }
}

TEST(Adm, FlatReferenceWithoutNoiseIsFinite) {
  const auto grey = [](int, int) { return 128; };
  const Table table = score_metrics({"adm=adm_noise_weight=0"}, luma_clip(40, 36, grey, grey));
  for (const auto& [name, values] : table) EXPECT_EQ(values[0], name == "integer_aim_nw_0" ? 0 : 1) << name;
}

TEST(Adm, SkipsWhatIsAsked) {
  const kernels::Clip clip = painted_clip(kSmall, 1, kernels::Pattern::kNoise);
  const Table all = score_metrics({"adm=debug=true", "adm=debug=true:adm_skip_scale0=true"}, clip);
  EXPECT_EQ(all.at("integer_adm_scale0_ssz")[0], 0);
  EXPECT_EQ(all.at("integer_adm_num_ssz")[0],
            all.at("integer_adm_num")[0] - all.at("integer_adm_num_scale0")[0]);
  EXPECT_GT(all.at("integer_aim")[0], 0);
  EXPECT_EQ(score_metrics({"adm=adm_skip_aim=true"}, clip).at("integer_aim")[0], 0);
  EXPECT_EQ(score_metrics({"adm=adm_skip_aim=true", "adm"}, clip).at("integer_aim"), all.at("integer_aim"));
}

TEST(Vif, TurnsSumsIntoScores) {
  using kernels::Vif;
  const Suite suite({{}, {"vif=debug=true", "vif=debug=true:vif_skip_scale0=true"}});
  const Vif kernel({100});
  std::vector<uint64_t> sums(kernel.words({}));
  for (int scale = 0; scale < Vif::kScales; ++scale) {
    sums[kernel.index(scale, Vif::kFlatCount)] = 3;
    sums[kernel.index(scale, Vif::kFlatVariance)] = uint64_t{2} * 16384 * 65025;
    sums[kernel.index(scale, Vif::kDenominator)] = 5 * 2048;
    sums[kernel.index(scale, Vif::kNumerator)] = scale * 2048;
  }
  const Table table = collect(suite, kSmall, {sums});
  const Table expected = {{"integer_vif_scale0", {0.125}},        {"integer_vif_scale3", {0.5}},
                          {"integer_vif_num_scale1", {2}},        {"integer_vif_den_scale1", {8}},
                          {"integer_vif", {10.0 / 32}},           {"integer_vif_scale0_ssclz", {0}},
                          {"integer_vif_den_scale0_ssclz", {-1}}, {"integer_vif_ssclz", {9.0 / 24}}};
  EXPECT_THAT(table, testing::IsSupersetOf(expected));
}

Table motion_of(const std::string& options, std::vector<uint64_t> means) {
  for (uint64_t& mean : means) mean *= uint64_t{256} * kSmall.width * kSmall.height;
  return collect(Suite({{}, {"motion" + options}}), kSmall, {means});
}

TEST(Motion, SteadiesDifferences) {
  const std::vector<uint64_t> means = {99, 8, 2, 6, 12, 10};
  const Table plain = motion_of("", means);
  EXPECT_THAT(plain.at("VMAF_integer_feature_motion_sad_score"), ElementsAre(0, 8, 2, 6, 12, 10));
  EXPECT_THAT(plain.at("integer_motion2"), ElementsAre(0, 2, 2, 6, 10, 10));
  EXPECT_THAT(plain.at("integer_motion3"), ElementsAre(8, 2, 2, 6, 10, 10));
  EXPECT_THAT(motion_of("", {99}).at("integer_motion3"), ElementsAre(0));

  const Table wide = motion_of("=motion_moving_average=true:motion_five_frame_window=true", means);
  EXPECT_THAT(wide.at("integer_motion2_mffw_mma"), ElementsAre(0, 0, 6, 2, 6, 10));
  EXPECT_THAT(wide.at("integer_motion3_mffw_mma"), ElementsAre(2, 2, 4, 4, 4, 8));

  const Table blended = motion_of(
      "=motion_blend_factor=0.5:motion_blend_offset=4:motion_fps_weight=2:motion_max_val=18", means);
  EXPECT_THAT(blended.at("integer_motion3_mbf_0.5_mbo_4_mfw_2_mmxv_18"), ElementsAre(10, 4, 4, 8, 11, 11));
  EXPECT_THAT(motion_of("=motion_force_zero=true", means).at("integer_motion3_force_0"), Each(0));
}

TEST(Motion, ContextGivesWholeClipValues) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 2000; ++trial) {
    const std::string metric = fmt::format("motion=motion_five_frame_window={}:motion_moving_average={}",
                                           random() % 2 == 0, random() % 2 == 0);
    const Suite suite({{}, {metric}});
    std::vector<uint64_t> sums(1 + random() % 10);
    for (uint64_t& sum : sums) sum = random() % 10000000;
    const size_t first = random() % sums.size();
    const size_t end = first + 1 + random() % (sums.size() - first);
    const auto [before, after] = suite.margin(static_cast<int64_t>(first));
    ASSERT_LE(before, first);
    const std::vector part(sums.begin() + (first - before),
                           sums.begin() + std::min(end + after, sums.size()));
    ASSERT_EQ(collect(suite, kSmall, {part}, before, before + end - first),
              collect(suite, kSmall, {sums}, first, end))
        << metric << ", frames " << first << ":" << end << " of " << sums.size();
  }
}

TEST(Psnr, GivesDecibelsUpToACap) {
  // Odd chroma rounds down, to 5x5.
  const Format format = {11, 11, Chroma::k420, 10};
  const uint64_t full = uint64_t{1023} * 1023;
  const test::KernelSums sums = {{121 * full, full / 4, 0, 0, 0, 1}};
  const auto psnr = [&](const std::string& options, size_t first = 0) {
    return collect(Suite({{}, {"psnr=" + options}}), format, sums, first);
  };
  const Table table = psnr("enable_mse=true:enable_apsnr=true");
  EXPECT_THAT(table.at("psnr_y"), ElementsAre(0, 72));
  EXPECT_THAT(table.at("psnr_cb"), ElementsAre(DoubleNear(20, 1e-5), 72));
  EXPECT_THAT(table.at("psnr_cr"), ElementsAre(72, 72));
  EXPECT_THAT(table.at("mse_cr"), ElementsAre(0, 0.04));
  EXPECT_THAT(table.at("apsnr_y"), ElementsAre(DoubleNear(10 * std::log10(2), 1e-12)));
  EXPECT_THAT(psnr("enable_apsnr=true", 1).at("apsnr_y"), ElementsAre(85));
  EXPECT_THAT(psnr("min_sse=121").at("psnr_y"), ElementsAre(0, 61));
  EXPECT_NEAR(psnr("reduced_hbd_peak=true").at("psnr_y")[0], 20 * std::log10(1020.0 / 1023), 1e-12);
}

TEST(Psnr, SumsErrorsBeyond64Bits) {
  const Format format = {kMaxDimension, kMaxDimension, Chroma::k400, 16};
  const std::vector<uint64_t> sums(3 * 40, uint64_t{65535} * 65535 * kMaxDimension * kMaxDimension);
  EXPECT_NEAR(collect(Suite({{}, {"psnr=enable_apsnr=true"}}), format, {sums}).at("apsnr_y")[0], 0, 1e-12);
}

TEST(Psnr, LeavesOutChromaThatIsNotThere) {
  const Suite suite({{}, {"psnr=enable_apsnr=true"}});
  for (const Format& format : {Format{8, 8, Chroma::k400}, Format{1, 8}}) {
    EXPECT_THAT(test::names_of(test::score(suite, painted_clip(format))), ElementsAre("apsnr_y", "psnr_y"));
    EXPECT_THAT(suite.for_video(format).headline(), ElementsAre("psnr_y"));
  }
}

}  // namespace
}  // namespace isobit::metrics
