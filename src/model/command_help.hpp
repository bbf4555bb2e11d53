#pragma once

#include "util/text.hpp"

namespace cudamedic::inline model {

// An option or a positional argument, as the man page and the shells' completions need it.
struct OptionHelp {
  enum class Path : std::uint8_t { none, file, folder, command };

  Strings flags;     // With their dashes, the short one first; none for a positional argument.
  std::string form;  // Of its value; empty for a switch.
  std::string text;
  Strings choices;
  Path path = Path::none;
  bool is_required = false;
  bool repeats = false;

  bool operator==(const OptionHelp&) const = default;
};

struct Example {
  std::string line, purpose;
};

struct CommandHelp {
  std::string name, summary;
  std::vector<Example> examples;
  std::vector<OptionHelp> options;
};

struct ProgramHelp {
  CommandHelp program;
  std::vector<CommandHelp> commands;
  std::string version, date;
};

}  // namespace cudamedic::inline model
