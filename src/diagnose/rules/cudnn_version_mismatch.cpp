
#include "diagnose/development_files.hpp"
#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {
namespace {

Remedy restore_cudnn(const Case& c, const Package& package, const LoadedLibrary& loaded) {
  const auto* better = better_copy(loaded);
  const bool is_stray = loaded.via == via::kLibraryPath || loaded.via == via::kPreload;
  if (better != nullptr && is_stray && !better->via.empty())
    return stop_loading(c, loaded.path, loaded.via);
  if (better != nullptr && loaded.via != via::kRpath)
    return {fmt::format("put cuDNN {} first on the loader's path", better->version),
            {packaging::prepend_line("LD_LIBRARY_PATH", parent_path(better->path))}};
  return meet(library_for(&package, "cudnn", package.cudnn));
}

// Frameworks accept the cuDNN that they were compiled with, or a later minor version.
void check_loaded_cudnn(const Case& c, Report& report, const Package& package) {
  if (!package.uses_cuda() || package.binaries.empty()) return;
  const auto* loaded =
      first_where(package.binaries[0].trace.libraries, [](const LoadedLibrary& library) {
        return library.loads() && library.name.starts_with("libcudnn.so");
      });
  if (loaded == nullptr || loaded->version.size() < 2 ||
      loaded->version.differs(package.cudnn, 1) ||
      !(loaded->version.first(2) < package.cudnn.first(2)))
    return;
  const auto* better = better_copy(*loaded);
  report.add(about(package), Severity::error,
             {"{package} was built for cuDNN {built}, but would load {loaded}",
              package_text(package), package.cudnn, loaded->version},
             {loaded->real_path, c.loader_reason(loaded->path, loaded->via),
              better == nullptr ? Sentence() : Sentence("it hides {path}", better->path)},
             restore_cudnn(c, package, *loaded), "cudnn");
}

void check_cmake_pair(const Case& c, Report& report) {
  const auto* build = c.torch_cmake_build();
  if (build == nullptr) return;
  const auto& header = build->cudnn_header;
  const auto& library = build->cudnn_library;
  if (!header.version.differs(library.version, 2)) return;
  const auto* cudnn = buildable_library(c, "cudnn");
  const auto root = parent_path(parent_path(cudnn == nullptr ? header.path : cudnn->header));
  report.add(
      about_library("cudnn"), error_if(c.builds_with_cmake()),
      {"torch's CMake files would pair cuDNN {header_version} headers with a {version} library",
       header.version, library.version},
      {{"{path}, found through {via}", header.path, header.reason},
       {"{path}, found through {via}", library.path, library.reason}},
      {"name one installation for both, and build in a clean folder",
       {packaging::export_line("CUDNN_ROOT", root)}},
      "header");
}

}  // namespace

void check_cudnn_version_mismatch(const Case& c, Report& report) {
  for (const auto& package : c.machine.packages) check_loaded_cudnn(c, report, package);
  report_mixed_parts(c, report, "cudnn");
  for (const auto& failure : c.load_failures) {
    if (!failure.is_wrong_copy_of("cudnn")) continue;
    const auto& loaded = *failure.library;
    report.add(
        about(*failure.package), Severity::error,
        {"{package} would load a cuDNN that is incompatible", package_text(*failure.package)},
        {failure.sentence(),
         {"{path} lacks it", loaded.real_path},
         c.loader_reason(loaded.path, loaded.via)},
        restore_cudnn(c, *failure.package, loaded), "cudnn");
  }
  check_cmake_pair(c, report);
  report_split_versions(c, report, "cudnn");
}

}  // namespace cudamedic::diagnose
