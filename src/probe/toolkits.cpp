// Where toolkits are looked for: named places only, never a walk of the disk.

#include "probe/probes.hpp"
#include "probe/toolkit_folder.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::probe {
namespace {

struct ToolkitPlace {
  std::string folder;
  std::string module;
};

// A modulefile is a program, but nearly all of them spell out the toolkit's folder.
void add_module_places(SurveyState& context, std::vector<ToolkitPlace>& places) {
  auto& reader = context.reader;
  auto folders = context.environment.entries("MODULEPATH");
  if (folders.empty())
    folders = {"/etc/modulefiles", "/usr/share/modulefiles", "/usr/share/modules/modulefiles"};
  for (const auto& folder : folders) {
    auto files = reader.glob(folder, "[cC][uU][dD][aA]*/[!.]*");
    append(files, reader.glob(folder, "[cC][uU][dD][aA]*/toolkit/[!.]*"));
    for (const auto& file : files) {
      auto name = file.substr(join_path(folder, "x").size() - 1);
      if (name.ends_with(".lua")) name.resize(name.size() - 4);
      const auto text = reader.try_text(file, 1U << 16U).value_or("");
      for (auto word : words(text, " \t\r\n\"'(),:{}")) {
        if (word.ends_with("/bin")) word.remove_suffix(4);
        if (!word.starts_with('/') || !reader.is_file(join_path(word, "bin/nvcc"))) continue;
        places.push_back({std::string(word), name});
        break;
      }
    }
  }
}

std::vector<ToolkitPlace> toolkit_places(SurveyState& context) {
  auto& reader = context.reader;
  const auto& environment = context.environment;
  std::vector<ToolkitPlace> places;
  const auto add = [&](const Strings& folders) {
    for (const auto& folder : folders) places.push_back({.folder = folder});
  };
  for (const auto& part : usable_parts(context.machine)) {
    if (part.name == "cuda") add({context.machine.store.folder_of(part)});
  }
  add_module_places(context, places);
  for (const auto* pattern :
       {"usr/local/cuda*", "opt/cuda*", "opt/cuda/[0-9]*", "opt/nvidia/cuda*",
        "opt/nvidia/hpc_sdk/Linux_*/[0-9]*/cuda/[0-9]*", "usr/lib/cuda", "usr"}) {
    add(reader.glob("/", pattern));
  }
  if (environment.has("HOME")) add(reader.glob(environment.get("HOME"), "cuda-[0-9]*"));
  for (const auto* name :
       {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDA_DIR", "CUDAToolkit_ROOT", "CUDA_TOOLKIT_ROOT",
        "CMAKE_PREFIX_PATH", "EBROOTCUDA", "CONDA_PREFIX"}) {
    add(environment.entries(name));
  }
  for (const auto& folder : environment.entries("CUDA_BIN_PATH"))
    add({folder, parent_path(folder)});
  for (const auto& name : {std::string("nvcc"), environment.get("CUDACXX")}) {
    for (const auto& nvcc : context.programs(name)) add({toolkit_root_of_nvcc(context, nvcc)});
  }
  if (const auto& python = context.machine.python) {
    // A virtual environment sees the toolkit of the conda environment that it was made from.
    if (reader.is_folder(python->base_prefix + "/conda-meta")) add({python->base_prefix});
    for (const auto& site : python->search_path) {
      add(reader.glob(site, "nvidia/cu[0-9]*"));
      if (reader.is_folder(site + "/nvidia/cuda_runtime/include")) add({site + "/nvidia"});
    }
  }
  return places;
}

}  // namespace

void probe_toolkits(SurveyState& context) {
  auto& machine = context.machine;
  Strings visited;
  for (const auto& place : toolkit_places(context)) {
    const auto root = toolkit_root(context, place.folder);
    if (root.empty() || has(visited, root)) continue;
    visited.push_back(root);
    if (auto toolkit = inspect_toolkit(context, root)) {
      toolkit->module = place.module;
      machine.toolkits.push_back(std::move(*toolkit));
    }
  }
  std::ranges::stable_sort(machine.toolkits, sorts_before, &Toolkit::version);
  machine.first_nvcc = context.which("nvcc");
  machine.default_link_target = context.reader.link_target("/usr/local/cuda");
  machine.is_default_link_dangling =
      !machine.default_link_target.empty() && !context.reader.exists("/usr/local/cuda");
}

}  // namespace cudamedic::probe
