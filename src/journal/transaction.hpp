#pragma once

// A journal entry's changes to files, done and undone as a whole.

#include "journal/journal.hpp"

namespace cudamedic::journal {

// Makes the entry's changes, or on a failure none of them. The entry stays pending only if taking
// them back fails too.
Result<void> carry_out(JournalEntry& entry, Journal& journal, const os::Writer& writer);

// Fails, naming the file, when something that a finished entry touched has changed since.
Result<void> check_unchanged(const JournalEntry& entry, const os::Writer& writer);

// Undoes the entry's changes, also when only some were made. Safe to repeat.
Result<void> take_back(JournalEntry& entry, Journal& journal, const os::Writer& writer);

}  // namespace cudamedic::journal
