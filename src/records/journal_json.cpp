#include "records/codec.hpp"
#include "records/stored_files.hpp"

namespace cudamedic::records {

namespace {

struct JournalFormat {
  static constexpr int kVersion = 1;
  static constexpr int kIndent = 1;
  static constexpr bool kIsBounded = false;
};

Strings value_names(JournalFormat /*format*/, FileNode::Kind /*type*/) {
  return {"absent", "file", "link", "folder", "special"};
}

Strings value_names(JournalFormat /*format*/, Change::Kind /*type*/) {
  return {kChangeKinds.begin(), kChangeKinds.end()};
}

void describe(Fields<JournalFormat>& fields, FileNode& whole) {
  REQUIRED_FIELDS(kind, mode, user, group, content);
}

void describe(Fields<JournalFormat>& fields, Change& whole) {
  REQUIRED_FIELDS(kind, path, new_path, before, after);
}

void describe(Fields<JournalFormat>& fields, PackageRecord& whole) {
  REQUIRED_FIELDS(python, prefix, kind, sites, versions, touched);
}

void describe(Fields<JournalFormat>& fields, JournalEntry& whole) {
  REQUIRED_FIELDS(time, title, changes, refreshes_cache, packages, undo_commands);
}

}  // namespace

// Names and contents are bytes, and JSON holds only Unicode, so they are stored as Latin-1.
template <>
struct Form<std::string, JournalFormat> : TextForm {
  static Json write(const std::string& bytes) {
    std::string text;
    for (const char letter : bytes) {
      const auto byte = static_cast<unsigned char>(letter);
      if (byte >= 0x80) text += static_cast<char>(0xC0U | (byte >> 6U));
      text += byte < 0x80 ? letter : static_cast<char>(byte & 0xBFU);
    }
    return text;
  }
  static void read(const Json& json, std::string& bytes) {
    expect_json(json.is_string(), "text");
    bytes.clear();
    unsigned high = 0;
    for (const char letter : json.get_ref<const std::string&>()) {
      const auto byte = static_cast<unsigned char>(letter);
      if (byte < 0xC0) bytes += static_cast<char>(byte | high);
      high = byte < 0xC0 ? 0 : (byte & 1U) << 6U;
    }
  }
};

// A map is stored as a list of [name, value] pairs.
template <>
struct Form<std::map<std::string, std::string>, JournalFormat> {
  using Pairs = Form<std::vector<Strings>, JournalFormat>;

  static Json write(const std::map<std::string, std::string>& values) {
    std::vector<Strings> pairs;
    pairs.reserve(values.size());
    for (const auto& [name, value] : values) pairs.push_back({name, value});
    return Pairs::write(pairs);
  }
  static void read(const Json& json, std::map<std::string, std::string>& values) {
    std::vector<Strings> pairs;
    Pairs::read(json, pairs);
    for (const auto& pair : pairs) {
      expect_json(pair.size() == 2, "a list of pairs");
      values[pair[0]] = pair[1];
    }
  }
  static Json schema(Json& definitions) { return Pairs::schema(definitions); }
};

std::string write_journal_entry(const JournalEntry& entry) {
  return write_document<JournalFormat>(entry);
}

Result<JournalEntry> read_journal_entry(std::string_view text) {
  return read_document<JournalFormat, JournalEntry>(text);
}

}  // namespace cudamedic::records
