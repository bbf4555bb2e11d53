#pragma once

// The parts of a survey, in the order that they run. Each fills its part of the Machine, and may
// read what earlier ones found.

#include "probe/context.hpp"
#include "probe/survey.hpp"

namespace cudamedic {

void probe_platform(SurveyContext& context);
void probe_limits(SurveyContext& context);
void probe_variables(SurveyContext& context);
void probe_system_packages(SurveyContext& context);
Result<void> probe_python(SurveyContext& context, const std::string& chosen);
void probe_distributions(SurveyContext& context, const std::string& source_folder = "");
void probe_toolkits(SurveyContext& context);
void probe_kernel(SurveyContext& context);
void probe_driver(SurveyContext& context);
void probe_gpus(SurveyContext& context);
void probe_visibility(SurveyContext& context);
void probe_libraries(SurveyContext& context);
void probe_packages(SurveyContext& context);
// In place of those two and the next, when only the versions are wanted.
void probe_framework_versions(SurveyContext& context);
void probe_lua_torch(SurveyContext& context);
void probe_compilers(SurveyContext& context);
void probe_build_tools(SurveyContext& context);
void probe_builds(SurveyContext& context);
void probe_named_files(SurveyContext& context, const Strings& names);
// For a snapshot: the files that a log may name, and what a bug report mentions.
void probe_library_index(SurveyContext& context);
void probe_details(SurveyContext& context);

}  // namespace cudamedic
