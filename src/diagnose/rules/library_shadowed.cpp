#include "catalog/library_names.hpp"
#include "diagnose/rules.hpp"

namespace cudamedic {
namespace {

std::string copy_text(const std::string& path, const Version& version) {
  return version.size() > 1 ? fmt::format("{} ({})", path, version) : path;
}

Fix prefer_copy(const Case& c, const LoadedLibrary& loaded, const OtherCopy* better) {
  const bool is_in_the_way = loaded.via == via::kLibraryPath || loaded.via == via::kPreload ||
                             loaded.via == via::kPreloadFile;
  if (better == nullptr || (is_in_the_way && !better->via.empty()))
    return stop_loading(c, loaded.path, loaded.via);
  // Only a preload comes before an RPATH.
  if (loaded.via == via::kRpath)
    return {"load the right copy first", {prepend_step("LD_PRELOAD", better->path)}};
  return {"put the right copy first on the loader's path",
          {prepend_step("LD_LIBRARY_PATH", parent_path(better->path))}};
}

void check_failing_copies(const Case& c, Report& report) {
  for (const auto& failure : c.load_failures) {
    const auto* family = failure.family;
    if (failure.kind != LoadFailure::Kind::wrong_copy ||
        (family != nullptr && (family->name == "cudnn" || family->name == "tensorrt")))
      continue;
    const auto& loaded = *failure.library;
    const auto* better = better_copy(loaded);
    if (family != nullptr && better == nullptr && loaded.via != via::kLibraryPath) continue;
    report.add(
        Severity::error,
        fmt::format("{} would load the wrong {}", package_text(*failure.package), loaded.name),
        {failure.text(), copy_text(loaded.real_path, loaded.version) + " lacks it",
         c.loader_reason(loaded.path, loaded.via),
         better == nullptr ? "" : "it hides " + copy_text(better->path, better->version)},
        prefer_copy(c, loaded, better), parent_path(loaded.path));
  }
}

// Every symbol may resolve, and still the wheel runs on libraries that it was not tested with.
void check_displaced_wheels(const Case& c, Report& report, const Package& package) {
  if (package.binaries.empty() || package.framework.empty()) return;
  for (const auto& loaded : package.binaries[0].trace.libraries) {
    const auto* family = family_of_file(c.catalog, loaded.name);
    const auto* own = first_where(loaded.others, [](const OtherCopy& copy) {
      return is_in_wheel(copy.path) && !copy.via.empty();
    });
    if (!loaded.loads() || family == nullptr || own == nullptr || is_in_wheel(loaded.path))
      continue;
    const bool is_mismatch =
        family->name == "cudnn" &&
        (loaded.version.first(2) < package.cudnn.first(2) || contains(loaded.name, "_"));
    if (is_mismatch || (loaded.version.size() > 1 && !loaded.version.differs(own->version, 3)))
      continue;
    report.add(
        loaded.version > own->version ? Severity::note : Severity::warning,
        fmt::format("{} would load another {} than its own", package_text(package), loaded.name),
        {copy_text(loaded.real_path, loaded.version) + " hides " +
             copy_text(own->path, own->version),
         c.loader_reason(loaded.path, loaded.via)},
        prefer_copy(c, loaded, own), parent_path(loaded.path));
  }
}

void check_system_copies(const Case& c, Report& report, const Library& winner) {
  const auto* hidden = first_where(c.machine.libraries, [&](const Library& other) {
    return other.soname == winner.soname && other.finds_its_needs && !other.via.empty() &&
           winner.library_version.size() > 1 && other.library_version > winner.library_version;
  });
  if (hidden == nullptr) return;
  // Each toolkit may keep its own copy on purpose; but an upgrade that has no effect is a fault.
  const bool is_upgrade = hidden->owner.is_system() || hidden->path.starts_with("/usr/lib");
  const auto path = join_path(parent_path(winner.path), winner.soname);
  const auto title = family_title(c.catalog, winner.name);
  report.add(error_if(is_upgrade && winner.via != via::kLibraryPath),
             fmt::format("an old {} {} hides the newer {}", title, winner.library_version,
                         hidden->library_version),
             {winner.path + " comes before " + hidden->path, c.loader_reason(path, winner.via)},
             stop_loading(c, path, winner.via), parent_path(path));
}

void check_wsl_driver(const Case& c, Report& report) {
  const auto& driver = c.machine.driver;
  const bool has_windows_copy = any(
      driver.other_cuda, [](const auto& other) { return other.kind == DriverLibrary::Kind::wsl; });
  if (!has_windows_copy || !driver.cuda || driver.cuda->kind != DriverLibrary::Kind::driver) return;
  report.add(
      Severity::error, "a Linux driver's libcuda hides the one that Windows provides",
      {"libcuda.so.1 is " + driver.cuda->real_path,
       c.loader_reason(driver.cuda->path, driver.cuda->via)},
      {"remove the Linux driver, which cannot work in WSL2; until then, put Windows' copy first",
       {prepend_step("LD_LIBRARY_PATH", "/usr/lib/wsl/lib")}});
}

}  // namespace

void check_library_shadowed(const Case& c, Report& report) {
  check_wsl_driver(c, report);
  check_failing_copies(c, report);
  for (const auto& package : c.machine.packages) check_displaced_wheels(c, report, package);
  for (const auto& library : c.machine.libraries) {
    // A stack's version was chosen on purpose.
    if (library.is_active && !library.owner.is_store()) check_system_copies(c, report, library);
  }
}

}  // namespace cudamedic
