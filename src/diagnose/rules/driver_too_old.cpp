#include "diagnose/rules.hpp"
#include "diagnose/toolkit_choice.hpp"

namespace cudamedic {
namespace {

Fix update_driver(const Case& c, const Version& floor) {
  const auto* generation = c.gpus.empty() ? nullptr : gpu_generation(c.catalog, c.gpus[0]->sm);
  if (generation != nullptr && generation->last_branch != 0 && generation->last_branch < floor[0]) {
    return {fmt::format("use a build for an older CUDA, since no driver that new supports {} GPUs",
                        generation->name)};
  }
  auto fix = install_driver(c);
  fix.summary = fmt::format("update the driver to {} or later: {}", floor, fix.summary);
  return fix;
}

void check_jetpack(const Case& c, Report& report, const Jetson& jetson) {
  for (const auto& package : c.machine.packages) {
    if (!package.uses_cuda() || !(package.cuda.first(1) > jetson.cuda.first(1))) continue;
    report.add(Severity::error,
               fmt::format("{} needs CUDA {}, but JetPack {} has {}", package_text(package),
                           package.cuda, jetson.jetpack, jetson.cuda),
               {fmt::format("L4T is {}", jetson.l4t)},
               package.framework == "torch"
                   ? install_torch(c)
                   : Fix{"install a build for this JetPack, or flash a newer JetPack"},
               "jetpack");
  }
}

// NVIDIA's container runtime refuses an image unless one of these words holds in all its parts.
// Every brand is taken to fit, so as not to raise a false alarm.
void check_image_requirement(const Case& c, Report& report, const Version& driver,
                             const Version& cuda) {
  const auto wanted = c.machine.value_of("NVIDIA_REQUIRE_CUDA");
  const auto waiver = lower_case(c.machine.value_of("NVIDIA_DISABLE_REQUIRE"));
  if (wanted.empty() || !c.machine.driver.is_assumed || waiver == "1" || waiver == "true") return;
  const auto holds = [&](std::string_view part) {
    if (part.starts_with("cuda")) return satisfies(cuda, part.substr(4));
    return !part.starts_with("driver") || satisfies(driver, part.substr(6));
  };
  if (any(words(wanted), [&](auto word) { return std::ranges::all_of(words(word, ","), holds); }))
    return;
  report.add(
      Severity::error,
      fmt::format("the container runtime will not start this image on driver {}", driver),
      {fmt::format("its NVIDIA_REQUIRE_CUDA asks for {}, and this driver came with CUDA {}",
                   before(wanted, " "), cuda)},
      {"update the node's driver, or use an image for an older CUDA. Within one major version, "
       "NVIDIA_DISABLE_REQUIRE=1 starts it, and most programs then run"},
      "driver");
}

}  // namespace

void check_driver_too_old(const Case& c, Report& report) {
  const auto& machine = c.machine;
  if (const auto& jetson = machine.platform.jetson) {
    check_jetpack(c, report, *jetson);
    return;
  }
  const auto driver = machine.driver.effective_version();
  if (!driver.known() || (machine.gpus.empty() && !machine.driver.is_loaded)) return;
  const auto* release = release_of_driver(c.catalog, driver);
  if (release != nullptr) check_image_requirement(c, report, driver, release->version);
  const auto reach = release == nullptr
                         ? ""
                         : fmt::format("driver {} came with CUDA {}", driver, release->version);
  const auto complain = [&](Severity severity, const std::string& user, const Version& cuda,
                            const Fix& fix) {
    const bool is_bridged = machine.driver.is_assumed &&
                            machine.driver.compat_version >= driver_floor(c.catalog, cuda) &&
                            c.consumer_gpu() == nullptr;
    if (is_bridged && !machine.context.node_architecture.empty()) return;
    report.add(
        is_bridged ? Severity::warning : severity,
        fmt::format("driver {} is too old for {}, which is CUDA {}", driver, user, cuda),
        {fmt::format("CUDA {} needs driver {} or later", cuda, driver_floor(c.catalog, cuda)),
         reach,
         is_bridged ? "its forward-compatibility libcuda bridges that in a container, but only on "
                      "a data-centre GPU"
                    : ""},
        fix, "driver");
  };
  for (const auto& package : machine.packages) {
    const auto floor = driver_floor(c.catalog, package.cuda);
    if (!package.uses_cuda() || !is_driver_too_old(c.catalog, driver, package.cuda)) continue;
    auto fix = update_driver(c, floor);
    if (const auto older = install_torch(c);
        package.framework == "torch" && !older.commands.empty()) {
      fix = {fmt::format("update the driver to {} or later; or, without root, {}", floor,
                         older.summary),
             older.commands};
    }
    complain(Severity::error, package_text(package), package.cuda, fix);
  }
  const auto* toolkit = c.goal.builds ? c.toolkit : machine.active_toolkit();
  if (toolkit != nullptr && (!c.goal.builds || c.keeps_toolkit()) &&
      is_driver_too_old(c.catalog, driver, toolkit->version)) {
    const auto* best = best_toolkit(c);
    const bool has_older = best != nullptr && !is_driver_too_old(c.catalog, driver, best->version);
    // A framework with its own CUDA does not use the toolkit.
    complain(error_if(c.goal.builds || !any(machine.packages, &Package::uses_cuda)),
             "the toolkit at " + toolkit->path, toolkit->version,
             has_older ? use_toolkit(c, *best)
                       : update_driver(c, driver_floor(c.catalog, toolkit->version)));
  }
  const bool is_real = machine.driver.cuda &&
                       machine.driver.cuda->kind == DriverLibrary::Kind::driver &&
                       !machine.driver.is_assumed;
  for (const auto& failure : c.load_failures) {
    if (failure.kind != LoadFailure::Kind::old_driver || !is_real) continue;
    report.add(Severity::error,
               fmt::format("driver {} is too old for {}", driver, package_text(*failure.package)),
               {failure.text(), reach}, install_driver(c), "driver");
  }
}

}  // namespace cudamedic
