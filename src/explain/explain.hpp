#pragma once

#include "explain/ranking.hpp"
#include "knowledge/knowledge.hpp"
#include "model/explanation.hpp"
#include "model/goal.hpp"
#include "model/machine.hpp"

namespace cudamedic {

// The findings behind a log. With a `machine`, each cause is weighed against it.
Explanation explain(const LogVerdict& verdict, const Machine* machine, const Goal& goal,
                    const Knowledge& knowledge);

// Leaves only the excerpt of each line that is quoted.
void shorten_quotes(Explanation& explanation);

}  // namespace cudamedic
