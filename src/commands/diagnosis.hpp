#pragma once

#include "commands/surveyor.hpp"
#include "model/next_step.hpp"

namespace cudamedic::commands {

struct Diagnosis {
  Machine machine;
  Goal goal;
  std::vector<Finding> findings;
  os::Environment shell;  // This shell's variables, or those of the stack that was diagnosed.
  std::optional<std::vector<Difference>> from_shell;  // Set for a context other than this shell.
  std::optional<ProgramVerdict> verdict;
  std::vector<NextStep> next_steps;
};

// Surveys and diagnoses. Another context is also compared with this shell, and where the shell's
// variables cure a finding, they become its remedy.
Result<Diagnosis> diagnose_context(Surveyor& surveyor, const probe::SurveyOptions& questions = {});

// The same, but a project or a profile is diagnosed in its stack, as `run` would use it.
Result<Diagnosis> diagnose_in_stack(Surveyor& surveyor, const probe::SurveyOptions& questions = {});

// What to do in the working folder, if it holds a project or the remains of a failed build.
std::vector<NextStep> next_steps_here(Surveyor& surveyor, const Machine& machine);

// The store's stack that the goal calls for, unless the machine's variables name it already.
const Stack* stack_to_enter(const Machine& machine, const Goal& goal);

// The variables that `run` would give a command in that stack.
os::Environment stack_environment(const Host& host, const Machine& machine, const Goal& goal,
                                  const std::string& stack);

}  // namespace cudamedic::commands
