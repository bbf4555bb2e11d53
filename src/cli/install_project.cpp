// `install`, and a project's file and lock.

#include <fmt/format.h>

#include "catalog/compatibility.hpp"
#include "catalog/project_file.hpp"
#include "catalog/publishers.hpp"
#include "cli/install.hpp"
#include "cli/project.hpp"
#include "os/files.hpp"
#include "records/store_json.hpp"
#include "resolve/stack_plan.hpp"
#include "store/locked_parts.hpp"
#include "util/path.hpp"

namespace cudamedic {
namespace {

// The specs that come to this plan on any machine.
Strings exact_specs(const StackPlan& plan, const std::vector<Part>& parts, const Catalog& catalog) {
  Strings specs;
  for (const auto& piece : plan.pieces) {
    const bool is_stored = any(parts, [&](const Part& part) { return part.name == piece.name; });
    const bool is_package =
        is_framework(catalog, piece.name) && piece.provider == Piece::Provider::python;
    if (!is_stored && !is_package) continue;
    specs.push_back(fmt::format("{}@{}", piece.name, piece.version));
    if (is_package && piece.cuda.size() > 1) specs.back() += "+" + cuda_tag(piece.cuda);
  }
  return specs;
}

// Its label must be what the files themselves say.
Result<void> hold_to_given_files(Part& part, const InstallRun& install) {
  const auto& files = install.order.files;
  for (auto& archive : part.archives) {
    archive.given_at = files.path_with(archive.sha256);
    if (archive.given_at.empty())
      return fail(Error::Kind::refused,
                  fmt::format("it has {} from {}; add --file with that very file", part.name,
                              archive.path));
  }
  const auto given = files.parts(install.invocation->catalog);
  part.is_for_lock_only = true;
  if (any(given, [&](const auto& other) {
        return other.name == part.name && !other.version.differs(part.version, 3);
      }))
    return {};
  return fail(Error::Kind::refused, fmt::format("{} does not hold {} {}", part.archives.at(0).path,
                                                part.name, part.version));
}

Result<void> check_origin(Part& part, InstallRun& install) {
  const auto& options = install.options();
  const auto locked = part;
  part.selection.is_runtime_only = part.selection.is_runtime_only || options.runtime_only;
  part.id = part_id(part);
  if (const auto* stored = install.machine.store.part(part.id)) {
    if (!has_same_archives(*stored, part))
      return fail(Error::Kind::refused, "the store has other archives under the name " + part.id);
    part.is_for_lock_only = stored->is_for_lock_only;
    for (auto& archive : part.archives)
      archive.given_at = install.order.files.path_with(archive.sha256);
    return {};
  }
  if (part.source == part_source::kFile) return hold_to_given_files(part, install);
  auto checked = locked;
  auto held = hold_to_publisher(checked, install.plan.piece("cuda")->version, install.supplier);
  part.is_for_lock_only = checked.is_for_lock_only;
  if (held || held.error().kind == Error::Kind::refused) return held;
  if (options.dry_run) {
    add_once(install.plan.notes, "the lock is not checked yet against its publisher's index");
    return {};
  }
  if (!is_absent(held)) return held;
  return fail(
      Error::Kind::refused,
      fmt::format("{} has no {} {}", public_url(install.supplier.base), part.name, part.version));
}

}  // namespace

Result<void> take_locked_parts(InstallRun& install) {
  const auto& options = install.options();
  const auto& project = *install.order.project;
  auto& parts = install.installation.parts;
  install.plan = plan_stack(install.order.request, install.machine, install.invocation->catalog);
  if (install.plan.pieces.empty()) return {};
  parts = project.lock->parts;
  if (options.runtime_only)
    std::erase_if(parts, [](const Part& part) { return part.name == "gcc"; });
  Strings given;
  bool is_contradicted = false;
  for (const auto& part : parts) {
    for (const auto& archive : part.archives)
      add_once(given, install.order.files.path_with(archive.sha256));
    is_contradicted =
        is_contradicted ||
        (part.name == "cuda" && (!part.selection.covers({true, options.extras}) ||
                                 (!options.source.empty() && options.source != part.source)));
  }
  std::erase(given, "");
  if (is_contradicted || given.size() != options.files.size())
    return fail({.message = "it pins other files than --file, --with or --source ask for; delete "
                            "it to choose anew",
                 .path = lock_path(project)});
  for (auto& part : parts) {
    auto checked = check_origin(part, install);
    if (checked) continue;
    if (checked.error().path.empty()) checked.error().path = lock_path(project);
    return checked;
  }
  return {};
}

Result<void> write_project(const InstallRun& install) {
  const auto& options = install.options();
  const auto& project = install.order.project;
  const auto& parts = install.installation.parts;
  if (!install.is_for_project() || options.runtime_only ||
      (project && (project->lock || project->has_foreign_lock)))
    return {};
  auto written =
      project.value_or(Project{join_path(current_folder(), kProjectFile), {}, options.source});
  if (options.saves) {
    for (const auto& wish : install.order.request.wishes) add_once(written.needs, spec_text(wish));
  }
  auto specs = exact_specs(install.plan, parts, install.invocation->catalog);
  if (const auto* python = install.order.request.wish("python"))
    specs.push_back(spec_text(*python));
  return (options.saves ? save_file(written.path, write_project_file(written)) : Result<void>())
      .and_then(
          [&] { return save_file(lock_path(written), write_lock({written.needs, specs, parts})); });
}

}  // namespace cudamedic
