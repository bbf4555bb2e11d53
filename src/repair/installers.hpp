#pragma once

// Repairs that pip, uv, conda or update-alternatives make.

#include "model/machine.hpp"
#include "model/repair.hpp"
#include "util/result.hpp"

namespace cudamedic::repair {

// Notes in the entry what `steps` are about to change.
void record_before_delegating(JournalEntry& entry, const ShellLines& steps, const Machine& machine);

// The Python's packages as they are now.
PackageRecord record_packages(const Python& python);
// Notes which of them have changed since, less those that `except` names.
void note_changed_packages(PackageRecord& record, const Strings& except = {});

// Fetches every replacement, and only then runs the steps.
Result<void> run_delegated(JournalEntry& entry, const ShellLines& steps);

// The shell lines that put the recorded versions back, as far as their installers still can.
Strings restoring_commands(const JournalEntry& entry);

}  // namespace cudamedic::repair
