#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_driver_stub_loaded(const Case& c, Report& report) {
  const auto& driver = c.machine.driver;
  if (!driver.cuda || driver.cuda->kind != DriverLibrary::Kind::stub) return;
  const auto& stub = *driver.cuda;
  // A driver that is mounted in later takes over the cache and the default folders.
  if (driver.is_assumed && (stub.via == via::kCache || stub.via == via::kDefault)) return;
  // Build machines put the stub on the path on purpose.
  const bool hides_driver = !c.machine.gpus.empty() || c.machine.has_driver();
  auto remedy = stop_loading(c, stub.path, stub.via);
  if (!contains(stub.path, "/stubs/") && stub.via != via::kLibraryPath && stub.via != via::kPreload)
    remedy = {"move the stub out of the loader's way; it is only for linking",
              {packaging::move_line(c.machine, stub.path,
                                    join_path(parent_path(stub.path), "stub-libcuda"))
                   .with_side_effect(
                       "builds that link with this copy need the toolkit's stubs folder instead"),
               packaging::refresh_line(c.machine)}};
  report.add(about_driver(), error_if(hides_driver),
             "programs get the toolkit's stub libcuda, which cannot run anything (error 34)",
             {{"libcuda.so.1 is {path}", stub.real_path}, c.loader_reason(stub.path, stub.via)},
             remedy);
}

}  // namespace cudamedic::diagnose
