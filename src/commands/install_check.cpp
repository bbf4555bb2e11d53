// The checks at the end of `install`.

#include "catalog/compatibility.hpp"
#include "commands/diagnosis.hpp"
#include "commands/install.hpp"
#include "diagnose/diagnose.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

// The suites of `verify` that this installation has provided.
Strings installed_suites(const std::vector<Part>& parts, const Machine& machine,
                         bool has_made_python, const Catalog& catalog) {
  Strings suites;
  for (const auto& suite : verify::known_suites(catalog)) {
    const bool is_in_toolkit = suite.name == "cublas";
    const bool is_stored = any(parts, [&](const Part& part) {
      return part.name == (is_in_toolkit ? "cuda" : suite.component) &&
             !(suite.kind == verify::Suite::Kind::toolkit && part.selection.is_runtime_only);
    });
    const bool is_in_python = has_made_python && machine.framework(suite.component) != nullptr;
    if (suite.kind == verify::Suite::Kind::framework ? is_in_python : is_stored)
      suites.push_back(suite.name);
  }
  return suites;
}

bool blames_store(const Finding& finding, const Store& store, const Catalog& catalog) {
  const auto& traits = catalog.traits(finding.id);
  const auto is_in_store = [&](const Fact& fact) {
    return is_within(fact.value, store.path + "/parts");
  };
  return (finding.severity == Severity::error && traits.hides_toolkit()) ||
         (traits.blames_files && any(finding.facts(), is_in_store));
}

}  // namespace

Result<InstallChecks> check_installation(const LocatedStack& located, const InstallInput& input,
                                         Surveyor& surveyor, Reporter& reporter) {
  const auto& parts = located.parts;
  surveyor.refresh();
  const auto& python_folder = input.python_folder;
  auto machine = TRY(surveyor.survey({.python = python_folder}));
  const auto& profile = input.request.stack.profile;
  const bool compiles = any(parts, [](const Part& part) {
    return part.name == "cuda" && !part.selection.is_runtime_only;
  });
  const auto goal =
      compiles ? *named_goal(input.catalog, profile.empty() ? "build" : profile, machine.platform)
               : Goal();
  const auto environment =
      stack_environment(surveyor.host(), machine, goal, stack_of(located).name);
  machine = TRY(surveyor.survey_with(environment, {.python = python_folder}));

  InstallChecks result{diagnose::diagnose(machine, goal, input.catalog)};
  std::erase_if(result.findings,
                [](const Finding& finding) { return finding.severity == Severity::note; });
  reporter.findings(result.findings);
  result.is_stack_broken = any(result.findings, [&](const Finding& finding) {
    return blames_store(finding, input.machine.store, input.catalog);
  });
  const auto suites = installed_suites(parts, machine, !python_folder.empty(), input.catalog);
  if (result.is_stack_broken || suites.empty()) return result;

  auto verification =
      TRY(run_checks(machine, Goal(), environment, {.only = suites}, surveyor, reporter));
  for (auto& check : verification.checks) {
    std::erase_if(check.findings, [&](const Finding& finding) {
      return any(result.findings, [&](const Finding& shown) { return shown.is_same_as(finding); });
    });
  }
  reporter.stack_verified(verification);
  result.checks = verification.checks;
  result.is_stack_broken = any(result.checks, [&](const Check& check) {
    return check.has_failed() && has(suites, check.suite);
  });
  return result;
}

}  // namespace cudamedic::commands
