#include "cli/install.hpp"

#include <fmt/format.h>

#include "cli/supply.hpp"
#include "output/json_output.hpp"
#include "util/path.hpp"

namespace cudamedic {
namespace {

Result<void> check_install_options(const Invocation& invocation) {
  const auto& options = invocation.options;
  const auto& known = invocation.catalog.sources().toolkit.extras;
  for (const auto& extra : options.extras) {
    if (!known.contains(extra))
      return fail(fmt::format("--with {}: expected profilers, debuggers or samples", extra));
  }
  if (!options.extras.empty() && !options.source.empty() && options.source != part_source::kNvidia)
    return fail("--with: only NVIDIA's own archives have those tools");
  if (options.saves && options.arguments.empty()) return fail("--save: name the specs to save");
  if (!invocation.root().empty() && !options.system &&
      is_within(invocation.store_path(), invocation.root()))
    return fail("the store must not be inside --root; set CUDAMEDIC_HOME");
  return {};
}

}  // namespace

Result<Exit> run_install(Invocation& invocation) {
  ChangeRun run(invocation, "");
  const auto is_clear = check_install_options(invocation).and_then([&] { return run.begin(); });
  if (!is_clear) return fail(is_clear.error());
  if (!*is_clear && !invocation.options.dry_run) return Exit::unfinished;

  auto machine = invocation.survey({.is_for_planning = true});
  auto order =
      machine.and_then([&](const Machine& found) { return read_order(invocation, found); });
  auto supplier =
      order.and_then([&](const Order&) { return make_supplier(invocation, machine->platform); });
  if (!supplier) return fail(supplier.error());
  if (order->request.jetpack != nullptr &&
      (!machine->platform.jetson ||
       machine->platform.jetson->jetpack != order->request.jetpack->version))
    return fail(
        Error::Kind::refused,
        fmt::format("this is no Jetson with JetPack {}; `cudamedic plan` shows what that holds",
                    order->request.jetpack->version));

  InstallRun install{&invocation, &run, std::move(*machine), std::move(*order),
                     std::move(*supplier)};
  auto exit =
      invocation.options.system ? install_into_system(install) : install_into_store(install);
  if (exit && invocation.options.json)
    invocation.verbatim = stack_plan_json(install.plan, &install.installation);
  return exit;
}

}  // namespace cudamedic
