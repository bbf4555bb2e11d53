#pragma once

// Applies and reverts a journal entry's file changes as one transaction.

#include "journal/journal.hpp"

namespace cudamedic::journal {

// Makes all of the entry's changes or none. The entry stays pending only if the rollback fails.
Result<void> carry_out(JournalEntry& entry, Journal& journal, const os::Writer& writer);

// Fails, naming the file, when something that a finished entry touched has changed since.
Result<void> check_unchanged(const JournalEntry& entry, const os::Writer& writer);

// Undoes the entry's changes, also when only some were made. Safe to repeat.
Result<void> take_back(JournalEntry& entry, Journal& journal, const os::Writer& writer);

}  // namespace cudamedic::journal
