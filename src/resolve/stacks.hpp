#pragma once

// The store's stacks, as goals and projects see them.

#include "model/machine.hpp"

namespace cudamedic::resolve {

// A toolkit outside the store states only its release, so only the parts that both have count.
bool meets_requirement(const Version& version, const Requirement& rule);

// Of the stacks that meet the rules about their own components: the default, else the newest and
// fullest. Null when none does.
const Stack* fitting_stack(const Store& store, const std::vector<Requirement>& rules);

// The stack that the project's file, or else a profile, calls for. Null when it is not installed.
const Stack* required_stack(const Machine& machine, const Goal& goal);

// The best stack whose toolkit this is; null for a toolkit from elsewhere.
const Stack* stack_around(const Store& store, const Toolkit& toolkit);

// The path to put into variables that are to last.
std::string lasting_path(const Store& store, const Stack& stack);

// Whether stacks hold this component, as opposed to Python environments.
bool is_stored_kind(const std::string& component);

}  // namespace cudamedic::resolve
