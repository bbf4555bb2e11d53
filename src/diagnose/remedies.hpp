#pragma once

// What several rules advise, where there is no version to choose.

#include <string>
#include <vector>

#include "diagnose/case.hpp"
#include "model/remedy.hpp"

namespace cudamedic::diagnose {

// Moves a build folder out of the way.
Remedy start_clean(const std::string& build_folder);

// Installs these conda packages where the toolkit is. A venv has no conda to do that with, and gets
// another toolkit instead.
Remedy add_to_conda_toolkit(const Case& c, const Toolkit& toolkit, const std::string& summary,
                            const Strings& specs);

// Lets `user`, a shell word, open these nodes, or says why their modes are not the obstacle.
Remedy grant_device_access(const Case& c, const std::vector<const DeviceNode*>& nodes,
                           const std::string& user);

// Comments out the rules of one modprobe.d file that block these kernel modules.
ShellLine disable_modprobe_rules(const Case& c, const std::string& file, const Strings& modules);

// The line of a modprobe.d file, with its place.
Sentence quote_rule(const ModprobeRule& rule);

}  // namespace cudamedic::diagnose
