#include <ranges>
#include <set>

#include "journal/journal.hpp"
#include "os/command.hpp"
#include "os/reader.hpp"
#include "util/escape.hpp"

namespace cudamedic::journal {
namespace {

using NodeKind = FileNode::Kind;

Result<bool> node_matches(const os::Writer& writer, const Change& change, const std::string& path,
                          const FileNode& node) {
  const auto content = change.kind == Change::Kind::put ? os::Writer::Content::bytes
                                                        : os::Writer::Content::size_and_date;
  const auto outline = writer.inspect(path, os::Writer::Content::size_and_date);
  if (outline && (outline->kind != node.kind || node.kind != NodeKind::file))
    return *outline == node;
  return TRY(writer.inspect(path, content)) == node;
}

tl::unexpected<Error> changed_since(const std::string& path, std::string_view when) {
  return fail({Error::Kind::unavailable, "it has changed since " + std::string(when), path});
}

Result<void> make_change(const Change& change, const os::Writer& writer) {
  const auto is_as_planned = TRY(node_matches(writer, change, change.path, change.before));
  if (!is_as_planned) return changed_since(change.path, "the repair was planned");
  if (change.kind == Change::Kind::move) return writer.move(change.path, change.new_path);
  return change.kind == Change::Kind::mode ? writer.set_mode(change.path, change.after.mode)
                                           : writer.put(change.path, change.after);
}

const std::string& final_path(const Change& change) {
  return change.kind == Change::Kind::move ? change.new_path : change.path;
}

// Skips a path that does not show the change: it was never made, or is already undone.
Result<void> revert_change(const Change& change, const os::Writer& writer) {
  TRY(writer.remove_leftover(change.path));
  if (!TRY(node_matches(writer, change, final_path(change), change.after))) {
    const auto now = writer.inspect(change.path, os::Writer::Content::bytes);
    const bool is_edited = change.kind == Change::Kind::put &&
                           change.after.kind == NodeKind::file && now &&
                           now->kind == NodeKind::file && *now != change.before;
    return is_edited ? changed_since(change.path, "the repair was interrupted") : Result<void>();
  }
  if (change.kind == Change::Kind::move) return writer.move(change.new_path, change.path);
  if (change.kind == Change::Kind::mode) return writer.set_mode(change.path, change.before.mode);
  auto restored = writer.put(change.path, change.before);
  // A folder stays if something else has been put in it since.
  const bool is_in_use = !restored && change.after.kind == NodeKind::folder &&
                         !os::live_reader().list(writer.root() + change.path).empty();
  return is_in_use ? Result<void>() : restored;
}

// Without -X, ldconfig would also change links, which the journal could not undo.
Result<void> refresh_cache(const JournalEntry& entry, const os::Writer& writer) {
  if (!entry.refreshes_cache) return {};
  auto result = os::run_shell_line(
      "/sbin/ldconfig -X" + (writer.root().empty() ? "" : " -r " + shell_word(writer.root())));
  if (!result) std::ignore = writer.put("/etc/ld.so.cache~", {});
  return result;
}

}  // namespace

Result<void> carry_out(JournalEntry& entry, Journal& journal, const os::Writer& writer) {
  auto result = [&]() -> Result<void> {
    TRY(journal.save(entry));
    for (const auto& change : entry.changes) TRY(make_change(change, writer));
    return refresh_cache(entry, writer);
  }();
  if (!result) std::ignore = take_back(entry, journal, writer);
  return result;
}

Result<void> check_unchanged(const JournalEntry& entry, const os::Writer& writer) {
  // A path can be compared only with the last change that was made to it.
  std::set<std::string> seen;
  for (const auto& change : std::views::reverse(entry.changes)) {
    std::vector<std::pair<std::string, FileNode>> expected = {{final_path(change), change.after}};
    if (change.kind == Change::Kind::move) expected.emplace_back(change.path, FileNode());
    for (const auto& [path, node] : expected) {
      if (!seen.insert(path).second) continue;
      const auto is_same = TRY(node_matches(writer, change, path, node));
      if (!is_same) return changed_since(path, "the repair, so nothing was undone");
    }
  }
  return {};
}

Result<void> take_back(JournalEntry& entry, Journal& journal, const os::Writer& writer) {
  TRY(journal.mark(entry, JournalEntry::State::pending));
  for (const auto& change : std::views::reverse(entry.changes)) TRY(revert_change(change, writer));
  TRY(refresh_cache(entry, writer));
  return journal.mark(entry, JournalEntry::State::undone);
}

}  // namespace cudamedic::journal
