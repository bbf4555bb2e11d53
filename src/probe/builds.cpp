// The toolkit, host compiler and cuDNN that each build system would pick.

#include "catalog/compatibility.hpp"
#include "catalog/library_names.hpp"
#include "probe/describe.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

Choice home_of_nvcc(const std::string& nvcc, const std::string& reason) {
  return {.path = parent_path(parent_path(nvcc)), .reason = reason};
}

// torch.utils.cpp_extension does not check the variable, and follows no links.
Choice torch_home(SurveyState& survey) {
  for (const auto* name : {"CUDA_HOME", "CUDA_PATH"}) {
    if (auto value = survey.environment.get(name); !value.empty())
      return {.path = value, .reason = name};
  }
  if (const auto nvcc = survey.which("nvcc"); !nvcc.empty()) return home_of_nvcc(nvcc, "PATH");
  if (survey.reader.exists("/usr/local/cuda"))
    return {.path = "/usr/local/cuda", .reason = "default"};
  return {};
}

// CMake's find_program: the first nvcc in a list of places. A place is a variable or a folder.
Choice first_nvcc(SurveyState& survey, const Strings& places) {
  for (const auto& place : places) {
    const bool is_folder = place.starts_with('/');
    for (const auto& folder : is_folder ? Strings{place} : survey.environment.entries(place)) {
      for (const auto* name : {"bin/nvcc", "nvcc"}) {
        const auto nvcc = join_path(folder, name);
        if (survey.reader.is_program(nvcc))
          return home_of_nvcc(survey.reader.tidy(nvcc), is_folder ? "default" : place);
      }
    }
  }
  return {};
}

Choice cmake_home(SurveyState& survey, BuildSystem system) {
  if (system == BuildSystem::cmake_find_cuda) {
    return first_nvcc(survey, {"CUDA_TOOLKIT_ROOT", "CUDA_PATH", "CUDA_BIN_PATH", "CUDA_ROOT",
                               "CMAKE_PREFIX_PATH", "PATH", "/usr/local/bin", "/usr/local/cuda",
                               "/usr/bin", "/opt/cuda"});
  }
  if (system == BuildSystem::cmake_language) {
    const auto named = survey.environment.get("CUDACXX");
    // clang compiles CUDA too, with the toolkit that it finds.
    const std::string program(before(named, " -"));
    if (named.empty() || (contains(file_name(program), "clang") && !survey.which(program).empty()))
      return first_nvcc(survey,
                        {"CMAKE_PREFIX_PATH", "PATH", "/usr/local/bin", "/usr/bin", "CUDA_PATH"});
    const auto nvcc = survey.which(program);
    return home_of_nvcc(nvcc.empty() ? named : nvcc, "CUDACXX");
  }
  Strings places = {"CUDAToolkit_ROOT", "CMAKE_PREFIX_PATH", "PATH",           "/usr/local/bin",
                    "/usr/bin",         "CUDA_PATH",         "/usr/local/cuda"};
  auto versioned = survey.reader.glob("/usr/local", "cuda-[0-9]*.[0-9]*");
  std::ranges::sort(versioned, [](const auto& left, const auto& right) {
    return sorts_before(find_version(right), find_version(left));
  });
  append(places, versioned);
  return first_nvcc(survey, places);
}

// The value of the last -ccbin in nvcc's flags.
std::string ccbin_in(std::string_view flags) {
  std::string value;
  const auto parts = words(flags, " \t=");
  for (std::size_t index = 0; index + 1 < parts.size(); ++index) {
    if (parts[index] == "-ccbin" || parts[index] == "--compiler-bindir") value = parts[index + 1];
  }
  return value;
}

// If several settings name a compiler, the last on nvcc's command line wins.
Choice compiler_setting(SurveyState& survey, const BuildPrediction& build) {
  const auto& environment = survey.environment;
  const auto* toolkit = survey.machine.toolkit(build.toolkit);
  std::vector<Choice> settings = {
      {ccbin_in(environment.get("NVCC_APPEND_FLAGS")), "NVCC_APPEND_FLAGS"}};
  const auto add = [&](const std::string& name) {
    settings.push_back({environment.get(name), name});
  };
  const auto* torch = survey.machine.framework("torch");
  if (build.system != BuildSystem::torch_extension) {
    add("CUDAHOSTCXX");
  } else if (torch == nullptr ||
             !(Version(torch->version) < torch_extensions(survey.catalog).ccbin_since)) {
    add("CC");
  }
  if (build.system == BuildSystem::cmake_find_cuda) {
    add("CC");
    settings.push_back({survey.which("cc").empty() ? "gcc" : "cc", "PATH"});
  }
  settings.push_back({ccbin_in(environment.get("NVCC_PREPEND_FLAGS")), "NVCC_PREPEND_FLAGS"});
  if (toolkit != nullptr) {
    if (toolkit->version >= survey.catalog.cuda().ccbin_variable_since) add("NVCC_CCBIN");
    // nvcc puts its own folder first on PATH.
    auto own = toolkit->layout == "debian" ? "/usr/lib/nvidia-cuda-toolkit" : toolkit->path;
    if (toolkit->owner.is_store()) own = build.home.path;
    settings.push_back({survey.which(own + "/bin/gcc"), "the toolkit's own folder"});
  }
  settings.push_back({"gcc", "PATH"});
  return *first_where(settings, [](const Choice& setting) { return !setting.path.empty(); });
}

// nvcc finds its parts through a file beside the name that it was called by.
bool is_lone_link(os::Reader& reader, const std::string& nvcc) {
  const auto real = reader.real_path(nvcc);
  return file_name(real) == "nvcc" && reader.exists(real + ".profile") &&
         !reader.exists(nvcc + ".profile") && reader.try_text(real, 2) != "#!";
}

BuildPrediction predict_build(SurveyState& survey, BuildSystem system, Choice home) {
  BuildPrediction build{.system = system, .home = std::move(home)};
  if (!build.home.path.empty()) {
    build.has_nvcc = survey.reader.is_file(join_path(build.home.path, "bin/nvcc"));
    build.is_lone_link = is_lone_link(survey.reader, join_path(build.home.path, "bin/nvcc"));
    if (const auto* toolkit = survey.machine.toolkit(toolkit_root(survey, build.home.path))) {
      build.toolkit = toolkit->path;
      build.home.version = toolkit->version;
    }
  }
  const auto setting = compiler_setting(survey, build);
  build.compiler_reason = setting.reason;
  if (any(survey.machine.toolkits, &Toolkit::can_build) || build.has_nvcc)
    build.compiler = find_compiler(survey, setting.path);
  return build;
}

// One of the installed torch's CMake files, without comments. They differ between releases.
std::string caffe2_file(SurveyState& survey, const Package& torch, const std::string& name) {
  std::string code;
  const auto text = survey.reader.text(torch.path + "/share/cmake/Caffe2/" + name);
  for (const auto line : lines(text)) code.append(before(line, "#")).append("\n");
  return code;
}

Strings cudnn_variables(std::string_view code) {
  if (!contains(code, "CUDNN"))
    return {"CUDNN_ROOT", "CUDNN_ROOT_DIR", "CUDNN_INCLUDE_DIR", "CUDNN_LIBRARY"};
  Strings names;
  // CMake itself searches <Package>_ROOT for a find_package call.
  if (contains(code, "find_package(CUDNN")) names.emplace_back("CUDNN_ROOT");
  for (auto rest = after(code, "ENV{CUDNN"); !rest.empty(); rest = after(rest, "ENV{CUDNN"))
    add_once(names, "CUDNN" + std::string(before(rest, "}")));
  return names;
}

// find_path and find_library, as torch's FindCUDNN calls them.
struct CudnnSearch {
  SurveyState& survey;
  const BuildPrediction& build;
  std::vector<Choice> places;

  Choice header() {
    add_prefixes("include", "CUDNN_INCLUDE_DIR");
    return find({"cuda/include", "cuda", "include", ""}, "cudnn.h");
  }

  Choice library() {
    add_prefixes("lib", "CUDNN_LIB_DIR");
    add_variable("CUDNN_LIBRARY");
    return find({"lib", "lib64", "cuda/lib", "cuda/lib64", ""}, "libcudnn.so");
  }

 private:
  [[nodiscard]] std::string value(const std::string& name) const {
    return has(build.cudnn_variables, name) ? survey.environment.get(name) : "";
  }

  void add_variable(const std::string& name) {
    if (!value(name).empty()) places.push_back({.path = value(name), .reason = name});
  }

  // The folder in the variable `hint` comes after the user's prefixes, and before the system's.
  void add_prefixes(const std::string& kind, const std::string& hint) {
    const auto add = [&](const std::string& prefix, const std::string& reason) {
      if (prefix.empty()) return;
      for (const auto& folder : {kind + "/" + survey.loader.triplet(), kind, std::string()})
        places.push_back({.path = join_path(prefix, folder), .reason = reason});
    };
    for (const auto* name : {"CUDNN_ROOT", "CUDNN_ROOT_DIR"}) add(value(name), name);
    add(build.home.path, "the toolkit");
    for (const auto& prefix : survey.environment.entries("CMAKE_PREFIX_PATH"))
      add(prefix, "CMAKE_PREFIX_PATH");
    add_variable(hint);
    for (const auto* prefix : {"/usr/local", "/usr", "/", "/opt"}) add(prefix, "a system folder");
    // CMake adds the conda environment only for a compiler with its own sysroot.
    if (build.compiler.has_own_sysroot) add(survey.environment.get("CONDA_PREFIX"), "CONDA_PREFIX");
  }

  Choice find(const Strings& suffixes, const std::string& name) {
    for (const auto& place : places) {
      for (const auto& suffix : suffixes) {
        const auto path = join_path(join_path(place.path, suffix), name);
        // CMake skips a file that it cannot read.
        if (survey.reader.open(path)) return {survey.reader.tidy(path), place.reason};
      }
    }
    return {};
  }
};

std::vector<HardcodedPath> hardcoded_paths(SurveyState& survey, const Package& torch) {
  std::vector<HardcodedPath> paths;
  const auto targets = caffe2_file(survey, torch, "Caffe2Targets.cmake");
  for (const auto word : words(targets, " \n\";>,")) {
    const std::string path(word);
    if (!matches(path, "/usr/local/cuda*/*") ||
        any(paths, [&](const auto& seen) { return seen.path == path; }))
      continue;
    const auto home = "/usr/local/" + std::string(before(after(path, "/usr/local/"), "/"));
    const auto* toolkit = survey.machine.toolkit(toolkit_root(survey, home));
    paths.push_back(
        {path, survey.reader.exists(path), toolkit == nullptr ? Version() : toolkit->version});
  }
  return paths;
}

// Whether torch's CMake files find the toolkit with FindCUDA, and not with FindCUDAToolkit.
bool torch_uses_find_cuda(SurveyState& survey, const Package& torch) {
  const auto code = caffe2_file(survey, torch, "public/cuda.cmake");
  return !contains(code, "find_package(CUDAToolkit") || contains(code, "find_package(CUDA)");
}

// Adds the cuDNN that torch's CMake files would pick, and the toolkit paths that they hard-code.
void predict_torch_cmake(SurveyState& survey, const Package& torch, BuildPrediction& build) {
  const auto settings = caffe2_file(survey, torch, "Caffe2Config.cmake");
  const auto setting = trim(before(after(settings, "set(CAFFE2_USE_CUDNN"), ")"));
  build.needs_cudnn = setting == "ON" || setting == "1" ||
                      (setting.empty() && Version(torch.version) < Version("2"));
  build.hardcoded = hardcoded_paths(survey, torch);
  const auto* cudnn = library_named(survey.catalog, "cudnn");
  if (!build.needs_cudnn || cudnn == nullptr) return;
  build.cudnn_variables =
      cudnn_variables(caffe2_file(survey, torch, "public/cuda.cmake") +
                      caffe2_file(survey, torch, "Modules_CUDA_fix/FindCUDNN.cmake"));
  build.cudnn_header = CudnnSearch{survey, build}.header();
  build.cudnn_library = CudnnSearch{survey, build}.library();
  if (!build.cudnn_header.path.empty())
    build.cudnn_header.version =
        find_library_header(survey, *cudnn, parent_path(build.cudnn_header.path)).version;
  build.cudnn_library.version = library_version(survey, build.cudnn_library.path);
}

}  // namespace

void probe_builds(SurveyState& survey) {
  auto& machine = survey.machine;
  machine.builds.push_back(predict_build(survey, BuildSystem::torch_extension, torch_home(survey)));
  if (const auto* torch = machine.framework("torch"); torch != nullptr && torch->uses_cuda()) {
    const auto finder = torch_uses_find_cuda(survey, *torch) ? BuildSystem::cmake_find_cuda
                                                             : BuildSystem::cmake_toolkit;
    machine.builds.push_back(
        predict_build(survey, BuildSystem::torch_cmake, cmake_home(survey, finder)));
    predict_torch_cmake(survey, *torch, machine.builds.back());
  }
  for (const auto system :
       {BuildSystem::cmake_language, BuildSystem::cmake_toolkit, BuildSystem::cmake_find_cuda}) {
    machine.builds.push_back(predict_build(survey, system, cmake_home(survey, system)));
  }
  // The active toolkit is the one that torch's builds would pick, or else that of nvcc on PATH.
  auto active = machine.builds.front().toolkit;
  if (active.empty()) active = toolkit_root_of_nvcc(survey, survey.which("nvcc"));
  for (auto& toolkit : machine.toolkits) toolkit.is_active = toolkit.path == active;
}

}  // namespace cudamedic::probe
