#include "resolve/system_driver.hpp"

#include <fmt/format.h>

#include <ranges>

#include "catalog/compatibility.hpp"

namespace cudamedic {
namespace {

// Why the branch does not drive every GPU; empty when it does.
std::string branch_objection(int branch, const Machine& machine, const Catalog& catalog) {
  for (const auto& gpu : machine.gpus) {
    const auto* generation = gpu_generation(catalog, gpu.sm);
    if (generation == nullptr || gpu.is_passed_through()) continue;
    if (generation->last_branch != 0 && branch > generation->last_branch)
      return fmt::format("driver {} is the last for {}", generation->last_branch, gpu_text(gpu));
    if (branch < generation->first_branch)
      return fmt::format("{} needs driver {} or newer", gpu_text(gpu), generation->first_branch);
  }
  return "";
}

const Gpu* gpu_needing(const std::string& module, const Machine& machine, const Catalog& catalog) {
  return first_where(machine.gpus, [&](const Gpu& gpu) {
    const auto* generation = gpu_generation(catalog, gpu.sm);
    return generation != nullptr && generation->module == module && !gpu.is_passed_through();
  });
}

}  // namespace

std::string driver_objection(const Machine& machine, const Catalog& catalog) {
  // A display card that the driver has left behind does not stop the others.
  Machine used{.gpus = machine.gpus};
  std::erase_if(used.gpus, [&](const Gpu& gpu) {
    return !gpu.is_visible() && !machine.visible_gpus().empty();
  });
  auto why = branch_objection(machine.driver.effective_version()[0], used, catalog);
  const auto& flavour = machine.driver.flavour;
  const std::string other = flavour == "open" ? "proprietary" : "open";
  const auto* gpu = flavour.empty() ? nullptr : gpu_needing(other, used, catalog);
  return why.empty() && gpu != nullptr
             ? fmt::format("{} needs the {} kernel module", gpu_text(*gpu), other)
             : why;
}

bool is_driver_newest(const Machine& machine, const Catalog& catalog) {
  const auto* distribution = packaged_for(catalog, machine.platform);
  return distribution != nullptr && !any(distribution->branches, [&](int branch) {
           return branch > machine.driver.effective_version()[0] &&
                  branch_objection(branch, machine, catalog).empty();
         });
}

Version last_driver_for(const std::vector<Gpu>& gpus, const Catalog& catalog) {
  Version last;
  for (const auto& gpu : gpus) {
    const auto* generation = gpu_generation(catalog, gpu.sm);
    if (generation == nullptr || generation->last_branch == 0) continue;
    if (!(last < Version::of({generation->last_branch})))
      last = Version::of({generation->last_branch});
  }
  return last;
}

bool takes_open_module(int branch, const Machine& machine, const Catalog& catalog) {
  return gpu_needing("proprietary", machine, catalog) == nullptr &&
         branch >= catalog.systems().open_since;
}

std::optional<Piece> choose_driver(const Request& request, const Machine& machine,
                                   const Catalog& catalog, StackPlan& plan) {
  const auto& platform = machine.platform;
  const auto refuse = [&](Strings reasons, const std::string& change) {
    plan.reasons = std::move(reasons);
    plan.nearest_change = change;
    return std::nullopt;
  };
  if (platform.is_wsl)
    return refuse({"WSL2 uses Windows' driver, and one installed inside it breaks that"},
                  "update the driver on Windows, and leave driver out here");
  if (!platform.container.empty())
    return refuse({"a container uses its host's driver"},
                  "install the driver on the host, and leave driver out here");
  if (machine.kernel.fabric_manager.switches > 0)
    return refuse(
        {"this machine has NVSwitches, whose fabric manager has to match the driver exactly"},
        "install both as NVIDIA's Fabric Manager guide says, and leave driver out here");
  const auto* needs_open = gpu_needing("open", machine, catalog);
  const auto* needs_closed = gpu_needing("proprietary", machine, catalog);
  if (needs_open != nullptr && needs_closed != nullptr)
    return refuse({gpu_text(*needs_open) + " needs the open kernel module",
                   gpu_text(*needs_closed) + " needs the proprietary one"},
                  "take one of them out, or pass it to a virtual machine");
  const auto* distribution = packaged_for(catalog, platform);
  if (distribution == nullptr || distribution->branches.empty())
    return refuse({"cudamedic knows no driver packages for " + platform.name},
                  "see https://www.nvidia.com/drivers");

  const auto& wanted = request.wish("driver")->versions;
  const auto named = find_version(wanted, 1);
  std::string passed_over;
  Strings packaged;
  for (const int branch : std::views::reverse(distribution->branches)) {
    const auto why = branch_objection(branch, machine, catalog);
    if (why.empty()) packaged.push_back("driver@" + std::to_string(branch));
    if (wanted.starts_with("==") ? named[0] != branch : !satisfies(Version::of({branch}), wanted))
      continue;
    if (!why.empty()) passed_over = why;
    if (!why.empty()) continue;
    if (passed_over.empty())
      passed_over = wanted.empty() ? "the newest known for " + platform.name
                                   : "as asked, in its latest release";
    return Piece{
        .name = "driver",
        .version = Version::of({branch}),
        .provider = Piece::Provider::system,
        .why = fmt::format("{}; {} kernel module", passed_over,
                           takes_open_module(branch, machine, catalog) ? "open" : "proprietary")};
  }
  Strings reasons = {
      fmt::format("no {} is known to be packaged for {}",
                  passed_over.empty() ? spec_text(*request.wish("driver")) : "driver that suits",
                  platform.name)};
  if (!passed_over.empty()) reasons.insert(reasons.begin(), passed_over);
  return refuse(
      reasons,
      packaged.empty()
          ? "use an older release of the distribution, or see https://www.nvidia.com/drivers"
          : "take " + join(packaged, " or "));
}

}  // namespace cudamedic
