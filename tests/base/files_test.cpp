#include "base/files.h"
#include "base/printable.h"

#include <sys/stat.h>

#include <future>

#include "base/sha256.h"
#include "support/support.h"

namespace isobit {
namespace {

namespace fs = std::filesystem;
using test::message_of;
using testing::HasSubstr;

TEST(Files, ReplacesAFileAndLeavesNothingElse) {
  const test::TemporaryFolder folder;
  write_file(folder / "a", "old");
  fs::permissions(folder / "a", fs::perms::owner_read | fs::perms::owner_write);
  write_file(folder / "a", "new");
  EXPECT_EQ(read_file(folder / "a", 10), "new");
  EXPECT_EQ(fs::status(folder / "a").permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, WritesThroughALinkToAFileThatIsNotThereYet) {
  const test::TemporaryFolder folder;
  fs::create_symlink("target", folder / "link");
  write_file(folder / "link", "text");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(read_file(folder / "target", 10), "text");
}

TEST(Files, WritesAPipeBehindALinkDirectly) {
  const test::TemporaryFolder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  fs::create_symlink("pipe", folder / "link");
  auto reader = std::async(std::launch::async, [&] { return read_file(folder / "pipe", 10); });
  write_file(folder / "link", "text");
  EXPECT_EQ(reader.get(), "text");
  EXPECT_TRUE(fs::is_fifo(folder / "pipe"));
}

TEST(Files, NamesTheFileAndTheCause) {
  const test::TemporaryFolder folder;
  write_file(folder / "long", "12345");
  EXPECT_THAT(message_of<InputError>([&] { read_file(folder / "long", 4); }), HasSubstr("long: larger"));
  EXPECT_THAT(message_of<InputError>([&] { read_file(folder / "no", 4); }), HasSubstr("no: cannot open"));
  EXPECT_THAT(message_of<InputError>([&] { require_writable(folder / "no/x"); }), HasSubstr("No such file"));
  EXPECT_THAT(message_of<InputError>([&] { require_writable(folder.path()); }), HasSubstr("directory"));
  EXPECT_THAT(message_of<InputError>([&] { write_file("/dev/full", "x"); }), HasSubstr("No space"));
}

TEST(Printable, EscapesControlsAndWhatIsNotUtf8) {
  EXPECT_EQ(printable("caf\u00e9 \u00a0\U0001f600\\"), "caf\u00e9 \u00a0\U0001f600\\");
  EXPECT_EQ(printable(std::string("\0\n\x7f\xc2\x9b", 5)), R"(\x00\x0a\x7f\xc2\x9b)");
  // A lone byte, an overlong form, a surrogate, a code past the last, and a character that is cut short.
  EXPECT_EQ(printable("\xe9.\xc0\xaf.\xed\xa0\x80.\xf4\x90\x80\x80.\xe2\x82"),
            R"(\xe9.\xc0\xaf.\xed\xa0\x80.\xf4\x90\x80\x80.\xe2\x82)");
  EXPECT_EQ(printable("\n\x7f\xc2\x9b", Controls::kJson), "\n\\u007f\\u009b");
  EXPECT_EQ(printable("\n\xc2\x9b\xe9", Controls::kKeep), "\n\xc2\x9b\\xe9");
}

TEST(Sha256, MatchesTheStandardsExample) {
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

}  // namespace
}  // namespace isobit
