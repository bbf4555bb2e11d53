#pragma once

// Writes variable changes as shell, Dockerfile or Lmod code.

#include "model/environment_plan.hpp"
#include "util/result.hpp"

namespace cudamedic::environment {

enum class Dialect : std::uint8_t { sh, fish, csh, dockerfile, lmod };

// By the name of a shell or a format.
std::optional<Dialect> dialect_named(std::string_view name);

// A script that sets the plan's variables. Fails on a value that the dialect cannot express.
Result<std::string> environment_script(const EnvironmentPlan& plan, Dialect dialect);

// One line for a shell's start-up file, which applies `action` to the value at that point.
std::string startup_line(const Action& action, Dialect dialect);

}  // namespace cudamedic::environment
