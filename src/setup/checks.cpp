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
  bool lacks_network = false;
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
      tried.lacks_network = fields[0] == "offline";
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
  for (const auto& script : project.code.scripts) {
    if (is_plain_text(script, "./- ")) tries.push_back({"parse", script, script});
  }
  for (const auto& item : project.code.own_imports) {
    if (is_plain_text(item.statement(), "., ") &&
        !has_with(tries, &ImportTry::statement, item.statement()))
      tries.push_back({"own", item.statement(), item.script});
  }
  return tries;
}

struct ImportTally {
  void add(const ImportTry& tried) {
    const std::string module(tried.kind == "parse" ? "" : words(tried.statement)[1]);
    const std::string top(before(module, "."));
    if (tried.has_passed) {
      if (tried.user.empty() && module != "torch") imported.push_back(module);
    } else if (tried.kind == "find") {
      add_once(optional, top);
    } else if (!has_gpu && build::shows_missing_gpu(tried.error)) {
      add_once(need_gpu, module);
    } else if ((tried.kind == "run" || !tried.package.empty()) && tried.lacks_network) {
      add_once(need_network, top);
    } else if (!has(errors, tried.error) || tried.user.empty()) {
      add_failure(tried);
    }
  }

  void add_failure(const ImportTry& tried) {
    errors.push_back(tried.error);
    const bool is_absent = tried.error.starts_with("ModuleNotFoundError");
    if (is_absent) add_once(result.missing_modules, tried.missing);
    // No other release brings a whole package, or a system library that it is linked with. One
    // that it opens by name may come with a later wheel.
    if (!(is_absent && !contains(tried.missing, ".")) &&
        !matches(tried.error, "ImportError*cannot open shared object*"))
      add_once(result.mismatches, {tried.package, std::string(before(tried.missing, "."))});
    const auto what = tried.kind == "parse" ? "" : tried.statement + ": ";
    (tried.user.empty() ? of_packages : of_scripts)
        .push_back((tried.user.empty() ? "" : tried.user + ": ") + what + tried.error);
  }

  ImportChecks finish(std::size_t scripts) {
    const auto* none =
        need_gpu.empty() && need_network.empty() ? "the project has none" : "none fails";
    result.checks = {verdict("packages", "Packages", of_packages,
                             imported.empty() ? none : "import " + join(imported, ", ")),
                     verdict("scripts", "Scripts", of_scripts,
                             scripts == 0 ? "the project has none"
                                          : fmt::format("the imports of {} resolve",
                                                        counted(scripts, "script")))};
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

  bool has_gpu = false;
  ImportChecks result;
  Strings of_packages, of_scripts, errors, optional, need_gpu, need_network, imported;
};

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
        if (has_named(plan.sources, name))
          unmet.push_back({.name = need.name, .specifiers = need.specifiers, .origin = name});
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
  ImportTally tally{.has_gpu = context.machine.sees_gpu()};
  for (const auto& tried : tries) tally.add(tried);
  for (const auto& item : project.code.imports) {
    if (item.is_own && item.is_needed)
      tally.of_scripts.push_back(
          fmt::format("{} imports {}, which the project does not hold", item.file, item.module));
  }
  return tally.finish(project.code.scripts.size());
}

}  // namespace cudamedic::setup
