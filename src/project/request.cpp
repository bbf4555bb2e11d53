#include "project/request.hpp"

#include "util/path.hpp"

namespace cudamedic::project {
namespace {

bool names_a_path(const std::string& spec) {
  return contains(spec, "/") || spec == "." ||
         matches_any(lower_case(spec), {"*.txt", "*.y*ml", "*.in", "*.toml", "*.lock", "pipfile*",
                                        "*.py", "*.cfg", "*dockerfile*", "containerfile*", "*.md",
                                        "*.rst", "*.json", "*.sh", "*.ipynb", "makefile"});
}

Result<void> add_specs(resolve::Request& request, Strings specs, const std::string& origin,
                       const Machine& machine, const Catalog& catalog) {
  // A profile's needs depend on whether it is for a Jetson.
  std::ranges::stable_partition(
      specs, [](const std::string& spec) { return lower_case(spec).starts_with("jetpack"); });
  // Which of a file's pins apply depends on the Python that is asked for.
  std::ranges::stable_partition(specs, [](const std::string& spec) { return !names_a_path(spec); });
  for (const auto& spec : specs) {
    const bool is_path = origin.empty() && names_a_path(spec);
    if (is_path && matches_any(spec, {"*.deb", "*.tgz", "*.t?z", "*.tar*"}))
      return fail(spec + ": name an archive with --file");
    TRY(is_path ? add_pin_file(request, spec, machine, catalog)
                : resolve::add_spec(request, spec, origin, machine.platform, catalog));
  }
  return {};
}

Result<void> add_project(InstallRequest& full, const Machine& machine, const Catalog& catalog) {
  auto& request = full.stack;
  const auto& project = *full.project;
  if (request.source.empty()) request.source = project.source;
  request.extends_default = false;
  TRY(add_specs(request, project.lock ? project.lock->specs : project.needs,
                std::string(project.lock ? kLockFile : kProjectFile), machine, catalog));
  for (auto& requirement : request.requirements) requirement.is_real = project.lock.has_value();
  if (request.requirement("cuda") == nullptr) request.requirements.push_back({"cuda"});
  if (project.has_foreign_lock)
    request.notes.emplace_back(
        "the lock file is for another architecture, so it is neither used nor changed");
  return {};
}

Result<void> add_given_files(InstallRequest& full, const Strings& paths, const Catalog& catalog) {
  for (const auto& path : paths) TRY(full.files.add(os::absolute_path(path), catalog));
  const auto parts = full.files.parts(catalog);
  if (!paths.empty() && parts.empty())
    return fail("--file: these hold only headers; add the package with the library itself");
  for (const auto& part : parts) {
    if (part.is_extra || (full.project && full.project->lock)) continue;
    full.stack.requirements.push_back(
        {part.name, "==" + part.version.text() + ".*", "--file", part.cuda, true});
  }
  return {};
}

}  // namespace

Result<InstallRequest> read_request(const RequestOptions& options, const std::string& goal,
                                    const ProjectSearch& search, const Machine& machine,
                                    const Catalog& catalog) {
  InstallRequest full{.stack = {.source = options.source,
                                .makes_environment = !options.python_folder.empty(),
                                .is_runtime_only = options.is_runtime_only,
                                .is_for_system = options.is_for_system,
                                .extends_default = !options.saves_project}};
  auto& request = full.stack;
  if (const auto& jetson = machine.platform.jetson)
    request.jetpack = first_where(catalog.drivers().jetpacks,
                                  [&](const auto& row) { return row.version == jetson->jetpack; });
  auto specs = options.specs;
  if (!goal.empty()) specs.push_back(goal);
  TRY(add_specs(request, specs, "", machine, catalog));
  for (const auto& path : options.pin_files) TRY(add_pin_file(request, path, machine, catalog));
  if (specs.empty() && options.pin_files.empty()) {
    for (const auto& [path, reason] : search.skipped)
      request.notes.push_back(fmt::format("{}: {}", path, reason));
    full.project = TRY(search.project);
    if (full.project) TRY(add_project(full, machine, catalog));
    if (!full.project && options.archives.empty())
      TRY(add_folder_pins(request, "", machine, catalog));
  }
  TRY(add_given_files(full, options.archives, catalog));
  const bool names_nothing = std::ranges::all_of(
      request.requirements,
      [](const Requirement& requirement) { return requirement.name == "python"; });
  if (names_nothing && request.jetpack == nullptr)
    append(request.requirements, {{"cuda"}, {"cudnn"}});
  if (options.saves_project && request.requirement("cuda") == nullptr)
    request.requirements.push_back({"cuda"});
  TRY(resolve::check_versions(request, catalog));
  return full;
}

}  // namespace cudamedic::project
