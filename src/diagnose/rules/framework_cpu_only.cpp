#include "diagnose/rules.hpp"

namespace cudamedic {
namespace {

Fix install_cuda_build(const Case& c, const Package& package) {
  const auto& name = package.framework;
  const auto* release = release_of_driver(c.catalog, c.machine.driver.effective_version());
  const int major_part = c.torch != nullptr && c.torch->cuda.known() ? c.torch->cuda[0] : 12;
  const auto replace = [&](const std::string& with) {
    return Fix{"replace it with the CUDA build", replace_packages(c, {package.name}, with)};
  };
  if (name == "torch") return install_torch(c);
  if (name == "torchvision") return install_companion(c, package);
  if (c.machine.platform.jetson) return {"install the build that NVIDIA makes for this JetPack"};
  if (package.installer == "conda")
    return {"ask for the CUDA build", {conda_install(c, shell_word(package.name + "=*=*cuda*"))}};
  if (name == "tensorflow") return replace("'tensorflow[and-cuda]'");
  if (name == "jax")
    return {"add JAX's CUDA plugin",
            {pip(c, "install", "--upgrade 'jax[cuda12]'")
                 .with_side_effect("this moves jax and jaxlib to their newest release")}};
  if (name == "onnxruntime") return replace("onnxruntime-gpu");
  if (name == "spconv" && Version(package.version) >= Version("2")) {
    return replace(major_part == 11 || (release != nullptr && release->version < Version("12"))
                       ? "spconv-cu118"
                       : "spconv-cu120");
  }
  auto fix = rebuild(c, package);
  fix.commands.insert(fix.commands.begin(), export_step("FORCE_CUDA", "1"));
  fix.summary += "; a build that sees no GPU leaves CUDA out";
  return fix;
}

void check_silent_cpu_build(const Case& c, Report& report) {
  const auto& force = c.goal.force_cuda;
  if (force.empty() || !c.gpus.empty() || !c.machine.value_of(force).empty()) return;
  report.add(
      Severity::warning, "with no GPU visible, " + c.goal.title + " builds itself without CUDA",
      {"its setup.py asks torch.cuda.is_available()"},
      {"insist on CUDA",
       {force.starts_with('-') ? "python setup.py install " + force : export_step(force, "1")}});
}

}  // namespace

void check_framework_cpu_only(const Case& c, Report& report) {
  for (const auto& failure : c.load_failures) {
    if (failure.kind != LoadFailure::Kind::cpu_torch || c.torch == nullptr) continue;
    report.add(Severity::error,
               fmt::format("{} needs torch's CUDA libraries, and this torch has none",
                           package_text(*failure.package)),
               {failure.text(), c.torch->path + "/version.py names no CUDA"}, install_torch(c),
               "torch");
  }
  const bool has_cuda_torch = c.torch != nullptr && c.torch->uses_cuda();
  for (const auto& package : c.machine.packages) {
    const auto& name = package.framework;
    if (name.empty() || package.is_hidden || package.accelerator.empty() ||
        package.accelerator == "cuda")
      continue;
    const bool is_needed = name == "torch" && c.builds_with_torch();
    const bool follows_torch = name.starts_with("torch") || name == "minkowskiengine";
    const bool is_secondary = name == "cumm" || name == "torchaudio" ||
                              (follows_torch && name != "torch" && !has_cuda_torch);
    if (is_secondary || (c.machine.gpus.empty() && !is_needed)) continue;
    // These mostly arrive as some other package's dependency, and are meant for the CPU.
    const bool is_incidental =
        (name == "onnxruntime" || name == "jax") && any(c.machine.packages, &Package::uses_cuda);
    const auto kind = package.accelerator == "cpu" ? "CPU-only" : package.accelerator;
    report.add(is_incidental ? Severity::note : error_if(is_needed),
               fmt::format("{} is a {} build, and will not use {}", package_text(package), kind,
                           is_needed ? "CUDA" : "the GPU"),
               {package.path + " was built without CUDA"}, install_cuda_build(c, package), name);
  }
  if (has_cuda_torch) check_silent_cpu_build(c, report);
}

}  // namespace cudamedic
