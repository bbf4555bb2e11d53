#include "verify/suites.hpp"

#include "catalog/library_names.hpp"
#include "resolve/toolkit_choice.hpp"
#include "util/path.hpp"
#include "verify/programs.hpp"

namespace cudamedic::verify {
namespace {

// The toolkit that a build would use; null if CUDA_HOME is set and names no toolkit.
const Toolkit* toolkit_to_check(const Case& c) {
  if (c.toolkit != nullptr && c.toolkit->can_build()) return c.toolkit;
  if (c.build.home.reason.starts_with("CUDA")) return nullptr;
  const auto* active = c.machine.active_toolkit();
  return active != nullptr && active->can_build() ? active : resolve::best_toolkit(c);
}

bool is_needed_by_goal(const Case& c, const Suite& suite) {
  const auto names_component = [&](const Requirement& requirement) {
    return requirement.name == suite.component;
  };
  if (suite.kind == Suite::Kind::framework && suite.name != suite.component) return false;
  return (suite.kind == Suite::Kind::toolkit && c.goal.builds) || c.goal.name == suite.name ||
         has(c.goal.libraries, suite.name) || any(c.goal.requirements, names_component) ||
         (c.machine.project && any(c.machine.project->requirements, names_component) &&
          suite.kind != Suite::Kind::toolkit);
}

void explain_missing_toolkit(const Case& c, Suite& suite) {
  const auto& home = c.build.home;
  const bool is_misnamed =
      home.reason.starts_with("CUDA") && any(c.machine.toolkits, &Toolkit::can_build);
  suite.is_needed = suite.is_needed || is_misnamed;
  suite.absence = is_misnamed
                      ? fmt::format("{} is {}, which holds no toolkit", home.reason, home.path)
                      : "there is no nvcc";
}

void find_library_suite(const Case& c, Suite& suite, const os::Environment& environment,
                        os::Reader& reader) {
  if (const auto* component = library_named(c.catalog, suite.name))
    suite.library = find_library_copy(c, suite.toolkit, *component, environment, reader);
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

void find_framework_suite(const Case& c, Suite& suite, os::Reader& reader,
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

std::vector<Suite> find_suites(const Case& c, const os::Environment& environment,
                               os::Reader& reader, const std::string& folder) {
  auto suites = known_suites(c.catalog);
  for (auto& suite : suites) {
    suite.toolkit = toolkit_to_check(c);
    suite.is_needed = is_needed_by_goal(c, suite);
    if (suite.kind == Suite::Kind::driver) {
      suite.command = built_in_command(suite.name, {"libcuda.so.1"});
    } else if (suite.kind == Suite::Kind::library) {
      find_library_suite(c, suite, environment, reader);
    } else if (suite.kind == Suite::Kind::framework) {
      find_framework_suite(c, suite, reader, folder);
    } else if (suite.toolkit == nullptr) {
      explain_missing_toolkit(c, suite);
    }
  }
  return suites;
}

Result<void> check_suite_names(const Strings& only, const Strings& others, const Catalog& catalog) {
  Strings suites;
  Strings names = others;
  for (const auto& suite : known_suites(catalog)) {
    suites.push_back(suite.name);
    for (const auto& step : suite.steps) names.push_back(suite.name + "." + step);
  }
  for (const auto& name : others) {
    if (!contains(name, ".")) add_once(suites, name);
  }
  append(names, suites);
  for (const auto& name : only) {
    if (has(names, name)) continue;
    const auto meant = nearest(lower_case(name), names);
    return fail(
        "--only {}: {}", name,
        meant.empty() ? "expected one of " + join(suites, ", ") : "did you mean " + meant + "?");
  }
  return {};
}

CompileCommand compile_command(const Case& c, const Suite& suite, const std::vector<int>& sms,
                               const std::string& folder) {
  const auto& toolkit = *suite.toolkit;
  const bool is_kernel = suite.kind == Suite::Kind::toolkit;
  // A stack's nvcc finds the stack's headers and compiler by the path that it is called by.
  const auto nvcc = &toolkit == c.toolkit ? join_path(c.build.home.path, "bin/nvcc") : toolkit.nvcc;
  CompileCommand command{.product = join_path(folder, suite.name)};
  auto& words = command.arguments;
  words = {nvcc, command.product + (is_kernel ? ".cu" : ".cpp"), "-o", command.product,
           "-Wno-deprecated-gpu-targets"};
  if (toolkit.version < Version("11")) words.emplace_back("-std=c++11");
  for (const int sm : is_kernel ? sms : std::vector<int>())
    words.push_back(fmt::format("-gencode=arch=compute_{0},code=sm_{0}", sm));
  const auto* by_cmake = c.machine.build(BuildSystem::cmake_language);
  for (const auto* build : {by_cmake, &c.build}) {
    // nvcc reads neither variable, but CMake and torch pass them on.
    if (build != nullptr && matches_any(build->compiler_reason, {"CUDAHOSTCXX", "CC"}) &&
        !has(words, "-ccbin"))
      append(words,
             {"-ccbin", build->compiler.path.empty() ? c.machine.value_of(build->compiler_reason)
                                                     : build->compiler.path});
  }
  const auto link_to = [&](const std::string& name, const std::string& target) {
    const auto path = fmt::format("{}-{}", command.product, name);
    command.links[path] = target;
    return path;
  };
  // nvcc looks in lib64, which wheels do not have.
  if (toolkit.layout == "wheel") words.push_back("-L" + link_to("cuda", toolkit.path + "/lib"));
  if (is_kernel) return command;

  const auto headers = parent_path(suite.library.header);
  if (!is_within(headers, "/usr/include")) words.push_back("-I" + link_to("include", headers));
  // Its folder may hold another toolkit's runtime, so the linker is shown only the one file.
  const auto linked = link_to("link/libchecked.so", suite.library.path);
  append(words, {"-L" + parent_path(linked), "-lchecked", "-ldl", "-Xlinker",
                 "--allow-shlib-undefined,--enable-new-dtags,-rpath," +
                     link_to("lib", parent_path(suite.library.path))});
  return command;
}

}  // namespace cudamedic::verify
