#include "diagnose/case.hpp"

#include <fmt/format.h>

#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {

Case::Case(const Machine& surveyed, const Goal& wanted, const Catalog& tables)
    : machine(surveyed),
      goal(wanted),
      catalog(tables),
      gpus(surveyed.visible_gpus()),
      torch(surveyed.framework("torch")),
      load_failures(find_load_failures(surveyed, tables)) {
  const auto* prediction = machine.build(goal.system.value_or(BuildSystem::torch_extension));
  // Without a CUDA torch there are no CMake files of its to follow.
  if (prediction == nullptr) prediction = machine.build(BuildSystem::cmake_find_cuda);
  if (prediction != nullptr) build = *prediction;
  if (build.has_nvcc) toolkit = machine.toolkit(build.toolkit);
}

bool Case::builds_with_torch() const {
  if (!goal.system) return goal.builds && torch != nullptr && goal.libraries.empty();
  return goal.system == BuildSystem::torch_extension || goal.system == BuildSystem::torch_cmake;
}

bool Case::builds_with_cmake() const {
  return goal.system && goal.system != BuildSystem::torch_extension;
}

bool Case::builds_with_cpp_extension() const {
  return torch != nullptr && builds_with_torch() && !builds_with_cmake();
}

bool Case::torch_reads(std::string_view entry) const {
  if (!builds_with_cpp_extension()) return true;
  return !entry.empty() && !any(catalog.frameworks().torch_arch_entries, [&](const auto& row) {
    return matches(before(entry, "+PTX"), row.first) &&
           !satisfies(Version(torch->version), row.second);
  });
}

const BuildPrediction* Case::torch_cmake_build() const {
  const bool may_read_them =
      torch != nullptr && builds_with_torch() && goal.system != BuildSystem::torch_extension;
  return may_read_them ? machine.build(BuildSystem::torch_cmake) : nullptr;
}

bool Case::suits_goal(const Version& cuda) const {
  const bool follows_torch = torch != nullptr && (builds_with_torch() || !goal.builds);
  const auto is_unmet = [&](const VersionRule& rule) {
    return rule.component == "cuda" && !satisfies(cuda, rule.versions);
  };
  return !(cuda < goal.min_cuda) && !any(goal.requirements, is_unmet) &&
         !(follows_torch && cuda.differs(torch->cuda, 1));
}

bool Case::breaks_goal(const Version& cuda) const {
  return any(goal.breakages, [&](const Breakage& breakage) {
    return breakage.when.component == "cuda" && satisfies(cuda, breakage.when.versions);
  });
}

bool Case::runs_here(const Version& cuda) const {
  const auto is_unsupported = [&](const Gpu* gpu) {
    const auto support = toolkit_support(catalog, cuda, gpu->sm);
    return support == TargetSupport::dropped || support == TargetSupport::too_new;
  };
  return !is_driver_too_old(catalog, machine.driver.effective_version(), cuda) &&
         !any(gpus, is_unsupported);
}

bool Case::keeps_toolkit() const {
  return goal.builds && toolkit != nullptr && toolkit->can_build() && suits_goal(toolkit->version);
}

Version Case::wanted_cuda() const {
  if (torch != nullptr && torch->cuda.known() && suits_goal(torch->cuda)) return torch->cuda;
  if (machine.platform.jetson) return machine.platform.jetson->cuda;
  const auto* newest = release_of_driver(catalog, machine.driver.effective_version());

  Version suited;
  Version running;
  for (const auto& release : catalog.cuda().releases) {
    const auto& cuda = release.version;
    if (release.targets.highest == 0 || !suits_goal(cuda) || breaks_goal(cuda)) continue;
    suited = cuda;
    if (runs_here(cuda) && (newest == nullptr || cuda <= newest->version || !running.known()))
      running = cuda;
  }
  return running.or_else(suited).or_else(goal.min_cuda);
}

Version Case::component_version(const std::string& component) const {
  if (component == "cuda") return toolkit == nullptr ? Version() : toolkit->version;
  if (component == "python") return machine.python ? machine.python->version : Version();
  if (component == "gcc") return build.compiler.kind == "gcc" ? build.compiler.version : Version();
  if (const auto* package = machine.framework(component)) return Version(package->version);
  const auto* tool = machine.build_tool(component);
  return tool == nullptr ? Version() : tool->version;
}

bool Case::manages_kernel_module() const {
  const auto& platform = machine.platform;
  return platform.container.empty() && !platform.is_wsl && !platform.jetson &&
         !machine.driver.is_assumed;
}

bool Case::lacks_kernel_module() const {
  return manages_kernel_module() && !machine.driver.is_loaded &&
         any(machine.gpus, [](const Gpu& gpu) { return !gpu.is_passed_through(); });
}

const Gpu* Case::consumer_gpu() const {
  return first_where(machine.gpus, [&](const Gpu& gpu) {
    return gpu.is_visible() && matches_any(gpu.name, catalog.drivers().no_forward_compatibility);
  });
}

Strings Case::entries_for(const std::string& name, const std::string& path) const {
  Strings entries;
  const auto* variable = machine.variable(name);
  if (variable == nullptr) return entries;
  for (const auto& entry :
       to_strings(words(variable->value, name == via::kPreload ? ": " : ":;"))) {
    const auto real = variable->real_paths.find(entry);
    const bool is_same = normal_path(entry) == normal_path(path) ||
                         (real != variable->real_paths.end() && real->second == path);
    if (is_same || (name == via::kPreload && entry == file_name(path))) add_once(entries, entry);
  }
  return entries;
}

std::string Case::origin(const std::string& name, const std::string& entry) const {
  const auto* variable = machine.variable(name);
  if (variable == nullptr) return "";
  const auto* found = first_where(variable->origins, [&](const Origin& item) {
    return entry.empty() || has(entries_for(name, entry), item.value);
  });
  return found == nullptr ? "" : fmt::format("{}:{}", found->file, found->line);
}

std::string Case::setting(const std::string& name, const std::string& entry) const {
  const auto place = origin(name, entry);
  const auto written = entries_for(name, entry);
  const auto text = entry.empty() ? name + "=" + machine.value_of(name)
                                  : name + " holds " + (written.empty() ? entry : written[0]);
  return place.empty() ? text : text + ", set at " + place;
}

std::string Case::toolkit_reason(const BuildPrediction& prediction) const {
  const auto& home = prediction.home;
  if (home.reason == "PATH")
    return "the first nvcc on PATH: " + setting("PATH", join_path(home.path, "bin"));

  const auto& target = machine.default_link_target;
  const bool is_link = home.path == "/usr/local/cuda" && !target.empty();
  if (home.reason.empty()) return "";
  if (home.reason != "default")
    return setting(home.reason) + (is_link ? "; that is a link to " + target : "");
  return fmt::format("nothing names a toolkit, so builds use {}{}", home.path,
                     is_link ? ", a link to " + target : "");
}

std::string Case::loader_reason(const std::string& path, const std::string& rule) const {
  if (rule == via::kLibraryPath) return setting(rule, parent_path(path));
  if (rule == via::kPreload) return setting(rule);
  return rule == via::kPath ? "" : fmt::format("the loader finds {} through {}", path, rule);
}

}  // namespace cudamedic
