#include "setup/plan_writer.hpp"

#include "resolve/request.hpp"
#include "util/path.hpp"

namespace cudamedic::setup {
namespace {

std::string planned_version(const SetupPlan& plan, const std::string& name,
                            const Catalog& catalog) {
  if (const auto* package = find_named(plan.packages, name)) return package->version;
  if (const auto* source = find_named(plan.sources, name))
    return source->location.empty() ? source->version : "";
  const auto* component = catalog.base_component(name);
  const auto* item = component == nullptr || !component->is_framework()
                         ? nullptr
                         : plan.component(component->name);
  return item == nullptr ? "" : item->version.text();
}

// The project's CUDA if this GPU and driver can run it, else the newest that they can.
Version cuda_without_framework(const project::Dependencies& project, const Context& context) {
  resolve::Request request{.requirements = {{"cuda"}}};
  for (const auto& pin : project.all.pins) {
    if (context.catalog.base_component(pin.name) == context.catalog.component("cuda") &&
        names_one_version(pin.specifiers))
      request.preferences.push_back(
          {"cuda", series_range(find_version(pin.specifiers, 1).first(2))});
  }
  if (const auto* own = context.machine.active_toolkit(); own != nullptr && own->can_build())
    request.preferences.push_back({"cuda", series_range(own->version.first(2))});
  if (project.cuda_hint.known())
    request.preferences.push_back({"cuda", series_range(project.cuda_hint)});
  const auto plan = resolve::resolve_stack(request, context.machine, context.catalog);
  return plan.components.empty() ? Version() : plan.component("cuda")->version.first(2);
}

}  // namespace

std::vector<ReadSource> local_sources(const project::Dependencies& project) {
  std::vector<ReadSource> sources;
  const auto& top = project.root.folder;
  for (const auto& package : project.packages) {
    const auto path = relative_target(top + "/file", package.folder);
    sources.push_back(describe_source(
        package, package.folder == top ? "." : (path.starts_with("../") ? "" : "./") + path));
    sources.back().planned.is_in_place = package.is_in_place;
  }
  return sources;
}

Result<void> hold_to_hashes(PinnedPackage& package, const FileRequirements& pins) {
  for (const auto& pin : pins) {
    if (pin.name != package.name || pin.hashes.empty() || package.hashes.empty() ||
        !pin.label.empty() || pin.specifiers != "==" + package.version)
      continue;
    const auto best = package.hashes[0];
    std::erase_if(package.hashes, [&](const std::string& hash) { return !has(pin.hashes, hash); });
    if (package.hashes.empty())
      return fail(
          Error::Kind::refused,
          "{} {} has the SHA-256 hash {}, which is none of those in {}; nothing was installed",
          package.name, package.version, best, pin.origin);
  }
  return {};
}

void list_changed_pins(SetupPlan& plan, const FileRequirements& pins,
                       const std::map<std::string, std::string>& reasons,
                       const std::string& usual_reason, const Catalog& catalog) {
  for (const auto& pin : pins) {
    const auto version = planned_version(plan, pin.name, catalog);
    const auto is_met_by = [&](const FileRequirement& other) {
      return satisfies(before(version, "+"), other.specifiers);
    };
    // A lock may have several versions of a package, for different Pythons.
    const auto is_alternative = [&](const FileRequirement& other) {
      return other.name == pin.name && other.origin == pin.origin &&
             project::is_lock_file(pin.origin) && is_met_by(other);
    };
    if (version.empty() || is_met_by(pin) || has_named(plan.changed_pins, pin.name) ||
        any(pins, is_alternative))
      continue;
    const auto wanted = names_one_version(pin.specifiers) ? std::string(trim(pin.specifiers, "=.*"))
                                                          : pin.specifiers;
    plan.changed_pins.push_back({pin.name, wanted + (pin.label.empty() ? "" : "+" + pin.label),
                                 version,
                                 reasons.contains(pin.name) ? reasons.at(pin.name) : usual_reason});
  }
}

void complete_stack(SetupPlan& plan, const project::Dependencies& project, const Context& context) {
  constexpr auto kPython = ResolvedComponent::Provider::python;
  for (const auto& package : plan.packages) {
    const auto* component = context.catalog.base_component(package.name);
    const auto* leader = component == nullptr ? nullptr : plan.component(component->follows);
    if (leader != nullptr)
      plan.stack.push_back({component->name, Version(package.version), leader->cuda, "", kPython,
                            "it goes with " + leader->name});
  }
  const auto* framework = plan.component("torch");
  if (framework == nullptr && !plan.stack.empty()) framework = plan.stack.data();
  const auto cuda =
      framework == nullptr ? cuda_without_framework(project, context) : framework->cuda;
  const auto why = framework == nullptr ? "none of it will be installed"
                                        : "its libraries come with " + framework->name;
  if (plan.compiles_at_run_time || any(plan.sources, [](const PlannedSource& source) {
        return source.is_extension && (source.cuda_files > 0 || source.folder.empty());
      }))
    plan.toolkit = cuda;
  plan.stack.insert(plan.stack.begin(), {{"cuda", cuda, {}, "", kPython, why},
                                         {"python", plan.python, {}, "", kPython}});
}

Result<void> check_build_requirements(const SetupPlan& plan, const Context& context) {
  const auto& stubs = context.catalog.package_names().stub_backends;
  for (const auto& source :
       context.sources.is_confined() ? plan.sources : std::vector<PlannedSource>()) {
    for (const auto& tool :
         formats::read_requirements_text(join(source.build_requirements, "\n")).pins) {
      const auto place = stubs.contains(tool.name) ? stubs.at(tool.name) : tool.location;
      if (!place.empty() && !is_within_sources(place, context))
        return fail(Error::Kind::refused,
                    "building {0} downloads from {1}, which --source does not include; leave out "
                    "--source, or add --without {0}",
                    source.name, public_url(place));
    }
  }
  return {};
}

}  // namespace cudamedic::setup
