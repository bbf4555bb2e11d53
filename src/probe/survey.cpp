#include "probe/survey.hpp"

#include "probe/probes.hpp"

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

Result<Machine> survey_machine(os::Reader& reader, const os::Environment& environment,
                               const Catalog& catalog, const SurveyOptions& options) {
  SurveyState context(reader, environment, catalog);
  context.machine.store = options.store;
  probe_platform(context);
  if (options.add_project) options.add_project(context.machine);
  probe_limits(context);
  probe_variables(context);
  probe_system_packages(context);
  TRY(probe_python(context, options.python));
  probe_distributions(context, options.source_folder);
  probe_toolkits(context);
  probe_kernel(context);
  probe_driver(context);
  if (options.assumed.gpus.empty()) {
    probe_gpus(context);
    probe_visibility(context);
  }
  apply_assumptions(context.machine, options.assumed);
  if (options.is_for_planning) {
    probe_framework_versions(context);
  } else {
    probe_libraries(context);
    probe_packages(context);
    probe_lua_torch(context);
  }
  probe_compilers(context);
  probe_build_tools(context);
  probe_builds(context);
  probe_named_files(context, options.named_files);
  for (const auto& [what, reason] : reader.problems()) {
    context.machine.unchecked.push_back({.what = what, .reason = reason});
  }
  // What these meet is no trouble of the machine's stack.
  if (options.is_for_snapshot) {
    probe_library_index(context);
    probe_details(context);
  }
  return std::move(context.machine);
}

}  // namespace cudamedic::probe
