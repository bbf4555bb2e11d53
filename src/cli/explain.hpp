#pragma once

// What other commands use of `explain`.

#include "cli/invocation.hpp"
#include "explain/ranking.hpp"
#include "model/explanation.hpp"

namespace cudamedic {

// What --log or the argument of `explain` names.
Result<LogVerdict> read_log(const Invocation& invocation);

// The log's causes, weighed against the machine unless --no-host is given.
Result<Explanation> explain_here(Invocation& invocation, const LogVerdict& verdict);

tl::unexpected<Error> unknown_id(const Catalog& catalog, const std::string& id);

}  // namespace cudamedic
