#include "catalog/library_names.hpp"
#include "diagnose/development_files.hpp"
#include "diagnose/rules.hpp"

namespace cudamedic {
namespace {

Fix restore_cudnn(const Case& c, const Package& package, const LoadedLibrary& loaded) {
  const auto* better = better_copy(loaded);
  const bool is_stray = loaded.via == via::kLibraryPath || loaded.via == via::kPreload;
  if (better != nullptr && is_stray && !better->via.empty())
    return stop_loading(c, loaded.path, loaded.via);
  if (better != nullptr && loaded.via != via::kRpath) {
    return {fmt::format("put cuDNN {} first on the loader's path", better->version),
            {prepend_step("LD_LIBRARY_PATH", parent_path(better->path))}};
  }
  return install_library(c, *family_named(c.catalog, "cudnn"), &package, package.cuda,
                         package.cudnn);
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
      !(loaded->version.first(2) < package.cudnn.first(2))) {
    return;
  }
  const auto* better = better_copy(*loaded);
  report.add(Severity::error,
             fmt::format("{} was built for cuDNN {}, but would load {}", package_text(package),
                         package.cudnn, loaded->version),
             {loaded->real_path, c.loader_reason(loaded->path, loaded->via),
              better == nullptr ? "" : "it hides " + better->path},
             restore_cudnn(c, package, *loaded), "cudnn");
}

void check_cmake_pair(const Case& c, Report& report) {
  const auto* build = c.torch_cmake_build();
  if (build == nullptr) return;
  const auto& header = build->cudnn_header;
  const auto& library = build->cudnn_library;
  if (!header.version.differs(library.version, 2)) return;
  const auto* cudnn = buildable_library(c, "cudnn");
  report.add(
      error_if(c.builds_with_cmake()),
      fmt::format("torch's CMake files would pair cuDNN {} headers with a {} library",
                  header.version, library.version),
      {fmt::format("{}, found through {}", header.path, header.reason),
       fmt::format("{}, found through {}", library.path, library.reason)},
      {"name one installation for both, and build in a clean folder",
       {export_step("CUDNN_ROOT",
                    parent_path(parent_path(cudnn == nullptr ? header.path : cudnn->header)))}},
      "header");
}

}  // namespace

void check_cudnn_version_mismatch(const Case& c, Report& report) {
  for (const auto& package : c.machine.packages) check_loaded_cudnn(c, report, package);
  report_mixed_parts(c, report, "cudnn");
  for (const auto& failure : c.load_failures) {
    if (failure.kind != LoadFailure::Kind::wrong_copy || failure.family == nullptr ||
        failure.family->name != "cudnn")
      continue;
    const auto& loaded = *failure.library;
    report.add(
        Severity::error,
        fmt::format("{} would load a cuDNN that does not fit", package_text(*failure.package)),
        {failure.text(), loaded.real_path + " lacks it", c.loader_reason(loaded.path, loaded.via)},
        restore_cudnn(c, *failure.package, loaded), "cudnn");
  }
  check_cmake_pair(c, report);
  report_split_versions(c, report, "cudnn");
}

}  // namespace cudamedic
