#include "diagnose/development_files.hpp"
#include "diagnose/rules.hpp"

namespace cudamedic {
namespace {

// The distribution that holds the bindings: their own wheel, or the one-piece package.
const Package* tensorrt_bindings(const Machine& machine) {
  const auto* own = first_where(machine.packages, [](const Package& item) {
    return matches(item.name, "tensorrt*-bindings");
  });
  return own != nullptr ? own : machine.framework("tensorrt");
}

void check_bindings(const Case& c, Report& report, const Package& tensorrt,
                    const LoadedLibrary& loaded) {
  const auto& bindings = *tensorrt_bindings(c.machine);
  const auto* failure = first_where(c.load_failures, [&](const LoadFailure& item) {
    return item.kind == LoadFailure::Kind::wrong_copy && item.family != nullptr &&
           item.family->name == "tensorrt" && item.package == &tensorrt;
  });
  if (failure == nullptr && !Version(bindings.version).differs(loaded.version, 2)) return;
  const bool is_stray = loaded.via == via::kLibraryPath && better_copy(loaded) != nullptr;
  const auto wanted = is_in_wheel(loaded.path) ? Version(bindings.version) : loaded.version;
  report.add(Severity::error,
             fmt::format("TensorRT's Python bindings are {}, but would load the {} library",
                         bindings.version, loaded.version),
             {loaded.real_path, c.loader_reason(loaded.path, loaded.via),
              failure == nullptr ? "" : failure->text()},
             is_stray ? stop_loading(c, loaded.path, loaded.via)
                      : Fix{"install bindings and libraries of one version",
                            {pip(c, "install", fmt::format("'tensorrt=={}.*'", wanted.first(3)))
                                 .with_side_effect("this replaces TensorRT's own wheels")}},
             "tensorrt");
}

}  // namespace

void check_tensorrt_version_mismatch(const Case& c, Report& report) {
  if (const auto* tensorrt = c.machine.framework("tensorrt"); tensorrt != nullptr) {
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
    if (failure.kind != LoadFailure::Kind::wrong_copy || failure.family == nullptr ||
        failure.family->name != "tensorrt")
      continue;
    report.add(Severity::error,
               package_text(*failure.package) + " was built against another TensorRT",
               {failure.text(), failure.library->real_path + " lacks it"},
               rebuild(c, *failure.package), "tensorrt");
  }
  report_mixed_parts(c, report, "tensorrt");
  report_split_versions(c, report, "tensorrt");
}

}  // namespace cudamedic
