#pragma once

#include "model/environment_plan.hpp"
#include "model/repair.hpp"
#include "output/terminal.hpp"

namespace cudamedic::output {

// Each change with its reason.
void render_environment(Terminal& out, const EnvironmentPlan& plan);
// The reason, the remedy and its commands, which `refusal` holds a line each.
void render_refusal(Terminal& out, const std::string& refusal);

void render_repair_plan(Terminal& out, const RepairPlan& plan);
void render_repair_outcome(Terminal& out, const RepairPlan& plan, const RepairOutcome& outcome);
// What taking the entry back would do.
void render_undoing(Terminal& out, const JournalEntry& entry, const Strings& commands);
void render_history(Terminal& out, const std::vector<JournalEntry>& entries);

}  // namespace cudamedic::output
