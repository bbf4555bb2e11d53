#include <fmt/format.h>

#include <array>

#include "output/manual.hpp"
#include "util/escape.hpp"
#include "util/ranges.hpp"

namespace cudamedic::output {
namespace {

using Path = OptionHelp::Path;

// A user's tables may name anything, and the shells expand these lists again.
std::string choice_words(const OptionHelp& option) {
  Strings plain = option.choices;
  std::erase_if(plain, [](const std::string& word) { return matches(word, "*[!a-zA-Z0-9._-]*"); });
  return join(plain, " ");
}

// The cases on the word before the cursor, which set what to offer.
std::string bash_cases(const CommandHelp& command, const std::string& usual_words) {
  const auto offer = [](const OptionHelp& option) {
    constexpr std::array kKinds = {"", "file", "directory", "command"};
    return fmt::format("words='{}' kind='{}'", choice_words(option),
                       kKinds.at(static_cast<std::size_t>(option.path)));
  };
  Strings flags;
  std::string cases;
  auto otherwise = fmt::format("words='{}'", usual_words);
  for (const auto& option : command.options) {
    append(flags, option.flags);
    if (option.flags.empty()) {
      otherwise = offer(option);
    } else if (!option.form.empty()) {
      cases += fmt::format("        {}) {} ;;\n", join(option.flags, " | "), offer(option));
    }
  }
  return fmt::format(
      "      flags='{}'\n      case $previous in\n{}        *) {} ;;\n      esac ;;\n",
      join(flags, " "), cases, otherwise);
}

std::string bash_script(const ProgramHelp& help) {
  Strings names;
  std::string cases;
  for (const auto& command : help.commands) {
    names.push_back(command.name);
    cases += "    " + command.name + ")\n" + bash_cases(command, "");
  }
  return fmt::format(R"bash(# shellcheck shell=bash
_cudamedic() {{
  local current=$2 previous=$3 command='' flags='' words='' kind='' last='' word
  # Readline splits --for=build at the equals sign.
  [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    if [[ $command == run && $word == -- && $previous != -- ]]; then
      compopt -o default
      return
    fi
    # `build` is also a goal.
    [[ $last == --for || $last == = ]] || case $word in {}) command=${{command:-$word}} ;; esac
    last=$word
  done
  case $command in
{}    *)
{}  esac
  [[ $current == -* ]] && words=$flags kind=''
  mapfile -t COMPREPLY < <(compgen -W "$words" ${{kind:+-A "$kind"}} -- "$current")
  [[ $kind == file || $kind == directory ]] && compopt -o filenames
  return 0
}}
complete -F _cudamedic cudamedic
)bash",
                     join(names, " | "), cases, bash_cases(help.program, join(names, " ")));
}

std::string zsh_action(const OptionHelp& option) {
  if (option.path == Path::command) return "_normal";
  const auto words = choice_words(option);
  const std::string files = option.path == Path::folder ? "_files -/" : "_files";
  if (option.path == Path::none) return words.empty() ? " " : "(" + words + ")";
  return words.empty() ? files : fmt::format("{{compadd {}; {}}}", words, files);
}

// The specs that zsh's `_arguments` function takes.
std::string zsh_specifications(const CommandHelp& command) {
  std::string text;
  const auto add = [&](const std::string& specification) {
    text += " \\\n    " + shell_word(specification);
  };
  for (const auto& option : command.options) {
    const auto value = option.form.empty() ? "" : ":" + option.form + ":" + zsh_action(option);
    const std::string repeats = option.repeats ? "*" : "";
    if (option.flags.empty())
      add(fmt::format("{}{}{}", repeats, option.path == Path::command ? "::" : "", value));
    const auto help = replace_all(replace_all(option.text, "[", "\\["), "]", "\\]");
    for (const auto& flag : option.flags) {
      const auto* joins = !value.empty() && flag.starts_with("--") ? "=" : "";
      add(fmt::format("{}{}{}[{}]{}", repeats, flag, joins, help, value));
    }
  }
  return text;
}

std::string zsh_script(const ProgramHelp& help) {
  std::string commands;
  std::string cases;
  for (const auto& command : help.commands) {
    commands += "  " + shell_word(command.name + ":" + command.summary) + "\n";
    cases += fmt::format("  {}) _arguments -S{} ;;\n", command.name, zsh_specifications(command));
  }
  return fmt::format(R"zsh(#compdef cudamedic
_cudamedic() {{
local curcontext=$curcontext state line
local -a verbs=(
{})
_arguments -C{} \
    '(-):command:->command' '(-)*:: :->arguments' && return
if [[ $state == command ]]; then
  _describe command verbs
  return
fi
case $line[1] in
{}esac
}}
# It is either loaded from $fpath, or sourced.
if [[ $funcstack[1] == _cudamedic ]]; then _cudamedic "$@"; else compdef _cudamedic cudamedic; fi
)zsh",
                     commands, zsh_specifications(help.program), cases);
}

std::string fish_text(std::string_view text) {
  return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string fish_lines(const CommandHelp& command, const std::string& condition) {
  std::string text;
  for (const auto& option : command.options) {
    text += "complete -c cudamedic -n " + fish_text(condition);
    for (const auto& flag : option.flags)
      text += flag.starts_with("--") ? " -l " + flag.substr(2) : " -s " + flag.substr(1);
    if (!option.flags.empty() && !option.form.empty()) text += " -r";
    text += option.path == Path::file || option.path == Path::command ? " -F" : " -f";
    auto offered = choice_words(option);
    if (option.path == Path::folder) offered += " (__cudamedic_folders)";
    if (option.path == Path::command) offered += " (__cudamedic_command)";
    if (!offered.empty()) text += " -a " + fish_text(trim(offered));
    text += (option.flags.empty() ? "" : " -d " + fish_text(option.text)) + "\n";
  }
  return text;
}

std::string fish_script(const ProgramHelp& help) {
  Strings names;
  for (const auto& command : help.commands) names.push_back(command.name);
  auto text =
      fmt::format(R"fish(# The first word that names a command counts: `build` is also a goal.
function __cudamedic_uses
    set -l last ''
    for word in (commandline -opc)
        if test "$last" != --for; and contains -- $word {}
            test $word = $argv[1]
            return
        end
        set last $word
    end
    test $argv[1] = none
end

function __cudamedic_folders
    __fish_complete_directories (commandline -ct | string replace -r -- '^--[^=]*=' '')
end

function __cudamedic_command
    set -l line (commandline -cp | string match -r -- ' -- (.*)')
    and complete -C "$line[2]"
end

complete -c cudamedic -f
)fish",
                  join(names, " "));
  text += fish_lines(help.program, "__cudamedic_uses none");
  for (const auto& command : help.commands) {
    text += fmt::format("complete -c cudamedic -n '__cudamedic_uses none' -a {} -d {}\n",
                        command.name, fish_text(command.summary));
    text += fish_lines(command, "__cudamedic_uses " + command.name);
  }
  return text;
}

}  // namespace

Strings completed_shells() { return {"bash", "zsh", "fish"}; }

std::string completion_script(const ProgramHelp& help, const std::string& shell) {
  if (shell == "bash") return bash_script(help);
  return shell == "zsh" ? zsh_script(help) : fish_script(help);
}

}  // namespace cudamedic::output
