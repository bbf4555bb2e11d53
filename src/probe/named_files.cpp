// Looks for the files that a log names.

#include "catalog/library_names.hpp"
#include "probe/imports.hpp"
#include "probe/probes.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::probe {
namespace {

constexpr std::string_view kCommonHeaders =
    "cuda.h cuda_runtime.h cuda_runtime_api.h cuda_fp16.h cuda_bf16.h cuda_fp8.h "
    "cuda_profiler_api.h "
    "cublas.h cublas_v2.h cublasLt.h cusparse.h cusolverDn.h curand.h curand_kernel.h cufft.h "
    "cupti.h "
    "nvrtc.h nvml.h nvToolsExt.h cudnn.h cudnn_version.h nccl.h NvInfer.h crt/host_config.h "
    "crt/host_defines.h nv/target thrust/complex.h cub/cub.cuh";

Strings header_copies(SurveyState& context, const std::string& name) {
  Strings folders = {"/usr/include", "/usr/include/" + context.loader.triplet(),
                     "/usr/local/include"};
  for (const auto& toolkit : context.machine.toolkits) append(folders, toolkit.include_folders);
  for (const auto& library : context.machine.libraries)
    folders.push_back(parent_path(library.header));
  for (const auto& site : context.site_folders)
    append(folders, context.reader.glob(site, "nvidia/*/include"));
  if (context.machine.python) folders.push_back(context.machine.python->prefix + "/include");
  Strings copies;
  for (const auto& folder : folders) {
    if (!folder.empty() && context.reader.is_file(join_path(folder, name)))
      add_once(copies, join_path(folder, name));
  }
  return copies;
}

LoadedLibrary library_loading(SurveyState& context, const std::string& name) {
  auto process = context.interpreter();
  process.clear_trace();
  process.open(name);
  const auto trace = finished_trace(context, process);
  const auto* found =
      first_where(trace.libraries, [&](const auto& item) { return item.name == name; });
  return found == nullptr ? process.locate(name) : *found;
}

}  // namespace

void probe_named_files(SurveyState& context, const Strings& names) {
  for (const auto& name : names) {
    NamedFile file{.name = name};
    if (name.starts_with('/')) {
      // A folder that this user may not enter is there, all the same.
      const auto found = context.reader.resolve(name);
      if (found || found.error().kind != Error::Kind::absent) file.paths = {name};
    } else if (matches(name, "lib*.so*") && !contains(name, "/")) {
      file.loading = library_loading(context, name);
      if (file.loading.loads()) file.paths = {file.loading.path};
      for (const auto& other : file.loading.others) file.paths.push_back(other.path);
    } else {
      file.paths = header_copies(context, name);
    }
    context.machine.named_files.push_back(std::move(file));
  }
}

void probe_library_index(SurveyState& context) {
  auto& machine = context.machine;
  machine.absent_library = library_loading(context, "libcudart.so.0.0.0");
  auto folders = machine.ldconfig_folders;
  for (const auto& place : machine.absent_library->searched) add_once(folders, place.path);
  for (const auto& toolkit : machine.toolkits) append(folders, toolkit.library_folders);
  for (const auto& library : machine.libraries) add_once(folders, parent_path(library.path));
  for (const auto& site : machine.python ? machine.python->search_path : Strings()) {
    for (const auto* pattern : kWheelLibraryFolders)
      append(folders, context.reader.glob(site, pattern));
  }
  auto names = to_strings(words(kCommonHeaders));
  const auto consider = [&](const std::string& name) {
    if (matches(name, "lib*.so*") && library_of_file(context.catalog, name) != nullptr)
      add_once(names, name);
  };
  for (const auto& entry : context.loader.cache()) consider(std::string(entry.name));
  for (const auto& folder : folders) {
    for (const auto& name :
         context.reader.is_folder(folder) ? context.reader.list(folder) : Strings())
      consider(name);
  }
  for (const auto& release : context.catalog.cuda().releases)
    names.push_back("/usr/local/cuda-" + release.version.text());
  names.emplace_back("/usr/local/cuda");
  probe_named_files(context, names);
  for (auto& file : machine.named_files) {
    if (file.loading.searched == machine.absent_library->searched) file.loading.searched.clear();
  }
}

}  // namespace cudamedic::probe
