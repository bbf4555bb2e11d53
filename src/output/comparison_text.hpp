#pragma once

#include "model/comparison.hpp"
#include "output/terminal.hpp"

namespace cudamedic::output {

// The two sides of a difference. Of a long list, only the entries that the other lacks.
std::pair<std::string, std::string> difference_sides(const Difference& difference);

void render_differences(Terminal& out, const std::vector<Difference>& differences,
                        const std::string& before, const std::string& after);
void render_comparison(Terminal& out, const Comparison& comparison);
void render_fleet(Terminal& out, const Fleet& fleet);
// Whose view it is, unless it is this shell's.
void render_context(Terminal& out, const Context& context);
// What a running process has really loaded.
void render_mapped(Terminal& out, const Context& context);

// Hosts of one reason, as a range.
std::vector<FleetRemark> folded_remarks(const std::vector<FleetRemark>& remarks);
std::string hosts_text(std::size_t count);

}  // namespace cudamedic::output
