#include "setup/activation.hpp"

#include <array>

#include "os/files.hpp"
#include "os/reader.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::setup {
namespace {

constexpr std::string_view kMark = "  # cudamedic setup";

// The lines for one shell. {0} is a variable's name and {1} a quoted value.
struct ShellForms {
  const char* script;
  const char* deactivation;  // The line that starts the function; null if it has none.
  const char* save;
  const char* restore;
  const char* set;
  const char* prepend;
};

constexpr std::array kShells = {
    ShellForms{
        "bin/activate", "deactivate ()*", R"(_CUDAMEDIC_OLD_{0}="${{{0}+=}}${{{0}-}}")",
        R"(case "${{_CUDAMEDIC_OLD_{0}-none}}" in =*) export {0}="${{_CUDAMEDIC_OLD_{0}#=}}" ;; '') unset {0} ;; esac; unset _CUDAMEDIC_OLD_{0})",
        "export {0}={1}", R"(export {0}={1}"${{{0}:+:${0}}}")"},
    ShellForms{"bin/activate.fish", "function deactivate*", "set -g _CUDAMEDIC_OLD_{0} ${0}",
               "if set -q _CUDAMEDIC_OLD_{0}; set -e {0}; set -q _CUDAMEDIC_OLD_{0}[1]; and set "
               "-gx {0} $_CUDAMEDIC_OLD_{0}; set -e _CUDAMEDIC_OLD_{0}; end",
               "set -gx {0} {1}", "set -gx {0} {1} ${0}"},
    ShellForms{"bin/activate.csh", nullptr, "", "", "setenv {0} {1}",
               R"(setenv {0} {1}`printenv {0} | sed 's/^./:&/'`)"}};

struct ScriptLines {
  std::string entering, leaving;
};

ScriptLines script_lines(const ShellForms& shell, const std::vector<Action>& actions,
                         bool restores_path) {
  ScriptLines text;
  Strings saved;
  // The activation script restores PATH itself.
  if (!restores_path) saved.emplace_back("PATH");
  for (const auto& action : actions) {
    const auto& name = action.arguments[0];
    const auto line = [&](const char* form) {
      return fmt::format(fmt::runtime(form), name, shell_word(action.arguments[1])) +
             std::string(kMark) + "\n";
    };
    if (!has(saved, name) && shell.deactivation != nullptr) {
      text.entering += line(shell.save);
      text.leaving += line(shell.restore);
      saved.push_back(name);
    }
    text.entering += line(action.kind == Action::Kind::set ? shell.set : shell.prepend);
  }
  return text;
}

}  // namespace

Result<void> write_activation(const std::string& environment, const std::vector<Action>& actions) {
  if (os::path_exists(environment + "/conda-meta")) {
    const auto text = script_lines(kShells[0], actions, true);
    for (const auto& [folder, script] :
         {std::pair{"activate.d", text.entering}, {"deactivate.d", text.leaving}}) {
      const auto path = fmt::format("{}/etc/conda/{}/cudamedic.sh", environment, folder);
      if (!actions.empty()) TRY(os::make_folders(parent_path(path)));
      TRY(actions.empty() ? os::remove_tree(path) : os::save_file(path, script));
    }
    return {};
  }
  for (const auto& shell : kShells) {
    const auto path = join_path(environment, shell.script);
    const auto old = os::live_reader().bytes(path);
    if (!old) continue;
    const auto added = script_lines(shell, actions, false);
    std::string text;
    for (const auto line : lines(*old)) {
      if (!line.ends_with(kMark)) text.append(line).append("\n");
      if (shell.deactivation != nullptr && matches(line, shell.deactivation)) text += added.leaving;
    }
    if (text + added.entering != *old) TRY(os::save_file(path, text + added.entering));
  }
  return {};
}

}  // namespace cudamedic::setup
