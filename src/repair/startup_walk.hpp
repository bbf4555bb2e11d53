#pragma once

// Checks that nothing overrides cudamedic's block in a new shell.
//
// The start-up files are interpreted without being run, through conditions, loops, functions and
// sourced files. Where a condition cannot be decided, both branches are followed and then joined.
// Each execution path tracks one thing: whether anything that could undo the block has run since
// the block did. That is an assignment that contradicts it, or code that cannot be read, such as
// `eval` or `module load`. A path that reaches the prompt, a `return` or an `exec` in that state
// shows where one more block is needed.

#include "model/action.hpp"
#include "repair/shell_variables.hpp"

namespace cudamedic::repair {

using formats::ShellSyntax;

// The command that stands for cudamedic's block in the files that are followed.
inline constexpr std::string_view kBlockCommand = "_cudamedic_block_";

// The place before a line of a file.
struct StartupPlace {
  std::string file;
  int line = 0;  // Zero is the end of the file.

  bool operator==(const StartupPlace&) const = default;
};

// An execution path that the block does not cover.
struct UncoveredPath {
  StartupPlace end;                  // Where it leaves the files.
  std::vector<StartupPlace> places;  // Where a block might cover it, the best first.
};

struct StartupWalk {
  std::optional<UncoveredPath> uncovered;
  std::string conflict;  // Why no block can help.
  StartupPlace conflict_place;
  std::vector<StartupPlace> blocks;  // Those that are reached.
  Strings next_shells;               // The families that the files hand over to.
  os::Environment environment;       // At the prompt, as far as that is known.
};

struct StartupQuestion {
  // How much counts as undoing the block.
  enum class Doubt : std::uint8_t {
    assignments,  // Only visible assignments in the user's own files.
    unread_code,  // Also opaque code in them, and assignments in the system's files.
    inherited,    // Also what the shell inherits.
  };

  ShellStart start;
  Doubt doubt = Doubt::inherited;
  std::vector<Action> actions;  // What the block does.
  // The block is in this environment's activation script, so activating that runs it.
  std::string activated_prefix;
  // A file's planned content. Null when it does not exist; an error line when it is unreadable.
  std::function<const formats::ShellScript*(const std::string& path, ShellSyntax)> script_at;
};

StartupWalk walk_startup(const StartupQuestion& question, const os::Environment& environment,
                         os::Reader& reader);

}  // namespace cudamedic::repair
