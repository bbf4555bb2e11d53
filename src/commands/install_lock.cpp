// How `install` uses and writes a project's file and lock.

#include "catalog/compatibility.hpp"
#include "catalog/library_names.hpp"
#include "commands/install.hpp"
#include "os/files.hpp"
#include "packaging/plan_commands.hpp"
#include "records/stored_files.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

// The specs that resolve to this plan on any machine.
Strings exact_specs(const Resolution& plan, const std::vector<Part>& parts,
                    const Catalog& catalog) {
  Strings specs;
  for (const auto& item : plan.components) {
    const bool is_stored = has_named(parts, item.name);
    const bool is_package =
        is_framework(catalog, item.name) && item.provider == ResolvedComponent::Provider::python;
    if (!is_stored && !is_package) continue;
    specs.push_back(fmt::format("{}@{}", item.name, item.version));
    if (is_package && item.cuda.size() > 1) specs.back() += "+" + cuda_tag(item.cuda);
  }
  return specs;
}

// The lock's name and version for the part must be what the given files really hold.
Result<void> check_given_files(Part& part, const store::GivenFiles& files, const Catalog& catalog) {
  for (auto& artifact : part.archives) {
    artifact.given_at = files.path_with(artifact.sha256);
    if (artifact.given_at.empty())
      return fail(Error::Kind::refused, "it has {} from {}; add --file with that exact file",
                  part.name, artifact.path);
  }
  const auto given = files.parts(catalog);
  part.is_for_lock_only = true;
  if (any(given, [&](const auto& other) {
        return other.name == part.name && !other.version.differs(part.version, 3);
      }))
    return {};
  return fail(Error::Kind::refused, "{} does not hold {} {}", part.archives.at(0).path, part.name,
              part.version);
}

// Returns false when a dry run could not reach the publisher's index to check the part.
Result<bool> check_origin(Part& part, const Version& cuda, const InstallInput& input,
                          SourceContext& sources) {
  auto checked = part;
  part.selection.is_runtime_only =
      part.selection.is_runtime_only || input.options.request.is_runtime_only;
  part.id = part_id(part);
  if (const auto* stored = input.machine.store.part(part.id)) {
    if (!has_same_archives(*stored, part))
      return fail(Error::Kind::refused, "the store has other archives under the name " + part.id);
    part.is_for_lock_only = stored->is_for_lock_only;
    for (auto& artifact : part.archives)
      artifact.given_at = input.request.files.path_with(artifact.sha256);
    return true;
  }
  if (part.source == part_source::kFile)
    return check_given_files(part, input.request.files, input.catalog).map([] { return true; });

  auto held = store::verify_with_publisher(checked, cuda, sources);
  part.is_for_lock_only = checked.is_for_lock_only;
  if (held) return true;
  if (held.error().kind != Error::Kind::refused && input.options.consent.is_dry_run) return false;
  if (!is_absent(held)) return fail(held.error());
  return fail(Error::Kind::refused, "{} has no {} {}", public_url(sources.base), part.name,
              part.version);
}

}  // namespace

Result<LocatedStack> resolve_from_lock(const InstallInput& input, SourceContext& sources) {
  const auto& options = input.options;
  const auto& project = *input.request.project;
  LocatedStack located{packaging::plan_stack(input.request.stack, input.machine, input.catalog)};
  if (located.plan.components.empty()) return located;
  const auto& source = options.request.source;
  auto& parts = located.parts;
  parts = project.lock->parts;
  if (options.request.is_runtime_only)
    std::erase_if(parts, [](const Part& part) { return part.name == "gcc"; });
  Strings given;
  bool is_contradicted = false;
  for (const auto& part : parts) {
    for (const auto& artifact : part.archives)
      add_once(given, input.request.files.path_with(artifact.sha256));
    is_contradicted = is_contradicted ||
                      (part.name == "cuda" && (!part.selection.covers({true, options.extras}) ||
                                               (!source.empty() && source != part.source)));
  }
  std::erase(given, "");
  if (is_contradicted || given.size() != options.request.archives.size())
    return fail({.message = "it pins other files than --file, --with or --source ask for; delete "
                            "it to resolve again",
                 .path = project::lock_path(project)});
  for (auto& part : parts) {
    auto is_checked = check_origin(part, located.plan.component("cuda")->version, input, sources);
    if (!is_checked) {
      if (is_checked.error().path.empty()) is_checked.error().path = project::lock_path(project);
      return fail(is_checked.error());
    }
    if (!*is_checked)
      add_once(located.plan.notes, "the lock is not checked yet against its publisher's index");
  }
  return located;
}

Result<void> write_project(const InstallInput& input, const LocatedStack& located) {
  const auto& options = input.options.request;
  const auto& request = input.request;
  const auto& project = request.project;
  if ((!project && !options.saves_project) || options.is_runtime_only ||
      (project && (project->lock || project->has_foreign_lock)))
    return {};
  auto written = project.value_or(
      Project{join_path(os::current_folder(), project::kProjectFile), {}, options.source});
  if (options.saves_project) {
    for (const auto& requirement : request.stack.requirements)
      add_once(written.needs, spec_text(requirement));
  }
  auto specs = exact_specs(located.plan, located.parts, input.catalog);
  if (const auto* python = request.stack.requirement("python")) specs.push_back(spec_text(*python));
  if (options.saves_project) TRY(os::save_file(written.path, project::write_project_file(written)));
  const auto path = project::lock_path(written);
  const auto of_setup = os::live_reader().whole_text(path).and_then(records::read_setup_lock);
  return os::save_file(path, records::write_setup_lock({written.needs, specs, located.parts},
                                                       of_setup.value_or(std::nullopt)));
}

}  // namespace cudamedic::commands
