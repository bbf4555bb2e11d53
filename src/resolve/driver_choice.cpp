#include "resolve/driver_choice.hpp"

#include <ranges>

#include "catalog/compatibility.hpp"

namespace cudamedic::resolve {
namespace {

Sentence branch_conflict(int branch, const Machine& machine, const Catalog& catalog) {
  for (const auto& gpu : machine.gpus) {
    auto conflict = driver_conflict(gpu, Version::of({branch}), "", catalog);
    if (!conflict.empty()) return conflict;
  }
  return {};
}

const Gpu* gpu_needing(const std::string& module, const Machine& machine, const Catalog& catalog) {
  return first_where(machine.gpus, [&](const Gpu& gpu) {
    const auto* generation = gpu_generation(catalog, gpu.sm);
    return generation != nullptr && generation->module == module && !gpu.is_passed_through();
  });
}

// The packaged branches that drive every GPU, newest first.
std::vector<int> usable_branches(const Machine& machine, const Catalog& catalog) {
  const auto* distribution = packaged_for(catalog, machine.platform);
  auto branches = distribution == nullptr ? std::vector<int>() : distribution->branches;
  std::erase_if(branches,
                [&](int branch) { return !branch_conflict(branch, machine, catalog).empty(); });
  std::ranges::reverse(branches);
  return branches;
}

// Why `install --system` cannot put a driver here, and what to do instead; else empty.
std::pair<Strings, std::string> reasons_against_driver(const Machine& machine,
                                                       const Catalog& catalog) {
  const auto& platform = machine.platform;
  if (platform.is_wsl)
    return {{"WSL2 uses Windows' driver, and one installed inside it breaks that"},
            "update the driver on Windows, and leave driver out here"};
  if (!platform.container.empty())
    return {{"a container uses its host's driver"},
            "install the driver on the host, and leave driver out here"};
  if (machine.kernel.fabric_manager.switches > 0)
    return {{"this machine has NVSwitches, whose fabric manager has to match the driver exactly"},
            "install both as NVIDIA's Fabric Manager guide says, and leave driver out here"};
  const auto* needs_open = gpu_needing("open", machine, catalog);
  const auto* needs_closed = gpu_needing("proprietary", machine, catalog);
  if (needs_open != nullptr && needs_closed != nullptr)
    return {{gpu_text(*needs_open) + " needs the open kernel module",
             gpu_text(*needs_closed) + " needs the proprietary one"},
            "take one of them out, or pass it to a virtual machine"};
  const auto* distribution = packaged_for(catalog, platform);
  if (distribution == nullptr || distribution->branches.empty())
    return {{"cudamedic knows no driver packages for " + platform.name},
            "see https://www.nvidia.com/drivers"};
  return {};
}

}  // namespace

Sentence driver_conflict(const Gpu& gpu, const Version& driver, const std::string& flavour,
                         const Catalog& catalog) {
  const auto* generation = gpu_generation(catalog, gpu.sm);
  if (generation == nullptr || gpu.is_passed_through()) return {};
  if (generation->last_branch != 0 && driver[0] > generation->last_branch)
    return {"support for {generation} GPUs ended with driver {last}", generation->name,
            generation->last_branch};
  if (driver.known() && driver[0] < generation->first_branch)
    return {"{generation} GPUs need driver {first} or later", generation->name,
            generation->first_branch};
  if (flavour.empty() || generation->module.empty() || flavour == generation->module) return {};
  return {"{generation} GPUs need the {needed} kernel module, and the {loaded} one is loaded",
          generation->name, generation->module, flavour};
}

Version last_driver_for(const std::vector<Gpu>& gpus, const Catalog& catalog) {
  Version last;
  for (const auto& gpu : gpus) {
    const auto* generation = gpu_generation(catalog, gpu.sm);
    if (generation == nullptr || generation->last_branch == 0 || gpu.is_passed_through()) continue;
    if (!(last < Version::of({generation->last_branch})))
      last = Version::of({generation->last_branch});
  }
  return last;
}

bool is_driver_newest(const Machine& machine, const Catalog& catalog) {
  const auto branches = usable_branches(machine, catalog);
  return packaged_for(catalog, machine.platform) != nullptr &&
         (branches.empty() || branches[0] <= machine.driver.effective_version()[0]);
}

DriverChoice driver_of_branch(int branch, const Machine& machine, const Catalog& catalog) {
  const bool prefers_open = branch >= catalog.systems().open_since &&
                            gpu_needing("proprietary", machine, catalog) == nullptr;
  return {branch, prefers_open || gpu_needing("open", machine, catalog) != nullptr};
}

DriverChoice choose_driver(const Machine& machine, const Catalog& catalog, const Version& kept,
                           const Version& least) {
  const auto fits = [&](int branch) { return branch_conflict(branch, machine, catalog).empty(); };
  const bool keeps_branch = kept.known() && fits(kept[0]);
  const auto last = last_driver_for(machine.gpus, catalog);
  const int lowest = last.known() ? std::min(least[0], last[0]) : least[0];
  const auto branches = usable_branches(machine, catalog);
  const int newest = branches.empty() || branches[0] < lowest ? last[0] : branches[0];
  auto choice = driver_of_branch(keeps_branch ? kept[0] : newest, machine, catalog);
  const bool needs_open = gpu_needing("open", machine, catalog) != nullptr;
  // A repair keeps the flavour of the module, where the GPUs allow either.
  if (keeps_branch && machine.driver.flavour != "open") choice.is_open = needs_open;

  const auto* distribution = packaged_for(catalog, machine.platform);
  if (distribution == nullptr || needs_open) return choice;
  for (const auto& [name, package] : distribution->own_drivers) {
    const int branch = Version(name)[0];
    if (keeps_branch ? branch == kept[0] : branch >= lowest && fits(branch))
      choice = {branch, false, package};
  }
  return choice;
}

std::optional<ResolvedComponent> resolve_driver(const Request& request, const Machine& machine,
                                                const Catalog& catalog, Resolution& plan) {
  std::tie(plan.reasons, plan.nearest_change) = reasons_against_driver(machine, catalog);
  if (!plan.reasons.empty()) return std::nullopt;
  const auto& system = machine.platform.name;
  const auto& wanted = *request.requirement("driver");
  std::string passed_over;
  for (const int branch : std::views::reverse(packaged_for(catalog, machine.platform)->branches)) {
    const auto version = Version::of({branch});
    if (!allows_major(wanted.versions, branch)) continue;
    if (const auto conflict = branch_conflict(branch, machine, catalog); !conflict.empty()) {
      passed_over = conflict.text();
      continue;
    }
    if (passed_over.empty())
      passed_over = wanted.versions.empty() ? "the newest known for " + system
                                            : "as asked, in its latest release";
    const bool is_open = driver_of_branch(branch, machine, catalog).is_open;
    return ResolvedComponent{
        .name = "driver",
        .version = version,
        .provider = ResolvedComponent::Provider::system,
        .why = fmt::format("{}; {} kernel module", passed_over, is_open ? "open" : "proprietary")};
  }
  if (!passed_over.empty()) plan.reasons.push_back(passed_over);
  plan.reasons.push_back(fmt::format("no {} is known to be packaged for {}",
                                     passed_over.empty() ? spec_text(wanted) : "suitable driver",
                                     system));
  Strings usable;
  for (const int branch : usable_branches(machine, catalog))
    usable.push_back("driver@" + std::to_string(branch));
  plan.nearest_change =
      usable.empty()
          ? "use an older release of the distribution, or see https://www.nvidia.com/drivers"
          : "use " + join(usable, " or ");
  return std::nullopt;
}

}  // namespace cudamedic::resolve
