#include "journal/journal.hpp"

#include <fmt/chrono.h>

#include <ctime>

#include "os/files.hpp"
#include "os/identity.hpp"
#include "records/stored_files.hpp"
#include "util/path.hpp"

namespace cudamedic::journal {
namespace {

// An entry holds each file that it edits twice, and escaping makes a byte up to six.
constexpr std::size_t kLargestEntry = 256U << 20U;

Strings entry_files(const std::string& folder, const std::string& state) {
  return os::live_reader().glob(folder, "[0-9]*." + state);
}

}  // namespace

Journal::Journal(const os::Environment& environment, const std::string& root)
    : folder_(os::live_reader().future_real_path(
          fmt::format("{}/{:016x}", os::journal_home(environment),
                      stable_hash(os::machine_identity() + " " + root)))),
      root_(root),
      is_superuser_(environment.is_superuser) {}

Result<void> Journal::check_trust(const std::string& path) const {
  constexpr unsigned kSticky = 01000;
  for (auto at = path; is_superuser_; at = parent_path(at)) {
    const auto node = TRY(writer_.inspect(at, os::Writer::Content::size_and_date));
    // In a folder like /tmp, others can add names but not replace root's.
    const bool is_shared =
        (node.mode & 022U) != 0 && ((node.mode & kSticky) == 0 || is_within(at, folder_));
    if (node.user != 0 || is_shared)
      return fail({.kind = Error::Kind::denied,
                   .message = "another user can write there, so root does not trust the journal; "
                              "set CUDAMEDIC_HOME to a folder of root's",
                   .path = at});
    if (at == "/") break;
  }
  return {};
}

Result<void> Journal::lock() {
  if (is_within(folder_, root_))
    return fail(
        {.message = "the journal must not be inside --root; set CUDAMEDIC_HOME", .path = folder_});
  TRY(check_trust(folder_));
  TRY(os::make_folders(folder_, 0700));
  TRY(check_trust(folder_));
  lock_ = TRY(writer_.lock(folder_ + "/lock"));
  return {};
}

Result<JournalEntry> Journal::read(const std::string& path) const {
  TRY(check_trust(path));
  return records::read_journal_entry(TRY(os::live_reader().bytes(path, kLargestEntry)));
}

Result<std::vector<JournalEntry>> Journal::entries() const {
  using enum JournalEntry::State;
  std::vector<JournalEntry> found;
  for (const auto state : {pending, done, undone, forgotten}) {
    for (const auto& path : entry_files(folder_, std::string(state_name(state)))) {
      auto entry = read(path);
      // An unreadable entry does no harm once it is undone or forgotten.
      if (!entry && state >= undone) continue;
      if (!entry)
        return fail({entry.error().kind, entry.error().message,
                     entry.error().path.empty() ? path : entry.error().path});
      entry->number = Version(file_name(path))[0];
      entry->state = state;
      found.push_back(std::move(*entry));
    }
  }
  std::ranges::sort(found, {}, &JournalEntry::number);
  return found;
}

std::string Journal::interrupted() const {
  const auto files = entry_files(folder_, "pending");
  return files.empty() ? "" : files[0];
}

std::string Journal::path_of(const JournalEntry& entry) const {
  return fmt::format("{}/{:06}.{}", folder_, entry.number, state_name(entry.state));
}

Result<void> Journal::save(JournalEntry& entry) {
  if (entry.number == 0) {
    const auto files = entry_files(folder_, "*");
    entry.number = (files.empty() ? 0 : Version(file_name(files.back()))[0]) + 1;
    entry.time = fmt::format("{:%Y-%m-%d %H:%M:%S}", fmt::localtime(std::time(nullptr)));
  }
  auto text = records::write_journal_entry(entry);
  if (text.size() > kLargestEntry)
    return fail("the change is too large for the journal, so it could not be undone");
  const auto [user, group] = os::own_ids();
  return writer_.put(path_of(entry), {FileNode::Kind::file, 0600, user, group, std::move(text)});
}

Result<void> Journal::mark(JournalEntry& entry, JournalEntry::State state) {
  const auto before = entry.state;
  const auto old_path = path_of(entry);
  entry.state = state;
  auto moved = state == before ? Result<void>() : writer_.move(old_path, path_of(entry));
  // The rename may have happened, and only the sync after it failed.
  const auto old = writer_.inspect(old_path, os::Writer::Content::size_and_date);
  if (!moved && old && old->kind != FileNode::Kind::absent) entry.state = before;
  return moved;
}

}  // namespace cudamedic::journal
