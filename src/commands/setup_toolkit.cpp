// The toolkit that `setup` compiles with, or whose libraries an old framework needs.

#include "catalog/compatibility.hpp"
#include "commands/setup.hpp"
#include "os/files.hpp"
#include "resolve/toolkit_choice.hpp"
#include "store/store_folder.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

bool only_needs_libraries(const SetupPlan& plan) { return !plan.compiles_cuda(); }

const Toolkit* toolkit_at_hand(const SetupPlan& plan, const Machine& machine,
                               const Catalog& catalog) {
  const auto* torch = plan.component("torch");
  const auto suits = [&](const Toolkit& toolkit) {
    Resolution unused;
    const auto gcc =
        resolve::resolve_compiler(toolkit.version, torch == nullptr ? Version() : torch->version,
                                  {}, machine, catalog, unused);
    const auto gpus = machine.visible_gpus();
    return toolkit.can_build() && toolkit.layout != "wheel" &&
           machine.store.part_at(toolkit.path) == nullptr &&
           !is_within(toolkit.path, machine.store.path) &&
           cuda_series(toolkit.version) == cuda_series(plan.toolkit) && gcc &&
           gcc->provider == ResolvedComponent::Provider::machine && !any(gpus, [&](const Gpu* gpu) {
             const auto support = toolkit_support(catalog, toolkit.version, gpu->sm);
             return support == TargetSupport::too_new || support == TargetSupport::dropped;
           });
  };
  const auto* same = first_where(machine.toolkits, [&](const Toolkit& toolkit) {
    return suits(toolkit) && !toolkit.version.differs(plan.toolkit, 2);
  });
  return same == nullptr ? first_where(machine.toolkits, suits) : same;
}

resolve::Request toolkit_request(const SetupPlan& plan, const Machine& machine,
                                 const Catalog& catalog) {
  resolve::Request request{.requirements = {{"cuda", series_range(cuda_series(plan.toolkit))}},
                           .makes_environment = true,
                           .is_runtime_only = only_needs_libraries(plan)};
  // One that the store has saves a download, and torch accepts any of its own major version.
  for (const auto& part : machine.store.parts) {
    if (part.name == "cuda" && !part.selection.is_runtime_only && !request.is_runtime_only)
      request.preferences.insert(part.version.differs(plan.toolkit, 2)
                                     ? request.preferences.end()
                                     : request.preferences.begin(),
                                 {"cuda", series_range(part.version.first(2))});
  }
  for (const auto& item : plan.stack) {
    const bool counts = request.is_runtime_only ? item.cuda == plan.toolkit : item.name == "torch";
    if (counts && is_framework(catalog, item.name))
      request.requirements.push_back({item.name, "==" + item.version.text(), "", item.cuda, true});
  }
  return request;
}

struct ToolkitInstall {
  ToolkitInstall(const SetupInput& setup, const SetupPlan& plan)
      : input{{setup.context.machine, {}}, options, setup.host.catalog} {
    options.machine = setup.options.machine;
    options.consent = setup.options.consent;
    input.machine.store = store::read_store(input.machine.store.path);
    input.request.stack = toolkit_request(plan, input.machine, input.catalog);
    // A project's stack does not become the default.
    input.request.project = Project{.path = setup.project.root.folder + "/cudamedic.toml"};
  }

  InstallOptions options;
  InstallInput input;
};

Result<store::SourceContext> toolkit_sources(const SetupInput& input) {
  return open_sources(input.options.downloads, input.host, input.context.machine.platform,
                      !input.options.consent.is_dry_run);
}

Result<LocatedStack> find_toolkit(const SetupInput& input, const SetupPlan& plan) {
  ToolkitInstall install(input, plan);
  auto sources = TRY(toolkit_sources(input));
  const auto& names = input.context.sources.names;
  if (!plan.parts.empty()) {
    for (const auto& part : plan.parts) {
      TRY(store::check_locked_part(part, input.host.catalog));
      if (!input.context.sources.allows(part.source))
        return fail(Error::Kind::refused,
                    "cudamedic.lock takes {} from {}, which --source leaves out", part.name,
                    part.source);
    }
    install.input.request.stack.requirements.push_back(
        {"cuda", series_range(plan.toolkit.first(2))});
    install.input.request.project->lock = Lock{.parts = plan.parts};
    return resolve_from_lock(install.input, sources);
  }
  std::optional<Error> first_error;
  for (const auto& source : names.empty() ? Strings{""} : names) {
    auto request = install.input.request.stack;
    request.source = source;
    auto located = store::find_parts(
        request, install.input.machine, {},
        {{}, sources.base != sources.catalog->sources().base, !input.options.only_downloads},
        sources);
    if (located && !located->parts.empty()) return located;
    // PyPI is the least likely to have one, so its reason counts last.
    if (!first_error || source != part_source::kPypi)
      first_error = located ? Error{Error::Kind::refused, "no toolkit goes with it: " +
                                                              join(located->plan.reasons, ", and ")}
                            : located.error();
  }
  return fail(*first_error);
}

}  // namespace

Result<void> locate_toolkit(const SetupInput& input, SetupPlan& plan) {
  if (!plan.toolkit.known()) return {};
  auto& cuda = *find_named(plan.stack, "cuda");
  const auto* own = only_needs_libraries(plan) || !plan.parts.empty()
                        ? nullptr
                        : toolkit_at_hand(plan, input.context.machine, input.host.catalog);
  if (own != nullptr) {
    plan.toolkit = own->version.first(2);
    cuda = {"cuda",
            plan.toolkit,
            {},
            "",
            ResolvedComponent::Provider::machine,
            "the toolkit in " + own->path + " compiles the extensions"};
    return {};
  }
  if (!plan.is_solved) return {};
  const auto located = TRY(find_toolkit(input, plan));
  if (located.plan.components.empty())
    return fail(Error::Kind::refused,
                "the lock's toolkit does not run here; delete cudamedic.lock");
  plan.parts = located.parts;
  plan.toolkit = located.plan.component("cuda")->version.first(2);
  cuda = {"cuda",
          plan.toolkit,
          {},
          "",
          ResolvedComponent::Provider::store,
          only_needs_libraries(plan) ? "its libraries go into the store"
                                     : "a toolkit in the store compiles the extensions"};
  return {};
}

std::vector<output::PartCost> toolkit_costs(const SetupInput& input, const SetupPlan& plan) {
  std::vector<output::PartCost> costs;
  const auto sources = toolkit_sources(input);
  for (const auto& part : sources ? plan.parts : std::vector<Part>()) {
    if (input.context.machine.store.part(part.id) == nullptr)
      costs.push_back({part, false, store::bytes_to_download(part, *sources)});
  }
  return costs;
}

std::string toolkit_folder(const SetupInput& input, const SetupPlan& plan) {
  return plan.parts.empty()
             ? ""
             : input.context.machine.store.folder_of(stack_of(plan.parts, plan.toolkit));
}

Result<void> get_toolkit(const SetupInput& input, SetupPlan& plan, Reporter& reporter) {
  const bool is_stored =
      !input.options.only_downloads && os::path_exists(toolkit_folder(input, plan));
  if (plan.parts.empty() || is_stored) return {};
  TimedStep step("Getting CUDA " + plan.toolkit.text(), reporter);
  auto sources = TRY(toolkit_sources(input));
  if (input.options.only_downloads) {
    TRY(acquire_parts(plan.parts, nullptr, sources, reporter));
  } else {
    const ToolkitInstall install(input, plan);
    ChangeRunner changes("", {.is_given = true}, input.host, reporter, input.options.downloads);
    TRY(changes.lock());
    plan.parts =
        TRY(place_stack(install.input, {{.components = {{"cuda", plan.toolkit}}}, plan.parts},
                        sources, changes, reporter))
            .parts;
  }
  step.end();
  return {};
}

}  // namespace cudamedic::commands
