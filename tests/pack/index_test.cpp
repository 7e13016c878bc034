#include "metrics/arithmetic.h"
#include "metrics/registry.h"
#include "pack/package.h"
#include "support/support.h"

namespace isobit::pack {
namespace {

std::string sample() { return Folder(ISOBIT_SAMPLE_PACKAGE).read(kIndexFile, kMostIndexBytes); }

TEST(Index, OnlyTheCanonicalTextIsRead) {
  const std::string whole = sample();
  const std::string_view format = "\"format\":1";
  for (const char* other : {"\"format\":1.0", "\"format\": 1", "\"format\":true", "\"format\":1,\"format\":1",
                            "\"format\":1,\"g\":1", "\"format\":18446744073709551617"}) {
    EXPECT_THROW(read_index(std::string(whole).replace(whole.find(format), format.size(), other)), InputError)
        << other;
  }
  EXPECT_THROW(read_index(std::string(1 << 20, '[')), InputError);
}

TEST(Arithmetic, EveryMetricHasAVersion) {
  for (const metrics::Extractor& extractor : metrics::extractors()) {
    EXPECT_TRUE(metrics::arithmetic_versions().contains(std::string(extractor.name))) << extractor.name;
  }
}

}  // namespace
}  // namespace isobit::pack
