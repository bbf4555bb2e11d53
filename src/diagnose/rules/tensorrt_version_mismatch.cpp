#include "diagnose/development_files.hpp"
#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {
namespace {

void check_bindings(const Case& c, Report& report, const Package& tensorrt,
                    const LoadedLibrary& loaded) {
  // The bindings have their own wheel, or are in the one-piece package.
  const auto* own = first_where(c.machine.packages, [](const Package& item) {
    return matches(item.name, "tensorrt*-bindings");
  });
  const auto& bindings = own != nullptr ? *own : tensorrt;
  const auto* failure = first_where(c.load_failures, [&](const LoadFailure& item) {
    return item.is_wrong_copy_of("tensorrt") && item.package == &tensorrt;
  });
  if (failure == nullptr && !Version(bindings.version).differs(loaded.version, 2)) return;
  const bool is_stray = loaded.via == via::kLibraryPath && better_copy(loaded) != nullptr;
  const auto wanted = is_in_wheel(loaded.path) ? Version(bindings.version) : loaded.version;
  report.add(about(tensorrt), Severity::error,
             {"TensorRT's Python bindings are {bindings}, but would load the {version} library",
              bindings.version, loaded.version},
             {loaded.real_path, c.loader_reason(loaded.path, loaded.via),
              failure == nullptr ? Sentence() : failure->sentence()},
             is_stray ? stop_loading(c, loaded.path, loaded.via)
                      : meet(library_for(&tensorrt, "tensorrt", wanted, bindings.cuda),
                             "make both one version: "),
             "tensorrt");
}

}  // namespace

void check_tensorrt_version_mismatch(const Case& c, Report& report) {
  if (const auto* tensorrt = c.machine.framework("tensorrt")) {
    const auto* system = first_where(c.machine.libraries, [](const Library& item) {
      return item.name == "tensorrt" && item.is_active;
    });
    const bool has_own = any(c.machine.libraries, [](const Library& item) {
      return item.name == "tensorrt" && is_in_wheel(item.path);
    });
    auto libraries =
        system == nullptr || has_own ? std::vector<LoadedLibrary>() : system->trace.libraries;
    if (!tensorrt->binaries.empty() && !tensorrt->binaries[0].trace.libraries.empty())
      libraries = tensorrt->binaries[0].trace.libraries;
    const auto* loaded = first_where(libraries, [](const LoadedLibrary& library) {
      return library.loads() && library.name.starts_with("libnvinfer.so");
    });
    if (loaded != nullptr) check_bindings(c, report, *tensorrt, *loaded);
  }
  for (const auto& failure : c.load_failures) {
    if (!failure.is_wrong_copy_of("tensorrt")) continue;
    report.add(about(*failure.package), Severity::error,
               {"{package} was built against another TensorRT", package_text(*failure.package)},
               {failure.sentence(), {"{path} lacks it", failure.library->real_path}},
               packaging::rebuild(c.machine, *failure.package), "tensorrt");
  }
  report_mixed_parts(c, report, "tensorrt");
  report_split_versions(c, report, "tensorrt");
}

}  // namespace cudamedic::diagnose
