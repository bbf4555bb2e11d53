// The checks at the end of `install`.

#include "catalog/goals.hpp"
#include "commands/diagnosis.hpp"
#include "commands/install.hpp"
#include "commands/verify.hpp"
#include "diagnose/diagnose.hpp"
#include "verify/layers.hpp"

namespace cudamedic {
namespace {

// The layers of `verify` that this installation has provided.
Strings installed_layers(const std::vector<Part>& parts, const Machine& machine,
                         bool has_made_python) {
  Strings layers;
  for (const auto& layer : known_layers()) {
    const bool is_in_toolkit = layer.name == "cublas";
    const bool is_stored = any(parts, [&](const Part& part) {
      return part.name == (is_in_toolkit ? "cuda" : layer.component) &&
             !(layer.kind == Layer::Kind::toolkit && part.selection.is_runtime_only);
    });
    const bool is_in_python = has_made_python && machine.framework(layer.component) != nullptr;
    if (layer.kind == Layer::Kind::framework ? is_in_python : is_stored)
      layers.push_back(layer.name);
  }
  return layers;
}

bool blames_store(const Finding& finding, const Store& store) {
  if (finding.severity == Severity::error &&
      matches_any(finding.id, {"toolkit-missing", "cuda-home-wrong"}))
    return true;
  return matches_any(finding.id, {"library-not-found", "libstdcxx-*", "*-version-mismatch",
                                  "toolkit-mi[sx]*"}) &&
         any(finding.evidence,
             [&](const std::string& line) { return contains(line, store.path + "/parts/"); });
}

}  // namespace

Result<InstallChecks> check_installation(const Resolution& resolution, const PlanInput& input,
                                         const std::string& python_folder, Surveyor& surveyor,
                                         Reporter& reporter) {
  const auto& parts = resolution.parts;
  surveyor.refresh();
  auto machine = surveyor.survey({.python = python_folder});
  if (!machine) return fail(machine.error());
  const auto& profile = input.request.stack.profile;
  const bool compiles = any(parts, [](const Part& part) {
    return part.name == "cuda" && !part.selection.is_runtime_only;
  });
  const auto goal = compiles ? *named_goal(surveyor.catalog(), profile.empty() ? "build" : profile,
                                           machine->platform)
                             : Goal();
  const auto environment =
      stack_environment(surveyor.host(), *machine, goal, stack_of(resolution).name);
  machine = surveyor.survey_with(environment, {.python = python_folder});
  if (!machine) return fail(machine.error());

  InstallChecks result{diagnose(*machine, goal, surveyor.catalog())};
  std::erase_if(result.findings,
                [](const Finding& finding) { return finding.severity == Severity::note; });
  reporter.findings(result.findings);
  result.is_stack_broken = any(result.findings, [&](const Finding& finding) {
    return blames_store(finding, input.machine.store);
  });
  const auto layers = installed_layers(parts, *machine, !python_folder.empty());
  if (result.is_stack_broken || layers.empty()) return result;

  auto verification =
      run_checks(*machine, Goal(), environment, {.only = layers}, surveyor, reporter);
  if (!verification) return fail(verification.error());
  for (auto& check : verification->checks) {
    std::erase_if(check.findings, [&](const Finding& finding) {
      return any(result.findings,
                 [&](const Finding& shown) { return shown.message == finding.message; });
    });
  }
  reporter.stack_verified(*verification);
  result.checks = verification->checks;
  result.is_stack_broken = any(result.checks, [&](const Check& check) {
    return check.has_failed() && has(layers, check.layer);
  });
  return result;
}

}  // namespace cudamedic
