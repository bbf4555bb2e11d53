#pragma once

// Changes that are delegated to pip, uv, conda, apt or dnf.

#include "model/machine.hpp"
#include "model/repair.hpp"
#include "os/environment.hpp"
#include "util/result.hpp"

namespace cudamedic::repair {

// Notes in the entry what `commands` are about to change.
void record_before_delegating(JournalEntry& entry, const ShellLines& commands,
                              const Machine& machine);

// The Python's packages as they are now.
PackageRecord record_packages(const Python& python);
// Records which packages have changed since, apart from those in `except`.
void note_changed_packages(PackageRecord& record, const Strings& except = {});

// Fetches every replacement, and only then runs the commands.
Result<void> run_delegated(JournalEntry& entry, const ShellLines& commands);

// The shell lines that put the recorded versions back, as far as their installers still can.
Strings restoring_commands(const JournalEntry& entry);

// The packages that apt or dnf would remove to install these, by its own simulation. Fails when it
// cannot install them. dnf simulates only for root, so `may_ask` lets sudo ask for a password, and
// lets dnf fetch its indexes.
Result<Strings> simulate_removals(const Strings& packages, const Platform& platform,
                                  const os::Environment& environment, bool may_ask);

}  // namespace cudamedic::repair
