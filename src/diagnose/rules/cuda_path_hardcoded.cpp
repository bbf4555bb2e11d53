
#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_cuda_path_hardcoded(const Case& c, Report& report) {
  const auto* build = c.torch_cmake_build();
  if (build == nullptr || !build->has_nvcc) return;
  const auto* wrong = first_where(build->hardcoded, [&](const HardcodedPath& item) {
    return !item.exists || item.cuda.differs(build->home.version, 2);
  });
  if (wrong == nullptr) return;
  const auto file = c.torch->path + "/share/cmake/Caffe2/Caffe2Targets.cmake";
  const auto home = "/usr/local/" + std::string(before(after(wrong->path, "/usr/local/"), "/"));
  // These three characters are special in sed's replacement.
  const auto replace = [&](const std::string& folder, const std::string& with) {
    return fmt::format(
        "s|{}/|{}/|g", folder,
        replace_all(replace_all(replace_all(with, "\\", "\\\\"), "&", "\\&"), "|", "\\|"));
  };
  auto script = replace(home, build->toolkit);
  const auto* toolkit = c.machine.toolkit(build->toolkit);
  if (toolkit != nullptr && toolkit->layout != "nvidia" && !toolkit->library_folders.empty())
    script = replace(home + "/lib64", toolkit->library_folders[0]) + "; " + script;
  report.add(
      about(*c.torch), error_if(c.builds_with_cmake()),
      {"torch's CMake files name {path}, which is not the toolkit that the build uses", home},
      {{"{file} names {path}, which {}", file, wrong->path,
        wrong->exists ? Sentence("is CUDA {cuda}", wrong->cuda) : "does not exist"},
       c.toolkit_reason(*build)},
      {"write the right toolkit into that file",
       {ShellLine(shell_words({"sed", "-i.orig", script, file}))
            .with_side_effect("every CMake build against this torch then uses that toolkit; the "
                              "old file stays as .orig")}});
}

}  // namespace cudamedic::diagnose
