#pragma once

#include <functional>

#include "cli/invocation.hpp"
#include "journal/journal.hpp"

namespace cudamedic {

// One run that may change files: it holds the journal's lock from before the survey to its end.
// The calls that return a bool say whether the user let it happen.
class ChangeRun {
 public:
  ChangeRun(Invocation& invocation, const std::string& root)
      : invocation_(&invocation), writer_(root), journal_(invocation.environment, root) {}

  Result<void> lock() { return invocation_->may_change() ? journal_.lock() : Result<void>(); }
  // Takes the lock, and takes back what an earlier run left half done.
  Result<bool> begin();

  [[nodiscard]] const Writer& writer() const { return writer_; }
  [[nodiscard]] Result<std::vector<JournalEntry>> entries() const { return journal_.entries(); }

  Result<bool> apply(const RepairPlan& plan, const Machine& machine);
  // Makes changes that the user has agreed to already.
  Result<void> commit(JournalEntry entry);
  // The same for what an installer does. If `work` fails, the entry's undo commands are run.
  Result<void> delegate(JournalEntry entry, const Strings& handled,
                        const std::function<Result<void>()>& work);
  Result<bool> undo(JournalEntry& entry);
  Result<bool> forget(JournalEntry& entry);

 private:
  Result<void> start(JournalEntry& entry);
  Result<void> take_back_in_store(JournalEntry& entry, const std::string& path);

  Invocation* invocation_;
  Writer writer_;
  Journal journal_;
};

}  // namespace cudamedic
