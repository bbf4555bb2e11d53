#pragma once

#include "explain/ranking.hpp"
#include "model/machine.hpp"

namespace cudamedic::explain {

// The findings that explain a log. With a `machine`, each cause is checked against it.
Explanation explain(const LogVerdict& verdict, const Machine* machine, const Goal& goal,
                    const Catalog& catalog);

// Leaves only the excerpt of each line that is quoted.
void shorten_quotes(Explanation& explanation);

}  // namespace cudamedic::explain
