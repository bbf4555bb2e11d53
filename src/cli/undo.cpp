#include "cli/change_run.hpp"
#include "cli/commands.hpp"
#include "output/json_output.hpp"
#include "output/repair_text.hpp"

namespace cudamedic {

Result<Exit> run_undo(Invocation& invocation) {
  const auto& options = invocation.options;
  ChangeRun run(invocation, invocation.root());
  auto entries =
      (options.lists_history ? Result<void>() : run.lock()).and_then([&] { return run.entries(); });
  if (!entries) return fail(entries.error());
  const auto last = std::find_if(entries->rbegin(), entries->rend(), [](const JournalEntry& entry) {
    return entry.state < JournalEntry::State::undone;
  });
  if (options.lists_history) {
    if (!options.json) render_history(invocation.out, *entries);
  } else if (last == entries->rend()) {
    invocation.display().paragraph("",
                                   invocation.environment.is_superuser
                                       ? "Nothing to undo."
                                       : "Nothing to undo. What sudo changed is in root's journal.",
                                   0);
  } else {
    const auto is_undone = options.forgets ? run.forget(*last) : run.undo(*last);
    if (!is_undone) return fail(is_undone.error());
    invocation.display().paragraph("", *is_undone ? "Done." : "Nothing was changed.", 0);
  }
  if (options.json) invocation.verbatim = history_json(*entries);
  return Exit::done;
}

}  // namespace cudamedic
