// cuDNN and TensorRT for a build: header and library from one copy.

#include "catalog/library_names.hpp"
#include "environment/draft.hpp"
#include "util/path.hpp"

namespace cudamedic::environment {
namespace {

const Library* choose_library(const Case& c, const Draft& draft, const Component& component) {
  const auto* requirement = c.goal.requirement(component.name);
  const auto wanted = component.name == "cudnn" && c.torch != nullptr ? c.torch->cudnn : Version();
  const auto merit = [&](const Library& library) {
    const auto is_named = [&](const std::string& name) {
      const auto value = draft.value(name);
      return !value.empty() && (is_within(library.header, value) ||
                                is_within(library.path, draft.real_path(name, value)));
    };
    return std::tuple(
        requirement == nullptr || satisfies(library.version(), requirement->versions),
        !library.version().differs(wanted, 1), any(component.variables, is_named),
        !library.version().differs(wanted, 2), is_within(library.path, c.toolkit->path),
        other_toolkit_at(c, library.path) == nullptr, library.is_active, library.is_linkable);
  };
  const Library* best = nullptr;
  for (const auto& library : c.machine.libraries) {
    const bool is_whole = !library.header.empty() && library.path != library.header &&
                          library.unreadable.empty() &&
                          !library.header_version.differs(library.library_version, 3);
    const auto* home = other_toolkit_at(c, library.path);
    const auto needs_other_cuda = [&](const LoadedLibrary& need) {
      return cuda_of_soname(c.catalog, need.name).differs(c.toolkit->version, 1);
    };
    // A library is built for one CUDA version, and a stack's may differ from the system's.
    const bool is_for_other_cuda =
        (stack_part(c, "cuda") != nullptr && !has(c.goal.libraries, component.name) &&
         c.torch == nullptr) ||
        (home != nullptr && home->version.differs(c.toolkit->version, 1)) ||
        any(library.trace.libraries, needs_other_cuda);
    // A part of the store is used only through its stack.
    if (library.name == component.name && is_whole && !is_for_other_cuda &&
        !library.owner.is_store() && (best == nullptr || merit(library) > merit(*best)))
      best = &library;
  }
  return best;
}

struct Folders {
  std::string prefix, include, lib;
};

// Uses a link tree for a wheel, which has no unversioned .so names, and for a conda environment or
// another toolkit, whose folders hold unrelated files.
Folders folders_of(const Case& c, const Library& library, const Component& component,
                   Draft& draft) {
  Folders folders{std::string(before(library.header, "/include/")), parent_path(library.header),
                  parent_path(library.path)};
  if (library.is_linkable && library.owner.manager != "conda" &&
      other_toolkit_at(c, library.path) == nullptr)
    return folders;
  Strings files;
  for (const auto& stem : component.files) files.push_back(stem + ".so*");
  const auto headers =
      component.headers[1].substr(0, 2) + (component.name == "cudnn" ? "dnn*" : "*");
  const auto tree =
      draft.link_tree(component.name + "-" + library.version().text(),
                      {{"include", folders.include, {headers}}, {"lib64", folders.lib, files}});
  return tree.empty() ? folders : Folders{tree, tree + "/include", tree + "/lib64"};
}

bool is_found_by_default(const Case& c, const Library& library) {
  return library.is_linkable &&
         (library.header.starts_with("/usr/include/") ||
          (c.toolkit->layout == "nvidia" && is_within(library.path, c.toolkit->path)));
}

void name_for_compilers(const Folders& folders, Draft& draft, const std::string& reason) {
  draft.add("CPATH", folders.include, reason);
  draft.add("LIBRARY_PATH", folders.lib, reason);
}

void plan_cudnn(const Case& c, Draft& draft, const Component& component, bool is_another_toolkit) {
  const auto* cudnn = choose_library(c, draft, component);
  const auto* build = c.machine.build(BuildSystem::torch_cmake);
  const bool is_for_torch = build != nullptr && build->needs_cudnn;
  const bool is_for_goal = has(c.goal.libraries, component.name);
  if (cudnn == nullptr) {
    if (is_for_goal || (is_for_torch && c.builds_with_cmake()))
      draft.note("the build needs cuDNN, and none with its headers is installed");
    return;
  }
  const bool finds_it = is_for_torch && !is_another_toolkit &&
                        build->cudnn_header.version == cudnn->version() &&
                        build->cudnn_library.version == cudnn->version();
  if (is_for_torch ? finds_it
                   : is_found_by_default(c, *cudnn) || (!is_for_goal && c.torch != nullptr))
    return;
  const auto folders = folders_of(c, *cudnn, component, draft);
  const auto reason = fmt::format("cuDNN {} at {}", cudnn->version(), parent_path(cudnn->path));
  for (const auto& name : is_for_torch ? build->cudnn_variables
                                       : Strings{"CUDNN_ROOT", "CUDNN_ROOT_DIR",
                                                 "CUDNN_INCLUDE_DIR", "CUDNN_LIB_DIR"}) {
    const auto& folder = contains(name, "INCLUDE") ? folders.include : folders.lib;
    if (matches_any(name, {"*ROOT*", "*INCLUDE*", "*LIB*"}))
      draft.set(name, contains(name, "ROOT") ? folders.prefix : folder, reason);
  }
  if (!is_for_goal) return;
  name_for_compilers(folders, draft, reason);
  if (!cudnn->is_active) draft.add("LD_LIBRARY_PATH", folders.lib, reason);
}

void plan_tensorrt(const Case& c, Draft& draft, const Component& component) {
  const auto* tensorrt = choose_library(c, draft, component);
  if (tensorrt == nullptr && has(c.goal.libraries, component.name))
    draft.note("the build needs TensorRT, and none with its headers is installed");
  if (tensorrt == nullptr || is_found_by_default(c, *tensorrt)) return;
  const auto folders = folders_of(c, *tensorrt, component, draft);
  const auto reason =
      fmt::format("TensorRT {} at {}", tensorrt->version(), parent_path(tensorrt->path));
  for (const auto* name : {"TENSORRT_ROOT", "TensorRT_ROOT"})
    draft.set(name, folders.prefix, reason);
  name_for_compilers(folders, draft, reason);
  const bool has_wheel = any(c.machine.libraries, [&](const Library& other) {
    return other.name == component.name && is_in_wheel(other.path);
  });
  if (!tensorrt->is_active && !has_wheel) draft.add("LD_LIBRARY_PATH", folders.lib, reason);
}

}  // namespace

void plan_development_libraries(const Case& c, Draft& draft, bool is_another_toolkit) {
  const auto unless_stacked = [&](const char* name) {
    return stack_part(c, name) == nullptr ? library_named(c.catalog, name) : nullptr;
  };
  if (const auto* cudnn = unless_stacked("cudnn")) plan_cudnn(c, draft, *cudnn, is_another_toolkit);
  if (const auto* tensorrt = unless_stacked("tensorrt")) plan_tensorrt(c, draft, *tensorrt);
}

}  // namespace cudamedic::environment
