// What `setup` reads of a project before it plans.

#include "catalog/compatibility.hpp"
#include "commands/setup.hpp"
#include "os/files.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

// An empty submodule matters if something is to be built from it or with it.
Result<void> check_submodules(project::Dependencies& project) {
  const auto& top = project.root.folder;
  const auto fetching = "git -C " + shell_word(top) + " submodule update --init --recursive";
  for (const auto& name : project.empty_submodules) {
    const auto path = join_path(top, name);
    if (any(project.all.pins,
            [&](const formats::FileRequirement& pin) { return is_within(pin.location, path); }) ||
        any(project.packages, [&](const project::LocalPackage& package) {
          return package.compiles && is_within(path, package.folder);
        }))
      return fail(Error::Kind::refused, "the submodule {} is not checked out; run `{}`", name,
                  fetching);
    project.left_out.push_back(
        {name, "this submodule is not checked out; `" + fetching + "` fetches it"});
  }
  return {};
}

}  // namespace

Result<project::Dependencies> read_setup_project(const SetupOptions& options,
                                                 const Platform& platform, const Catalog& catalog) {
  auto reader = os::live_reader(os::current_folder());
  const auto folder = reader.real_path(options.folder.empty() ? "." : options.folder);
  if (folder.empty() || !reader.is_folder(folder))
    return fail("{}: no such folder", options.folder);
  project::DependencyOptions wishes{
      platform.architecture, options.extras, options.without, {}, true};
  const auto own = join_path(folder, project::kProjectFile);
  const auto needs = reader.is_file(own)
                         ? TRY(project::read_project_file(own, reader.text(own))).needs
                         : Strings();
  resolve::Request request;
  for (const auto& spec : needs) TRY(resolve::add_spec(request, spec, "", platform, catalog));
  for (const auto& need : request.requirements) {
    const bool is_for_pip = need.name == "python" || is_framework(catalog, need.name);
    wishes.leading.push_back({.name = need.name,
                              .specifiers = need.versions,
                              .cuda = need.cuda,
                              .conda_name = is_for_pip ? "" : need.name,
                              .origin = std::string(project::kProjectFile)});
  }
  auto found = TRY(project::read_dependencies(reader, folder, wishes, catalog));
  if (!needs.empty()) found.files.insert(found.files.begin(), std::string(project::kProjectFile));
  if (found.files.empty() && found.code.scripts.empty() && found.code.packages.empty())
    return fail(
        "{} has no dependency file and no Python code; run this in a project's folder, or name one",
        folder);
  TRY(check_submodules(found));
  return found;
}

}  // namespace cudamedic::commands
