#pragma once

#include "commands/host.hpp"
#include "journal/journal.hpp"

namespace cudamedic::commands {

// Proposes changes, asks for consent, and makes or undoes them through the journal. It holds the
// journal's lock from `lock` or `begin` to its own end, so call one of those before the survey. The
// calls that return a bool say whether the user consented.
class ChangeRunner {
 public:
  // `root` is empty for the whole machine. Undoing a `remove` gets the deleted parts from `sources`
  // and `archives`.
  ChangeRunner(const std::string& root, Consent consent, const Host& host, Reporter& reporter,
               SourceOptions sources = {}, Strings archives = {})
      : consent_(consent),
        host_(host),
        reporter_(reporter),
        sources_(std::move(sources)),
        given_files_(std::move(archives)),
        writer_(root),
        journal_(host.environment, root) {}

  Result<void> lock() { return consent_.is_possible(reporter_) ? journal_.lock() : Result<void>(); }
  // Takes the lock, and undoes what an interrupted run left half done.
  Result<bool> begin();

  [[nodiscard]] const os::Writer& writer() const { return writer_; }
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

  Consent consent_;
  const Host& host_;
  Reporter& reporter_;
  SourceOptions sources_;
  Strings given_files_;
  os::Writer writer_;
  journal::Journal journal_;
};

}  // namespace cudamedic::commands
