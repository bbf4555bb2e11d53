#pragma once

// The journal's entries, the store's records, the lock, and the record of a built extension.

#include "model/extension_record.hpp"
#include "model/repair.hpp"
#include "model/setup.hpp"
#include "model/store.hpp"
#include "util/result.hpp"

namespace cudamedic::records {

// An entry's number and state are stored in its file name, not in this text.
std::string write_journal_entry(const JournalEntry& entry);
Result<JournalEntry> read_journal_entry(std::string_view text);

std::string write_part(const Part& part);
Result<Part> read_part(std::string_view text);

std::string write_stack(const Stack& stack);
Result<Stack> read_stack(std::string_view text);

std::string write_lock(const Lock& lock);
// A lock comes with other people's code, so a name that could act as a path or an option is
// refused.
Result<Lock> read_lock(std::string_view text);

// `setup --save` adds its plan to the same file.
std::string write_setup_lock(const Lock& lock, std::optional<SetupPlan> setup);
Result<std::optional<SetupPlan>> read_setup_lock(std::string_view text);

std::string write_setup_record(const SetupOutcome& outcome);
Result<SetupOutcome> read_setup_record(std::string_view text);

std::string write_extension_record(const ExtensionRecord& record);
Result<ExtensionRecord> read_extension_record(std::string_view text);

}  // namespace cudamedic::records
