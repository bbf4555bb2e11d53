#pragma once

// What git and the file system say of a project's checkout.

#include "setup/context.hpp"

namespace cudamedic::setup {

// The day of the last commit to its dependency files or its Python code; without git, of the newest
// such file.
std::string project_date(const project::Dependencies& project, const os::Environment& environment);

// A hash of what it asks for. The same in every clone.
std::string requirements_hash(const project::Dependencies& project);

// Changes when one of the files below `folder` that match does.
std::string files_stamp(const std::string& folder, const Strings& patterns);

// Absolute paths; none outside a repository.
Strings tracked_files(const std::string& folder, const os::Environment& environment);

// Runs `work`, and then puts back every tracked file that has changed meanwhile. The user may have
// edited one, so each is first copied into `keep`, and added to `restored`.
Result<void> keeping_tracked_files(const std::string& folder, const std::string& keep,
                                   Strings& restored, const os::Environment& environment,
                                   const std::function<Result<void>()>& work);

}  // namespace cudamedic::setup
