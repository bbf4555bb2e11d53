// Plans LD_LIBRARY_PATH: adds missing folders, and removes those that shadow a wheel's libraries.

#include "catalog/library_names.hpp"
#include "diagnose/missing_libraries.hpp"
#include "environment/draft.hpp"
#include "util/path.hpp"

namespace cudamedic::environment {
namespace {

constexpr const char* kPathName = "LD_LIBRARY_PATH";

struct Load {
  const Package* package;
  const LoadedLibrary* library;
};

// Empty without a stack.
std::string stack_libraries(const Case& c) {
  return c.stack == nullptr ? "" : c.machine.store.folder_of(*c.stack) + "/lib";
}

// The libraries of the stack that the installed packages ask for.
std::vector<Load> stack_loads(const Case& c) {
  std::vector<Load> loads;
  for (const auto& package : c.machine.packages) {
    for (const auto& binary : package.binaries) {
      for (const auto& library : binary.trace.libraries) {
        const auto* component = library_of_file(c.catalog, library.name);
        const bool counts =
            component == nullptr ? is_torch_library(library.name) : !component->is_driver();
        if (counts && !package.is_hidden) loads.push_back({&package, &library});
      }
    }
  }
  return loads;
}

// The copy that should be loaded in place of the one that LD_LIBRARY_PATH leads to, or null.
const OtherCopy* displaced_copy(const Case& c, const LoadedLibrary& library) {
  if (library.via != via::kLibraryPath || is_in_wheel(library.path)) return nullptr;
  const auto* own = first_where(library.others, [](const OtherCopy& copy) {
    return copy.defect.empty() && is_in_wheel(copy.path);
  });
  const bool fails =
      any(c.load_failures, [&](const auto& item) { return item.library == &library; });
  return own != nullptr || !fails ? own : diagnose::better_copy(library);
}

void clear_entry(const Case& c, Draft& draft, const std::vector<Load>& loads,
                 const std::string& entry) {
  const auto real = draft.real_path(kPathName, entry);
  const auto comes_from_it = [&](const LoadedLibrary& library) {
    return library.via == via::kLibraryPath &&
           has(entries_for(c.machine, kPathName, parent_path(library.path)), entry);
  };
  const auto has_no_other = [&](const Load& load) {
    const auto is_reached = [](const OtherCopy& copy) {
      return copy.defect.empty() && !copy.via.empty();
    };
    const auto is_its_wheel = [&](const auto& conflict) {
      return file_name(conflict.wheel_library) == file_name(load.library->path);
    };
    // A library that only this folder's own libraries need is no reason to keep the folder.
    const bool is_needed = !load.library->is_optional &&
                           parent_path(load.library->needed_by) != parent_path(load.library->path);
    return is_needed && comes_from_it(*load.library) &&
           displaced_copy(c, *load.library) == nullptr && !any(load.library->others, is_reached) &&
           !any(c.machine.wheel_rivals, is_its_wheel);
  };
  const auto* shadowed = first_where(loads, [&](const Load& load) {
    return comes_from_it(*load.library) && displaced_copy(c, *load.library) != nullptr;
  });
  const auto* other = other_toolkit_at(c, real);
  // Keep forward-compatibility folders: they are part of the driver's set-up.
  const bool must_stay =
      contains(real, "/compat") || real == stack_libraries(c) || any(loads, has_no_other);
  for (const auto& conflict : c.machine.wheel_rivals) {
    const auto path = draft.value(kPathName) + ":";
    if (conflict.entry != entry ||
        path.find(parent_path(conflict.wheel_library) + ":") < path.find(entry + ":"))
      continue;
    const auto reason = fmt::format("{} would hide the environment's own {}", entry,
                                    file_name(conflict.wheel_library));
    if (!must_stay) draft.drop(kPathName, entry, reason);
    if (must_stay) draft.add(kPathName, parent_path(conflict.wheel_library), reason);
  }
  if (must_stay) return;
  if (real.ends_with("/stubs")) {
    draft.drop(kPathName, entry, "stubs are only for linking");
  } else if (shadowed != nullptr) {
    draft.drop(kPathName, entry,
               fmt::format("it hides the {} that {} needs", shadowed->library->name,
                           shadowed->package->name));
  } else if (other != nullptr) {
    draft.drop(kPathName, entry, fmt::format("it belongs to CUDA {}", other->version));
  }
}

// LD_LIBRARY_PATH overrides a wheel's RUNPATH, so the wheel's folder must come first in it.
void protect_wheel(Draft& draft, const Load& load) {
  if (load.library->loads() && contains(load.library->path, "-packages/nvidia/"))
    draft.put_first(kPathName, parent_path(load.library->path),
                    "so that " + load.package->name + " keeps its own libraries");
}

void protect_wheels(Draft& draft, const std::vector<Load>& loads, const std::string& folder,
                    const Case& c) {
  const auto* toolkit = first_where(c.machine.toolkits, [&](const Toolkit& item) {
    return has(item.library_folders, draft.real_path(kPathName, folder));
  });
  for (const auto& [package, library] : loads) {
    const auto is_in_folder = [&, wanted = library](const Library& other) {
      return parent_path(other.path) == folder && other.soname == wanted->name;
    };
    const bool could_hide = (toolkit != nullptr && !toolkit->version.differs(package->cuda, 1)) ||
                            any(c.machine.libraries, is_in_folder);
    if (could_hide) protect_wheel(draft, {package, library});
  }
}

void add_stack_libraries(const Case& c, Draft& draft, const std::vector<Load>& loads) {
  const auto folder = stack_libraries(c);
  if (draft.lists(kPathName, folder) || draft.lists(kPathName, folder + "64")) return;
  draft.put_first(kPathName, folder + "64", "for the stack's libraries");
  for (const auto& [package, library] : loads) {
    const auto* component = library_of_file(c.catalog, library->name);
    if (component == nullptr) continue;
    if (stack_part(c, component->stands_alone() ? component->name : "cuda") != nullptr)
      protect_wheel(draft, {package, library});
  }
}

}  // namespace

void plan_loader_path(const Case& c, Draft& draft, const std::string& home) {
  const auto loads = stack_loads(c);
  for (const auto& entry : to_strings(words(draft.value("LD_PRELOAD"), ": "))) {
    if (contains(entry, "/stubs/")) draft.drop("LD_PRELOAD", entry, "stubs are only for linking");
  }
  for (const auto& entry : to_strings(words(draft.value(kPathName), ":;")))
    clear_entry(c, draft, loads, entry);
  const auto has_own_libraries = [](const Load& load) {
    return load.library->loads() && is_in_wheel(load.library->path);
  };
  const auto is_cached = [&](const std::string& folder) {
    return has(c.machine.ldconfig_folders, folder);
  };
  // Programs built here must find the CUDA runtime, unless a framework provides one.
  if (c.toolkit != nullptr && !c.toolkit->owner.is_store() && !c.toolkit->library_folders.empty() &&
      !any(loads, has_own_libraries) && !any(c.toolkit->library_folders, is_cached)) {
    const auto folder =
        c.toolkit->layout == "nvidia" ? c.toolkit->library_folders[0] : home + "/lib64";
    if (c.toolkit->layout == "nvidia" || home != c.toolkit->path)
      draft.add(kPathName, folder, "for the programs that this toolkit builds");
  }
  if (c.stack != nullptr) add_stack_libraries(c, draft, loads);
  Strings outside_wheels;
  for (const auto& [package, library] : loads) {
    const auto* copy = library->loads() ? displaced_copy(c, *library) : nullptr;
    const bool is_still_hidden =
        copy != nullptr &&
        (copy->via.empty() || draft.lists(kPathName, parent_path(library->path)));
    if (library->fails()) copy = diagnose::copy_off_the_path(*library);
    if (copy == nullptr || (library->loads() && !is_still_hidden)) continue;
    draft.put_first(kPathName, parent_path(copy->path),
                    fmt::format("{} needs the {} that is there", package->name, library->name));
    if (!is_in_wheel(copy->path)) add_once(outside_wheels, parent_path(copy->path));
  }
  for (const auto& folder : outside_wheels) protect_wheels(draft, loads, folder, c);
}

}  // namespace cudamedic::environment
