#pragma once

#include "diagnose/case.hpp"

namespace cudamedic::diagnose {

// What is wrong with `machine` for `goal`: errors first, and within a severity from the GPU up.
std::vector<Finding> diagnose(const Machine& machine, const Goal& goal, const Catalog& catalog);

// The `cudamedic fix` command that carries out the finding's remedy; empty when it cannot.
std::string fix_command(const Finding& finding, const resolve::Situation& c);

// The findings of one rule, including those that another finding would explain.
std::vector<Finding> check_rule(std::string_view id, const Case& c);

}  // namespace cudamedic::diagnose
