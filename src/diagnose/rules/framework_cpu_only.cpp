#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {
namespace {

Remedy get_cuda_build(const Case& c, const Package& package) {
  if (const auto* component = c.catalog.component(package.framework); component->is_program())
    return another_build(c, package);
  // spconv 1 and the like have no published builds.
  const bool is_published =
      is_framework(c.catalog, package.framework) &&
      (package.framework.starts_with("torch") || !any(package.binaries, &Binary::uses_torch)) &&
      !(package.framework == "spconv" && Version(package.version) < Version("2"));
  if (is_published) return meet(cuda_build_of(package.framework));
  auto remedy = packaging::rebuild(c.machine, package);
  remedy.commands.insert(remedy.commands.begin(), packaging::export_line("FORCE_CUDA", "1"));
  remedy.summary += "; a build that sees no GPU leaves CUDA out";
  return remedy;
}

void check_silent_cpu_build(const Case& c, Report& report) {
  const auto& force = c.goal.force_cuda;
  if (force.empty() || !c.gpus.empty() || !c.machine.value_of(force).empty()) return;
  report.add(about_project(c.goal.name), Severity::warning,
             {"with no GPU visible, {goal} builds itself without CUDA", c.goal.title},
             {"its setup.py asks torch.cuda.is_available()"},
             {"force a CUDA build",
              {force.starts_with('-') ? "python setup.py install " + force
                                      : packaging::export_line(force, "1")}});
}

Remedy cuda_build_of_executable(const Case& c, const Package& package) {
  if (!packaging::is_condas(c.machine, package))
    return {
        "get its build for CUDA, and keep the libraries that come with that beside it; or compile "
        "it with CUDA turned on"};
  if (package.cuda.known()) return packaging::reinstall(c.machine, package);
  return {"install its CUDA build, if conda-forge has one",
          packaging::installer_lines(c.machine,
                                     {{Action::Kind::conda_install, {package.name + "=*=*cuda*"}}},
                                     "this replaces " + package_text(package))};
}

// A program that is no build of a known framework, and in which no CUDA code was found.
void check_program(const Case& c, Report& report, const Program& program) {
  const auto& packages = c.machine.packages;
  const auto* executable = first_where(packages, &Package::is_executable);
  const bool is_python = program.kind == Program::Kind::script ||
                         program.kind == Program::Kind::module ||
                         (program.kind == Program::Kind::environment && program.has_ended);
  if (any(packages, &Package::uses_cuda) || !report.findings().empty() ||
      program.uses_gpu == true || (executable == nullptr && !is_python) ||
      !program.missing_imports.empty() || program.has_loaded_driver ||
      program.kind == Program::Kind::launcher)
    return;
  auto severity = error_if(program.is_named);
  if (c.machine.gpus.empty() && !program.is_named) return;
  if (!program.other_routes.empty()) severity = Severity::note;
  if (executable == nullptr)
    return report.add({Subject::Kind::package, program.name}, severity,
                      {"nothing that {program} imports holds CUDA code", file_name(program.name)},
                      {program.imports.empty()
                           ? "it imports no installed package"
                           : Sentence("it imports {packages}", join_as_prose(program.imports))},
                      {"if one of its packages has a build for CUDA, install that in its place"});
  report.add(about(*executable), severity,
             {"{program} {}", package_text(*executable),
              executable->cuda.known() ? "lacks its CUDA back end" : "is a CPU-only build"},
             {{"neither {path} nor its libraries hold, link or name CUDA", executable->path},
              {"no plug-in for CUDA is in {folders}", join_as_prose(program.plugin_folders)}},
             cuda_build_of_executable(c, *executable));
}

}  // namespace

void check_framework_cpu_only(const Case& c, Report& report) {
  for (const auto& failure : c.load_failures) {
    if (failure.kind != LoadFailure::Kind::cpu_torch || c.torch == nullptr) continue;
    report.add(about(*failure.package), Severity::error,
               {"{package} needs torch's CUDA libraries, and this torch has none",
                package_text(*failure.package)},
               {failure.sentence(), {"{path}/version.py names no CUDA", c.torch->path}},
               meet(cuda_build_of("torch")), "torch");
  }
  const bool has_cuda_torch = c.torch != nullptr && c.torch->uses_cuda();
  for (const auto& package : c.machine.packages) {
    const auto* component = c.catalog.component(package.framework);
    if (component == nullptr || package.is_hidden || package.accelerator.empty() ||
        package.accelerator == "cuda")
      continue;
    const bool is_for_build = &package == c.torch && c.builds_with_torch();
    const bool is_needed = is_for_build || (c.machine.has_named_program() &&
                                            !any(c.machine.packages, &Package::uses_cuda));
    const bool is_secondary = component->cpu_build == Component::CpuBuild::harmless ||
                              (component->follows == "torch" && !has_cuda_torch);
    if (is_secondary || (c.machine.gpus.empty() && !is_needed)) continue;
    // Some CPU builds are usually installed as a dependency, and are meant for the CPU.
    const bool is_incidental = component->cpu_build == Component::CpuBuild::common &&
                               any(c.machine.packages, &Package::uses_cuda);
    report.add(about(package), is_incidental ? Severity::note : error_if(is_needed),
               {"{package} is a {build} build, and will not use {}", package_text(package),
                package.accelerator == "cpu" ? "CPU-only" : package.accelerator,
                is_for_build ? "CUDA" : "the GPU"},
               {{"{path} was built without CUDA", package.path}}, get_cuda_build(c, package),
               package.framework);
  }
  if (c.machine.program) check_program(c, report, *c.machine.program);
  if (has_cuda_torch) check_silent_cpu_build(c, report);
}

}  // namespace cudamedic::diagnose
