#include "repair/new_shell.hpp"

#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::repair {
namespace {

using Role = StartupFile::Role;
using StartupFiles = std::vector<StartupFile>;

// The first that exists, else the last, which hides none of the others.
std::string first_of(os::Reader& reader, const std::string& home, const Strings& names) {
  const auto* found = first_where(
      names, [&](const std::string& name) { return reader.exists(join_path(home, name)); });
  return join_path(home, found == nullptr ? names.back() : *found);
}

StartupFiles bash_sequence(const ShellStart& start, const std::string& home, os::Reader& reader) {
  if (start.is_login || start.shell == "sh") {
    const auto names = start.shell == "sh" ? Strings{".profile"}
                                           : Strings{".bash_profile", ".bash_login", ".profile"};
    return {{"/etc/profile"}, {first_of(reader, home, names), Role::usual}};
  }
  // bash reads these for a command from sshd too.
  return {{"/etc/bash.bashrc"}, {join_path(home, ".bashrc"), Role::usual}};
}

StartupFiles zsh_sequence(const ShellStart& start) {
  StartupFiles files;
  for (const auto& [name, is_read] : {std::pair<std::string, bool>{"zshenv", true},
                                      {"zprofile", start.is_login},
                                      {"zshrc", start.is_interactive},
                                      {"zlogin", start.is_login}}) {
    if (is_read)
      append(files, {{"/etc/zsh/" + name},
                     {"/etc/" + name},
                     {"$ZDOTDIR/." + name, name == "zshrc" ? Role::usual : Role::personal}});
  }
  return files;
}

StartupFiles fish_sequence(const std::string& settings, os::Reader& reader) {
  StartupFiles files;
  for (const auto& folder : {settings, std::string("/etc")}) {
    for (const auto& path : reader.glob(folder, "fish/conf.d/*.fish")) files.push_back({path});
  }
  append(files, {{"/etc/fish/config.fish"}, {settings + "/fish/config.fish", Role::usual}});
  return files;
}

}  // namespace

std::string shell_family(std::string_view program) {
  auto name = file_name(program);
  if (name == "bash" || name == "zsh" || name == "fish") return name;
  if (name == "csh" || name == "tcsh") return "csh";
  return matches_any(name, {"sh", "dash", "ash", "*ksh"}) ? "sh" : "";
}

std::string reader_of_startup_file(std::string_view path) {
  const auto name = file_name(path);
  if (has(Pieces{".bashrc", ".bash_profile", ".bash_login"}, name)) return "bash";
  if (has(Pieces{".zshenv", ".zprofile", ".zshrc", ".zlogin"}, name)) return "zsh";
  if (has(Pieces{".cshrc", ".tcshrc", ".login"}, name)) return "csh";
  if (name == ".profile") return "sh";
  return path.ends_with("/fish/config.fish") ? "fish" : "";
}

std::vector<StartupFile> startup_sequence(const ShellStart& start,
                                          const os::Environment& environment, os::Reader& reader) {
  const auto home = environment.get("HOME");
  if (start.shell == "zsh") return zsh_sequence(start);
  if (start.shell == "fish") {
    const auto settings = environment.get("XDG_CONFIG_HOME");
    return fish_sequence(settings.starts_with('/') ? settings : join_path(home, ".config"), reader);
  }
  if (start.shell != "csh") return bash_sequence(start, home, reader);
  StartupFiles files = {{"/etc/csh.cshrc"}};
  if (start.is_login) files.push_back({"/etc/csh.login"});
  files.push_back({first_of(reader, home, {".tcshrc", ".cshrc"}), Role::usual});
  if (start.is_login) files.push_back({join_path(home, ".login"), Role::personal});
  return files;
}

}  // namespace cudamedic::repair
