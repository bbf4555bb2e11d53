#include "setup/checks.hpp"

#include "build/product_check.hpp"
#include "formats/fields.hpp"
#include "formats/package_records.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "setup/environment_folder.hpp"
#include "util/path.hpp"

namespace cudamedic::setup {
namespace {

struct ImportTry {
  std::string kind, statement;
  std::string user;  // The script that needs it; empty for a package of the project.
  bool has_passed = false;
  std::string missing, package, error;
};

Check verdict(const std::string& step, const std::string& title, const Strings& faults,
              const std::string& passed) {
  constexpr std::size_t kMostShown = 8;
  Check check{.suite = "project",
              .step = step,
              .title = title,
              .status = faults.empty() ? Check::Status::passed : Check::Status::failed};
  auto shown = faults;
  shown.resize(std::min(faults.size(), kMostShown));
  if (faults.size() > kMostShown)
    shown.push_back(fmt::format("and {} more", faults.size() - kMostShown));
  check.detail = faults.empty() ? passed : join(shown, "\n");
  return check;
}

// One process runs them all. After a crash, another goes on with the next.
Result<void> try_imports(std::vector<ImportTry>& tries, const std::string& python,
                         const std::string& folder, const os::Environment& environment,
                         const Context& context) {
  const auto script = context.scratch + "/check_imports.py";
  const auto list = context.scratch + "/imports.txt";
  const auto report = context.scratch + "/imported.txt";
  TRY(os::write_named_file(script, embedded_scripts().at("check_imports.py")));
  for (std::size_t next = 0; next < tries.size();) {
    std::string text;
    for (auto at = next; at < tries.size(); ++at)
      text += fmt::format("{} {}\n", tries[at].kind, tries[at].statement);
    TRY(os::write_named_file(list, text));
    TRY(os::write_named_file(report, ""));
    const auto end = TRY(os::run_captured({python, script, list, report}, environment,
                                          {.folder = folder,
                                           .isolation = os::Isolation::session,
                                           .time_limit = std::chrono::minutes(20)}));
    const auto reported = os::live_reader().text(report);
    if (reported.empty()) return os::tool_failure(python, end.errors);
    for (const auto line : lines(reported)) {
      if (line == "start" || line.empty() || next == tries.size()) continue;
      auto fields = to_strings(split(line, "\t"));
      fields.resize(4);
      auto& tried = tries[next++];
      tried.has_passed = fields[0] == "passed";
      std::tie(tried.missing, tried.package, tried.error) =
          std::tie(fields[1], fields[2], fields[3]);
    }
    if (!reported.ends_with("start\n") || next == tries.size()) continue;
    const auto said = lines(trim(end.errors));
    tries[next++].error = end.ran_out_of_time ? "it did not end"
                                              : fmt::format("Python ended with {}: {}", end.status,
                                                            said.empty() ? "" : said.back());
  }
  return {};
}

std::vector<ImportTry> imports_to_try(const project::Dependencies& project, const SetupPlan& plan) {
  std::vector<ImportTry> tries;
  for (const auto& item : project.code.imports) {
    if (!item.is_own && is_plain_text(item.statement(), "., "))
      tries.push_back({item.is_needed ? "run" : "find", item.statement(), item.script});
  }
  // An extension links with torch's libraries, which only importing torch loads.
  if (plan.compiles_cuda() && plan.component("torch") != nullptr)
    tries.push_back({"own", "import torch"});
  auto modules = project.code.packages;
  for (const auto& source : plan.sources) {
    for (const auto& module :
         source.is_extension&& source.route != "failed" ? source.modules : Strings())
      add_once(modules, module);
  }
  for (const auto& module : modules) tries.push_back({"own", "import " + module});
  return tries;
}

}  // namespace

RequirementCheck check_requirements(const Strings& site_folders, const SetupPlan& plan,
                                    const Platform& platform) {
  const auto installed = installed_packages(site_folders);
  auto reader = os::live_reader();
  Strings faults;
  FileRequirements unmet;
  const auto is_planned = [&](const std::string& name) {
    return has_named(plan.packages, name) || has_named(plan.sources, name);
  };
  const auto is_excused = [&](const std::string& name) {
    return has(plan.overridden, name) || has_named(plan.changed_pins, name) ||
           has_named(plan.left_out, name);
  };
  for (const auto& package : plan.packages) {
    if (!installed.contains(package.name)) faults.push_back(package.name + " is not installed");
  }
  for (const auto& [name, package] : installed) {
    const auto metadata = reader.optional_text(package.metadata + "/METADATA");
    for (const auto& need : formats::read_requires_dist(metadata)) {
      // What the user has put there besides is their own matter, unless a planned version breaks
      // it.
      if (need.is_for_extra() || !marker_holds(need.marker, plan.python, platform.architecture) ||
          is_excused(need.name) || (!is_planned(name) && !is_planned(need.name)))
        continue;
      const auto found = installed.find(need.name);
      if (found == installed.end()) {
        faults.push_back(fmt::format("{} needs {}, which is not installed", name, need.name));
        unmet.push_back({.name = need.name,
                         .specifiers = need.specifiers,
                         .extras = need.extras,
                         .origin = name});
      } else if (!contains(need.specifiers, "+") &&
                 !satisfies(std::string_view(found->second.version), need.specifiers)) {
        faults.push_back(fmt::format("{} needs {}{}, not {}", name, need.name, need.specifiers,
                                     found->second.version));
      }
    }
  }
  return {verdict("requirements", "Requirements", faults,
                  fmt::format("those of {} packages agree", installed.size())),
          unmet};
}

Result<ImportChecks> check_imports(const std::string& python, const project::Dependencies& project,
                                   const SetupPlan& plan, const os::Environment& environment,
                                   const Context& context) {
  auto tries = imports_to_try(project, plan);
  TRY(try_imports(tries, python, project.root.folder, environment, context));
  ImportChecks result;
  Strings of_packages;
  Strings of_scripts;
  Strings errors;
  Strings optional;
  Strings need_gpu;
  Strings need_network;
  Strings imported;
  for (const auto& tried : tries) {
    const std::string module(words(tried.statement)[1]);
    if (tried.has_passed) {
      if (tried.user.empty() && module != "torch") imported.push_back(module);
    } else if (tried.kind == "find") {
      add_once(optional, std::string(before(module, ".")));
    } else if (!context.machine.sees_gpu() && build::shows_missing_gpu(tried.error)) {
      add_once(need_gpu, module);
    } else if (matches_any(tried.error,
                           {"URLError*", "ConnectionError*", "ProxyError*", "gaierror*"})) {
      add_once(need_network, std::string(before(module, ".")));
    } else if (!has(errors, tried.error) || tried.user.empty()) {
      errors.push_back(tried.error);
      if (!tried.missing.empty()) add_once(result.missing_modules, tried.missing);
      // A later release does not bring a missing module or system library.
      if ((tried.missing.empty() || contains(tried.missing, ".")) &&
          !contains(tried.error, "cannot open shared object"))
        add_once(result.failing_packages,
                 tried.package.empty() ? std::string(before(module, ".")) : tried.package);
      (tried.user.empty() ? of_packages : of_scripts)
          .push_back(fmt::format("{}{}{}: {}", tried.user, tried.user.empty() ? "" : ": ",
                                 tried.statement, tried.error));
    }
  }
  for (const auto& item : project.code.imports) {
    if (item.is_own && item.is_needed)
      of_scripts.push_back(
          fmt::format("{} imports {}, which the project does not hold", item.file, item.module));
  }
  const auto count = project.code.scripts.size();
  result.checks = {
      verdict("packages", "Packages", of_packages,
              imported.empty() ? "the project has none" : "import " + join(imported, ", ")),
      verdict("scripts", "Scripts", of_scripts,
              count == 0 ? "the project has none"
                         : fmt::format("the imports of {} script{} resolve", count,
                                       count == 1 ? "" : "s"))};
  if (!need_gpu.empty())
    result.checks.push_back({.suite = "project",
                             .step = "run",
                             .title = "On a GPU",
                             .detail = "importing " + join_as_prose(need_gpu) + " needs a GPU",
                             .lacks_gpu = true});
  if (!need_network.empty())
    result.checks.push_back({.suite = "project",
                             .step = "downloads",
                             .title = "Downloads",
                             .detail = "importing " + join_as_prose(need_network) +
                                       " downloads something, from a host that did not answer"});
  if (!optional.empty())
    result.notes.push_back("other scripts than the main ones also import " +
                           join_as_prose(optional) +
                           ", which the main dependency files do not list");
  return result;
}

}  // namespace cudamedic::setup
