/* The layouts, ownership and errors that callers of libvmaf rely on. */
#include <errno.h>
#include <libvmaf/libvmaf.h>
#include <math.h>
#include <string.h>

#include "check.h"

#define REFUSED(call) CHECK((call) == -EINVAL)
#define MODEL_PATH "calls_test_model.json"
#define LOG_PATH "calls_test_log.csv"

static VmafContext* open_context(unsigned subsample, const char* feature) {
  VmafContext* vmaf;
  OK(vmaf_init(&vmaf, (VmafConfiguration){.n_subsample = subsample}));
  OK(vmaf_use_feature(vmaf, feature, NULL));
  return vmaf;
}

/* 32x32, with 10 bits and flat luma. */
static VmafPicture flat(uint16_t level) {
  VmafPicture picture;
  OK(vmaf_picture_alloc(&picture, VMAF_PIX_FMT_YUV420P, 10, 32, 32));
  for (unsigned y = 0; y < 32; ++y) {
    uint16_t* row = (uint16_t*)((char*)picture.data[0] + y * picture.stride[0]);
    for (unsigned x = 0; x < 32; ++x) {
      CHECK(row[x] == 0);
      row[x] = level;
    }
  }
  return picture;
}

static void read_flat(VmafContext* vmaf, uint16_t source, uint16_t encode, unsigned index) {
  VmafPicture reference = flat(source), distorted = flat(encode);
  OK(vmaf_read_pictures(vmaf, &reference, &distorted, index));
  CHECK(reference.ref == NULL && distorted.data[0] == NULL);
}

static int is_psnr(double score, int difference) {
  return fabs(score - 20 * log10(1023.0 / difference)) < 1e-9;
}

/* Member i predicts i + 1 + exp(-motion2^2). With one member it is a single model. */
static void write_model(int members) {
  FILE* file = fopen(MODEL_PATH, "w");
  CHECK(file != NULL);
  for (int i = 0; i < members; ++i) {
    if (members > 1) fprintf(file, "%c\"%d\":", i == 0 ? '{' : ',', i);
    fprintf(file,
            "{\"model_dict\": {\"model_type\": \"BOOTSTRAP_LIBSVMNUSVR\", \"norm_type\": \"none\","
            "\"feature_names\": [\"VMAF_integer_feature_motion2_score\"], \"model\": \"svm_type nu_svr\\n"
            "kernel_type rbf\\ngamma 1\\nnr_class 2\\ntotal_sv 1\\nrho %d\\nSV\\n1 1:0\\n\"}}",
            -1 - i);
  }
  if (members > 1) fputc('}', file);
  OK(fclose(file));
}

static int log_is(VmafContext* vmaf, const char* expected) {
  char text[512] = {0};
  OK(vmaf_write_output(vmaf, LOG_PATH, VMAF_OUTPUT_FORMAT_CSV));
  FILE* file = fopen(LOG_PATH, "r");
  CHECK(file != NULL && fread(text, 1, sizeof text - 1, file) > 0);
  OK(fclose(file));
  return strcmp(text, expected) == 0;
}

static void test_pictures(void) {
  CHECK(sizeof(VmafConfiguration) == 32 && sizeof(VmafModelConfig) == 16 && sizeof(VmafPicture) == 96);
  VmafPicture picture;
  OK(vmaf_picture_alloc(&picture, VMAF_PIX_FMT_YUV420P, 8, 35, 17));
  CHECK(picture.w[1] == 17 && picture.h[2] == 8 && picture.stride[1] % 32 == 0);
  OK(vmaf_picture_unref(&picture));
  REFUSED(vmaf_picture_unref(&picture));
  OK(vmaf_picture_alloc(&picture, VMAF_PIX_FMT_YUV400P, 16, 8, 8));
  CHECK(picture.w[1] == 0 && picture.data[1] == NULL);
  OK(vmaf_picture_unref(&picture));
  REFUSED(vmaf_picture_alloc(&picture, VMAF_PIX_FMT_UNKNOWN, 8, 8, 8));
  REFUSED(vmaf_picture_alloc(&picture, VMAF_PIX_FMT_YUV444P, 17, 8, 8));
  REFUSED(vmaf_picture_alloc(&picture, VMAF_PIX_FMT_YUV444P, 8, 0, 8));
  REFUSED(vmaf_picture_alloc(NULL, VMAF_PIX_FMT_YUV444P, 8, 8, 8));
}

static void test_memory_is_recycled_and_outlives_its_context(void) {
  VmafContext* vmaf = open_context(1, "psnr");
  read_flat(vmaf, 1, 2, 0);
  VmafPicture picture = flat(7);
  const void* address = picture.data[0];
  OK(vmaf_picture_unref(&picture));
  picture = flat(8);
  CHECK(picture.data[0] == address);
  OK(vmaf_close(vmaf));

  vmaf = open_context(1, "psnr");
  VmafPicture other;
  REFUSED(vmaf_fetch_preallocated_picture(vmaf, &other));
  OK(vmaf_preallocate_pictures(vmaf, (VmafPictureConfiguration){{32, 32, 10, VMAF_PIX_FMT_YUV420P}, 1}));
  OK(vmaf_fetch_preallocated_picture(vmaf, &other));
  for (int i = 0; i < 3; ++i) memset(other.data[i], 0, other.stride[i] * other.h[i]);
  OK(vmaf_read_pictures(vmaf, &picture, &other, 0));
  double score;
  OK(vmaf_feature_score_at_index(vmaf, "psnr_y", &score, 0));
  CHECK(is_psnr(score, 8));
  OK(vmaf_close(vmaf));
}

static void test_refused_pictures_stay_the_callers(void) {
  VmafContext* vmaf = open_context(1, "psnr");
  read_flat(vmaf, 1, 2, 5);
  VmafPicture good = flat(1), small, moved = good;
  OK(vmaf_picture_alloc(&small, VMAF_PIX_FMT_YUV420P, 10, 16, 16));
  moved.stride[0] += 2;
  REFUSED(vmaf_read_pictures(vmaf, &good, &small, 6));
  REFUSED(vmaf_read_pictures(vmaf, &good, &moved, 6));
  REFUSED(vmaf_read_pictures(vmaf, &good, NULL, 6));
  REFUSED(vmaf_read_pictures(vmaf, &good, &good, 5));
  REFUSED(vmaf_use_feature(vmaf, "vif", NULL));
  OK(vmaf_read_pictures(vmaf, &good, &good, 6));
  OK(vmaf_read_pictures(vmaf, NULL, NULL, 0));
  REFUSED(vmaf_read_pictures(vmaf, NULL, NULL, 0));
  REFUSED(vmaf_write_output(vmaf, "no/such/folder", VMAF_OUTPUT_FORMAT_XML));
  REFUSED(vmaf_write_output(vmaf, LOG_PATH, VMAF_OUTPUT_FORMAT_NONE));
  OK(vmaf_picture_unref(&small));
  OK(vmaf_close(vmaf));
}

static void test_pooling(void) {
  VmafContext* vmaf = open_context(2, "psnr");
  for (unsigned i = 0; i < 6; ++i) read_flat(vmaf, 1000 - i, 65535, i); /* It is clamped to 1023. */
  OK(vmaf_read_pictures(vmaf, NULL, NULL, 0));
  double score;
  OK(vmaf_feature_score_pooled(vmaf, "psnr_y", VMAF_POOL_METHOD_MIN, &score, 1, 5));
  CHECK(is_psnr(score, 27));
  OK(vmaf_feature_score_pooled(vmaf, "psnr_y", VMAF_POOL_METHOD_MAX, &score, 1, 5));
  CHECK(is_psnr(score, 25));
  REFUSED(vmaf_feature_score_pooled(vmaf, "psnr_y", VMAF_POOL_METHOD_MEAN, &score, 1, 1));
  REFUSED(vmaf_feature_score_pooled(vmaf, "psnr_y", VMAF_POOL_METHOD_MEAN, &score, 0, -1U));
  REFUSED(vmaf_feature_score_pooled(vmaf, "psnr_y", VMAF_POOL_METHOD_UNKNOWN, &score, 0, 0));
  REFUSED(vmaf_feature_score_at_index(vmaf, "nothing", &score, 0));
  OK(vmaf_close(vmaf));
}

static void test_scores_before_the_end(void) {
  write_model(1);
  VmafModel* model;
  OK(vmaf_model_load_from_path(&model, &(VmafModelConfig){0}, MODEL_PATH));
  VmafContext* vmaf = open_context(1, "null");
  OK(vmaf_use_features_from_model(vmaf, model));
  for (unsigned i = 0; i < 3; ++i) read_flat(vmaf, 4 * i, 0, i);
  double score;
  OK(vmaf_score_at_index(vmaf, model, &score, 1));
  CHECK(fabs(score - 1 - exp(-1)) < 1e-12);
  REFUSED(vmaf_score_at_index(vmaf, model, &score, 2));
  OK(vmaf_read_pictures(vmaf, NULL, NULL, 0));
  vmaf_model_destroy(model);
  REFUSED(vmaf_write_output(vmaf, "./" MODEL_PATH, VMAF_OUTPUT_FORMAT_JSON));
  CHECK(log_is(vmaf,
               "Frame,VMAF_integer_feature_motion_sad_score,integer_motion2,integer_motion3,vmaf,\n"
               "0,0.000000,0.000000,1.000000,,\n1,1.000000,1.000000,1.000000,1.367879,\n"
               "2,1.000000,1.000000,1.000000,,\n"));
  OK(vmaf_close(vmaf));
}

static void test_a_collection_on_imported_features(void) {
  write_model(3);
  VmafModel *model, *namesake;
  VmafModelCollection* collection;
  VmafModelConfig config = {.name = "m"};
  REFUSED(vmaf_model_load_from_path(&model, &config, MODEL_PATH));
  CHECK(model == NULL);
  OK(vmaf_model_collection_load_from_path(&model, &collection, &config, MODEL_PATH));
  VmafContext* vmaf = open_context(1, "null");
  OK(vmaf_import_feature_score(vmaf, "VMAF_integer_feature_motion2_score", 0, 7));
  REFUSED(vmaf_import_feature_score(vmaf, "integer_motion2", 1, 7));
  double score;
  VmafModelCollectionScore interval;
  OK(vmaf_score_at_index(vmaf, model, &score, 7));
  OK(vmaf_score_at_index_model_collection(vmaf, collection, &interval, 7));
  CHECK(score == 2 && interval.bootstrap.bagging_score == 3.5 && interval.bootstrap.ci.p95.hi > 3.9);

  /* Another model of that name gets its own score, from its own features, and stays out of the log. */
  write_model(1);
  VmafFeatureDictionary* options = NULL;
  OK(vmaf_model_load_from_path(&namesake, &config, MODEL_PATH));
  OK(vmaf_feature_dictionary_set(&options, "motion_max_val", "18.0"));
  OK(vmaf_model_feature_overload(namesake, "motion", options));
  REFUSED(vmaf_model_feature_overload(namesake, "motion", NULL));
  OK(vmaf_import_feature_score(vmaf, "integer_motion2_mmxv_18", 18, 7));
  OK(vmaf_score_at_index(vmaf, namesake, &score, 7));
  CHECK(score == 1);
  CHECK(log_is(vmaf,
               "Frame,integer_motion2,m,m_0001,m_0002,m_bagging,m_stddev,m_ci_p95_lo,m_ci_p95_hi,"
               "integer_motion2_mmxv_18,\n"
               "7,0.000000,2.000000,3.000000,4.000000,3.500000,0.500000,3.025000,3.975000,18.000000,\n"));
  OK(vmaf_close(vmaf));
  vmaf_model_destroy(model);
  vmaf_model_destroy(namesake);
  vmaf_model_collection_destroy(collection);
}

static void test_dictionaries(void) {
  VmafContext* vmaf = open_context(1, "null");
  VmafFeatureDictionary* options = NULL;
  OK(vmaf_feature_dictionary_set(&options, "enable_mse", "maybe"));
  REFUSED(vmaf_use_feature(vmaf, "nothing", options));
  REFUSED(vmaf_use_feature(vmaf, NULL, options));
  OK(vmaf_feature_dictionary_free(&options));
  CHECK(options == NULL);
  OK(vmaf_feature_dictionary_set(&options, "enable_mse", "maybe"));
  REFUSED(vmaf_use_feature(vmaf, "psnr", options));
  OK(vmaf_close(vmaf));
  REFUSED(vmaf_close(NULL));
}

int main(void) {
  OK(vmaf_close(open_context(1, "vif")));
  test_pictures();
  test_memory_is_recycled_and_outlives_its_context();
  test_refused_pictures_stay_the_callers();
  test_pooling();
  test_scores_before_the_end();
  test_a_collection_on_imported_features();
  test_dictionaries();
  return remove(MODEL_PATH) | remove(LOG_PATH);
}
