#pragma once

#include "catalog/catalog.hpp"
#include "model/resolution.hpp"
#include "output/terminal.hpp"

namespace cudamedic::output {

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
