#include "fleet/stack_facts.hpp"

#include "catalog/library_names.hpp"
#include "diagnose/diagnose.hpp"

namespace cudamedic::fleet {
namespace {

struct FactList {
  const Machine& machine;
  const Catalog& catalog;
  std::string layer;  // Of the facts that are being added.
  std::vector<StackFact> facts;

  std::vector<StackFact> gather() && {
    add_gpus();
    add_driver();
    add_toolkits();
    add_libraries();
    add_packages();
    add_system();
    return std::move(facts);
  }

  void detail(const std::string& name, const std::string& value) {
    if (!value.empty()) facts.push_back({layer, name, value});
  }
  void version(const std::string& name, const std::string& value) {
    if (!value.empty()) facts.push_back({layer, name, value, true});
  }

  // A sorted list of the distinct items; with `counts`, each has its number of repeats.
  static std::string tally(Strings items, bool counts) {
    std::ranges::sort(items);
    Strings distinct;
    for (const auto& item : items) {
      const auto count = counts ? std::ranges::count(items, item) : 1;
      add_once(distinct, count > 1 ? fmt::format("{} x {}", count, item) : item);
    }
    return join(distinct, ", ");
  }

  void add_gpus() {
    layer = "GPU";
    Strings models;
    for (const auto& gpu : machine.gpus) models.push_back(gpu.sm == 0 ? gpu.name : gpu_text(gpu));
    version("GPUs", tally(models, true));
    if (!models.empty()) detail("visible GPUs", std::to_string(machine.visible_gpus().size()));
    Strings barred;
    for (const auto& node : machine.kernel.nodes) {
      if (!node.is_usable) barred.push_back(node.path);
    }
    detail("barred devices",
           machine.context.device_bar.empty() ? join(barred, " ") : machine.context.device_bar);
  }

  void add_driver() {
    layer = "Driver";
    const auto& driver = machine.driver;
    version("driver", driver.kernel_version.text());
    version("driver's libraries", driver.library_version.text());
    if (const auto& jetson = machine.platform.jetson) version("L4T", jetson->l4t.text());
    version("fabric manager", machine.kernel.fabric_manager.version.text());
    detail("module flavour", driver.flavour);
    if (driver.cuda) detail("libcuda.so.1", driver.cuda->real_path);
  }

  void add_toolkits() {
    layer = "Toolkit";
    if (const auto* active = machine.active_toolkit()) {
      version("active CUDA", active->version.text());
      detail("its folder", active->path);
    }
    Strings versions;
    for (const auto& toolkit : machine.toolkits) versions.push_back(toolkit.version.text());
    version("CUDA toolkits", tally(versions, false));
    if (const auto* build = machine.build(BuildSystem::torch_extension);
        build != nullptr && build->compiler.version.known())
      version("host compiler", fmt::format("{} {}", build->compiler.kind, build->compiler.version));
  }

  void add_libraries() {
    layer = "Libraries";
    for (const auto& component : catalog.components()) {
      Strings versions;
      Strings active;
      Strings paths;
      for (const auto& library : machine.libraries) {
        if (library.name != component.name) continue;
        (library.is_active ? active : versions).push_back(fmt::format("{}", library.version()));
        if (library.is_active) paths.push_back(library.path);
      }
      version(component.title + " on the path", tally(active, false));
      detail(component.title + "'s file", tally(paths, false));
      version(component.title + " elsewhere", tally(versions, false));
    }
    for (const auto& package : machine.packages) {
      if (!package.framework.empty() && !package.binaries.empty()) add_loaded(package);
    }
  }

  void add_loaded(const Package& package) {
    Strings seen;
    for (const auto& library : package.binaries[0].trace.libraries) {
      const auto* component = library_of_file(catalog, library.name);
      if (component == nullptr || component->is_driver() || library.is_optional ||
          has(seen, library.name))
        continue;
      seen.push_back(library.name);
      detail(fmt::format("{} in {}", library.name, package.name),
             library.loads() ? library.real_path : kNotFound);
    }
  }

  void add_packages() {
    layer = "Frameworks";
    if (const auto& python = machine.python) {
      version("Python", python->version.text());
      detail("interpreter", python->path);
    }
    for (const auto& package : machine.packages) {
      if (package.is_hidden) continue;
      const bool is_extension =
          matches_any(package.framework, {"", "spconv", "cumm", "minkowskiengine"});
      layer = is_extension ? "Extensions" : "Frameworks";
      if (package.framework.empty() && package.binaries.empty()) layer = "Packages";
      auto text = package.version.empty() ? "installed" : package.version;
      if (package.cuda.known() && !package.accelerator.empty())
        text += fmt::format(" (CUDA {})", package.cuda);
      if (package.accelerator == "cpu") text += " (CPU only)";
      version(package.name, text);
    }
  }

  void add_system() {
    layer = "System";
    const auto& platform = machine.platform;
    version("system", std::string(trim(platform.distribution + " " + platform.release)));
    version("kernel", platform.kernel);
    version("architecture", platform.architecture);
    version("glibc", platform.glibc.text());
    detail("container", platform.container);
    if (platform.secure_boot) detail("Secure Boot", *platform.secure_boot ? "on" : "off");
    layer = "Environment";
    detail("user", machine.context.user);
    for (const auto& variable : machine.variables) {
      if (!matches_any(variable.name, {"SHELL", "ZDOTDIR", "SLURM_JOB_ID"}))
        detail(variable.name, variable.value.empty() ? "(empty)" : variable.value);
    }
  }
};

}  // namespace

Examined examine(const Machine& machine, const Goal& goal, const Catalog& catalog) {
  return examine(machine, diagnose::diagnose(machine, goal, catalog), catalog);
}

Examined examine(const Machine& machine, std::vector<Finding> findings, const Catalog& catalog) {
  Examined stack{FactList{machine, catalog}.gather(), std::move(findings)};
  for (const auto& finding : stack.findings)
    stack.layers[finding.id] = catalog.traits(finding.id).layer;
  return stack;
}

}  // namespace cudamedic::fleet
