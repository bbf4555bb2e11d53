#include <gtest/gtest.h>

#include "util/escape.hpp"
#include "util/path.hpp"
#include "version/version.hpp"

namespace cudamedic {
namespace {

TEST(Version, ComparesByNumberAndKeepsItsText) {
  EXPECT_TRUE(Version("12.10") > Version("12.9"));
  EXPECT_TRUE(Version("2.4.0+cu121") == Version("2.4"));
  EXPECT_EQ(Version("535.104.05").text(), "535.104.05");
}

TEST(Version, UnknownIsNeitherOlderNorNewer) {
  EXPECT_FALSE(Version() < Version("1"));
  EXPECT_FALSE(Version() >= Version("1"));
  EXPECT_FALSE(Version("99999999999999").known());
}

TEST(Version, MeetsPep440Clauses) {
  EXPECT_TRUE(satisfies(Version("2.4.1"), ">=2.1, <3, ==2.4.*"));
  EXPECT_FALSE(satisfies(Version("2.5"), "~=2.4.0"));
}

TEST(Escape, NothingReachesTheTerminalButText) {
  EXPECT_EQ(printable("é\x1b[2J\xc2\x9b\xff"), R"(é\x1b[2J\xc2\x9b\xff)");
}

TEST(Escape, AShellWordStaysOneWord) {
  EXPECT_EQ(shell_word("/usr/local/cuda-12.1"), "/usr/local/cuda-12.1");
  EXPECT_EQ(shell_word("it's $(x)"), R"('it'\''s $(x)')");
  EXPECT_EQ(shell_word("a\nb"), R"($'a\x0ab')");
}

TEST(Path, NeverClimbsAboveTheRoot) {
  EXPECT_EQ(normal_path("/a/../../b//./c/"), "/b/c");
  EXPECT_FALSE(is_within("/usr/local/cuda-12", "/usr/local/cuda"));
}

}  // namespace
}  // namespace cudamedic
