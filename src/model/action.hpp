#pragma once

#include "util/ranges.hpp"
#include "util/text.hpp"

namespace cudamedic::inline model {

// Something that cudamedic can do by itself.
struct Action {
  enum class Kind : std::uint8_t {
    set,            // NAME VALUE
    unset,          // NAME
    prepend,        // NAME FOLDER[:FOLDER...]
    drop,           // NAME ENTRY
    link,           // PATH TARGET
    move,           // PATH NEW_PATH
    set_aside,      // FOLDER PATTERN...
    readable,       // PATH...
    list,           // FOLDER, for ldconfig
    unlist,         // FOLDER
    refresh,        // The loader's cache.
    alternative,    // FOLDER, for update-alternatives to put behind /usr/local/cuda
    pip_install,    // REQUIREMENT...; uv takes pip's place in an environment that it made
    pip_reinstall,  // REQUIREMENT..., without their dependencies
    pip_uninstall,  // NAME...
    conda_install,  // MATCH_SPEC...
    conda_remove,   // NAME...
  };

  Kind kind = Kind::set;
  Strings arguments;
  Strings options;  // For the installer, such as an index.

  [[nodiscard]] bool is_variable() const { return kind <= Kind::drop; }
  [[nodiscard]] bool is_delegated() const { return kind >= Kind::alternative; }
  [[nodiscard]] bool changes_packages() const { return kind >= Kind::pip_install; }
  [[nodiscard]] bool uses_conda() const { return kind >= Kind::conda_install; }
  // The packages that an installer's action names.
  [[nodiscard]] Strings package_names() const {
    Strings names;
    for (const auto& item : arguments)
      names.push_back(item.substr(0, item.find_first_of("[=<>!~")));
    return names;
  }
  bool operator==(const Action&) const = default;
};

// One command of a remedy. It is safe to paste, and `actions` do the same where cudamedic can.
struct ShellLine {
  ShellLine(std::string line, std::vector<Action> same = {})
      : text(std::move(line)), actions(std::move(same)) {}
  ShellLine(const char* line) : text(line) {}

  // For a command that removes, replaces, overwrites or changes a mode.
  [[nodiscard]] ShellLine with_side_effect(std::string what) const {
    auto line = *this;
    line.side_effect = std::move(what);
    return line;
  }

  std::string text;
  std::vector<Action> actions;
  std::string side_effect;  // What else it does, as a clause: "this stops every container".

  bool operator==(const ShellLine& other) const { return text == other.text; }
};

using ShellLines = std::vector<ShellLine>;

inline ShellLines manual_lines(const Strings& lines) { return {lines.begin(), lines.end()}; }

inline Strings side_effects(const ShellLines& lines) {
  Strings effects;
  for (const auto& line : lines) {
    if (!line.side_effect.empty()) add_once(effects, line.side_effect);
  }
  return effects;
}

}  // namespace cudamedic::inline model
