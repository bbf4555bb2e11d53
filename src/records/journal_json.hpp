#pragma once

// The journal's format. Every later release has to read what an earlier one wrote.

#include "model/repair.hpp"
#include "util/result.hpp"

namespace cudamedic::records {

// An entry's number and state are stored in its file name, not in this text.
std::string write_journal_entry(const JournalEntry& entry);
Result<JournalEntry> read_journal_entry(std::string_view text);

}  // namespace cudamedic::records
