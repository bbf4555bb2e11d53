#include "commands/change_runner.hpp"
#include "commands/commands.hpp"

namespace cudamedic::commands {

Result<Exit> run_undo(const UndoOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  ChangeRunner changes(surveyor.root(), options.consent, host, reporter, options.sources,
                       options.archives);
  auto entries = TRY((options.lists_history ? Result<void>() : changes.lock()).and_then([&] {
    return changes.entries();
  }));
  if (options.lists_history) {
    reporter.history(entries);
    return Exit::done;
  }
  const auto last = std::find_if(entries.rbegin(), entries.rend(), [](const JournalEntry& entry) {
    return entry.state < JournalEntry::State::undone;
  });
  if (last == entries.rend()) {
    reporter.message(host.environment.is_superuser
                         ? "Nothing to undo."
                         : "Nothing to undo. What sudo changed is in root's journal.");
  } else {
    const auto is_undone = TRY(options.forgets ? changes.forget(*last) : changes.undo(*last));
    reporter.message(is_undone ? "Done." : "Nothing was changed.");
  }
  reporter.undone(entries);
  return Exit::done;
}

}  // namespace cudamedic::commands
