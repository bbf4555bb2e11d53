#pragma once

// Whether cudamedic's block has the last word in a new shell.
//
// The start-up files are followed as the shell would run them, through conditions, loops, functions
// and sourced files. Where a condition cannot be decided, both ways are taken, and joined again
// after it. Along each way one thing is tracked: whether anything that could undo the block has run
// since the block did. That is an assignment that contradicts it, or code that cannot be read, such
// as `eval` or `module load`. A way that reaches the prompt, a `return` or an `exec` in that state
// shows where one more block is needed.

#include "model/action.hpp"
#include "repair/shell_variables.hpp"

namespace cudamedic::repair {

// The command that stands for cudamedic's block in the files that are followed.
inline constexpr std::string_view kBlockCommand = "_cudamedic_block_";

// The place before a line of a file.
struct StartupPlace {
  std::string file;
  int line = 0;  // Zero is the end of the file.

  bool operator==(const StartupPlace&) const = default;
};

// A way through the files that the block does not cover.
struct UncoveredWay {
  StartupPlace end;                  // Where it leaves the files.
  std::vector<StartupPlace> places;  // Where a block might cover it, the best first.
};

struct StartupWalk {
  std::optional<UncoveredWay> uncovered;
  std::string obstacle;  // Why no block can help.
  StartupPlace obstacle_place;
  std::vector<StartupPlace> blocks;  // Those that are reached.
  Strings next_shells;               // The families that the files hand over to.
  os::Environment environment;       // At the prompt, as far as that is known.
};

struct StartupQuestion {
  // How much counts as undoing the block.
  enum class Doubt : std::uint8_t {
    assignments,  // Only what the user's own files are seen to assign.
    unread_code,  // Also what they run unseen, and what the system's files assign.
    inherited,    // Also what the shell inherits.
  };

  ShellStart start;
  Doubt doubt = Doubt::inherited;
  std::vector<Action> actions;  // What the block does.
  // The block is in this environment's activation script, so activating that runs it.
  std::string activated_prefix;
  // A file as it will be. Null when it does not exist; an error line when it cannot be read.
  std::function<const formats::ShellScript*(const std::string& path, formats::ShellSyntax)>
      script_at;
};

StartupWalk walk_startup(const StartupQuestion& question, const os::Environment& environment,
                         os::Reader& reader);

}  // namespace cudamedic::repair
