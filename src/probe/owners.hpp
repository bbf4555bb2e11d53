#pragma once

#include "probe/survey_state.hpp"

namespace cudamedic::probe {

// The installer of the file at `path`. conda's file lists are too long to read, so its package is
// the first that matches `conda_names`.
Owner owner_of(SurveyState& survey, const std::string& path, const Strings& conda_names);

// The paths that a package of dpkg has installed, one per line.
std::string dpkg_file_list(os::Reader& reader, const formats::DpkgRecord& record);

// The wheel whose record lists the shared object at `path`, or null.
const Distribution* distribution_of(SurveyState& survey, const std::string& path);

// The first package that matches `names` in the conda environment at `prefix`, or an empty record.
formats::CondaRecord conda_package(os::Reader& reader, const std::string& prefix,
                                   const Strings& names);

}  // namespace cudamedic::probe
