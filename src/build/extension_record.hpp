#pragma once

// The record that `build` leaves in the dist-info of what it installs. The distribution's RECORD
// lists it, so it goes when the distribution is uninstalled or replaced.

#include "build/pip.hpp"
#include "model/extension_record.hpp"

namespace cudamedic::build {

// Writes the record of the installed distribution `name`. Each of its compiled `files` is an
// absolute path, which may lie outside the environment, or a path from site-packages.
Result<void> record_extension(const std::string& name, const Strings& modules, const Strings& files,
                              bool has_gpu_code, const Pip& pip);

struct BuiltExtension {
  std::string name;
  Version version;
  Result<ExtensionRecord> record;  // With absolute paths.
};

// The distributions that have a record, less those that another copy hides.
std::vector<BuiltExtension> built_extensions(const Python& python);

}  // namespace cudamedic::build
