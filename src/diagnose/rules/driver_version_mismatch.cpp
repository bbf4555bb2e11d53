#include "diagnose/rules.hpp"

namespace cudamedic {

void check_driver_version_mismatch(const Case& c, Report& report) {
  const auto& driver = c.machine.driver;
  // The driver that is mounted into an image takes over all but this variable.
  const bool is_baked_in =
      c.machine.context.kind == "image" && driver.cuda && driver.cuda->via == via::kLibraryPath;
  if ((driver.is_assumed && !is_baked_in) || c.machine.platform.is_wsl) return;
  const auto differs = [&](const std::optional<DriverLibrary>& library) {
    return library && library->kind == DriverLibrary::Kind::driver &&
           library->version.differs(driver.kernel_version, 3);
  };
  auto library = differs(driver.cuda) ? driver.cuda : driver.nvml;
  if (!driver.cuda && !driver.nvml && driver.other_cuda.size() == 1) library = driver.other_cuda[0];
  if (!library || !differs(library)) return;

  const auto* matching = first_where(driver.other_cuda, [&](const DriverLibrary& other) {
    return other.version == driver.kernel_version && !other.via.empty();
  });
  Fix fix{"reboot, so that the kernel loads the module that was installed with the libraries",
          {as_root(c, "reboot")}};
  // A package's libraries are no strays: after an upgrade, it is the loaded module that is old.
  if ((matching != nullptr && library->package.empty()) || library->via == via::kLibraryPath) {
    fix = stop_loading(c, library->path, library->via);
  } else if (!c.machine.platform.container.empty()) {
    fix = {"remove the driver's packages from the image; the host mounts its own libraries in"};
  } else if (library->version < driver.kernel_version) {
    fix = install_driver(c, driver.kernel_version[0]);
  }
  report.add(Severity::error,
             fmt::format("the loaded kernel module is {}, but the driver's libraries are {}",
                         driver.kernel_version, library->version),
             {fmt::format("/proc/driver/nvidia/version says {}", driver.kernel_version),
              fmt::format("{} is {}", file_name(library->path), library->real_path),
              matching == nullptr ? "" : "it hides the matching " + matching->real_path},
             fix);
}

}  // namespace cudamedic
