#pragma once

#include "model/repair.hpp"
#include "os/environment.hpp"
#include "os/writer.hpp"

namespace cudamedic::journal {

// The history of repairs to one root of one machine: a file for each, whose name gives its number
// and its state. A change of state is a rename, which needs no room on the disk.
class Journal {
 public:
  // `root` is empty for the whole machine.
  Journal(const os::Environment& environment, const std::string& root);

  // Makes the folder and takes the lock, which every change needs.
  Result<void> lock();
  // Oldest first. As root, it refuses a journal that another user could have written.
  [[nodiscard]] Result<std::vector<JournalEntry>> entries() const;
  // The file of an entry that was left unfinished; empty when there is none.
  [[nodiscard]] std::string interrupted() const;

  // Gives a new entry its number and time. It is on the disk when this returns.
  Result<void> save(JournalEntry& entry);
  Result<void> mark(JournalEntry& entry, JournalEntry::State state);

 private:
  [[nodiscard]] Result<void> check_trust(const std::string& path) const;
  [[nodiscard]] Result<JournalEntry> read(const std::string& path) const;
  [[nodiscard]] std::string path_of(const JournalEntry& entry) const;

  std::string folder_;
  std::string root_;
  bool is_superuser_;
  os::Writer writer_{""};
  os::Descriptor lock_;
};

// Makes all of the entry's changes or none. The entry stays pending only if the rollback fails.
Result<void> carry_out(JournalEntry& entry, Journal& journal, const os::Writer& writer);

// Fails, naming the file, when something that a finished entry touched has changed since.
Result<void> check_unchanged(const JournalEntry& entry, const os::Writer& writer);

// Undoes the entry's changes, also when only some were made. Safe to repeat.
Result<void> take_back(JournalEntry& entry, Journal& journal, const os::Writer& writer);

}  // namespace cudamedic::journal
