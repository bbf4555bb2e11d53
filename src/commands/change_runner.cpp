#include "commands/change_runner.hpp"

#include <sys/stat.h>

#include "os/command.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "repair/installers.hpp"
#include "store/links.hpp"
#include "store/store_folder.hpp"

namespace cudamedic::commands {
namespace {

using State = JournalEntry::State;

tl::unexpected<Error> undo_failed(Error error) {
  error.kind = Error::Kind::unavailable;
  error.message +=
      "; correct that and try again, or leave this change as it is with `cudamedic undo --forget`";
  return fail(std::move(error));
}

Result<void> run_shell_lines(const Strings& lines) {
  for (const auto& line : lines) TRY(os::run_shell_line(line));
  return {};
}

}  // namespace

Result<bool> ChangeRunner::begin() {
  TRY(lock());
  auto all = TRY(entries());
  auto* pending = find_by(all, &JournalEntry::state, State::pending);
  return pending == nullptr ? true : undo(*pending);
}

Result<void> ChangeRunner::start(JournalEntry& entry) {
  return journal::carry_out(entry, journal_, writer_).map_error([&](Error error) {
    error.message += journal_.interrupted().empty()
                         ? "; nothing was changed"
                         : "; `cudamedic undo` takes back what was begun";
    error.kind = Error::Kind::unavailable;
    error.code = Error::Code::journaled;
    return error;
  });
}

Result<bool> ChangeRunner::apply(const RepairPlan& plan, const Machine& machine) {
  if (plan.empty()) return false;
  reporter_.repair_proposed(plan);
  if (!TRY(consent_.ask(reporter_))) return false;
  JournalEntry entry{.title = plan.ids.empty() ? "changes as root" : join(plan.ids, ", "),
                     .changes = plan.changes,
                     .refreshes_cache = plan.refreshes_cache};
  repair::record_before_delegating(entry, plan.delegated, machine);
  TRY(start(entry));
  // What a failed installer has changed stays on record, for `undo`.
  auto delegated = repair::run_delegated(entry, plan.delegated);
  const bool has_changed_nothing =
      !delegated && entry.changes.empty() && (!entry.packages || entry.packages->touched.empty());
  if (entry.packages) TRY(journal_.save(entry));
  TRY(journal_.mark(entry, has_changed_nothing ? State::undone : State::done));
  return delegated.map([] { return true; });
}

Result<void> ChangeRunner::commit(JournalEntry entry) {
  if (entry.changes.empty() && entry.undo_commands.empty()) return {};
  TRY(start(entry));
  return journal_.mark(entry, State::done);
}

Result<void> ChangeRunner::delegate(JournalEntry entry, const Strings& handled,
                                    const std::function<Result<void>()>& work) {
  TRY(start(entry));
  auto worked = work();
  if (entry.packages) repair::note_changed_packages(*entry.packages, handled);
  const auto saved = journal_.save(entry).and_then(
      [&] { return worked ? worked : run_shell_lines(repair::restoring_commands(entry)); });
  if (!saved) return undo_failed(saved.error());
  TRY(journal_.mark(entry, worked ? State::done : State::undone));
  return worked;
}

Result<bool> ChangeRunner::undo(JournalEntry& entry) {
  if (entry.state == State::done) {
    if (const auto unchanged = journal::check_unchanged(entry, writer_); !unchanged)
      return undo_failed(unchanged.error());
  }
  const auto commands = repair::restoring_commands(entry);
  reporter_.undo_proposed(entry, commands);
  if (!TRY(consent_.ask(reporter_))) return false;
  // The installers go first, so that the entry stays open if one fails.
  if (const auto ran = run_shell_lines(commands); !ran) return undo_failed(ran.error());
  const auto store = store::store_changed_by(entry);
  const auto result = store.empty() ? journal::take_back(entry, journal_, writer_)
                                    : take_back_in_store(entry, store);
  return result ? Result<bool>(true) : undo_failed(result.error());
}

// `remove` deletes its parts' files, so they are unpacked again before their records come back.
Result<void> ChangeRunner::take_back_in_store(JournalEntry& entry, const std::string& path) {
  umask(022);
  const auto lock = TRY(store::open_store(path, false));
  const auto store = TRY(store::store_before(entry));
  auto sources = TRY(open_sources(sources_, host_, {}, true));
  auto gone = store.parts;
  std::erase_if(gone, [&](const Part& part) { return os::path_exists(store.folder_of(part)); });
  for (const auto& file : given_files_) {
    const auto hash = os::sha256_of_file(file);
    for (auto& part : gone) {
      auto* artifact =
          first_where(part.archives, [&](const Artifact& item) { return hash == item.sha256; });
      if (artifact != nullptr) artifact->given_at = file;
    }
  }
  auto result = gone.empty() ? Result<void>() : acquire_parts(gone, &store, sources, reporter_);
  if (!result && entry.state == State::done) std::ignore = store::sweep_store(path);
  TRY(result);
  for (const auto& stack : store.stacks) {
    if (!os::path_exists(store.folder_of(stack)))
      TRY(store::link_stack(store, stack, store.parts_of(stack)));
  }
  TRY(journal::take_back(entry, journal_, writer_));
  return store::sweep_store(path);
}

Result<bool> ChangeRunner::forget(JournalEntry& entry) {
  reporter_.headline(Level::info, "Forgetting",
                     fmt::format("the change of {}, for {}. What it did stays as it is.",
                                 entry.time, entry.title));
  if (!TRY(consent_.ask(reporter_))) return false;
  return journal_.mark(entry, State::forgotten).map([] { return true; });
}

}  // namespace cudamedic::commands
