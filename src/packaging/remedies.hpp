#pragma once

// Needs to remedies: the resolver chooses, and these files say how to get what it chose.

#include "resolve/needs.hpp"

namespace cudamedic::packaging {

// Resolves the needs of all these findings together, and words each remedy.
void resolve_remedies(std::vector<Finding>& findings, const resolve::Situation& c);

// The same for one remedy.
Remedy resolve_remedy(Remedy remedy, const resolve::Situation& c);

// Sets the variables that make builds take an installed toolkit.
Remedy use_toolkit(const resolve::Situation& c, const Toolkit& toolkit);

Remedy install_toolkit(const resolve::Situation& c, const Version& wanted);

// What to say instead, if `install` would refuse this CUDA on this machine.
std::optional<Remedy> refuse_to_install(const resolve::Situation& c, const Version& cuda);
ShellLine uninstall_runfile(const Machine& machine);

// The wording for each kind of need.
Remedy driver_remedy(const resolve::Answers& answers);
Remedy framework_remedy(const resolve::Answers& answers, const std::string& name);
Remedy toolkit_remedy(const resolve::Situation& c, const Version& release);
Remedy compiler_remedy(const resolve::Situation& c);
Remedy library_remedy(const resolve::Situation& c, const std::vector<Need>& needs);

// Adds a further part to `remedy`, after `conjunction`.
void add_part(Remedy& remedy, const std::string& conjunction, const Remedy& part);

}  // namespace cudamedic::packaging
