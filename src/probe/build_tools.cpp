// The programs and headers that builds depend on.

#include <fmt/format.h>

#include "probe/probes.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::probe {
namespace {

Strings compiler_include_folders(SurveyState& survey) {
  auto folders = survey.entries_of({"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "BOOST_ROOT"});
  Strings prefixes = {"/usr/local", "/usr"};
  append(prefixes,
         survey.entries_of({"CONDA_PREFIX", "CMAKE_PREFIX_PATH", "BOOST_ROOT", "MKLROOT"}));
  if (survey.machine.python) prefixes.push_back(survey.machine.python->prefix);
  for (const auto& prefix : prefixes) folders.push_back(prefix + "/include");
  folders.push_back("/usr/include/" + survey.loader.triplet());
  return folders;
}

// CMake keeps its modules in a folder named for its version, unless pip installed it.
Version cmake_version(SurveyState& survey, const std::string& program) {
  const auto prefix = parent_path(parent_path(survey.reader.real_path(program)));
  Version newest;
  for (const auto& folder : survey.reader.glob(prefix, "share/cmake-[0-9]*")) {
    const auto version = find_version(file_name(folder));
    if (sorts_before(newest, version)) newest = version;
  }
  const auto* wheel = first_where(survey.distributions, [&](const Distribution& item) {
    return item.name == "cmake" && is_within(survey.reader.real_path(item.site), prefix);
  });
  return wheel == nullptr ? newest : Version(wheel->version);
}

std::string find_tool(SurveyState& survey, const GoalTable::Tool& tool) {
  const auto& python = survey.machine.python;
  if (tool.name == "python-headers") {
    if (!python) return "";
    return survey.first_existing({python->base_prefix, python->prefix},
                                 {fmt::format("include/python{}*/Python.h", python->version)});
  }
  auto programs = tool.programs;
  if (tool.name == "compiler") {
    programs = to_strings(words(survey.environment.get("CXX")));
    if (programs.empty()) programs = {"c++", "g++", "clang++"};
  }
  for (const auto& name : programs) {
    if (auto path = survey.which(name); !path.empty()) return path;
    // An environment that was named but not activated keeps its tools off PATH.
    if (python && survey.reader.is_program(python->prefix + "/bin/" + name))
      return python->prefix + "/bin/" + name;
  }
  return survey.first_existing(compiler_include_folders(survey), tool.headers);
}

}  // namespace

void probe_build_tools(SurveyState& survey) {
  for (const auto& tool : survey.catalog.goals().tools) {
    const auto path = find_tool(survey, tool);
    if (path.empty()) continue;
    survey.machine.build_tools.push_back(
        {tool.name, path, tool.name == "cmake" ? cmake_version(survey, path) : Version()});
  }
}

}  // namespace cudamedic::probe
