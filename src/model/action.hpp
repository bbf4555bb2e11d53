#pragma once

#include <cstdint>
#include <optional>

#include "util/ranges.hpp"
#include "util/text.hpp"

namespace cudamedic {

// Something that cudamedic can do by itself.
struct Action {
  enum class Kind : std::uint8_t {
    set,          // NAME VALUE
    unset,        // NAME
    prepend,      // NAME FOLDER[:FOLDER...]
    drop,         // NAME ENTRY
    link,         // PATH TARGET
    move,         // PATH NEW_PATH
    set_aside,    // FOLDER PATTERN...
    readable,     // PATH...
    list,         // FOLDER, for ldconfig
    unlist,       // FOLDER
    refresh,      // The loader's cache.
    pip,          // VERB ARGUMENTS, as shell words
    conda,        // ARGUMENTS of `conda install`
    alternative,  // FOLDER, for update-alternatives to put behind /usr/local/cuda
  };

  Kind kind = Kind::set;
  Strings arguments;

  [[nodiscard]] bool is_variable() const { return kind <= Kind::drop; }
  [[nodiscard]] bool is_delegated() const { return kind >= Kind::pip; }
  bool operator==(const Action&) const = default;
};

// One line of a fix: safe to paste, and with the actions that do the same where there are such.
struct Step {
  Step(std::string line, std::vector<Action> same = {})
      : text(std::move(line)), actions(std::move(same)) {}
  Step(const char* line) : text(line) {}

  // For a step that removes, replaces, overwrites or changes a mode.
  [[nodiscard]] Step with_side_effect(std::string what) const {
    auto step = *this;
    step.side_effect = std::move(what);
    return step;
  }

  std::string text;
  std::vector<Action> actions;
  std::string side_effect;  // What else goes with it, as a clause: "this stops every container".

  bool operator==(const Step& other) const { return text == other.text; }
};

using Steps = std::vector<Step>;

inline Steps manual_steps(const Strings& lines) { return {lines.begin(), lines.end()}; }

inline Strings side_effects(const Steps& steps) {
  Strings effects;
  for (const auto& step : steps) {
    if (!step.side_effect.empty()) add_once(effects, step.side_effect);
  }
  return effects;
}

}  // namespace cudamedic
