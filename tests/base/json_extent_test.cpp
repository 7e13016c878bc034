#include "base/json_extent.h"

#include "support/support.h"

namespace isobit {
namespace {

TEST(JsonExtent, CountsNothingWithinStrings) {
  EXPECT_EQ(JsonExtent(R"({"a": [[1], [2, {}]], "b": []})").depth, 4);
  EXPECT_EQ(JsonExtent(R"(["[[\"[[", "\\", ["]]"]])").depth, 2);
  EXPECT_EQ(JsonExtent(R"(["cut\)").depth, 1);
  EXPECT_EQ(JsonExtent(R"([",,"])").tree_bytes, JsonExtent(R"(["ab"])").tree_bytes);
  EXPECT_GT(JsonExtent("[1,2]").tree_bytes, JsonExtent("[123]").tree_bytes);
}

}  // namespace
}  // namespace isobit
