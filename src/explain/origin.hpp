#pragma once

// Where a log was made.

#include "explain/ranking.hpp"
#include "model/machine.hpp"

namespace cudamedic::explain {

// The libraries, headers and folders that a survey should look for.
Strings files_named_in(const LogVerdict& verdict);

// The prefix of the Python environment that the log ran in; empty when it names none.
std::string python_named_in(const LogVerdict& verdict);

// Evidence that the log comes from another machine; empty when there is none.
std::string sign_of_elsewhere(const LogVerdict& verdict, const Machine& machine);

}  // namespace cudamedic::explain
