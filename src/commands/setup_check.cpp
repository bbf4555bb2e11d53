// The checks at the end of `setup`.

#include "commands/setup.hpp"
#include "diagnose/diagnose.hpp"
#include "setup/checks.hpp"
#include "util/path.hpp"
#include "verify/extensions.hpp"
#include "verify/suites.hpp"

namespace cudamedic::commands {
namespace {

// The planned package that installs this top-level module; empty when there is none.
std::string package_with(const std::string& module, const SetupPlan& plan,
                         const std::string& environment) {
  auto reader = os::live_reader();
  for (const auto& [name, package] : setup::installed_packages(setup::site_folders(environment))) {
    const auto record = has_named(plan.packages, name)
                            ? "\n" + reader.optional_text(package.metadata + "/RECORD")
                            : "";
    if (contains(record, "\n" + module + "/") || contains(record, "\n" + module + ".py"))
      return name;
  }
  return "";
}

// Adds to the request what may cure these failures. Returns whether there is anything new.
bool learn_from(const setup::RequirementCheck& requirements, const setup::ImportChecks& imports,
                const SetupInput& input, const SetupPlan& plan, setup::PlanRequest& request) {
  const auto count = request.additions.size();
  auto wanted = requirements.unmet;
  for (const auto& module : imports.missing_modules) {
    if (auto pin = setup::requirement_for_module(module, input.project, input.host.catalog)) {
      pin->origin = "an import of " + module;
      wanted.push_back(*pin);
    }
  }
  for (const auto& pin : wanted) {
    if (!has_named(request.additions, pin.name) && !has_named(plan.left_out, pin.name))
      request.additions.push_back(pin);
  }
  if (request.additions.size() > count) return true;
  // A package from the project's time may not import with a framework from a later one.
  bool has_update = false;
  for (const auto& module : plan.date.empty() ? Strings() : imports.failing_packages) {
    const auto name = package_with(module, plan, input.folder.path());
    const auto is_pinned = [&](const formats::FileRequirement& pin) {
      return pin.name == name && names_one_version(pin.specifiers);
    };
    if (name.empty() || input.host.catalog.planned_component(name) != nullptr ||
        any(input.project.all.pins, is_pinned))
      continue;
    auto& years = request.updates[name];
    years = std::max(2 * years, 1);
    has_update = true;
  }
  return has_update;
}

// What `doctor` and `verify` say of the frameworks and extensions there.
Result<std::vector<Check>> check_stack(const SetupInput& input, const os::Environment& variables,
                                       bool compiles, Reporter& reporter) {
  auto options = input.options.machine;
  options.python = input.folder.path();
  auto surveyor = TRY(Surveyor::open(options, input.host));
  auto machine = TRY(surveyor.survey_with(variables));
  machine.project.reset();
  const auto& catalog = input.host.catalog;
  auto findings = diagnose::diagnose(machine, Goal(), catalog);
  // A fault of the machine's own toolkit is none of an environment that compiles nothing.
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.severity != Severity::error ||
           (!compiles && (finding.subject.kind == Subject::Kind::toolkit ||
                          finding.subject.kind == Subject::Kind::tool));
  });
  reporter.findings(findings);
  Strings faults;
  for (const auto& finding : findings) faults.push_back(finding.message.text());
  std::vector<Check> checks = {
      {.suite = "project",
       .step = "doctor",
       .title = "Doctor",
       .status = faults.empty() ? Check::Status::passed : Check::Status::failed,
       .detail = faults.empty() ? "it finds no error" : join(faults, "\n"),
       .findings = findings}};
  auto suites = verify::extension_check_names(machine);
  for (const auto& suite : verify::known_suites(catalog)) {
    const auto* package = machine.framework(suite.component);
    if (suite.kind == verify::Suite::Kind::framework && package != nullptr && package->uses_cuda())
      suites.push_back(suite.name);
  }
  if (suites.empty()) return checks;
  append(checks,
         TRY(run_checks(machine, Goal(), variables,
                        {.uses_gpu = machine.sees_gpu(), .only = suites}, surveyor, reporter))
             .checks);
  std::erase_if(checks, [](const Check& check) { return check.is_absent && !check.has_failed(); });
  return checks;
}

}  // namespace

Result<std::vector<Check>> check_setup(const SetupInput& input, setup::PlanRequest request,
                                       SetupPlan& plan, bool may_amend, Reporter& reporter) {
  constexpr int kMostAmendments = 4;
  const auto& path = input.folder.path();
  for (int round = 0;; ++round) {
    TimedStep step("Checking", reporter);
    const auto variables = activated(input, plan, path, input.host.environment);
    // A build may have put modules into the checkout.
    auto project = input.project;
    auto reader = os::live_reader();
    project.code = project::read_code(reader, project.root, project.readme, input.host.catalog);
    const auto requirements =
        setup::check_requirements(setup::site_folders(path), plan, input.context.machine.platform);
    const auto imports =
        TRY(setup::check_imports(path + "/bin/python", project, plan, variables, input.context));
    if (may_amend && round < kMostAmendments &&
        learn_from(requirements, imports, input, plan, request)) {
      request.installed = setup::installed_packages(setup::site_folders(path));
      request.python.fixed = plan.python;
      request.python.interpreter = path + "/bin/python";
      auto amended = setup::plan_setup(request, input.context);
      if (amended && (packages_in_place(*amended, path).size() < amended->packages.size() ||
                      amended->sources.size() > plan.sources.size())) {
        step.end();
        for (const auto& check : imports.checks) {
          if (check.has_failed()) reporter.project_checked({check});
        }
        amended->inputs = plan.inputs;
        amended->gpus = plan.gpus;
        amended->conda_packages = plan.conda_packages;
        std::tie(amended->toolkit, amended->parts, amended->stack) =
            std::tie(plan.toolkit, plan.parts, plan.stack);
        for (const auto& pin : plan.changed_pins) {
          if (!has_named(amended->changed_pins, pin.name)) amended->changed_pins.push_back(pin);
        }
        for (const auto& item : amended->added) {
          if (!has(plan.added, item))
            reporter.note(fmt::format("{} is added, since {}", item.name, item.reason));
        }
        for (const auto& [name, years] : request.updates)
          reporter.note(name + " is updated, since it fails to import as old as the project is");
        plan = *std::move(amended);
        TRY(amend_setup(input, plan, reporter));
        continue;
      }
    }
    std::vector<Check> checks = {requirements.check};
    append(checks, imports.checks);
    append(checks, TRY(check_stack(input, variables, plan.toolkit.known(), reporter)));
    step.end();
    for (const auto& note : imports.notes) {
      add_once(plan.notes, note);
      reporter.note(note);
    }
    return checks;
  }
}

}  // namespace cudamedic::commands
