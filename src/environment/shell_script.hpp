#pragma once

// Variables, in the words of shells and their kin.

#include <optional>

#include "model/environment_plan.hpp"
#include "util/result.hpp"

namespace cudamedic::environment {

enum class Dialect : std::uint8_t { sh, fish, csh, dockerfile, lmod };

// By the name of a shell or a format.
std::optional<Dialect> dialect_named(std::string_view name);

// What puts the plan's variables in place. Fails on a value that the dialect cannot hold.
Result<std::string> environment_script(const EnvironmentPlan& plan, Dialect dialect);

// One line for a shell's start-up file, which does `action` to whatever value is there by then.
std::string startup_line(const Action& action, Dialect dialect);

}  // namespace cudamedic::environment
