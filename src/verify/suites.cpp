#include "verify/suites.hpp"

#include <fmt/format.h>

#include "catalog/library_names.hpp"
#include "resolve/toolkit_choice.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"
#include "verify/programs.hpp"

namespace cudamedic::verify {
namespace {

// The one that a build would take. Where CUDA_HOME names none, a build takes none.
const Toolkit* toolkit_to_check(const diagnose::Case& c) {
  if (c.toolkit != nullptr && c.toolkit->can_build()) return c.toolkit;
  if (c.build.home.reason.starts_with("CUDA")) return nullptr;
  const auto* active = c.machine.active_toolkit();
  return active != nullptr && active->can_build() ? active : resolve::best_toolkit(c);
}

bool is_needed_by_goal(const diagnose::Case& c, const Suite& suite) {
  const auto names_it = [&](const Requirement& rule) { return rule.name == suite.component; };
  if (suite.kind == Suite::Kind::framework && suite.name != suite.component) return false;
  return (suite.kind == Suite::Kind::toolkit && c.goal.builds) || c.goal.name == suite.name ||
         has(c.goal.libraries, suite.name) || any(c.goal.requirements, names_it) ||
         (c.machine.project && any(c.machine.project->requirements, names_it) &&
          suite.kind != Suite::Kind::toolkit);
}

void find_toolkit_suite(const diagnose::Case& c, Suite& suite) {
  if (suite.toolkit != nullptr) return;
  const auto& home = c.build.home;
  const bool is_misnamed =
      home.reason.starts_with("CUDA") && any(c.machine.toolkits, &Toolkit::can_build);
  suite.is_needed = suite.is_needed || is_misnamed;
  suite.absence = is_misnamed
                      ? fmt::format("{} is {}, which holds no toolkit", home.reason, home.path)
                      : "there is no nvcc";
}

void find_library_suite(const diagnose::Case& c, Suite& suite, const os::Environment& environment,
                        os::Reader& reader) {
  if (const auto* family = library_named(c.catalog, suite.name))
    suite.library = find_library_copy(c, suite.toolkit, *family, environment, reader);
  auto libraries = suite.library.companions;
  libraries.push_back(suite.library.path);
  suite.command = built_in_command(suite.name, libraries);
  if (!suite.library.path.empty()) return;
  const auto* unused = first_where(c.machine.libraries, [&](const Library& library) {
    return library.name == suite.name && !library.soname.empty();
  });
  suite.absence = unused == nullptr ? "it is not installed"
                                    : "nothing in this environment leads to " + unused->path;
}

void find_framework_suite(const diagnose::Case& c, Suite& suite, os::Reader& reader,
                          const std::string& folder) {
  suite.package = c.machine.framework(suite.component);
  if (suite.package == nullptr) {
    suite.absence = "it is not installed";
  } else if (suite.name == "cutorch") {
    const auto& prefix = suite.package->path;
    const auto interpreters = reader.glob(prefix, "bin/lua*");
    const auto* lua = first_where(interpreters, [](const std::string& path) {
      return matches_any(file_name(path), {"luajit", "lua"});
    });
    suite.command = {lua == nullptr ? "luajit" : *lua, folder + "/lua/check_cutorch.lua"};
    if (c.machine.framework("cunn") == nullptr) suite.command.emplace_back("--no-cunn");
  } else {
    suite.command = {c.machine.python->path, "-B",
                     fmt::format("{}/python/check_{}.py", folder, suite.component)};
  }
}

}  // namespace

std::vector<Suite> known_suites(const Catalog& catalog) {
  std::vector<Suite> suites;
  for (const auto& component : catalog.components()) {
    for (const auto& check : component.checks)
      suites.push_back({check.name, check.title, check.kind, check.steps, component.name});
  }
  std::ranges::stable_sort(suites, {}, &Suite::kind);
  return suites;
}

std::vector<Suite> find_suites(const diagnose::Case& c, const os::Environment& environment,
                               os::Reader& reader, const std::string& folder) {
  auto suites = known_suites(c.catalog);
  for (auto& suite : suites) {
    suite.toolkit = toolkit_to_check(c);
    suite.is_needed = is_needed_by_goal(c, suite);
    switch (suite.kind) {
      case Suite::Kind::driver:
        suite.command = built_in_command(suite.name, {"libcuda.so.1"});
        break;
      case Suite::Kind::toolkit:
        find_toolkit_suite(c, suite);
        break;
      case Suite::Kind::library:
        find_library_suite(c, suite, environment, reader);
        break;
      case Suite::Kind::framework:
        find_framework_suite(c, suite, reader, folder);
        break;
    }
  }
  return suites;
}

Result<void> check_suite_names(const Strings& only, const Catalog& catalog) {
  Strings suites;
  Strings names;
  for (const auto& suite : known_suites(catalog)) {
    suites.push_back(suite.name);
    for (const auto& step : suite.steps) names.push_back(suite.name + "." + step);
  }
  append(names, suites);
  for (const auto& name : only) {
    if (has(names, name)) continue;
    const auto meant = nearest(lower_case(name), names);
    return fail(fmt::format(
        "--only {}: {}", name,
        meant.empty() ? "expected one of " + join(suites, ", ") : "did you mean " + meant + "?"));
  }
  return {};
}

}  // namespace cudamedic::verify
