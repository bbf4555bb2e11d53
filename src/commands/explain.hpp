#pragma once

// What other workflows use of `explain`.

#include "commands/surveyor.hpp"
#include "explain/explain.hpp"

namespace cudamedic::commands {

// An empty path, or "-", is standard input.
Result<explain::LogVerdict> read_log(const std::string& path, const Catalog& catalog,
                                     Reporter& reporter);

// The log's causes, weighed against the machine as it is with the variables of `shell`.
Result<Explanation> explain_on_machine(const explain::LogVerdict& verdict, Surveyor& surveyor,
                                       const os::Environment& shell,
                                       const std::string& python = "");

tl::unexpected<Error> unknown_id(const Catalog& catalog, const std::string& id);

}  // namespace cudamedic::commands
