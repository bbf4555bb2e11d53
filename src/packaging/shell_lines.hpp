#pragma once

// Changes to variables and files, each as a shell line and as the action that does the same.

#include "resolve/situation.hpp"

namespace cudamedic::packaging {

std::string as_root(const Machine& machine, const std::string& command);

ShellLine export_line(const std::string& name, const std::string& value);
ShellLine unset_line(const std::string& name);
ShellLine prepend_line(const std::string& name, const std::string& folder);

ShellLine link_line(const Machine& machine, const std::string& path, const std::string& target);
ShellLine move_line(const Machine& machine, const std::string& path, const std::string& new_path);
// Refreshes the loader's cache.
ShellLine refresh_line(const Machine& machine);

// `cudamedic ARGUMENTS`, with the options that make it see the same Python, GPUs and driver.
std::string cudamedic_line(const Machine& machine, Strings arguments);
std::string install_line(const resolve::Situation& c, Strings specs);

}  // namespace cudamedic::packaging
