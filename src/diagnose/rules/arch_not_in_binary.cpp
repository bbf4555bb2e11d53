#include "catalog/library_names.hpp"
#include "diagnose/gpu_fit.hpp"
#include "diagnose/rules.hpp"

namespace cudamedic {
namespace {

// These compile what they lack at run time, so their own code is no limit upward.
bool compiles_at_run_time(const Package& package) {
  return has(Strings{"spconv", "cumm", "jax", "cupy"}, package.framework) &&
         !any(package.binaries, &Binary::uses_torch);
}

// Whether there was a reason to report.
bool check_package_code(const Case& c, Report& report, const Package& package, const Gpu& gpu,
                        Severity severity) {
  const auto [fit, binary] = package_fit(c, package, gpu);
  const auto support = toolkit_support(c.catalog, package.cuda, gpu.sm);
  const bool has_own_code = binary != nullptr && !compiles_at_run_time(package);
  std::string evidence;
  if (has_own_code && (fit == CodeFit::none || fit == CodeFit::unpromised)) {
    evidence = "it holds " + join(binary->gpu_code.names(), " ");
  } else if (!has_own_code && !package.framework.empty() && support == TargetSupport::dropped) {
    evidence = fmt::format("it is built with CUDA {}, which dropped this GPU", package.cuda);
  } else if (!has_own_code && package.framework == "torch" && support == TargetSupport::too_new &&
             cuda_release(c.catalog, package.cuda)->targets.highest / 10 < gpu.sm / 10) {
    evidence = fmt::format("it is built with CUDA {}, which predates this GPU", package.cuda);
  } else {
    return false;
  }
  const bool is_unpromised = has_own_code && fit == CodeFit::unpromised;
  report.add(is_unpromised ? Severity::warning : severity,
             fmt::format("{} has no code {}for {}", package_text(package),
                         is_unpromised ? "made " : "", gpu_text(gpu)),
             {evidence, has_own_code ? "read from " +
                                           (package.framework.empty() ? binary->path : package.path)
                                     : ""},
             get_code_for(c, package, gpu),
             package.framework.starts_with("torch") ? "torch" : package.name);
  return true;
}

// Its own kernels are compiled from PTX, but cuBLAS and cuDNN of that age may simply fail.
void check_framework_age(const Case& c, Report& report, const Package& package, const Gpu& gpu) {
  const auto* release = cuda_release(c.catalog, package.cuda);
  const bool predates = release != nullptr && package.cuda.size() > 1 &&
                        release->targets.highest != 0 &&
                        release->targets.highest / 10 < gpu.sm / 10;
  if (!predates || !has(Strings{"torch", "tensorflow"}, package.framework) ||
      package_fit(c, package, gpu).fit != CodeFit::compiled_at_start)
    return;
  report.add(Severity::warning,
             fmt::format("{} has only PTX for {}", package_text(package), gpu_text(gpu)),
             {fmt::format("CUDA {} predates this GPU, so the driver compiles every kernel at first "
                          "use, which can take half an hour",
                          package.cuda)},
             get_code_for(c, package, gpu), package.framework);
}

void check_library_floor(const Case& c, Report& report, const std::string& name,
                         const Version& version, const Package* user, const Gpu& gpu) {
  const auto* family = family_of_file(c.catalog, name);
  if (family == nullptr || version.size() < 2 || gpu.sm == 0 || c.machine.platform.jetson) return;
  const auto* limit = first_where(
      family->lowest_sm, [&](const auto& row) { return satisfies(version, row.versions); });
  if (limit == nullptr || gpu.sm >= limit->sm) return;
  const auto last = family->name == "cudnn" && gpu.sm >= 50 ? Version("9.10.2") : Version("8.5");
  report.add(
      error_if(!limit->is_disputed && (user != nullptr || has(c.goal.libraries, family->name))),
      fmt::format("{} {} has no code for {}", family->title, version, gpu_text(gpu)),
      {fmt::format("it starts at sm_{}", limit->sm),
       user == nullptr ? "" : package_text(*user) + " loads it"},
      install_library(c, *family, user, user == nullptr ? c.wanted_cuda() : user->cuda, last),
      family->name);
}

}  // namespace

void check_arch_not_in_binary(const Case& c, Report& report) {
  for (const auto* gpu : c.gpus) {
    for (const auto& package : c.machine.packages) {
      if (!package.uses_cuda() || gpu->sm == 0) continue;
      // With another GPU that it runs on, the user may never mean it for this one.
      const bool runs_elsewhere = any(c.gpus, [&](const Gpu* other) {
        const auto fit = package_fit(c, package, *other);
        return fit.fit <= CodeFit::compiled_at_start && other->sm > gpu->sm;
      });
      if (check_package_code(c, report, package, *gpu, error_if(!runs_elsewhere)) ||
          package.binaries.empty())
        continue;
      check_framework_age(c, report, package, *gpu);
      for (const auto& library : package.binaries[0].trace.libraries) {
        check_library_floor(c, report, library.name, library.version, &package, *gpu);
      }
    }
    for (const auto& library : c.machine.libraries) {
      if (library.is_active)
        check_library_floor(c, report, library.soname, library.version(), nullptr, *gpu);
    }
  }
}

}  // namespace cudamedic
