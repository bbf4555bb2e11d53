// Every installation of cuDNN, TensorRT and NCCL, and links that `cp` turned into copies.

#include "catalog/library_names.hpp"
#include "probe/imports.hpp"
#include "probe/library_header.hpp"
#include "probe/library_version.hpp"
#include "probe/owners.hpp"
#include "probe/probes.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::probe {
namespace {

// Folders that a user may have unpacked an archive into.
Strings unpacked_prefixes(SurveyState& context, const Component& family) {
  Strings prefixes;
  for (const auto& variable : family.variables) {
    for (const auto& entry : context.environment.entries(variable)) {
      append(prefixes, {entry, parent_path(entry)});
    }
  }
  auto parents = Strings{"/usr/local", "/opt", "/opt/nvidia"};
  if (context.environment.has("HOME")) parents.push_back(context.environment.get("HOME"));
  for (const auto& parent : parents) {
    for (const auto& pattern : family.folders)
      append(prefixes, context.reader.glob(parent, pattern));
  }
  return prefixes;
}

Strings library_folders(SurveyState& context) {
  auto& reader = context.reader;
  const auto& machine = context.machine;
  auto folders = context.environment.entries("LD_LIBRARY_PATH");
  append(folders, machine.ldconfig_folders);
  for (const auto& entry : context.loader.cache()) {
    if (library_of_file(context.catalog, entry.name) != nullptr)
      add_once(folders, parent_path(entry.path));
  }
  for (const auto& toolkit : machine.toolkits) append(folders, toolkit.library_folders);
  Strings prefixes = {"/usr/lib/cuda", "/usr/local"};
  for (const auto& part : usable_parts(machine)) {
    if (part.name != "gcc") prefixes.push_back(machine.store.folder_of(part));
  }
  for (const auto& family : context.catalog.components()) {
    append(prefixes, unpacked_prefixes(context, family));
  }
  if (context.environment.has("CONDA_PREFIX"))
    prefixes.push_back(context.environment.get("CONDA_PREFIX"));
  if (machine.python) {
    prefixes.push_back(machine.python->prefix);
    for (const auto& site : machine.python->search_path) {
      for (const auto* name : {"nvidia/cudnn", "nvidia/nccl", "torch"})
        prefixes.push_back(join_path(site, name));
      append(folders, {site + "/tensorrt_libs", site + "/tensorrt"});
    }
  }
  for (const auto& prefix : prefixes) {
    for (const auto* name : {"lib64", "lib", "cuda/lib64"})
      folders.push_back(join_path(prefix, name));
  }
  Strings distinct;
  for (const auto& folder : folders) {
    if (reader.is_folder(folder)) add_once(distinct, reader.real_path(folder));
  }
  return distinct;
}

Strings header_folders(SurveyState& context, const std::string& library_folder) {
  const auto triplet = context.loader.triplet();
  auto prefix = parent_path(library_folder);
  if (library_folder.ends_with(triplet)) prefix = parent_path(prefix);
  if (prefix == "/") prefix = "/usr";
  Strings folders = {prefix + "/include", prefix + "/include/" + triplet};
  if (contains(prefix, "/targets/"))
    folders.push_back(parent_path(parent_path(prefix)) + "/include");
  return folders;
}

// One entry for each distinct version: `cp` leaves three files of one library.
std::vector<Library> libraries_in(SurveyState& context, const Component& family,
                                  const std::string& folder) {
  auto& reader = context.reader;
  const auto linked = join_path(folder, family.files[0] + ".so");
  auto paths = reader.glob(folder, family.files[0] + ".so*");
  std::ranges::stable_sort(paths, std::greater(), &std::string::size);
  std::vector<Library> found;
  for (const auto& path : paths) {
    const auto real = reader.real_path(path);
    const auto* object = context.files.get(real);
    if (!reader.is_file(real) || contains(real, "/stubs/")) continue;
    auto version = library_version(context, real);
    const auto soname = object == nullptr ? "" : std::string(object->elf.soname);
    version = version.or_else(version_in_name(soname));
    auto* library = first_where(found, [&](const Library& other) {
      return other.path == real || !other.library_version.differs(version, 3);
    });
    if (library == nullptr) {
      library = &found.emplace_back(
          Library{.name = family.name, .path = real, .soname = soname, .library_version = version});
    }
    if (path == linked) library->is_linkable = true;
    if (!reader.tree().permits(real, os::Access::read)) add_once(library->unreadable, real);
  }
  return found;
}

void attach_headers(SurveyState& context, const Component& family, const std::string& folder,
                    std::vector<Library>& libraries) {
  const bool has_linked = any(libraries, &Library::is_linkable);
  for (auto& library : libraries) {
    for (const auto& include : header_folders(context, folder)) {
      const auto header = find_library_header(context, family, include, library.library_version);
      if (header.path.empty() || library.header_version.known()) continue;
      // A header belongs with the library that `-l` links, or else with one of its own version.
      const bool agrees = !header.version.differs(library.library_version, has_linked ? 3 : 1);
      if (!library.is_linkable && !agrees) continue;
      library.header = header.path;
      library.header_version = header.version;
    }
    const auto real = context.reader.real_path(library.header);
    if (!real.empty() && !context.reader.tree().permits(real, os::Access::read))
      library.unreadable.push_back(real);
  }
}

// Files that are copied together share a mode, so one that cannot be read is rarely alone.
void add_unreadable_parts(SurveyState& context, const Component& family, Library& library) {
  auto& reader = context.reader;
  const bool is_for_all = context.environment.is_superuser &&
                          (library.path.starts_with("/usr/") || library.path.starts_with("/opt/"));
  const auto is_private = [&](const std::string& path) {
    const auto found = reader.find(path);
    return is_for_all && !path.empty() && found && (found->status.mode & 04U) == 0;
  };
  if (library.unreadable.empty() && !is_private(library.path) && !is_private(library.header))
    return;
  Strings parts;
  for (const auto& stem : family.files)
    append(parts, reader.glob(parent_path(library.path), stem + ".so*"));
  if (!library.header.empty())
    append(parts, reader.glob(parent_path(library.header), family.headers[1].substr(0, 4) + "*.h"));
  for (const auto& part : parts) {
    const auto real = reader.real_path(part);
    if (!real.empty() && !reader.tree().permits(real, os::Access::read))
      add_once(library.unreadable, real);
    if (is_private(real)) add_once(library.private_files, real);
  }
}

void add_lone_headers(SurveyState& context, const Component& family, const Strings& folders) {
  auto& libraries = context.machine.libraries;
  Strings includes = {"/usr/include"};
  for (const auto& folder : folders) append(includes, header_folders(context, folder));
  for (const auto& toolkit : context.machine.toolkits) append(includes, toolkit.include_folders);
  Strings seen;
  for (const auto& library : libraries) {
    if (library.name == family.name) seen.push_back(context.reader.real_path(library.header));
  }
  Strings visited;
  for (const auto& include : includes) {
    if (has(visited, include)) continue;
    visited.push_back(include);
    const auto header = find_library_header(context, family, include);
    const auto real = context.reader.real_path(header.path);
    if (!header.version.known() || has(seen, real)) continue;
    seen.push_back(real);
    libraries.push_back({.name = family.name,
                         .path = real,
                         .header = header.path,
                         .header_version = header.version});
  }
}

// What an ordinary program, without search paths of its own, would get.
void trace_system_choice(SurveyState& context, Library& library) {
  if (library.soname.empty()) return;
  auto process = context.start_process("");
  const auto pick = process.locate(library.soname);
  const auto is_this = [&](const std::string& path) {
    const auto real = context.reader.real_path(path);
    return real == library.path || (parent_path(real) == parent_path(library.path) &&
                                    library_version(context, real) == library.library_version);
  };
  for (const auto& other : pick.others) {
    if (library.via.empty() && is_this(other.path)) library.via = other.via;
  }
  library.is_active = !pick.path.empty() && is_this(pick.path);
  if (!library.is_active) {
    if (library.via.empty()) return;
    process.open(library.path);
    open_run_time_libraries(context, process);
    library.finds_its_needs = !any(process.trace().libraries, [&](const LoadedLibrary& need) {
      const auto* family = library_of_file(context.catalog, need.name);
      return need.fails() && family != nullptr && !family->is_driver() &&
             family->name != library.name;
    });
    return;
  }
  library.via = pick.via;
  process.open(library.soname);
  open_run_time_libraries(context, process);
  library.trace = finished_trace(context, process);
}

void find_copied_links(SurveyState& context, const std::string& folder) {
  auto& reader = context.reader;
  // Windows owns these, and they cannot be links.
  if (is_within(folder, "/usr/lib/wsl")) return;
  const auto is_plain_file = [&](const std::string& path) {
    return reader.is_file(path) && reader.link_target(path).empty();
  };
  for (const auto& name : reader.list(folder)) {
    const auto path = join_path(folder, name);
    if (library_of_file(context.catalog, name) == nullptr || !contains(name, ".so.")) continue;
    auto originals = reader.glob(folder, name + ".[0-9]*");
    std::erase_if(originals, [&](const auto& other) { return !is_plain_file(other); });
    if (originals.empty() || !is_plain_file(path)) continue;
    const auto* object = context.files.probe(path).object;
    if (object != nullptr && !object->elf.soname.empty() && object->elf.soname != name) continue;
    CopiedLink copy{.path = path,
                    .original = std::ranges::max(originals, sorts_before, version_in_name)};
    copy.version = library_version(context, path);
    const auto plain = join_path(folder, std::string(before(name, ".so")) + ".so");
    // The plain name may belong to another major version.
    const auto* linked = context.files.probe(plain).object;
    if (is_plain_file(plain) && (linked == nullptr || linked->elf.soname == name))
      copy.other_copies.push_back(plain);
    copy.is_seen_by_ldconfig = any(context.machine.ldconfig_folders, [&](const auto& configured) {
      return reader.real_path(configured) == folder;
    });
    context.machine.copied_links.push_back(std::move(copy));
  }
}

void find_wheel_rivals(SurveyState& context) {
  for (const auto& entry : context.environment.entries("LD_LIBRARY_PATH")) {
    for (const auto& wheel : context.distributions) {
      if (!wheel.name.starts_with("nvidia-") || contains(entry, "-packages/")) continue;
      for (const auto& path : wheel.shared_objects) {
        if (context.reader.exists(join_path(entry, file_name(path))))
          context.machine.wheel_rivals.push_back({entry, path});
      }
    }
  }
}

}  // namespace

void probe_libraries(SurveyState& context) {
  auto& machine = context.machine;
  machine.ldconfig_folders = context.loader.configured_folders();
  append(machine.ldconfig_folders, context.loader.default_folders());
  const auto folders = library_folders(context);
  for (const auto& family : context.catalog.components()) {
    if (!family.stands_alone()) continue;
    for (const auto& folder : folders) {
      auto found = libraries_in(context, family, folder);
      attach_headers(context, family, folder, found);
      for (auto& library : found) {
        if (any(machine.libraries, [&](const auto& other) { return other.path == library.path; }))
          continue;
        library.owner = owner_of(context, library.path, {"lib" + family.conda, family.conda});
        add_unreadable_parts(context, family, library);
        trace_system_choice(context, library);
        machine.libraries.push_back(std::move(library));
      }
    }
    add_lone_headers(context, family, folders);
  }
  for (const auto& folder : folders) find_copied_links(context, folder);
  find_wheel_rivals(context);
}

}  // namespace cudamedic::probe
