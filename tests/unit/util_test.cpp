#include <gtest/gtest.h>

#include "util/decoding.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic {
namespace {

using namespace std::literals;

// "aé€😀" after a byte-order mark.
constexpr auto kUtf16Little =
    "\xFF\xFE"
    "a\0\xE9\0\xAC\x20\x3D\xD8\0\xDE"sv;

TEST(Decoding, EveryEncodingGivesTheSameText) {
  EXPECT_EQ(decode_text(std::string(kUtf16Little)), "aé€😀");
  EXPECT_EQ(decode_text("\xFE\xFF\0a\0\xE9\x20\xAC\xD8\x3D\xDE\0"s), "aé€😀");
  EXPECT_EQ(decode_text("\uFEFFaé€😀"), "aé€😀");
  EXPECT_EQ(decode_text("caf\xE9\r\n"), "caf\xE9\r\n");
}

TEST(Decoding, ACharacterSurvivesTheCutBetweenPieces) {
  for (std::size_t cut = 2; cut <= kUtf16Little.size(); ++cut) {
    TextDecoder decoder(Encoding::utf16_little);
    std::string text(kUtf16Little.substr(0, cut));
    decoder.decode(text, 0);
    const auto start = text.size();
    text += kUtf16Little.substr(cut);
    decoder.decode(text, start);
    EXPECT_EQ(text, "aé€😀") << cut;
  }
}

TEST(Decoding, TextGoesOnAfterAnUnpairedSurrogate) {
  EXPECT_EQ(decode_text("\xFF\xFE\x3D\xD8x\0\0\xDEy\0"s), "\uFFFDx\uFFFDy");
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
