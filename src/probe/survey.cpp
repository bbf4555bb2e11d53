#include "probe/survey.hpp"

#include "probe/probes.hpp"
#include "probe/screening.hpp"

namespace cudamedic::probe {

void apply_assumptions(Machine& machine, const Assumptions& assumed) {
  if (assumed.gpus.empty() && !assumed.driver.known()) return;
  machine.context.node_architecture = assumed.architecture;
  auto& driver = machine.driver;
  driver.is_assumed = true;
  driver.is_loaded = true;
  if (assumed.driver.known()) {
    driver.kernel_version = assumed.driver;
    driver.library_version = assumed.driver;
    driver.flavour.clear();
  }
  if (assumed.gpus.empty()) return;
  machine.gpus = assumed.gpus;
  machine.invalid_selectors.clear();
}

void start_probing_system_software(SurveyState& survey) {
  survey.system_software = survey.start_aside([](SurveyState& aside) {
    probe_libraries(aside);
    probe_compilers(aside);
    return std::move(aside.machine);
  });
}

void finish_probing_system_software(SurveyState& survey) {
  if (!survey.system_software) return;
  auto found = survey.system_software->finish();
  survey.system_software.reset();
  auto& machine = survey.machine;
  machine.ldconfig_folders = std::move(found.ldconfig_folders);
  machine.libraries = std::move(found.libraries);
  machine.copied_links = std::move(found.copied_links);
  machine.wheel_rivals = std::move(found.wheel_rivals);
  machine.compilers = std::move(found.compilers);
}

Result<Machine> survey_machine(os::Reader& reader, const os::Environment& environment,
                               const Catalog& catalog, const SurveyOptions& options) {
  SurveyState survey(reader, environment, catalog);
  survey.machine.store = options.store;
  survey.is_for_planning = options.is_for_planning;
  probe_platform(survey);
  if (options.add_project) options.add_project(survey.machine);
  probe_limits(survey);
  probe_variables(survey);
  auto python = options.python;
  auto& program = survey.machine.program;
  if (!options.is_for_planning) program = options.program;
  if (program) TRY(identify_program(survey, *program, python));
  if (!survey.machine.has_named_program() || program->kind != Program::Kind::executable)
    TRY(probe_python(survey, python));
  if (!options.is_for_planning) start_reading_framework_code(survey);
  probe_distributions(survey, options.source_folder);
  std::optional<os::ReadingJob<Screening>> screening;
  if (survey.machine.python && !options.is_for_planning)
    screening = survey.start_aside(screen_distributions);
  probe_system_packages(survey);
  probe_container_tools(survey);
  probe_toolkits(survey);
  probe_kernel(survey);
  probe_secure_boot(survey);
  probe_driver(survey);
  if (options.assumed.gpus.empty()) {
    probe_gpus(survey);
    probe_selection(survey);
    probe_network(survey);
  }
  apply_assumptions(survey.machine, options.assumed);
  if (options.is_for_planning) {
    probe_framework_versions(survey);
    probe_compilers(survey);
  } else {
    start_probing_system_software(survey);
    if (screening) probe_packages(survey, *screening);
    finish_probing_system_software(survey);
    probe_lua_torch(survey);
    TRY(probe_program(survey));
    probe_build_tools(survey);
  }
  probe_builds(survey);
  if (!options.is_for_planning) probe_edits(survey);
  probe_named_files(survey, options.named_files);
  for (const auto& [what, reason] : reader.problems())
    survey.machine.unchecked.push_back({.what = what, .reason = reason});
  // These run last, because a file that they cannot read is not a problem of the stack.
  if (options.is_for_snapshot) {
    probe_library_index(survey);
    probe_details(survey);
  }
  return std::move(survey.machine);
}

}  // namespace cudamedic::probe
