#pragma once

// Results as GitHub Actions' workflow commands. Each line is one annotation, and nothing else is
// printed, so that no text from a log or a path can become a command.

#include "model/machine.hpp"
#include "output/findings_text.hpp"

namespace cudamedic::output {

std::string diagnosis_annotations(const std::string& verdict, const std::vector<Finding>& findings,
                                  const Machine& machine);
std::string explanation_annotations(const Explanation& explanation);

}  // namespace cudamedic::output
