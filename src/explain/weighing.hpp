#pragma once

// A symptom's causes, weighed against the machine.

#include "diagnose/case.hpp"
#include "explain/symptom.hpp"

namespace cudamedic::explain {

// What `doctor` finds on the machine that bears the symptom out; empty when nothing does.
std::vector<Finding> confirmations(const Symptom& symptom, const diagnose::Case& c);

// Why the machine cannot have this cause; empty when it can. What depends on a process's own
// variables is never ruled out, since the log's process may have had others.
std::string counter_evidence(const std::string& cause, const Symptom& symptom,
                             const diagnose::Case& c);

// What the machine adds to a cause that it neither confirms nor rules out.
void add_machine_hints(Finding& finding, const Symptom& symptom, const diagnose::Case& c);

}  // namespace cudamedic::explain
