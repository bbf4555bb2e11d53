// The checks at the end of `install`.

#include "catalog/goals.hpp"
#include "cli/diagnosis.hpp"
#include "cli/install.hpp"
#include "cli/verify.hpp"
#include "diagnose/diagnose.hpp"
#include "output/checks_text.hpp"
#include "output/findings_text.hpp"
#include "verify/layers.hpp"

namespace cudamedic {
namespace {

// A fault of the driver is shown, and is none of this command's.
Result<Exit> prove_stack(InstallRun& install, const Machine& machine) {
  const auto& options = install.options();
  const auto& parts = install.installation.parts;
  Strings layers;
  for (const auto& layer : known_layers()) {
    const bool is_in_toolkit = layer.name == "cublas";
    const bool is_stored = any(parts, [&](const Part& part) {
      return part.name == (is_in_toolkit ? "cuda" : layer.component) &&
             !(layer.kind == Layer::Kind::toolkit && part.selection.is_runtime_only);
    });
    const bool is_in_python =
        !options.environment_folder.empty() && machine.framework(layer.component) != nullptr;
    if (layer.kind == Layer::Kind::framework ? is_in_python : is_stored)
      layers.push_back(layer.name);
  }
  if (layers.empty()) return Exit::done;
  return verify_showing(*install.invocation, machine, Goal(), layers).map([&](Verification proof) {
    for (auto& check : proof.checks) {
      std::erase_if(check.findings, [&](const Finding& finding) {
        return any(install.installation.findings,
                   [&](const Finding& told) { return told.message == finding.message; });
      });
    }
    install.invocation->display().blank_line();
    render_verification(install.invocation->display(), proof);
    install.installation.checks = proof.checks;
    const auto is_ours = [&](const Check& check) {
      return check.has_failed() && has(layers, check.layer);
    };
    return any(proof.checks, is_ours) ? Exit::found_error : Exit::done;
  });
}

}  // namespace

Result<Exit> check_installation(InstallRun& install) {
  const auto& options = install.options();
  const auto& parts = install.installation.parts;
  if (options.no_verify || parts.empty() || !install.invocation->reader.is_live())
    return Exit::done;
  if (!options.environment_folder.empty())
    install.invocation->options.python = install.python_folder();
  auto machine = install.invocation->survey();
  if (!machine) return fail(machine.error());
  const auto& profile = install.order.request.profile;
  const bool compiles = any(parts, [](const Part& part) {
    return part.name == "cuda" && !part.selection.is_runtime_only;
  });
  const auto goal = named_goal(install.invocation->catalog,
                               compiles && profile.empty() ? "build" : profile, machine->platform);
  const auto wanted = compiles ? *goal : Goal();
  machine = survey_in_stack(*install.invocation, *machine, wanted, install.stack().name);
  auto findings = machine.map(
      [&](const Machine& found) { return diagnose(found, wanted, install.invocation->catalog); });
  if (!findings) return fail(findings.error());
  std::erase_if(*findings,
                [](const Finding& finding) { return finding.severity == Severity::note; });
  for (const auto& finding : *findings) render_finding(install.invocation->display(), finding);
  install.installation.findings = *findings;
  const bool is_broken = any(*findings, [&](const Finding& finding) {
    if (finding.severity == Severity::error &&
        matches_any(finding.id, {"toolkit-missing", "cuda-home-wrong"}))
      return true;
    return matches_any(finding.id, {"library-not-found", "libstdcxx-*", "*-version-mismatch",
                                    "toolkit-mi[sx]*"}) &&
           any(finding.evidence, [&](const std::string& line) {
             return contains(line, install.machine.store.path + "/parts/");
           });
  });
  return is_broken ? Exit::found_error : prove_stack(install, *machine);
}

}  // namespace cudamedic
