#pragma once

// The journal's format. Every later release has to read what an earlier one wrote.

#include "model/repair.hpp"
#include "util/result.hpp"

namespace cudamedic::records {

// The number and the state are not in it: they are its file's name.
std::string write_journal_entry(const JournalEntry& entry);
Result<JournalEntry> read_journal_entry(std::string_view text);

}  // namespace cudamedic::records
