#pragma once

#include "catalog/catalog.hpp"
#include "model/environment_plan.hpp"
#include "model/repair.hpp"
#include "model/resolution.hpp"
#include "output/terminal.hpp"

namespace cudamedic::output {

// Proposed and completed changes, as terminal text: variables, repairs and stacks.

// Each change with its reason.
void render_environment(Terminal& out, const EnvironmentPlan& plan);
// Why no environment fits, and the remedy.
void render_refusal(Terminal& out, const Finding& refusal);

void render_repair_plan(Terminal& out, const RepairPlan& plan);
void render_repair_outcome(Terminal& out, const RepairPlan& plan, const RepairOutcome& outcome);
// What undoing the entry would do.
void render_undoing(Terminal& out, const JournalEntry& entry, const Strings& commands);
void render_history(Terminal& out, const std::vector<JournalEntry>& entries);

// Each version with its reason, or why there is no stack.
// `flags` are those that a suggested command has to repeat.
void render_stack_plan(Terminal& out, const Resolution& plan, const Catalog& catalog,
                       const Strings& flags);

struct PartCost {
  Part part;
  bool is_installed = false;
  std::int64_t download = 0;
};

// What there is to get, from where, and under which licences.
void render_costs(Terminal& out, const std::vector<PartCost>& costs, const Catalog& catalog);
void render_left_out(Terminal& out, const std::vector<LeftOut>& left_out);
void render_system_plan(Terminal& out, const SystemPlan& plan);

// "CUDA 12.4.1, cuDNN 9.1.0"
std::string stack_text(const Store& store, const Stack& stack, const Catalog& catalog);
void render_stacks(Terminal& out, const Store& store, const Catalog& catalog);

}  // namespace cudamedic::output
