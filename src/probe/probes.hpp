#pragma once

// The parts of a survey, in the order that they run. Each fills its part of the Machine, and may
// read what earlier ones found.

#include "probe/survey.hpp"
#include "probe/survey_state.hpp"

namespace cudamedic::probe {

void probe_platform(SurveyState& survey);
void probe_limits(SurveyState& survey);
void probe_variables(SurveyState& survey);
void probe_system_packages(SurveyState& survey);
Result<void> probe_python(SurveyState& survey, const std::string& chosen);
void probe_distributions(SurveyState& survey, const std::string& source_folder = "");
void probe_toolkits(SurveyState& survey);
void probe_kernel(SurveyState& survey);
void probe_driver(SurveyState& survey);
void probe_gpus(SurveyState& survey);
void probe_visibility(SurveyState& survey);
void probe_libraries(SurveyState& survey);
void probe_packages(SurveyState& survey);
// Replaces probe_libraries, probe_packages and probe_lua_torch when only versions are needed.
void probe_framework_versions(SurveyState& survey);
void probe_lua_torch(SurveyState& survey);
void probe_compilers(SurveyState& survey);
void probe_build_tools(SurveyState& survey);
void probe_builds(SurveyState& survey);
void probe_named_files(SurveyState& survey, const Strings& names);
// For a snapshot: the files that a log may name, and what a bug report mentions.
void probe_library_index(SurveyState& survey);
void probe_details(SurveyState& survey);

}  // namespace cudamedic::probe
