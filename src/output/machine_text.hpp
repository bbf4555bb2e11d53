#pragma once

#include "catalog/catalog.hpp"
#include "model/comparison.hpp"
#include "output/terminal.hpp"

namespace cudamedic::output {

// What is on a machine, and how machines differ, as terminal text.

// The few lines that head a diagnosis.
void render_summary(Terminal& out, const Machine& machine, const Catalog& catalog);

// Everything that is installed, and what is active.
void render_inventory(Terminal& out, const Machine& machine, const Catalog& catalog);

// Whether the machine's program uses the GPU.
void render_verdict(Terminal& out, const Machine& machine,
                    const std::optional<ProgramVerdict>& verdict);
// The stack's libraries that the loader looked for while the program ran.
void render_observed(Terminal& out, const Machine& machine);

void render_unchecked(Terminal& out, const Machine& machine);

// The two sides of a difference. Of a long list, only the entries that the other lacks.
std::pair<std::string, std::string> difference_sides(const Difference& difference);

void render_differences(Terminal& out, const std::vector<Difference>& differences,
                        const std::string& before, const std::string& after);
void render_comparison(Terminal& out, const Comparison& comparison);
void render_fleet(Terminal& out, const Fleet& fleet);
// The context that was surveyed, unless it is this shell.
void render_context(Terminal& out, const Context& context);
// Libraries by their folders; unless it is verbose, only their number when they are many.
void render_files(Terminal& out, std::string_view label, const Strings& paths);
// What a running process has really loaded.
void render_mapped(Terminal& out, const Context& context);

// One remark for each reason, with its hosts folded into a range.
std::vector<FleetRemark> folded_remarks(const std::vector<FleetRemark>& remarks);

// The verdict, the libraries, what stays unresolved, and the GPU code.
void render_trace(Terminal& out, const TracedTarget& target);

}  // namespace cudamedic::output
