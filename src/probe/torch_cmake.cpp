#include "probe/torch_cmake.hpp"

#include "catalog/library_names.hpp"
#include "probe/library_header.hpp"
#include "probe/library_version.hpp"
#include "probe/toolkit_folder.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::probe {
namespace {

// One of its CMake files, without the comments.
std::string caffe2_file(SurveyState& context, const Package& torch, const std::string& name) {
  std::string code;
  const auto text = context.reader.text(torch.path + "/share/cmake/Caffe2/" + name);
  for (const auto line : lines(text)) code.append(before(line, "#")).append("\n");
  return code;
}

Strings cudnn_variables(std::string_view code) {
  if (!contains(code, "CUDNN"))
    return {"CUDNN_ROOT", "CUDNN_ROOT_DIR", "CUDNN_INCLUDE_DIR", "CUDNN_LIBRARY"};
  Strings names;
  // CMake itself searches <Package>_ROOT for a find_package call.
  if (contains(code, "find_package(CUDNN")) names.emplace_back("CUDNN_ROOT");
  for (auto rest = after(code, "ENV{CUDNN"); !rest.empty(); rest = after(rest, "ENV{CUDNN")) {
    add_once(names, "CUDNN" + std::string(before(rest, "}")));
  }
  return names;
}

// find_path and find_library, as torch's FindCUDNN calls them.
class CudnnSearch {
 public:
  CudnnSearch(SurveyState& context, const BuildPrediction& build)
      : context_(&context), build_(&build) {}

  Choice header() {
    add_prefixes("include");
    add_variable("CUDNN_INCLUDE_DIR");
    add_system("include");
    return find({"cuda/include", "cuda", "include", ""}, "cudnn.h");
  }

  Choice library() {
    add_prefixes("lib");
    add_variable("CUDNN_LIB_DIR");
    add_system("lib");
    add_variable("CUDNN_LIBRARY");
    return find({"lib", "lib64", "cuda/lib", "cuda/lib64", ""}, "libcudnn.so");
  }

 private:
  [[nodiscard]] std::string value(const std::string& name) const {
    return has(build_->cudnn_variables, name) ? context_->environment.get(name) : "";
  }

  void add_variable(const std::string& name) {
    if (!value(name).empty()) places_.push_back({.path = value(name), .reason = name});
  }

  void add_prefix(const std::string& prefix, const std::string& kind, const std::string& reason) {
    if (prefix.empty()) return;
    for (const auto& folder : {kind + "/" + context_->loader.triplet(), kind, std::string()}) {
      places_.push_back({.path = join_path(prefix, folder), .reason = reason});
    }
  }

  void add_prefixes(const std::string& kind) {
    for (const auto* name : {"CUDNN_ROOT", "CUDNN_ROOT_DIR"}) add_prefix(value(name), kind, name);
    add_prefix(build_->home.path, kind, "the toolkit");
    for (const auto& prefix : context_->environment.entries("CMAKE_PREFIX_PATH")) {
      add_prefix(prefix, kind, "CMAKE_PREFIX_PATH");
    }
  }

  void add_system(const std::string& kind) {
    for (const auto* prefix : {"/usr/local", "/usr", "/", "/opt"})
      add_prefix(prefix, kind, "a system folder");
    // CMake adds the environment only for a compiler with its own sysroot.
    if (build_->compiler.has_own_sysroot)
      add_prefix(context_->environment.get("CONDA_PREFIX"), kind, "CONDA_PREFIX");
  }

  Choice find(const Strings& suffixes, const std::string& name) {
    for (const auto& place : places_) {
      for (const auto& suffix : suffixes) {
        const auto path = join_path(join_path(place.path, suffix), name);
        // CMake passes over a file that it cannot read.
        if (context_->reader.open(path))
          return {.path = context_->reader.tidy(path), .reason = place.reason};
      }
    }
    return {};
  }

  SurveyState* context_;
  const BuildPrediction* build_;
  std::vector<Choice> places_;
};

std::vector<HardcodedPath> hardcoded_paths(SurveyState& context, const Package& torch) {
  std::vector<HardcodedPath> paths;
  const auto targets = caffe2_file(context, torch, "Caffe2Targets.cmake");
  for (const auto word : words(targets, " \n\";>,")) {
    const std::string path(word);
    if (!matches(path, "/usr/local/cuda*/*") ||
        any(paths, [&](const auto& seen) { return seen.path == path; }))
      continue;
    const auto home = "/usr/local/" + std::string(before(after(path, "/usr/local/"), "/"));
    const auto* toolkit = context.machine.toolkit(toolkit_root(context, home));
    paths.push_back(
        {path, context.reader.exists(path), toolkit == nullptr ? Version() : toolkit->version});
  }
  return paths;
}

}  // namespace

bool torch_uses_find_cuda(SurveyState& context, const Package& torch) {
  const auto code = caffe2_file(context, torch, "public/cuda.cmake");
  return !contains(code, "find_package(CUDAToolkit") || contains(code, "find_package(CUDA)");
}

void predict_torch_cmake(SurveyState& context, const Package& torch, BuildPrediction& build) {
  const auto settings = caffe2_file(context, torch, "Caffe2Config.cmake");
  const auto setting = trim(before(after(settings, "set(CAFFE2_USE_CUDNN"), ")"));
  build.needs_cudnn = setting == "ON" || setting == "1" ||
                      (setting.empty() && Version(torch.version) < Version("2"));
  build.hardcoded = hardcoded_paths(context, torch);
  const auto* cudnn = library_named(context.catalog, "cudnn");
  if (!build.needs_cudnn || cudnn == nullptr) return;
  build.cudnn_variables =
      cudnn_variables(caffe2_file(context, torch, "public/cuda.cmake") +
                      caffe2_file(context, torch, "Modules_CUDA_fix/FindCUDNN.cmake"));
  build.cudnn_header = CudnnSearch(context, build).header();
  build.cudnn_library = CudnnSearch(context, build).library();
  if (!build.cudnn_header.path.empty()) {
    build.cudnn_header.version =
        find_library_header(context, *cudnn, parent_path(build.cudnn_header.path)).version;
  }
  build.cudnn_library.version = library_version(context, build.cudnn_library.path);
}

}  // namespace cudamedic::probe
