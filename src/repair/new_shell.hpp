#pragma once

// Which files a new shell reads, and in what order.

#include "os/environment.hpp"
#include "os/reader.hpp"

namespace cudamedic::repair {

// One way of starting a shell.
struct ShellStart {
  std::string shell;  // bash, zsh, fish, csh or sh
  bool is_login = false;
  bool is_interactive = true;

  bool operator==(const ShellStart&) const = default;
};

struct StartupFile {
  enum class Role : std::uint8_t {
    system,    // The administrator's, or a plug-in's.
    personal,  // The user's own.
    usual,     // The user's own, and where this shell's settings usually go.
  };

  std::string path;  // It need not exist. $ZDOTDIR at its start is left to be expanded.
  Role role = Role::system;
};

// The family of the shell at that path or of that name; empty for a shell whose files are unknown.
std::string shell_family(std::string_view program);

// The family of the shell that reads a start-up file of this name; empty for other files.
std::string reader_of_startup_file(std::string_view path);

std::vector<StartupFile> startup_sequence(const ShellStart& start,
                                          const os::Environment& environment, os::Reader& reader);

}  // namespace cudamedic::repair
