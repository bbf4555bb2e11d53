// The programs and headers that builds depend on.

#include <fmt/format.h>

#include "probe/probes.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::probe {
namespace {

Strings compiler_include_folders(SurveyState& context) {
  const auto& environment = context.environment;
  Strings folders;
  for (const auto* name : {"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "BOOST_ROOT"}) {
    append(folders, environment.entries(name));
  }
  Strings prefixes = {"/usr/local", "/usr"};
  for (const auto* name : {"CONDA_PREFIX", "CMAKE_PREFIX_PATH", "BOOST_ROOT", "MKLROOT"}) {
    append(prefixes, environment.entries(name));
  }
  if (context.machine.python) prefixes.push_back(context.machine.python->prefix);
  for (const auto& prefix : prefixes) folders.push_back(prefix + "/include");
  folders.push_back("/usr/include/" + context.loader.triplet());
  return folders;
}

// CMake keeps its modules in a folder named for its version, unless pip installed it.
Version cmake_version(SurveyState& context, const std::string& program) {
  const auto prefix = parent_path(parent_path(context.reader.real_path(program)));
  Version newest;
  for (const auto& folder : context.reader.glob(prefix, "share/cmake-[0-9]*")) {
    const auto version = find_version(file_name(folder));
    if (sorts_before(newest, version)) newest = version;
  }
  const auto* wheel = first_where(context.distributions, [&](const Distribution& item) {
    return item.name == "cmake" && is_within(context.reader.real_path(item.site), prefix);
  });
  return wheel == nullptr ? newest : Version(wheel->version);
}

std::string find_tool(SurveyState& context, const GoalTable::Tool& tool) {
  const auto& python = context.machine.python;
  if (tool.name == "python-headers") {
    if (!python) return "";
    return context.first_existing({python->base_prefix, python->prefix},
                                  {fmt::format("include/python{}*/Python.h", python->version)});
  }
  auto programs = tool.programs;
  if (tool.name == "compiler") {
    programs = to_strings(words(context.environment.get("CXX")));
    if (programs.empty()) programs = {"c++", "g++", "clang++"};
  }
  for (const auto& name : programs) {
    if (auto path = context.which(name); !path.empty()) return path;
    // An environment that was named but not activated keeps its tools off PATH.
    if (python && context.reader.is_program(python->prefix + "/bin/" + name))
      return python->prefix + "/bin/" + name;
  }
  return context.first_existing(compiler_include_folders(context), tool.headers);
}

}  // namespace

void probe_build_tools(SurveyState& context) {
  for (const auto& tool : context.catalog.goals().tools) {
    const auto path = find_tool(context, tool);
    if (path.empty()) continue;
    context.machine.build_tools.push_back(
        {tool.name, path, tool.name == "cmake" ? cmake_version(context, path) : Version()});
  }
}

}  // namespace cudamedic::probe
