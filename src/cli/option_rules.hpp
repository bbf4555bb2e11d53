#pragma once

// Which options mean something to which command. One that would be ignored is refused.

#include "cli/options.hpp"
#include "util/result.hpp"
#include "util/text.hpp"

namespace cudamedic {

// The options that several commands share, and that are parsed for all of them.
const Strings& shared_options();
// Whether the command makes use of that one of them.
bool takes_option(const std::string& command, const std::string& option);

// Fails on the first of the `given` options that would have no effect, and says why.
Result<void> refuse_idle_options(const Options& options, const Strings& given);

}  // namespace cudamedic
