#pragma once

// The parts of a survey, in the order that they run. Each fills its part of the Machine, and may
// read what earlier ones found.

#include "probe/survey.hpp"
#include "probe/survey_state.hpp"

namespace cudamedic::probe {

void probe_platform(SurveyState& context);
void probe_limits(SurveyState& context);
void probe_variables(SurveyState& context);
void probe_system_packages(SurveyState& context);
Result<void> probe_python(SurveyState& context, const std::string& chosen);
void probe_distributions(SurveyState& context, const std::string& source_folder = "");
void probe_toolkits(SurveyState& context);
void probe_kernel(SurveyState& context);
void probe_driver(SurveyState& context);
void probe_gpus(SurveyState& context);
void probe_visibility(SurveyState& context);
void probe_libraries(SurveyState& context);
void probe_packages(SurveyState& context);
// In place of those two and the next, when only the versions are wanted.
void probe_framework_versions(SurveyState& context);
void probe_lua_torch(SurveyState& context);
void probe_compilers(SurveyState& context);
void probe_build_tools(SurveyState& context);
void probe_builds(SurveyState& context);
void probe_named_files(SurveyState& context, const Strings& names);
// For a snapshot: the files that a log may name, and what a bug report mentions.
void probe_library_index(SurveyState& context);
void probe_details(SurveyState& context);

}  // namespace cudamedic::probe
