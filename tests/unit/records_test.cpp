#include <gtest/gtest.h>

#include "records/snapshot.hpp"
#include "records/stored_files.hpp"

namespace cudamedic {
namespace {

std::string stored_part() {
  return records::write_part({.name = "cudnn",
                              .version = Version("9.1.0"),
                              .architecture = "x86_64",
                              .source = "nvidia",
                              .archives = {{"cudnn/a.tar.xz", std::string(64, 'a'), 7}}});
}

std::string refusal_of_part(std::string_view from, std::string_view to) {
  const auto part = records::read_part(replace_all(stored_part(), from, to));
  return part ? "" : part.error().message;
}

TEST(StoredPart, IgnoresUnknownFieldsAndNamesMissingOnes) {
  EXPECT_EQ(refusal_of_part("\"name\"", R"("added_later": [1], "name")"), "");
  EXPECT_EQ(refusal_of_part("\"sha256\"", "\"md5\""),
            "it is damaged: archives.sha256 should be present");
  EXPECT_EQ(refusal_of_part("false", "0"), "it is damaged: runtime_only should be true or false");
  EXPECT_EQ(refusal_of_part("\"format\": 1", "\"format\": 2"), "a newer cudamedic wrote it");
}

TEST(StoredPart, HoldsNoNameThatCouldActAsAPath) {
  EXPECT_EQ(refusal_of_part("x86_64", "a/b"), "it is damaged: 'a/b' is not a plain name");
  EXPECT_EQ(refusal_of_part("nvidia", "pypi"),
            "it is damaged: 'cudnn/a.tar.xz' is not a plain name");
  EXPECT_EQ(refusal_of_part("cudnn/", "../"),
            "it is damaged: '../a.tar.xz' is not a plain relative path");
}

TEST(JournalEntry, KeepsEveryByteAndLargeUserIds) {
  FileNode node{.kind = FileNode::Kind::file, .mode = 0644, .user = 4294967294U};
  for (int byte = 0; byte < 256; ++byte) node.content += static_cast<char>(byte);
  const PackageRecord packages{.versions = {{"pip torch", "torch==2.4.0"}}};
  const auto entry =
      records::read_journal_entry(
          records::write_journal_entry(
              {.changes = {{.path = "/caf\xE9", .before = node}}, .packages = packages}))
          .value();
  EXPECT_EQ(entry.changes.at(0).path, "/caf\xE9");
  EXPECT_TRUE(entry.changes.at(0).before == node);
  EXPECT_EQ(entry.packages.value_or(PackageRecord()).versions, packages.versions);
}

TEST(Snapshot, AFieldThatIsLeftOutHasItsDefault) {
  const auto snapshot =
      records::read_snapshot(
          R"({"schema":1,"machine":{},"facts":{"gpus":[{"sm":86,"added_later":1,"name":"A10"}]}})")
          .value();
  const auto& gpu = snapshot.machine.gpus.at(0);
  EXPECT_EQ(gpu.name, "A10");
  EXPECT_EQ(gpu.sm, 86);
  EXPECT_EQ(gpu.is_granted, Gpu().is_granted);
}

}  // namespace
}  // namespace cudamedic
