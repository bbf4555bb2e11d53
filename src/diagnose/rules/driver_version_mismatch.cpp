#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_driver_version_mismatch(const Case& c, Report& report) {
  const auto& driver = c.machine.driver;
  // The driver mounted into an image takes precedence, except over LD_LIBRARY_PATH.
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
  Remedy remedy{"reboot, so that the kernel loads the module that was installed with the libraries",
                {packaging::as_root(c.machine, "reboot")}};
  // Packaged libraries are not stray copies: after an upgrade, the loaded module is the old part.
  if ((matching != nullptr && library->package.empty()) || library->via == via::kLibraryPath) {
    remedy = stop_loading(c, library->path, library->via);
  } else if (!c.machine.platform.container.empty()) {
    remedy = {"remove the driver's packages from the image; the host mounts its own libraries in"};
  } else if (library->version < driver.kernel_version) {
    remedy = meet(working_driver(driver.kernel_version));
  }
  report.add(about_driver(), Severity::error,
             {"the loaded kernel module is {module}, but the driver's libraries are {libraries}",
              driver.kernel_version, library->version},
             {{"/proc/driver/nvidia/version says {module}", driver.kernel_version},
              {"{library} is {path}", file_name(library->path), library->real_path},
              matching == nullptr ? Sentence()
                                  : Sentence("it hides the matching {path}", matching->real_path)},
             remedy);
}

}  // namespace cudamedic::diagnose
