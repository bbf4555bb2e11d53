#pragma once

#include <string>
#include <vector>

#include "probe/context.hpp"

namespace cudamedic {

// Who installed the file at `path`. conda's file lists are too long to read, so its package is
// the first that matches `conda_names`.
Owner owner_of(SurveyContext& context, const std::string& path, const Strings& conda_names);

// The paths that a package of dpkg has installed, one a line.
std::string dpkg_file_list(Reader& reader, const DpkgRecord& record);

// The wheel whose record lists the shared object at `path`, or null.
const Distribution* distribution_of(SurveyContext& context, const std::string& path);

// The first package that matches `names` in the conda environment at `prefix`, or an empty record.
CondaRecord conda_package(Reader& reader, const std::string& prefix, const Strings& names);

}  // namespace cudamedic
