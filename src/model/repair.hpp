#pragma once

#include "model/finding.hpp"
#include "util/file_node.hpp"

namespace cudamedic::inline model {

// One file operation of the journal. Paths are inside the root, and hold no links.
struct Change {
  enum class Kind : std::uint8_t { put, move, mode };

  Kind kind = Kind::put;
  std::string path;
  std::string new_path;  // Of a move.
  FileNode before, after;
};

// A Python environment before its installer was asked to change it.
struct PackageRecord {
  std::string python, prefix, kind;
  Strings sites;
  std::map<std::string, std::string> versions;  // "pip torch" is "torch==2.4.0".
  Strings touched;  // Those that it was asked about; once it has ended, those that it changed.
};

struct JournalEntry {
  enum class State : std::uint8_t { pending, done, undone, forgotten };

  int number = 0;
  State state = State::pending;  // Pending while it is being made, or taken back.
  std::string time;
  std::string title;
  std::vector<Change> changes;
  bool refreshes_cache = false;
  std::optional<PackageRecord> packages;
  Strings undo_commands;
};

// What `cudamedic fix` would do.
struct RepairPlan {
  Strings ids;  // Of the findings that it takes on.
  std::vector<Change> changes;
  bool refreshes_cache = false;
  ShellLines delegated;
  Strings side_effects;
  std::vector<Action> variables;   // What a new shell will have, once `changes` are made.
  std::vector<Action> privileged;  // What this user may not do.
  bool is_barred = false;          // From something that root could not do for this user either.
  Strings notes;

  [[nodiscard]] bool empty() const {
    return changes.empty() && !refreshes_cache && delegated.empty();
  }
};

struct RepairOutcome {
  bool is_applied = false;
  Strings cured;
  std::vector<Finding> remaining;
  std::string privileged_command;
};

inline constexpr std::array<std::string_view, 3> kChangeKinds = {"put", "move", "mode"};
inline constexpr std::array<std::string_view, 4> kStateNames = {"pending", "done", "undone",
                                                                "forgotten"};

constexpr std::string_view change_name(Change::Kind kind) {
  return kChangeKinds.at(static_cast<std::size_t>(kind));
}
constexpr std::string_view state_name(JournalEntry::State state) {
  return kStateNames.at(static_cast<std::size_t>(state));
}

}  // namespace cudamedic::inline model
