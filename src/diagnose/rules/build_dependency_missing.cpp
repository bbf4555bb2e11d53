#include "diagnose/compiler_fit.hpp"
#include "diagnose/rules.hpp"

namespace cudamedic {
namespace {

Fix install_tool(const Case& c, const GoalTable::Tool& tool) {
  const auto package = [&](const std::string& source) {
    return tool.packages.contains(source) ? tool.packages.at(source) : "";
  };
  if (tool.packages.empty()) return tool.advice;
  Fix fix{"install it"};
  const auto& python = c.machine.python;
  auto name = package(c.machine.platform.family);
  if (tool.name == "python-headers" && python && c.machine.platform.family == "debian")
    name = fmt::format("python{}-dev", python->version);
  if (uses_conda(c) && !package("conda").empty()) {
    fix.commands = {conda_install(c, package("conda"))};
  } else if (python && python->kind != "system" && !package("pip").empty()) {
    fix.commands = {pip(c, "install", package("pip"))};
  } else if (!name.empty()) {
    fix.commands = {install_system(c, name)};
  }
  return fix;
}

void check_tool(const Case& c, Report& report, const GoalTable::Tool& tool) {
  const auto& machine = c.machine;
  const bool is_compiler = tool.name == "compiler";
  const bool is_python = tool.name == "python-headers";
  const bool is_wanted =
      is_compiler || has(c.goal.tools, tool.name) || (is_python && c.builds_with_torch());
  if (!is_wanted || (is_python && !machine.python)) return;
  if (const auto* found = machine.build_tool(tool.name)) {
    const auto* rule = c.goal.requirement(tool.name);
    if (rule == nullptr || satisfies(found->version, rule->versions)) return;
    report.add(Severity::error,
               fmt::format("{} needs {} {}", c.goal.title, tool.title, rule->versions),
               {fmt::format("{} is {}", found->path, found->version)},
               {"install a newer one",
                {pip(c, "install", "--upgrade " + tool.name)
                     .with_side_effect("this replaces the environment's own " + tool.title +
                                       ", if it has one")}});
    return;
  }
  // In a tree that is only part of a system, absence proves little. Without ninja, torch falls
  // back on a slow serial build.
  bool is_sure = tool.name != "ninja";
  if (is_compiler) is_sure = machine.platform.has_c_library;
  if (is_python) is_sure = machine.python->has_standard_library;
  std::string evidence = tool.headers.empty()
                             ? "it is not on PATH"
                             : tool.headers[0] + " is in none of the compiler's include folders";
  if (is_python) evidence = "it is not under " + machine.python->base_prefix + "/include";
  if (is_compiler && machine.variable("CXX") != nullptr) evidence = c.setting("CXX");
  report.add(error_if(is_sure), fmt::format("building {} needs {}", c.goal.title, tool.title),
             {evidence}, install_tool(c, tool));
}

}  // namespace

void check_build_dependency_missing(const Case& c, Report& report) {
  if (!c.goal.builds) return;
  for (const auto& tool : c.catalog.goals().tools) check_tool(c, report, tool);
  if (has_cc_of_two_words(c))
    report.add(Severity::error, "torch hands CC to nvcc as one word, and no program has that name",
               {c.setting("CC")},
               {"name the compiler alone" + and_correct(c, "CC"),
                {export_step("CC", c.build.compiler.path)}});
  const auto& reason = c.build.compiler_reason;
  if (c.toolkit != nullptr && c.build.compiler.path.empty() && reason != "PATH" &&
      c.machine.variable(reason) != nullptr) {
    report.add(Severity::error, reason + " names a compiler that is not installed",
               {c.setting(reason)},
               {"name one that is, or unset it" + and_correct(c, reason), {unset_step(reason)}});
  } else if (c.toolkit != nullptr && c.build.compiler.path.empty() &&
             c.machine.build_tool("compiler") != nullptr) {
    report.add(error_if(c.machine.platform.has_c_library), "nvcc calls gcc, which is not on PATH",
               {c.machine.build_tool("compiler")->path + " is the only C++ compiler"},
               {"install it",
                {install_system(c, c.machine.platform.family == "debian" ? "g++" : "gcc-c++")}});
  }
}

}  // namespace cudamedic
