#pragma once

// The parts of a survey, in the order that they run. Each fills its part of the Machine, and may
// read what earlier ones found.

#include "probe/survey.hpp"
#include "probe/survey_state.hpp"

namespace cudamedic::probe {

void probe_platform(SurveyState& survey);
void probe_limits(SurveyState& survey);
void probe_variables(SurveyState& survey);
Result<void> probe_python(SurveyState& survey, const std::string& chosen);
// Starts the longest part of probe_packages, which needs only Python's search path.
void start_reading_framework_code(SurveyState& survey);
void probe_distributions(SurveyState& survey, const std::string& source_folder = "");
void probe_system_packages(SurveyState& survey);
void probe_container_tools(SurveyState& survey);
void probe_toolkits(SurveyState& survey);
void probe_kernel(SurveyState& survey);
void probe_secure_boot(SurveyState& survey);
void probe_driver(SurveyState& survey);
void probe_gpus(SurveyState& survey);
void probe_selection(SurveyState& survey);
void probe_network(SurveyState& survey);
void probe_libraries(SurveyState& survey);
void probe_compilers(SurveyState& survey);
// Those two run beside probe_packages. Whatever reads their results has to finish them first.
void start_probing_system_software(SurveyState& survey);
void finish_probing_system_software(SurveyState& survey);
// The frameworks, and the packages that the screening finds.
struct Screening;
void probe_packages(SurveyState& survey, os::ReadingJob<Screening>& screening);
// Replaces probe_libraries, probe_packages and probe_lua_torch when only versions are needed.
void probe_framework_versions(SurveyState& survey);
void probe_lua_torch(SurveyState& survey);
// Describes Machine::program. For a named one, it drops the packages that the program does not use.
Result<void> probe_program(SurveyState& survey);
// Lets the part of probe_edits that concerns one package start early. False if the package is
// not one to check.
bool start_finding_edits(SurveyState& survey, const Package& package);
void probe_edits(SurveyState& survey);
void probe_build_tools(SurveyState& survey);
void probe_builds(SurveyState& survey);
void probe_named_files(SurveyState& survey, const Strings& names);
// For a snapshot: the files that a log may name, and what a bug report mentions.
void probe_library_index(SurveyState& survey);
void probe_details(SurveyState& survey);

// Helpers that one probe provides to others.

// Finds the file behind the program's name, and its kind. A script may name its own `python`.
Result<void> identify_program(SurveyState& survey, Program& program, std::string& python);
// An executable with its libraries and plug-ins, as a package.
Package describe_executable(SurveyState& survey, Program& program);
// Corrects the predicted loads by those that the loader reported.
void apply_observed_loads(SurveyState& survey, Program& program);
// Looks at all of a distribution's binaries. Returns whether it uses CUDA, and is now a package.
bool probe_package_thoroughly(SurveyState& survey, const Distribution& distribution);
// Reads what the firmware and the PCI tree do to the GPU of this sysfs folder.
void describe_pci_place(SurveyState& survey, const std::string& device, Gpu& gpu);

// docker, kubernetes, enroot and so on; "container" for another kind, and empty outside one.
std::string container_kind(SurveyState& survey);
// Marks the GPUs that a container or a scheduler keeps from this process.
void probe_grants(SurveyState& survey);

// The compiler that a setting such as "gcc-11", "ccache g++" or a -ccbin folder calls.
// Its path is empty when there is none.
Compiler find_compiler(SurveyState& survey, const std::string& command);

// The real folder of the toolkit that `home` refers to, through links and wrapper scripts.
std::string toolkit_root(SurveyState& survey, const std::string& home);
// The same, from an nvcc.
std::string toolkit_root_of_nvcc(SurveyState& survey, const std::string& nvcc);

// The copy of a framework that `import` would find.
struct InstalledFramework {
  const Component& framework;
  const Distribution* distribution = nullptr;
  std::string site;
  Package package;  // Without its binaries.
};

std::optional<InstalledFramework> find_framework(SurveyState& survey, std::string_view name);

}  // namespace cudamedic::probe
