#include "output/machine_text.hpp"

#include "catalog/compatibility.hpp"
#include "output/changes_text.hpp"
#include "resolve/driver_origin.hpp"

namespace cudamedic::output {
namespace {

constexpr std::size_t kLabelWidth = 10;

void section(Terminal& out, std::string_view label, const Strings& rows) {
  out.rows(label, rows, kLabelWidth, Tone::strong);
}

// "text (a, b)", leaving out the remarks that are empty.
std::string remarked(const std::string& text, Strings remarks) {
  std::erase(remarks, "");
  return remarks.empty() ? text : text + " (" + join(remarks, ", ") + ")";
}

std::string when(bool condition, const std::string& text) { return condition ? text : ""; }

std::string owner_text(const Owner& owner) {
  if (owner.manager == "nobody") return "no package";
  return owner.package.empty() ? owner.manager : owner.manager + " " + owner.package;
}

std::string driver_text(const Machine& machine, const Catalog& catalog) {
  const auto& driver = machine.driver;
  if (const auto& jetson = machine.platform.jetson)
    return remarked(jetson->jetpack.empty() ? "JetPack" : "JetPack " + jetson->jetpack,
                    {fmt::format("L4T {}", jetson->l4t)});
  if (!machine.has_driver()) return "no driver";
  const auto version = driver.version();
  const auto* release = release_of_driver(catalog, driver.effective_version());
  return remarked(version.known() ? "driver " + version.text() : "driver of unknown version",
                  {release == nullptr ? "" : "up to CUDA " + release->version.text(),
                   when(!driver.is_loaded, "not loaded"),
                   when(driver.library_version.differs(version, 3),
                        "libraries " + driver.library_version.text())});
}

std::string gpu_row(const Gpu& gpu, bool is_detailed) {
  return remarked(
      gpu.name,
      {when(gpu.sm != 0, fmt::format("sm_{}", gpu.sm)), when(is_detailed, gpu.bus_id),
       when(gpu.bound_driver != "nvidia", gpu.bound_driver),
       when(is_detailed && gpu.is_suspended, "asleep"), when(!gpu.is_visible(), "hidden")});
}

Strings gpu_summary(const Machine& machine, const Catalog& catalog) {
  Strings rows;
  for (const auto& gpu : machine.gpus) add_once(rows, gpu_row(gpu, false));
  for (auto& row : rows) {
    const auto count = std::ranges::count_if(
        machine.gpus, [&](const Gpu& gpu) { return gpu_row(gpu, false) == row; });
    if (count > 1) row = fmt::format("{} x {}", count, row);
  }
  if (rows.empty()) rows.emplace_back("none");
  rows.back() += ", " + driver_text(machine, catalog);
  return rows;
}

Strings toolkit_rows(const Machine& machine, bool is_detailed) {
  Strings rows;
  const auto* build = machine.build(BuildSystem::torch_extension);
  for (const auto& toolkit : machine.toolkits) {
    if (!is_detailed && toolkit.layout == "wheel" && !toolkit.can_build()) continue;
    const auto source =
        build != nullptr && build->toolkit == toolkit.path ? build->home.reason : "PATH";
    std::string gaps = when(toolkit.nvcc.empty(), "runtime only");
    if (is_detailed && gaps.empty())
      gaps = toolkit.missing.empty() ? when(!machine.context.is_log(), "complete")
                                     : "lacks " + join(toolkit.missing, " ");
    rows.push_back(
        remarked(fmt::format("{} {}", toolkit.version, toolkit.path),
                 {when(toolkit.is_active && !machine.context.is_log(),
                       source == "default" ? "active, by default" : "active, from " + source),
                  gaps, when(!toolkit.module.empty(), "module " + toolkit.module),
                  when(is_detailed, owner_text(toolkit.owner))}));
  }
  return rows.empty() ? Strings{"none"} : rows;
}

void render_libraries(Terminal& out, const Machine& machine, const Catalog& catalog,
                      bool is_detailed) {
  for (const auto& component : catalog.components()) {
    Strings rows;
    for (const auto& library : machine.libraries) {
      if (library.name != component.name || (!is_detailed && contains(library.path, "-packages/")))
        continue;
      const auto header =
          library.header.empty() ? "no header" : fmt::format("header {}", library.header_version);
      rows.push_back(
          remarked(fmt::format("{} {}", library.version(), library.path),
                   {when(library.is_active, is_detailed ? "active, from " + library.via : "active"),
                    when(is_detailed, header), when(!library.unreadable.empty(), "unreadable"),
                    when(is_detailed, owner_text(library.owner))}));
    }
    section(out, component.title, rows);
  }
}

std::string package_row(const Package& package) {
  const bool is_other = !package.accelerator.empty() && package.accelerator != "cuda";
  return remarked(
      package_text(package),
      {when(package.cuda.known() && !package.accelerator.empty(), "CUDA " + package.cuda.text()),
       when(package.cudnn.known(), "cuDNN " + package.cudnn.text()),
       when(is_other, package.accelerator == "cpu" ? "CPU only" : package.accelerator),
       when(package.is_hidden, "hidden")});
}

Strings package_rows(const Machine& machine, bool is_lua, bool is_detailed) {
  Strings rows;
  for (const auto& package : machine.packages) {
    const bool is_main = !package.is_hidden && !package.is_dependency &&
                         (!package.framework.empty() || !package.binaries.empty());
    if (!package.is_executable && (package.installer == "luarocks") == is_lua &&
        (is_detailed || is_main))
      rows.push_back(package_row(package));
  }
  return rows;
}

Strings platform_rows(const Platform& platform, bool is_detailed) {
  const auto limited = [](const Limit& limit) {
    return when(limit.source != "installed", limit.source);
  };
  Strings rows = {remarked(
      platform.name.empty() ? "Linux" : platform.name,
      {platform.architecture,
       when(is_detailed && !platform.kernel.empty(), "kernel " + platform.kernel),
       when(platform.glibc.known(), "glibc " + platform.glibc.text()),
       when(!platform.container.empty(), "in " + platform.container), when(platform.is_wsl, "WSL2"),
       when(platform.secure_boot.value_or(false), "Secure Boot on")})};
  const bool is_limited = !(limited(platform.memory) + limited(platform.cpus)).empty();
  if (platform.memory.value != 0 && platform.cpus.value != 0 && (is_detailed || is_limited)) {
    rows.push_back(
        remarked(size_text(platform.memory.value) + " of memory", {limited(platform.memory)}) +
        ", " + remarked(fmt::format("{} CPUs", platform.cpus.value), {limited(platform.cpus)}));
  }
  return rows;
}

// Empty when it is unknown.
std::string origin_text(const Machine& machine, const Catalog& catalog) {
  constexpr std::array kSources = {"", "the distribution's packages", "NVIDIA's repository",
                                   "negativo17's packages", "NVIDIA's .run file"};
  constexpr std::array kModules = {"", "DKMS", "akmods", "prebuilt modules"};
  if (!machine.driver.manager.empty()) return "from " + machine.driver.manager;
  const auto origin = resolve::driver_origin(machine, catalog);
  if (origin.is_from(resolve::DriverOrigin::Source::unknown)) return "";
  const bool is_rpm_fusion = machine.platform.family == "rhel" &&
                             origin.is_from(resolve::DriverOrigin::Source::distribution);
  return remarked(
      std::string("from ") +
          (is_rpm_fusion ? "RPM Fusion" : kSources.at(static_cast<std::size_t>(origin.source))),
      {kModules.at(static_cast<std::size_t>(origin.module))});
}

Strings driver_rows(const Machine& machine, const Catalog& catalog) {
  const auto& kernel = machine.kernel;
  Strings rows = {driver_text(machine, catalog) +
                  when(!machine.driver.flavour.empty(), ", " + machine.driver.flavour + " module")};
  if (const auto& cuda = machine.driver.cuda)
    rows.push_back(remarked(cuda->real_path, {"from " + cuda->via}));
  if (const auto origin = origin_text(machine, catalog); !origin.empty()) rows.push_back(origin);
  if (!kernel.loaded_modules.empty())
    rows.push_back("loaded modules: " + join(kernel.loaded_modules, " "));
  for (const auto& build : kernel.dkms)
    rows.push_back(remarked("DKMS " + build.name + " " + build.version,
                            {when(!build.log.empty(), "failed for " + build.failed_kernel)}));
  Strings nodes;
  for (const auto& node : kernel.nodes)
    nodes.push_back(remarked(node.path, {when(!node.is_usable, "no access")}));
  if (!nodes.empty()) rows.push_back(join(nodes, " "));
  if (const auto& fabric = kernel.fabric_manager; fabric.switches > 0)
    rows.push_back(fmt::format("{} NVSwitches, fabric manager {}", fabric.switches,
                               fabric.is_running.value_or(false) ? "running" : "not seen running"));
  return rows;
}

// With `is_folded`, the build systems that choose alike share a row.
Strings build_rows(const Machine& machine, bool is_folded) {
  std::vector<std::pair<std::string, Strings>> choices;
  for (const auto& build : machine.builds) {
    auto text = build.has_nvcc
                    ? remarked(fmt::format("CUDA {}", build.home.version), {build.home.reason})
                    : "no nvcc";
    if (!build.compiler.path.empty())
      text += fmt::format(", {} {}", build.compiler.kind, build.compiler.version);
    if (build.needs_cudnn) {
      const bool is_found = !build.cudnn_header.path.empty() && !build.cudnn_library.path.empty();
      text += is_found ? fmt::format(", cuDNN {} with header {}", build.cudnn_library.version,
                                     build.cudnn_header.version)
                       : ", no cuDNN";
    }
    auto* same =
        is_folded ? find_by(choices, &decltype(choices)::value_type::first, text) : nullptr;
    if (same == nullptr) same = &choices.emplace_back(text, Strings());
    same->second.emplace_back(build_system_name(build.system));
  }
  Strings rows;
  rows.reserve(choices.size());
  for (const auto& [text, systems] : choices) rows.push_back(join(systems, ", ") + ": " + text);
  return rows;
}

Strings variable_rows(const Machine& machine, bool is_detailed) {
  Strings rows;
  for (const auto& variable : machine.variables) {
    Strings places;
    for (const auto& origin : variable.origins)
      add_once(places, fmt::format("{}:{}", origin.file, origin.line));
    if (variable.name != "PATH" && (is_detailed || variable.name != "SHELL"))
      rows.push_back(variable.name + "=" + variable.value +
                     when(!places.empty(), ", set at " + join_as_prose(places)));
  }
  return rows;
}

}  // namespace

void render_summary(Terminal& out, const Machine& machine, const Catalog& catalog) {
  render_context(out, machine.context);
  if (!machine.context.is_log() || !machine.gpus.empty())
    section(out, "GPU", gpu_summary(machine, catalog));
  if (!machine.has_named_program() && !(machine.context.is_log() && machine.toolkits.empty())) {
    section(out, "Toolkits", toolkit_rows(machine, false));
    render_libraries(out, machine, catalog, false);
  }
  if (const auto& project = machine.project)
    section(out, "Project", {project->path + ": " + join(project->needs, " ")});
  if (const auto* executable = first_where(machine.packages, &Package::is_executable))
    section(out, "Program", {executable->path + ": " + package_row(*executable)});
  if (machine.python && !machine.python->path.empty()) {
    auto rows = package_rows(machine, false, false);
    if (rows.empty()) rows.emplace_back("no CUDA packages");
    if (!machine.context.is_log()) rows[0] = machine.python->prefix + ": " + rows[0];
    section(out, "Python", rows);
  }
  section(out, "Lua", package_rows(machine, true, false));
  render_mapped(out, machine.context);
  // Many users take this difference for a fault, so explain it here.
  const auto* release = release_of_driver(catalog, machine.driver.effective_version());
  const auto* active = machine.active_toolkit();
  if (release != nullptr && active != nullptr && active->version < release->version &&
      !machine.driver.is_assumed && !machine.has_named_program()) {
    out.blank_line();
    const auto text = fmt::format(
        "nvidia-smi shows CUDA {} and nvcc {}. That difference is healthy: the first is only the "
        "newest that the driver can run.",
        release->version, active->version);
    out.paragraph("", text, 0);
  }
}

void render_inventory(Terminal& out, const Machine& machine, const Catalog& catalog) {
  render_context(out, machine.context);
  section(out, "System", platform_rows(machine.platform, out.is_verbose()));
  Strings gpus;
  for (const auto& gpu : machine.gpus) gpus.push_back(gpu_row(gpu, true));
  section(out, "GPU", gpus.empty() ? Strings{"none"} : gpus);
  section(out, "Driver", driver_rows(machine, catalog));
  section(out, "Toolkits", toolkit_rows(machine, out.is_verbose()));
  render_libraries(out, machine, catalog, out.is_verbose());
  Strings compilers;
  for (const auto& compiler : machine.compilers)
    compilers.push_back(fmt::format("{} {}{}", compiler.kind, compiler.version,
                                    when(out.is_verbose(), " " + compiler.path)));
  if (!out.is_verbose() && !compilers.empty()) compilers = {join(compilers, ", ")};
  section(out, "Compilers", compilers);
  render_stacks(out, machine.store, catalog);
  if (const auto& python = machine.python) {
    Strings rows = {remarked(fmt::format("{} {}", python->version, python->path), {python->kind})};
    for (const auto& entry : python->search_path) {
      if (out.is_verbose()) rows.push_back("searches " + entry);
    }
    section(out, "Python", rows);
  }
  section(out, "Packages", package_rows(machine, false, out.is_verbose()));
  section(out, "Lua", package_rows(machine, true, true));
  section(out, "Builds", build_rows(machine, !out.is_verbose()));
  section(out, "Variables", variable_rows(machine, out.is_verbose()));
  render_mapped(out, machine.context);
  if (out.is_verbose()) return;
  out.blank_line();
  out.row("More:", "add --verbose for wheels, dependencies, headers, owners and paths", 6,
          Tone::plain);
}

void render_unchecked(Terminal& out, const Machine& machine) {
  if (!machine.unchecked.empty()) out.blank_line();
  for (const auto& item : machine.unchecked)
    out.remark("unchecked: ", item.what + ": " + item.reason);
}

}  // namespace cudamedic::output
