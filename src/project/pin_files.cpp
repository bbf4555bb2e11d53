// What a project's dependency files say of the stack, for `plan`, `install` and `doctor`.

#include "project/file_ranking.hpp"
#include "project/request.hpp"
#include "util/path.hpp"

namespace cudamedic::project {
namespace {

// The Python version that markers are evaluated for: the requested one, else the machine's own if
// the plan keeps that.
Version python_for_pins(const resolve::Request& request, const formats::FileRequirements& pins,
                        const Machine& machine) {
  const auto* requested = request.requirement("python");
  const auto* pin = first_where(pins, [](const formats::FileRequirement& item) {
    return item.name == "python" && names_one_version(item.specifiers);
  });
  if (requested != nullptr || pin != nullptr) {
    const auto& versions = requested != nullptr ? requested->versions : pin->specifiers;
    return names_one_version(versions) ? find_version(versions) : Version();
  }
  return machine.python && !request.makes_environment ? machine.python->version : Version();
}

// A lock's versions of the stack stand in for the ranges that it was made from.
void take_locked_versions(formats::FileRequirements& pins, const formats::FileRequirements& locked,
                          const Catalog& catalog) {
  for (const auto& version : locked) {
    const auto* component = catalog.base_component(version.name);
    if (component == nullptr || (!component->is_framework() && version.name != "python")) continue;
    const auto* earlier = find_named(pins, version.name);
    if (earlier != nullptr && earlier->origin == version.origin &&
        (earlier->cuda.known() || !version.cuda.known()))
      continue;
    auto pin = version;
    pin.cuda = pin.cuda.or_else(earlier == nullptr ? Version() : earlier->cuda);
    pin.is_without_cuda = false;
    std::erase_if(pins,
                  [&](const formats::FileRequirement& other) { return other.name == pin.name; });
    pins.push_back(std::move(pin));
  }
}

// Another index may have another build under the same version.
void note_foreign_builds(resolve::Request& request, const formats::PinFile& file,
                         const Catalog& catalog) {
  for (const auto& pin : file.pins) {
    const auto* component = catalog.base_component(pin.name);
    if (component == nullptr || !component->is_framework()) continue;
    const auto* named = first_where(file.indexes, [&](const std::string& index) {
      return contains(lower_case(index), component->name);
    });
    if (const auto index = named == nullptr ? pin.index : *named; !index.empty())
      add_once(request.left_out,
               {public_url(index),
                fmt::format("its build of {} may differ from PyPI's, which is the one planned",
                            pin.name)});
  }
}

}  // namespace

void add_dependencies(resolve::Request& request, const Dependencies& found, const Machine& machine,
                      const Catalog& catalog) {
  if (found.files.empty()) return;
  const auto required_before = request.requirements.size();
  const auto left_before = request.left_out.size();
  append(request.left_out, found.left_out);
  const auto& architecture = machine.platform.architecture;
  auto all = found.all.pins;
  const auto python = python_for_pins(request, all, machine);
  // The stack's own pins decide which Python's markers count.
  const auto others = std::ranges::stable_partition(all, [&](const formats::FileRequirement& pin) {
    return catalog.base_component(pin.name) != nullptr;
  });
  auto stack = resolve::pins_that_apply({all.begin(), others.begin()}, python, architecture);
  take_locked_versions(stack, resolve::pins_that_apply(found.all.locked, python, architecture),
                       catalog);
  if (auto* torch = find_named(stack, "torch"); torch != nullptr && !torch->cuda.known())
    torch->cuda = found.all.torch_cuda;
  const auto* plugin = find_named(all, "jaxlib");
  if (auto* jax = find_named(stack, "jax"); jax != nullptr && plugin != nullptr)
    jax->cuda = jax->cuda.or_else(plugin->cuda);
  resolve::add_pins(request, stack, catalog);
  resolve::add_pins(request,
                    resolve::pins_that_apply({others.begin(), others.end()}, python, architecture),
                    catalog);
  note_foreign_builds(request, found.all, catalog);
  // What a file of lower rank says holds only where it can.
  const auto prefer = [&](const std::string& name, const Version& version) {
    if (version.known())
      request.preferences.push_back({name, series_range(version), "the project"});
  };
  prefer("cuda", found.cuda_hint);
  if (request.makes_environment) prefer("python", found.python_hint);
  if (request.left_out.size() == left_before && request.requirements.size() == required_before)
    request.notes.push_back(found.files[0] + " names nothing more of the CUDA stack");
  if (found.files.size() > 1)
    request.notes.push_back("read, from the highest rank: " + join(found.files, ", "));
}

Result<void> add_folder_pins(resolve::Request& request, const std::string& folder,
                             const Machine& machine, const Catalog& catalog) {
  auto reader = os::live_reader(os::current_folder());
  const auto path = normal_path(reader.absolute(join_path(folder, ".")));
  // A working folder that nobody named may be a home folder, full of projects.
  const DependencyOptions options{
      .architecture = machine.platform.architecture,
      .reads_code = !folder.empty() || reader.exists(".git") || has_dependency_files(reader, path)};
  const auto found = TRY(read_dependencies(reader, path, options, catalog));
  if (found.files.empty() && !folder.empty())
    return fail(folder +
                ": this folder has no dependency file, such as requirements.txt, environment.yml "
                "or pyproject.toml");
  add_dependencies(request, found, machine, catalog);
  return {};
}

Result<void> add_pin_file(resolve::Request& request, const std::string& path,
                          const Machine& machine, const Catalog& catalog) {
  auto reader = os::live_reader(os::current_folder());
  if (reader.is_folder(path)) return add_folder_pins(request, path, machine, catalog);
  add_dependencies(request,
                   TRY(read_dependency_file(reader, normal_path(reader.absolute(path)),
                                            {machine.platform.architecture}, catalog)),
                   machine, catalog);
  return {};
}

std::string environment_in(os::Reader& reader, const std::string& folder) {
  const auto path = normal_path(reader.absolute(join_path(folder, ".venv")));
  return reader.is_file(path + "/pyvenv.cfg") && reader.exists(path + "/bin/python") ? path : "";
}

}  // namespace cudamedic::project
