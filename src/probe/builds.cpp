// The toolkit and host compiler that each build system would pick.

#include "catalog/compatibility.hpp"
#include "probe/compilers.hpp"
#include "probe/probes.hpp"
#include "probe/toolkit_folder.hpp"
#include "probe/torch_cmake.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::probe {
namespace {

Choice home_of_nvcc(const std::string& nvcc, const std::string& reason) {
  return {.path = parent_path(parent_path(nvcc)), .reason = reason};
}

// torch.utils.cpp_extension takes the variable on trust, and follows no links.
Choice torch_home(SurveyState& context) {
  for (const auto* name : {"CUDA_HOME", "CUDA_PATH"}) {
    if (auto value = context.environment.get(name); !value.empty())
      return {.path = value, .reason = name};
  }
  if (const auto nvcc = context.which("nvcc"); !nvcc.empty()) return home_of_nvcc(nvcc, "PATH");
  if (context.reader.exists("/usr/local/cuda"))
    return {.path = "/usr/local/cuda", .reason = "default"};
  return {};
}

// CMake's find_program: the first nvcc in a list of places. A place is a variable or a folder.
Choice first_nvcc(SurveyState& context, const Strings& places) {
  for (const auto& place : places) {
    const bool is_folder = place.starts_with('/');
    for (const auto& folder : is_folder ? Strings{place} : context.environment.entries(place)) {
      for (const auto* name : {"bin/nvcc", "nvcc"}) {
        const auto nvcc = join_path(folder, name);
        if (context.reader.is_program(nvcc)) {
          return home_of_nvcc(context.reader.tidy(nvcc), is_folder ? "default" : place);
        }
      }
    }
  }
  return {};
}

Choice cmake_home(SurveyState& context, BuildSystem system) {
  if (system == BuildSystem::cmake_find_cuda) {
    return first_nvcc(context, {"CUDA_TOOLKIT_ROOT", "CUDA_PATH", "CUDA_BIN_PATH", "CUDA_ROOT",
                                "CMAKE_PREFIX_PATH", "PATH", "/usr/local/bin", "/usr/local/cuda",
                                "/usr/bin", "/opt/cuda"});
  }
  if (system == BuildSystem::cmake_language) {
    const auto named = context.environment.get("CUDACXX");
    // clang compiles CUDA too, with the toolkit that it finds.
    const std::string program(before(named, " -"));
    if (named.empty() || (contains(file_name(program), "clang") && !context.which(program).empty()))
      return first_nvcc(context,
                        {"CMAKE_PREFIX_PATH", "PATH", "/usr/local/bin", "/usr/bin", "CUDA_PATH"});
    const auto nvcc = context.which(program);
    return home_of_nvcc(nvcc.empty() ? named : nvcc, "CUDACXX");
  }
  Strings places = {"CUDAToolkit_ROOT", "CMAKE_PREFIX_PATH", "PATH",           "/usr/local/bin",
                    "/usr/bin",         "CUDA_PATH",         "/usr/local/cuda"};
  auto versioned = context.reader.glob("/usr/local", "cuda-[0-9]*.[0-9]*");
  std::ranges::sort(versioned, [](const auto& left, const auto& right) {
    return sorts_before(find_version(right), find_version(left));
  });
  append(places, versioned);
  return first_nvcc(context, places);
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

// Where several name a compiler, the last on nvcc's command line wins.
Choice compiler_setting(SurveyState& context, const BuildPrediction& build) {
  const auto& environment = context.environment;
  const auto* toolkit = context.machine.toolkit(build.toolkit);
  std::vector<Choice> settings = {
      {ccbin_in(environment.get("NVCC_APPEND_FLAGS")), "NVCC_APPEND_FLAGS"}};
  const auto add = [&](const std::string& name) {
    settings.push_back({environment.get(name), name});
  };
  const auto* torch = context.machine.framework("torch");
  if (build.system != BuildSystem::torch_extension) {
    add("CUDAHOSTCXX");
  } else if (torch == nullptr ||
             !(Version(torch->version) < torch_extensions(context.catalog).ccbin_since)) {
    add("CC");
  }
  if (build.system == BuildSystem::cmake_find_cuda) {
    add("CC");
    settings.push_back({context.which("cc").empty() ? "gcc" : "cc", "PATH"});
  }
  settings.push_back({ccbin_in(environment.get("NVCC_PREPEND_FLAGS")), "NVCC_PREPEND_FLAGS"});
  if (toolkit != nullptr) {
    if (toolkit->version >= context.catalog.cuda().ccbin_variable_since) add("NVCC_CCBIN");
    // nvcc puts its own folder first on PATH.
    auto own = toolkit->layout == "debian" ? "/usr/lib/nvidia-cuda-toolkit" : toolkit->path;
    if (toolkit->owner.is_store()) own = build.home.path;
    settings.push_back({context.which(own + "/bin/gcc"), "the toolkit's own folder"});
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

BuildPrediction predict_build(SurveyState& context, BuildSystem system, Choice home) {
  BuildPrediction build{.system = system, .home = std::move(home)};
  if (!build.home.path.empty()) {
    build.has_nvcc = context.reader.is_file(join_path(build.home.path, "bin/nvcc"));
    build.is_lone_link = is_lone_link(context.reader, join_path(build.home.path, "bin/nvcc"));
    if (const auto* toolkit = context.machine.toolkit(toolkit_root(context, build.home.path))) {
      build.toolkit = toolkit->path;
      build.home.version = toolkit->version;
    }
  }
  const auto setting = compiler_setting(context, build);
  build.compiler_reason = setting.reason;
  if (any(context.machine.toolkits, &Toolkit::can_build) || build.has_nvcc)
    build.compiler = find_compiler(context, setting.path);
  return build;
}

}  // namespace

void probe_builds(SurveyState& context) {
  auto& machine = context.machine;
  machine.builds.push_back(
      predict_build(context, BuildSystem::torch_extension, torch_home(context)));
  if (const auto* torch = machine.framework("torch"); torch != nullptr && torch->uses_cuda()) {
    const auto finder = torch_uses_find_cuda(context, *torch) ? BuildSystem::cmake_find_cuda
                                                              : BuildSystem::cmake_toolkit;
    machine.builds.push_back(
        predict_build(context, BuildSystem::torch_cmake, cmake_home(context, finder)));
    predict_torch_cmake(context, *torch, machine.builds.back());
  }
  for (const auto system :
       {BuildSystem::cmake_language, BuildSystem::cmake_toolkit, BuildSystem::cmake_find_cuda}) {
    machine.builds.push_back(predict_build(context, system, cmake_home(context, system)));
  }
  // Active is what CUDA_HOME's convention gives; when that leads nowhere, the nvcc on PATH.
  auto active = machine.builds.front().toolkit;
  if (active.empty()) active = toolkit_root_of_nvcc(context, context.which("nvcc"));
  for (auto& toolkit : machine.toolkits) toolkit.is_active = toolkit.path == active;
}

}  // namespace cudamedic::probe
