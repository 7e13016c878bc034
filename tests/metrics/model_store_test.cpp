#include "metrics/model_store.h"

#include "base/files.h"
#include "base/sha256.h"
#include "helpers.h"

namespace isobit::metrics {
namespace {

namespace fs = std::filesystem;
using test::message_of;
using testing::ElementsAre;
using testing::HasSubstr;

// A store that knows one made-up model under the default's name.
class Store : public testing::Test {
 protected:
  fs::path write(const std::string& name, const std::string& contents) {
    fs::create_directories((folder / name).parent_path());
    write_file(folder / name, contents);
    return folder / name;
  }

  const test::TemporaryFolder folder;
  const std::string json = test::model_json();
  const std::string hash = sha256(json);
  const ModelStore store{{{kDefaultModel, hash, {}}}, folder / "extra", folder / "user"};
};

TEST_F(Store, DefaultRunWithoutAModelGivesFeatures) {
  const Suite suite({}, store);
  EXPECT_THAT(suite.notices(), ElementsAre(HasSubstr("isobit models add vmaf_v0.6.1.json")));
  EXPECT_TRUE(suite.models().empty());
  EXPECT_THAT(
      test::names_of(test::score(suite, test::painted_clip({20, 20}))),
      ElementsAre("float_ssim", "integer_adm2", "integer_motion2", "integer_vif_scale0", "integer_vif_scale1",
                  "integer_vif_scale2", "integer_vif_scale3", "psnr_cb", "psnr_cr", "psnr_y"));
  EXPECT_THAT(message_of<InputError>([&] { Suite({{"v0"}, {}}, store); }), HasSubstr("is not installed"));
}

TEST_F(Store, TakesOnlyACopyWithTheRightHash) {
  EXPECT_EQ(store.list()[0].place, ModelStatus::kMissing);
  const fs::path damaged = write("extra/vmaf_v0.6.1.json", json + " ");
  EXPECT_THAT(message_of<InputError>([&] { Suite({{"v0"}, {}}, store); }), HasSubstr(damaged.string()));
  const fs::path sound = write("user/vmaf_v0.6.1.json", json);
  const ModelStatus status = store.list()[0];
  EXPECT_EQ(status.place, ModelStatus::kFolder);
  EXPECT_EQ(status.path, sound);
  EXPECT_THAT(status.short_names, ElementsAre("v0", "phone"));
  const Suite suite({}, store);
  EXPECT_TRUE(suite.notices().empty());
  EXPECT_THAT(suite.models(), ElementsAre(testing::FieldsAre("vmaf", "vmaf_v0.6.1", hash)));
}

TEST_F(Store, FindsModelsLaidOutAsUpstream) {
  const ModelStore nested({{"vmaf_v1.0.16_3d0h", hash, {}}, {"vmaf_v1.0.16_hfr_3d0h", hash, {}}},
                          folder.path(), {});
  write("vmaf_v1.0.16/vmaf_v1.0.16_3d0h.json", json);
  write("vmaf_v1.0.16_hfr/vmaf_v1.0.16_hfr_3d0h.json", json);
  for (const ModelStatus& status : nested.list()) EXPECT_EQ(status.place, ModelStatus::kFolder);
}

TEST_F(Store, AddsFilesAndFolders) {
  const fs::path renamed = write("download (1).txt", json);
  const fs::path other = write("checkout/model/other.json", "{}");
  EXPECT_THAT(message_of<InputError>([&] { store.add({{renamed, other}}); }), HasSubstr("other.json"));
  EXPECT_THAT(message_of<InputError>([&] { store.add({{folder / "checkout"}}); }),
              HasSubstr("no known model"));
  EXPECT_FALSE(fs::exists(store.user_folder()));

  write("checkout/model/vmaf_v0.6.1.json", json);
  for (const fs::path& path : {renamed, folder / "checkout"}) {
    fs::remove_all(store.user_folder());
    EXPECT_THAT(store.add({{path}}), ElementsAre("vmaf_v0.6.1"));
    EXPECT_EQ(store.read(*store.find(kDefaultModel)), json);
  }
}

TEST_F(Store, ReplacesAnEditedCopyOnlyByForce) {
  const fs::path model = write("download.json", json);
  const fs::path copy = store.user_folder() / "vmaf_v0.6.1.json";
  for (int run = 0; run < 2; ++run) store.add({{model}});
  write_file(copy, "edited");
  EXPECT_THAT(message_of<UsageError>([&] { store.add({{model}}); }), HasSubstr("--force"));
  store.add({{model}}, true);
  EXPECT_EQ(read_file(copy, json.size()), json);
}

TEST(Catalogue, HoldsVerifiedModelsAndEveryShortName) {
  const ModelStore store = ModelStore::standard();
  for (const ShortName& alias : short_names()) EXPECT_NE(store.find(alias.model), nullptr) << alias.name;
  for (const KnownModel& model : model_catalogue()) {
    if (!store.installed(model)) continue;
    EXPECT_EQ(sha256(store.read(model)), model.sha256) << model.name;
    EXPECT_EQ(message_of<Error>([&] { Suite({{std::string(model.name)}, {}}); }), "") << model.name;
  }
}

}  // namespace
}  // namespace isobit::metrics
