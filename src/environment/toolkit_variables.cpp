// Points the build variables at the chosen toolkit, and removes other toolkits from them.

#include "environment/draft.hpp"
#include "util/path.hpp"

namespace cudamedic::environment {
namespace {

// NVIDIA's wheels of the same major version, which can supply what a slim toolkit lacks.
const Toolkit* wheels_beside(const Case& c) {
  return first_where(c.machine.toolkits, [&](const Toolkit& other) {
    return other.layout == "wheel" && &other != c.toolkit &&
           !other.version.differs(c.toolkit->version, 1);
  });
}

void add_tree_sources(const Toolkit& toolkit, std::vector<LinkTree::Source>& sources) {
  static const auto headers = to_strings(words(
      "cu* nv* npp* crt cccl thrust cooperative_groups* device_* driver_* host_* sm_* surface_* "
      "texture_* vector_* math_* fatbinary* builtin_types.h channel_descriptor.h "
      "common_functions.h library_types.h mma.h"));
  static const Strings libraries = {"libcuda[dr]*", "libcu[bfs]*",       "libcurand*", "libcupti*",
                                    "libculibos*",  "libnv[a-hj-zA-Z]*", "libnpp*",    "stubs"};
  for (const auto& folder : toolkit.include_folders) {
    const bool is_shared =
        toolkit.layout == "debian" || (toolkit.layout == "conda" && !contains(folder, "/targets/"));
    sources.push_back({"include", folder, is_shared ? headers : Strings{"*"}});
  }
  for (const auto& folder : toolkit.library_folders)
    sources.push_back({"lib64", folder, libraries});
}

// Putting /usr/bin or an environment's bin first on PATH would also change Python and the rest.
std::string toolkit_link_tree(const Case& c, Draft& draft) {
  const auto& toolkit = *c.toolkit;
  std::vector<LinkTree::Source> sources = {
      {"bin",
       toolkit.path + "/bin",
       {"nvcc", "nvcc.profile", "ptxas", "nvlink", "fatbinary", "bin2c", "crt", "cudafe++",
        "cuobjdump", "nvdisasm", "nvprune", "cu++filt", "compute-sanitizer", "__nvcc_*"}},
      {"", toolkit.layout == "debian" ? "/usr/lib/cuda" : toolkit.path, {"nvvm", "version.*"}}};
  add_tree_sources(toolkit, sources);
  if (const auto* wheels = wheels_beside(c)) add_tree_sources(*wheels, sources);
  return draft.link_tree("cuda-" + toolkit.version.text(), std::move(sources));
}

std::string toolkit_home(const Case& c, Draft& draft) {
  const auto& toolkit = *c.toolkit;
  auto home = toolkit.layout == "nvidia" ? "" : toolkit_link_tree(c, draft);
  if (!home.empty()) return home;
  home = draft.value("CUDA_HOME");
  return !home.empty() && draft.real_path("CUDA_HOME", home) == toolkit.path ? home : toolkit.path;
}

void drop_other_toolkits(const Case& c, Draft& draft, const std::string& home) {
  for (const std::string name :
       {"PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH",
        "CMAKE_PREFIX_PATH", "CUDA_INC_PATH", "CUDA_LIB_PATH", "LD_LIBRARY_PATH"}) {
    for (const auto& entry : to_strings(words(draft.value(name), ":"))) {
      const bool is_other_tree = draft.is_in_link_tree(entry) && matches(entry, "*/links/cuda-*") &&
                                 !is_within(entry, home);
      // plan_loader_path decides which other toolkits stay in LD_LIBRARY_PATH.
      const auto* other =
          name == "LD_LIBRARY_PATH" ? nullptr : other_toolkit_at(c, draft.real_path(name, entry));
      if (other == nullptr && !is_other_tree) continue;
      draft.drop(name, entry,
                 other == nullptr ? "it belongs to another toolkit"
                                  : fmt::format("it belongs to CUDA {}", other->version));
      if (name == "LIBRARY_PATH" && entry.ends_with("/stubs"))
        draft.add(name, home + "/lib64/stubs", "for linking with -lcuda, as before");
    }
  }
}

// Without a link tree, the compiler needs each header folder listed.
void name_scattered_folders(const Case& c, Draft& draft, const std::string& home) {
  const auto& toolkit = *c.toolkit;
  const auto* wheels = wheels_beside(c);
  if (wheels != nullptr && toolkit.lacks("cublas_v2.h") && !wheels->lacks("cublas_v2.h")) {
    for (const auto& folder : wheels->include_folders) {
      if (!contains(folder, "/cuda_"))
        draft.add("CPATH", folder, "the toolkit lacks headers that this wheel has");
    }
  }
  if (home != toolkit.path || toolkit.layout == "nvidia" || toolkit.layout == "debian") return;
  for (const auto& folder : toolkit.include_folders) {
    if (folder != home + "/include")
      draft.add("CPATH", folder, "the toolkit's headers are not under its include/");
  }
  for (const auto& folder : toolkit.library_folders)
    draft.add("LIBRARY_PATH", folder, "the toolkit has no lib64/");
}

}  // namespace

std::string plan_toolkit_variables(const Case& c, Draft& draft) {
  const auto& toolkit = *c.toolkit;
  const bool is_stacked = c.stack != nullptr && toolkit.owner.is_store();
  auto home = is_stacked ? c.machine.store.folder_of(*c.stack) : toolkit_home(c, draft);
  const auto real_home = toolkit.layout == "nvidia" && !is_stacked ? toolkit.path : home;
  auto reason = is_stacked ? fmt::format("CUDA {} from the store", toolkit.version)
                           : fmt::format("CUDA {} at {}", toolkit.version, toolkit.path);
  if (c.builds_with_torch() && c.torch != nullptr && c.torch->cuda.known())
    reason += fmt::format(", for a torch built with {}", c.torch->cuda);
  const auto point_at_toolkit = [&](const std::string& name, const std::string& below,
                                    const std::string& why) {
    const auto value = draft.value(name);
    if (value.empty() ||
        (value != home + below && draft.real_path(name, value) != real_home + below))
      draft.set(name, home + below, why);
  };
  point_at_toolkit("CUDA_HOME", "", reason);
  for (const auto* name :
       {"CUDA_PATH", "CUDAToolkit_ROOT", "CUDA_TOOLKIT_ROOT_DIR", "CUDA_BIN_PATH"})
    point_at_toolkit(name, "", "the same, for CMake and make");
  for (const auto* name : {"CUDA_ROOT", "CUDA_DIR", "CUDA_TOOLKIT_ROOT"}) {
    if (!draft.value(name).empty()) point_at_toolkit(name, "", "the same, for CMake and make");
  }
  if (draft.value("CUDACXX") != home + "/bin/nvcc")
    point_at_toolkit("CUDACXX", "/bin/nvcc", "the same, for CMake and make");
  for (const auto* name : {"PYTORCH_NVCC", "NVCC", "CUDA_NVCC_EXECUTABLE"}) {
    if (draft.value(name).ends_with("/nvcc") && !contains(draft.value(name), " "))
      draft.set(name, home + "/bin/nvcc", "the same nvcc");
  }
  drop_other_toolkits(c, draft, home);
  const auto& first = c.machine.first_nvcc;
  const bool is_first =
      first == home + "/bin/nvcc" ||
      (!first.empty() && draft.real_path("PATH", parent_path(first)) == real_home + "/bin");
  // /usr/bin would hide an environment's Python.
  if (!is_first && home != "/usr")
    draft.put_first("PATH", home + "/bin", "so that nvcc is this one");
  name_scattered_folders(c, draft, home);
  if (c.builds_with_torch() && c.torch != nullptr && c.torch->installer == "conda" &&
      home != "/usr")
    draft.add("CPATH", home + "/include",
              "conda-forge's torch does not tell the C++ compiler of CUDA_HOME");
  const auto* wheels = wheels_beside(c);
  if (toolkit.lacks("cublas_v2.h") && (wheels == nullptr || wheels->lacks("cublas_v2.h")) &&
      c.builds_with_torch())
    draft.note("this toolkit has no cublas_v2.h, which most extensions need");
  return home;
}

}  // namespace cudamedic::environment
