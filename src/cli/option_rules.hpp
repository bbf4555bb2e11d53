#pragma once

// Which options apply to which command. An option that would be ignored is refused.

#include <map>

#include "util/result.hpp"
#include "util/text.hpp"

namespace cudamedic::cli {

// The options that several commands share, and that are parsed for all of them.
const Strings& shared_options();
// Whether the command uses this shared option.
bool takes_option(const std::string& command, const std::string& option);

// The values of each option on the command line, by its long name, or for a positional argument by
// its name in the help. A flag that is turned off, as in --json=false, is left out.
using GivenOptions = std::map<std::string, Strings, std::less<>>;

// Fails on a given option that would have no effect, and says why.
Result<void> refuse_unused_options(const std::string& command, const GivenOptions& given);

}  // namespace cudamedic::cli
