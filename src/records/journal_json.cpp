#include "records/journal_json.hpp"

#include <fmt/format.h>

#include <array>

#include "formats/json_depth.hpp"
#include "records/json_values.hpp"

namespace cudamedic {
namespace {

constexpr int kJournalFormat = 1;
constexpr std::array<std::string_view, 5> kNodeKinds = {"absent", "file", "link", "folder",
                                                        "special"};

// Names and contents are bytes, and JSON holds only Unicode: each byte becomes one character.
std::string as_latin1(std::string_view bytes) {
  std::string text;
  for (const char letter : bytes) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte >= 0x80) text += static_cast<char>(0xC0U | (byte >> 6U));
    text += byte < 0x80 ? letter : static_cast<char>(byte & 0xBFU);
  }
  return text;
}

std::string from_latin1(const Json& value) {
  std::string bytes;
  unsigned high = 0;
  for (const char letter : value.get<std::string>()) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < 0xC0) bytes += static_cast<char>(byte | high);
    high = byte < 0xC0 ? 0 : (byte & 1U) << 6U;
  }
  return bytes;
}

Strings all_from_latin1(const Json& values) {
  Strings texts;
  for (const auto& value : values) texts.push_back(from_latin1(value));
  return texts;
}

template <typename Enum, std::size_t Count>
Enum kind_named(const std::array<std::string_view, Count>& names, const Json& name) {
  const auto found = std::ranges::find(names, name.get<std::string>());
  if (found == names.end()) throw std::invalid_argument("an unknown kind");
  return static_cast<Enum>(found - names.begin());
}

Json node_json(const FileNode& node) {
  return {{"kind", kNodeKinds.at(static_cast<std::size_t>(node.kind))},
          {"mode", node.mode},
          {"user", node.user},
          {"group", node.group},
          {"content", as_latin1(node.content)}};
}

FileNode read_node(const Json& node) {
  return {kind_named<FileNode::Kind>(kNodeKinds, node.at("kind")), node.at("mode"), node.at("user"),
          node.at("group"), from_latin1(node.at("content"))};
}

Json change_record(const Change& change) {
  return {{"kind", change_name(change.kind)},
          {"path", as_latin1(change.path)},
          {"new_path", as_latin1(change.new_path)},
          {"before", node_json(change.before)},
          {"after", node_json(change.after)}};
}

Json packages_record(const PackageRecord& record) {
  auto versions = Json::array();
  for (const auto& [name, version] : record.versions)
    versions.push_back({as_latin1(name), as_latin1(version)});
  return {{"python", as_latin1(record.python)},
          {"prefix", as_latin1(record.prefix)},
          {"kind", record.kind},
          {"sites", array_of(record.sites, as_latin1)},
          {"versions", versions},
          {"touched", array_of(record.touched, as_latin1)}};
}

PackageRecord read_packages(const Json& packages) {
  PackageRecord record{from_latin1(packages.at("python")), from_latin1(packages.at("prefix")),
                       packages.at("kind"), all_from_latin1(packages.at("sites"))};
  for (const auto& pair : packages.at("versions"))
    record.versions[from_latin1(pair.at(0))] = from_latin1(pair.at(1));
  record.touched = all_from_latin1(packages.at("touched"));
  return record;
}

}  // namespace

std::string write_journal_entry(const JournalEntry& entry) {
  const Json whole = {{"format", kJournalFormat},
                      {"time", entry.time},
                      {"title", as_latin1(entry.title)},
                      {"changes", array_of(entry.changes, change_record)},
                      {"refreshes_cache", entry.refreshes_cache},
                      {"packages", entry.packages ? packages_record(*entry.packages) : Json()},
                      {"undo_commands", array_of(entry.undo_commands, as_latin1)}};
  return whole.dump(1) + "\n";
}

Result<JournalEntry> read_journal_entry(std::string_view text) {
  if (nests_too_deeply(text)) return fail("it is damaged: it nests too deeply");
  try {
    const auto whole = Json::parse(text);
    if (whole.at("format") != kJournalFormat) return fail("a newer cudamedic wrote it");
    JournalEntry entry{.time = whole.at("time"),
                       .title = from_latin1(whole.at("title")),
                       .refreshes_cache = whole.at("refreshes_cache"),
                       .undo_commands = all_from_latin1(whole.at("undo_commands"))};
    for (const auto& change : whole.at("changes")) {
      entry.changes.push_back({kind_named<Change::Kind>(kChangeKinds, change.at("kind")),
                               from_latin1(change.at("path")), from_latin1(change.at("new_path")),
                               read_node(change.at("before")), read_node(change.at("after"))});
    }
    if (!whole.at("packages").is_null()) entry.packages = read_packages(whole.at("packages"));
    return entry;
  } catch (const std::exception& error) {
    return fail(fmt::format("it is damaged: {}", error.what()));
  }
}

}  // namespace cudamedic
