#include "catalog/library_names.hpp"
#include "diagnose/rules.hpp"
#include "diagnose/stacks.hpp"

namespace cudamedic {
namespace {

// "==10.2.*" as "10.2", ">=1.7" as "1.7 or later".
std::string range_text(const std::string& versions) {
  const auto bound = find_version(versions, 1).text();
  if (contains(versions, ",") || bound.empty()) return versions;
  return versions.starts_with(">=") ? bound + " or later" : bound;
}

void check_library_requirement(const Case& c, Report& report, const VersionRule& rule,
                               const LibraryFamily& family) {
  const Library* used = nullptr;
  for (const auto& library : c.machine.libraries) {
    const auto hides_it = [&](const Library& other) {
      return other.is_active && other.soname == library.soname && &other != &library;
    };
    if (library.name != family.name || is_in_wheel(library.path) ||
        any(c.machine.libraries, hides_it))
      continue;
    const auto version = library.version();
    // Only as many parts as the copy shows can disagree.
    const bool fits = version.size() < 3 ? !version.differs(find_version(rule.versions, 1), 3)
                                         : satisfies(version, rule.versions);
    if (fits) return;
    if (used == nullptr || library.is_active) used = &library;
  }
  if (used == nullptr) return;
  report.add(Severity::error,
             fmt::format("{} needs {} {}, but {} is installed", c.goal.title, family.title,
                         range_text(rule.versions), used->version()),
             {used->path},
             install_library(c, family, nullptr, c.wanted_cuda(), find_version(rule.versions, 1)));
}

Fix meet_requirement(const Case& c, const VersionRule& rule) {
  if (rule.component == "cuda") return switch_toolkit(c);
  if (rule.component == "torch") return install_torch(c);
  if (rule.component == "python") {
    return {
        "make an environment with a newer Python",
        {"conda create -n " + shell_word(file_name(c.goal.name)) + " -c conda-forge python=3.9"}};
  }
  return {fmt::format("install {} {}", rule.component, range_text(rule.versions))};
}

}  // namespace

void check_requirement_unmet(const Case& c, Report& report) {
  const auto& goal = c.goal;
  if (c.machine.project) check_project(c, report);
  if (const auto& node = c.machine.context.node_architecture;
      !node.empty() && node != c.machine.platform.architecture) {
    report.add(Severity::error,
               fmt::format("this is for {} processors, and the target is {}",
                           c.machine.platform.architecture, node),
               {"--target names a machine of that kind"},
               {"use an image that is built for " + node});
  }
  for (const auto& rule : goal.requirements) {
    if (const auto* family = family_named(c.catalog, rule.component)) {
      check_library_requirement(c, report, rule, *family);
      continue;
    }
    if (rule.component == "torch" && c.torch == nullptr) {
      report.add(Severity::error, goal.title + " builds against torch, which is not installed",
                 {c.machine.python ? "it is not on the search path of " + c.machine.python->path
                                   : "no Python is on PATH"},
                 install_torch(c));
    }
    const auto version = c.component_version(rule.component);
    // An old CMake is a missing build dependency.
    if (rule.component == "cmake" || satisfies(version, rule.versions)) continue;
    const auto name = rule.component == "cuda" ? "CUDA" : rule.component;
    report.add(Severity::error,
               fmt::format("{} needs {} {}, but the build would use {}", goal.title, name,
                           range_text(rule.versions), version),
               {rule.component == "cuda" ? c.toolkit_reason(c.build)
                                         : fmt::format("{} is {}", name, version)},
               meet_requirement(c, rule));
  }
  const auto& platform = c.machine.platform;
  if (goal.distribution.empty() || platform.distribution.empty() ||
      goal.distribution == platform.distribution + " " + platform.release)
    return;
  report.add(Severity::warning, fmt::format("{} is made for {}", goal.title, goal.distribution),
             {"this is " + platform.name},
             {"if it does not build here, use a container of that release",
              {"docker run --gpus all -it " + replace_all(goal.distribution, " ", ":")}});
}

}  // namespace cudamedic
