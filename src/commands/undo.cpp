#include "commands/change_runner.hpp"
#include "commands/commands.hpp"

namespace cudamedic {

Result<Exit> run_undo(const UndoOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = Surveyor::open(options.machine, host);
  if (!surveyor) return fail(surveyor.error());
  ChangeRunner changes(surveyor->root(), options.consent, host, reporter, options.sources,
                       options.archives);
  auto entries = (options.lists_history ? Result<void>() : changes.lock()).and_then([&] {
    return changes.entries();
  });
  if (!entries) return fail(entries.error());
  if (options.lists_history) {
    reporter.history(*entries);
    return Exit::done;
  }
  const auto last = std::find_if(entries->rbegin(), entries->rend(), [](const JournalEntry& entry) {
    return entry.state < JournalEntry::State::undone;
  });
  if (last == entries->rend()) {
    reporter.message(host.environment.is_superuser
                         ? "Nothing to undo."
                         : "Nothing to undo. What sudo changed is in root's journal.");
  } else {
    const auto is_undone = options.forgets ? changes.forget(*last) : changes.undo(*last);
    if (!is_undone) return fail(is_undone.error());
    reporter.message(*is_undone ? "Done." : "Nothing was changed.");
  }
  reporter.undone(*entries);
  return Exit::done;
}

}  // namespace cudamedic
