
#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_libstdcxx_too_old(const Case& c, Report& report) {
  for (const auto& failure : c.load_failures) {
    if (failure.kind != LoadFailure::Kind::old_runtime) continue;
    const auto& package = *failure.package;
    const auto* loaded = failure.library;
    const bool is_glibc = failure.wanted.starts_with("GLIBC_");
    const auto* library = c.machine.platform.family == "debian" ? "libstdc++6" : "libstdc++";
    Remedy remedy{"install a newer libstdc++, or build the package with this machine's compiler",
                  {packaging::install_system(c.machine, library)}};
    if (is_glibc) {
      remedy = packaging::rebuild(c.machine, package);
      remedy.summary.insert(0,
                            "glibc cannot be upgraded by itself: use an older release of the "
                            "package or a container, or ");
    } else if (loaded != nullptr && loaded->via == via::kLibraryPath) {
      remedy = stop_loading(c, loaded->path, loaded->via);
    } else if (packaging::uses_conda(c.machine)) {
      const Action update{Action::Kind::conda_install, {"libstdcxx-ng"}, {"--update-specs"}};
      remedy = {"update the environment's own libstdc++",
                packaging::installer_lines(c.machine, {update})};
    }
    Sentences evidence = {failure.sentence()};
    if (loaded != nullptr)
      append(evidence, {{"{path} lacks that version", loaded->real_path},
                        only_if(!is_glibc, c.loader_reason(loaded->path, loaded->via))});
    const auto name = is_glibc ? fmt::format("glibc {}", c.machine.platform.glibc) : "libstdc++";
    report.add(
        about(package), Severity::error,
        {"the {library} that {package} would load is too old for it", name, package_text(package)},
        evidence, remedy, name);
  }
}

}  // namespace cudamedic::diagnose
