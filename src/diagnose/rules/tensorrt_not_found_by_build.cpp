#include "diagnose/development_files.hpp"
#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_tensorrt_not_found_by_build(const Case& c, Report& report) {
  if (!has(c.goal.libraries, "tensorrt") ||
      report_unusable_library(c, report, "tensorrt", Severity::error))
    return;
  const auto& tensorrt = *buildable_library(c, "tensorrt");
  const auto folder = parent_path(tensorrt.path);
  const auto is_named = [&](const Variable& variable) {
    return any(words(variable.value, ":"), [&](std::string_view entry) {
      return contains(lower_case(entry), "tensorrt") ||
             (variable.name != "PATH" && is_within(folder, entry));
    });
  };
  const bool is_in_toolkit = c.toolkit != nullptr && is_within(folder, c.toolkit->path);
  if (!tensorrt.via.empty() || is_in_toolkit || any(c.machine.variables, is_named)) return;
  const auto prefix = parent_path(parent_path(tensorrt.header));
  report.add(about_library("tensorrt"), Severity::error,
             {"TensorRT {version} is unpacked where no build looks", tensorrt.version()},
             {{"no variable names {path}, and the loader does not search it", prefix}},
             {"name it for CMake, the compiler, the linker and the loader",
              {packaging::export_line("TENSORRT_ROOT", prefix),
               packaging::prepend_line("CPATH", parent_path(tensorrt.header)),
               packaging::prepend_line("LIBRARY_PATH", folder),
               packaging::prepend_line("LD_LIBRARY_PATH", folder)}});
}

}  // namespace cudamedic::diagnose
