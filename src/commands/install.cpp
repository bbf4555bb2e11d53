#include "commands/install.hpp"

#include <fmt/format.h>

#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

Result<void> check_install_options(const InstallOptions& options, const Host& host,
                                   const std::string& root) {
  const auto& request = options.request;
  const auto& known = host.catalog.sources().toolkit.extras;
  for (const auto& extra : options.extras) {
    if (!known.contains(extra))
      return fail(fmt::format("--with {}: expected profilers, debuggers or samples", extra));
  }
  if (!options.extras.empty() && !request.source.empty() && request.source != part_source::kNvidia)
    return fail("--with: only NVIDIA's own archives have those tools");
  if (request.saves_project && request.specs.empty()) return fail("--save: name the specs to save");
  if (!root.empty() && !request.is_for_system &&
      is_within(store_path(options.machine.prefix, host.environment), root))
    return fail("the store must not be inside --root; set CUDAMEDIC_HOME");
  return {};
}

}  // namespace

Result<Exit> run_install(const InstallOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  ChangeRunner changes("", options.consent, host, reporter, options.sources,
                       options.request.archives);
  const auto is_clear = TRY(check_install_options(options, host, surveyor.root()).and_then([&] {
    return changes.begin();
  }));
  if (!is_clear && !options.consent.is_dry_run) return Exit::unfinished;

  auto input = TRY(read_plan_input(options, surveyor));
  const auto& platform = input.machine.platform;
  auto sources =
      TRY(open_sources(options.sources, host, platform, options.consent.is_possible(reporter)));
  if (const auto* jetpack = input.request.stack.jetpack;
      jetpack != nullptr && (!platform.jetson || platform.jetson->jetpack != jetpack->version))
    return fail(Error::Kind::refused,
                fmt::format("this machine is not a Jetson with JetPack {}; `cudamedic plan` shows "
                            "what that JetPack contains",
                            jetpack->version));

  const auto result =
      TRY(options.request.is_for_system
              ? install_into_system(options, input, sources.base, surveyor, changes, reporter)
              : install_into_store(options, std::move(input), std::move(sources), surveyor, changes,
                                   reporter));
  reporter.installed(result.plan, result.installation);
  return result.exit;
}

}  // namespace cudamedic::commands
