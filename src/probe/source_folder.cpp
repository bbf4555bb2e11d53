#include "catalog/toml_row.hpp"
#include "probe/survey.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

// Lower case, with no comments or spaces, so that a search matches any formatting.
std::string squeezed_code(std::string_view text) {
  std::string code;
  for (const auto line : lines(text)) {
    for (const auto word : words(before(line, "#"))) code += lower_case(word);
  }
  return code;
}

void read_cmake_project(std::string_view code, Goal& goal) {
  goal.system = BuildSystem::cmake_language;
  const bool enables_cuda = contains(before(after(code, "project("), ")"), "cuda") ||
                            contains(code, "enable_language(cuda");
  if (!enables_cuda && contains(code, "find_package(cuda"))
    goal.system = contains(code, "find_package(cudatoolkit") ? BuildSystem::cmake_toolkit
                                                             : BuildSystem::cmake_find_cuda;
  if (contains(code, "find_package(torch")) goal.system = BuildSystem::torch_cmake;
  goal.tools.emplace_back("cmake");
  const Version cmake(after(code, "cmake_minimum_required(version"));
  if (cmake.known()) goal.requirements.push_back({"cmake", ">=" + cmake.first(2).text()});
  for (const std::string library : {"cudnn", "tensorrt"}) {
    const auto call = after(code, "find_package(" + library);
    if (contains(before(call, ")"), "required")) goal.libraries.push_back(library);
  }
}

std::vector<int> fixed_architectures(std::string_view setup) {
  // One that looks at the toolkit's version may choose among them.
  if (matches_any(setup,
                  {"*cuda_ver*", "*nvcc_ver*", "*version.cuda*", "*bare_metal*", "*cuda_major*"}))
    return {};
  std::vector<int> numbers;
  auto names = words(before(after(setup, "torch_cuda_arch_list\"]=\""), "\""), ";");
  append(names, words(before(after(setup, "torch_cuda_arch_list']='"), "'"), ";"));
  for (const auto word : words(setup, "=,[]'\"")) {
    if (word.starts_with("sm_") || word.starts_with("compute_")) names.push_back(word);
  }
  for (const auto name : names) {
    if (const auto target = parse_gpu_target(before(name, "+"))) add_once(numbers, target->sm);
  }
  return numbers;
}

void read_cmake_cache(os::Reader& reader, SourceFolder& source) {
  for (const auto& path :
       reader.glob_all({source.path},
                       {"build/CMakeCache.txt", "build/temp.*/CMakeCache.txt", "CMakeCache.txt"})) {
    const auto cache = reader.text(path);
    for (const auto* name : {"\nCMAKE_CUDA_COMPILER:", "\nCUDA_NVCC_EXECUTABLE:"}) {
      const std::string nvcc(trim(after(before(after(cache, name), "\n"), "=")));
      if (!nvcc.starts_with('/') || !source.cmake_cache.empty()) continue;
      source.cmake_cache = path;
      source.cached_nvcc = reader.exists(nvcc) ? reader.real_path(nvcc) : nvcc;
    }
  }
}

void read_old_objects(os::Reader& reader, SourceFolder& source) {
  for (const auto& folder : reader.glob(source.path, "build/temp.*")) {
    const auto files = reader.glob_all({folder}, {"*.o", "*/*.o", "build.ninja"});
    const auto oldest = files.empty() ? std::nullopt : reader.find(files[0]);
    if (!oldest || oldest->status.written < source.objects_written) continue;
    source.objects = folder;
    source.objects_written = oldest->status.written;
    const auto rules = reader.text(folder + "/build.ninja", 1U << 16U);
    const auto flags = words(rules);
    const auto* include = first_where(
        flags, [](std::string_view flag) { return matches(flag, "-I/*/torch/include"); });
    source.objects_torch = include == nullptr ? "" : parent_path(include->substr(2));
  }
}

}  // namespace

Result<Goal> goal_of_folder(os::Reader& reader, const Catalog& catalog, const std::string& folder) {
  SourceFolder source{.path = reader.tidy(folder)};
  const auto setup = squeezed_code(reader.text(join_path(folder, "setup.py")));
  const auto project = reader.text(join_path(folder, "pyproject.toml"));
  const auto cmake = squeezed_code(reader.text(join_path(folder, "CMakeLists.txt")));
  const auto is_marked = [&](const GoalTable::Entry& entry) {
    return any(entry.goal.markers,
               [&](const auto& file) { return reader.exists(join_path(folder, file)); });
  };
  const bool imports_torch = contains(setup, "importtorch") || contains(setup, "fromtorch");

  Goal goal{.title = file_name(source.path), .builds = true};
  if (const auto* known = first_where(catalog.goals().goals, is_marked)) {
    goal = known->goal;
  } else if (imports_torch) {
    goal.system = BuildSystem::torch_extension;
    goal.tools.emplace_back("python-headers");
    goal.requirements.push_back({"torch", ""});
  } else if (!cmake.empty()) {
    read_cmake_project(cmake, goal);
  } else if (setup.empty() && project.empty() && reader.glob(folder, "[Mm]akefile").empty()) {
    return fail(source.path + " has no setup.py, pyproject.toml, CMakeLists.txt or Makefile");
  }
  goal.name = source.path;
  source.hides_torch =
      imports_torch && !any(read_build_system(project).requirements,
                            [](const std::string& item) { return contains(item, "torch"); });
  source.architectures = fixed_architectures(setup);
  read_cmake_cache(reader, source);
  read_old_objects(reader, source);
  goal.folder = std::move(source);
  return goal;
}

PythonBuildSystem read_build_system(std::string_view text) {
  try {
    return read_toml("", text, [](const Row& file) {
      const auto row = file.row("build-system");
      return PythonBuildSystem{row.text("build-backend"), row.list<std::string>("backend-path"),
                               row.list<std::string>("requires"), file.has("project")};
    });
  } catch (const DataError&) {
    return {};
  }
}

}  // namespace cudamedic::probe
