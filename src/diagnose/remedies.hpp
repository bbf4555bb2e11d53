#pragma once

// Remedies that several rules share, and that need no choice of version.

#include <string>
#include <string_view>
#include <vector>

#include "diagnose/case.hpp"
#include "model/remedy.hpp"

namespace cudamedic::diagnose {

// Shadowing files are moved into this subfolder. ldconfig does not search subfolders.
inline constexpr std::string_view kAsideFolder = "set-aside";

Remedy grant_read_access(const Case& c, const Strings& paths);
// Stops the loader from picking `path`, which it finds through the search rule `rule`.
Remedy stop_loading(const Case& c, const std::string& path, const std::string& rule);
// Moves a build folder out of the way.
Remedy start_clean(const std::string& build_folder);
// Installs these conda packages where the toolkit is. A venv has no conda to do that with, and gets
// another toolkit instead.
Remedy add_to_conda_toolkit(const Case& c, const Toolkit& toolkit, const std::string& summary,
                            const Strings& specs);
// Gives `user`, a shell word, access to these nodes, or explains why their mode is not the cause.
Remedy grant_device_access(const Case& c, const std::vector<const DeviceNode*>& nodes,
                           const std::string& user);
// Comments out the rules of one modprobe.d file that block these kernel modules.
ShellLine disable_modprobe_rules(const Case& c, const std::string& file, const Strings& modules);
// The line of a modprobe.d file, with its place.
Sentence quote_rule(const ModprobeRule& rule);

}  // namespace cudamedic::diagnose
