// `plan`, and the start of `install`, which both read the same request.

#include "commands/install.hpp"

#include "packaging/plan_commands.hpp"
#include "store/store_folder.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

Result<void> check_install_options(const InstallOptions& options, const Host& host,
                                   const std::string& root) {
  const auto& request = options.request;
  const auto& known = host.catalog.sources().toolkit.extras;
  for (const auto& extra : options.extras) {
    if (!known.contains(extra))
      return fail("--with {}: expected profilers, debuggers or samples", extra);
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

Result<PlanInput> read_plan_input(const PlanOptions& options, Surveyor& surveyor) {
  auto folders = options.request.specs;
  folders.push_back(folders.empty() && options.machine.goal.empty() ? "." : options.machine.goal);
  for (const auto& folder : options.request.python_folder.empty() ? folders : Strings()) {
    if (contains(folder, "/") || folder == ".") surveyor.notice_environment_in(folder);
  }
  auto machine = TRY(surveyor.survey({.is_for_planning = true}));
  auto request =
      TRY(project::read_request(options.request, options.machine.goal,
                                surveyor.project(machine.platform), machine, surveyor.catalog()));
  return PlanInput{std::move(machine), std::move(request)};
}

Strings planning_flags(const PlanOptions& options) {
  const auto& machine = options.machine;
  Strings flags;
  for (const auto& [name, value] : {std::pair{"--gpu", machine.assume.gpu},
                                    {"--driver", machine.assume.driver},
                                    {"--python", machine.python},
                                    {"--root", machine.root},
                                    {"--target", machine.assume.target},
                                    {"--source", options.request.source}}) {
    if (!value.empty()) append(flags, {name, value});
  }
  if (options.request.is_for_system) flags.emplace_back("--system");
  return flags;
}

bool is_acceptable(const Resolution& plan, bool is_strict, Reporter& reporter) {
  if (plan.components.empty()) {
    reporter.failure_reason("no stack meets this request: " + join(plan.reasons, ", and "));
    return false;
  }
  if (!is_strict || plan.left_out.empty()) return true;
  const auto reason = "with --strict nothing may be left out, and " + plan.left_out[0].name + " is";
  reporter.failure_reason(reason);
  reporter.aside(Level::error, reason);
  return false;
}

Result<Exit> run_plan(const PlanOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  const auto input = TRY(read_plan_input(options, surveyor));
  const auto plan = packaging::plan_stack(input.request.stack, input.machine, host.catalog);
  reporter.plan(plan, planning_flags(options));
  return exit_for(!is_acceptable(plan, options.is_strict, reporter));
}

Result<Exit> run_install(const InstallOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  ChangeRunner changes("", options.consent, host, reporter, options.sources,
                       options.request.archives);
  TRY(check_install_options(options, host, surveyor.root()));
  if (!TRY(changes.begin()) && !options.consent.is_dry_run) return Exit::unfinished;

  const auto& folder = options.request.python_folder;
  auto planned = TRY(read_plan_input(options, surveyor));
  InstallInput input{std::move(planned), options, host.catalog,
                     folder.empty() ? "" : os::absolute_path(folder)};
  // A survey under --root leaves the store out.
  if (!options.request.is_for_system)
    input.machine.store = store::read_store(store_path(options.machine.prefix, host.environment));
  const auto& platform = input.machine.platform;
  auto sources =
      TRY(open_sources(options.sources, host, platform, options.consent.is_possible(reporter)));
  if (const auto* jetpack = input.request.stack.jetpack;
      jetpack != nullptr && (!platform.jetson || platform.jetson->jetpack != jetpack->version))
    return fail(Error::Kind::refused,
                "this machine is not a Jetson with JetPack {}; `cudamedic plan` shows "
                "what that JetPack contains",
                jetpack->version);

  const auto result =
      TRY(options.request.is_for_system
              ? install_into_system(input, sources.base, surveyor, changes, reporter)
              : install_into_store(input, std::move(sources), surveyor, changes, reporter));
  reporter.installed(result.plan, result.installation);
  return result.exit;
}

}  // namespace cudamedic::commands
