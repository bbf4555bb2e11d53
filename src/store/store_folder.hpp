#pragma once

// The store on the disk:
//
//     parts/ID/      parts/ID.json
//     stacks/NAME/   stacks/NAME.json
//     current -> stacks/NAME
//
// Folders are made first, and count only once the journal has put their records beside them.

#include "model/machine.hpp"
#include "model/repair.hpp"
#include "os/descriptor.hpp"

namespace cudamedic::store {

// Unreadable records are added to `problems`.
Store read_store(const std::string& path, std::vector<Unchecked>& problems);
Store read_store(const std::string& path);

// Makes the store if need be, and takes its lock. A folder that holds anything else is refused.
// A shared store also gets bin, include and lib64, which lead to its default stack.
Result<os::Descriptor> open_store(const std::string& path, bool is_shared);

// The journal's changes that turn the records and the default link of `old` into those of `next`.
Result<std::vector<Change>> store_changes(const Store& old, const Store& next);

// The folders that have no record.
Strings store_leftovers(const std::string& path);
// Deletes those folders.
Result<void> sweep_store(const std::string& path);

// The store that the entry changes; empty when it changes none.
std::string store_changed_by(const JournalEntry& entry);
// The store as it was before that entry, as far as the entry tells.
Result<Store> store_before(const JournalEntry& entry);

}  // namespace cudamedic::store
