#include "records/json_values.hpp"
#include "util/escape.hpp"

namespace cudamedic::records {
namespace {

Json count_or_null(std::int64_t count) { return count == 0 ? Json() : Json(count); }

Json flag_or_null(const std::optional<bool>& flag) { return flag ? Json(*flag) : Json(); }

Json platform_json(const Platform& platform) {
  Json jetson;
  if (platform.jetson) {
    jetson = {{"model", or_null(platform.jetson->model)},
              {"l4t", or_null(platform.jetson->l4t)},
              {"jetpack", or_null(platform.jetson->jetpack)}};
  }
  return {{"distribution", or_null(platform.distribution)},
          {"release", or_null(platform.release)},
          {"name", or_null(platform.name)},
          {"kernel", or_null(platform.kernel)},
          {"architecture", platform.architecture},
          {"glibc", or_null(platform.glibc)},
          {"container", or_null(platform.container)},
          {"wsl", platform.is_wsl},
          {"jetson", jetson},
          {"secure_boot", flag_or_null(platform.secure_boot)},
          {"memory_bytes", count_or_null(platform.memory.value)},
          {"memory_limited_by", or_null(platform.memory.source)},
          {"cpus", count_or_null(platform.cpus.value)},
          {"cpus_limited_by", or_null(platform.cpus.source)},
          {"shared_memory_bytes", count_or_null(platform.shared_memory)}};
}

Json gpu_json(const Gpu& gpu) {
  return {{"name", gpu.name},
          {"compute_capability", or_null(capability_text(gpu.sm))},
          {"bus_id", or_null(gpu.bus_id)},
          {"device_id", or_null(gpu.device_id)},
          {"uuid", or_null(gpu.uuid)},
          {"bound_driver", or_null(gpu.bound_driver)},
          {"visible", gpu.is_visible()},
          {"suspended", gpu.is_suspended},
          {"assumed", gpu.is_assumed}};
}

Json driver_json(const Machine& machine) {
  const auto& driver = machine.driver;
  if (!machine.has_driver()) return {};
  return {{"kernel_version", or_null(driver.kernel_version)},
          {"library_version", or_null(driver.library_version)},
          {"library", driver.cuda ? Json(driver.cuda->real_path) : Json()},
          {"flavour", or_null(driver.flavour)},
          {"loaded", driver.is_loaded},
          {"assumed", driver.is_assumed}};
}

Json kernel_json(const KernelState& kernel) {
  const auto& fabric = kernel.fabric_manager;
  const auto module_json = [](const KernelModule& module) {
    return Json{{"name", module.name},
                {"kernel", module.kernel},
                {"path", module.path},
                {"signed", flag_or_null(module.is_signed)}};
  };
  const auto dkms_json = [](const DkmsBuild& build) {
    return Json{{"name", build.name},
                {"version", build.version},
                {"failed_kernel", or_null(build.failed_kernel)}};
  };
  const auto node_json = [](const DeviceNode& node) {
    return Json{{"path", node.path}, {"usable", node.is_usable}};
  };
  return {
      {"loaded_modules", kernel.loaded_modules},
      {"modules", array_of(kernel.modules, module_json)},
      {"dkms", array_of(kernel.dkms, dkms_json)},
      {"device_nodes", array_of(kernel.nodes, node_json)},
      {"switched_off_by", kernel.graphics_switch ? Json(kernel.graphics_switch->tool) : Json()},
      {"nvswitches", fabric.switches},
      {"fabric_manager", fabric.is_installed ? Json{{"version", or_null(fabric.version)},
                                                    {"running", flag_or_null(fabric.is_running)}}
                                             : Json()}};
}

Json owner_json(const Owner& owner) {
  return {{"manager", owner.manager}, {"package", or_null(owner.package)}};
}

Json toolkit_json(const Toolkit& toolkit) {
  return {{"path", toolkit.path},
          {"version", or_null(toolkit.version)},
          {"active", toolkit.is_active},
          {"layout", toolkit.layout},
          {"nvcc", or_null(toolkit.nvcc)},
          {"nvcc_version", or_null(toolkit.nvcc_version)},
          {"header_version", or_null(toolkit.header_version)},
          {"complete", toolkit.missing.empty()},
          {"missing", toolkit.missing},
          {"max_gcc", or_null(toolkit.max_gcc)},
          {"max_clang", or_null(toolkit.max_clang)},
          {"module", or_null(toolkit.module)},
          {"owner", owner_json(toolkit.owner)}};
}

Json library_json(const Library& library) {
  return {{"name", library.name},
          {"version", or_null(library.version())},
          {"path", library.path},
          {"active", library.is_active},
          {"via", or_null(library.via)},
          {"library_version", or_null(library.library_version)},
          {"header", or_null(library.header)},
          {"header_version", or_null(library.header_version)},
          {"readable", library.unreadable.empty()},
          {"owner", owner_json(library.owner)}};
}

Json compiler_json(const Compiler& compiler) {
  if (compiler.path.empty()) return {};
  return {{"kind", or_null(compiler.kind)},
          {"version", or_null(compiler.version)},
          {"path", compiler.path}};
}

Json python_json(const std::optional<Python>& python) {
  if (!python) return {};
  return {{"path", python->path},
          {"version", or_null(python->version)},
          {"kind", python->kind},
          {"prefix", python->prefix},
          {"search_path", python->search_path}};
}

Json package_json(const Package& package) {
  const auto binary_json = [](const Binary& binary) {
    return Json{{"path", binary.path}, {"gpu_code", gpu_code_json(binary.gpu_code)}};
  };
  return {{"name", package.name},
          {"version", package.version},
          {"cuda", or_null(package.cuda)},
          {"cudnn", or_null(package.cudnn)},
          {"accelerator", or_null(package.accelerator)},
          {"framework", or_null(package.framework)},
          {"path", package.path},
          {"installer", or_null(package.installer)},
          {"hidden", package.is_hidden},
          {"binaries", array_of(package.binaries, binary_json)}};
}

Json choice_json(const Choice& choice) {
  if (choice.path.empty()) return {};
  return {{"path", choice.path}, {"version", or_null(choice.version)}, {"via", choice.reason}};
}

Json build_json(const BuildPrediction& build) {
  return {{"system", build_system_name(build.system)},
          {"home", choice_json(build.home)},
          {"toolkit", or_null(build.toolkit)},
          {"has_nvcc", build.has_nvcc},
          {"compiler", compiler_json(build.compiler)},
          {"needs_cudnn", build.needs_cudnn},
          {"cudnn_header", choice_json(build.cudnn_header)},
          {"cudnn_library", choice_json(build.cudnn_library)}};
}

Json variable_json(const Variable& variable) {
  const auto origin_json = [](const Origin& origin) {
    return Json{{"value", origin.value}, {"file", origin.file}, {"line", origin.line}};
  };
  return {{"name", variable.name},
          {"value", variable.value},
          {"origins", array_of(variable.origins, origin_json)}};
}

Json context_json(const Context& context) {
  return {{"kind", context.kind.empty() ? "shell" : context.kind},
          {"name", or_null(context.name)},
          {"user", or_null(context.user)},
          {"basis", or_null(context.basis)},
          {"mapped", context.mapped}};
}

Json loaded_library_json(const LoadedLibrary& library) {
  const auto copy_json = [](const OtherCopy& copy) {
    return Json{{"path", copy.path},
                {"via", or_null(copy.via)},
                {"version", or_null(copy.version)},
                {"defect", or_null(copy.defect)}};
  };
  const auto place_json = [](const SearchPlace& place) {
    return Json{{"path", place.path}, {"via", place.via}};
  };
  return {{"name", library.name},
          {"path", or_null(library.path)},
          {"via", or_null(library.via)},
          {"real_path", or_null(library.real_path)},
          {"version", or_null(library.version)},
          {"needed_by", or_null(library.needed_by)},
          {"optional", library.is_optional || library.is_doubtful},
          {"defect", or_null(library.defect)},
          {"other_copies", array_of(library.others, copy_json)},
          {"searched", array_of(library.searched, place_json)}};
}

}  // namespace

Json store_json(const Store& store) {
  if (store.path.empty()) return {};
  const auto member_json = [&](const Part& part) {
    return Json{{"name", part.name},
                {"version", part.version.text()},
                {"source", part.source},
                {"path", store.folder_of(part)},
                {"size", part.size}};
  };
  const auto stack_json = [&](const Stack& stack) {
    return Json{{"name", stack.name},
                {"path", store.folder_of(stack)},
                {"cuda", stack.cuda.text()},
                {"default", stack.name == store.default_stack},
                {"parts", array_of(store.parts_of(stack), member_json)}};
  };
  return {{"path", store.path}, {"stacks", array_of(store.stacks, stack_json)}};
}

Json machine_json(const Machine& machine) {
  const auto tool_json = [](const BuildTool& tool) {
    return Json{{"name", tool.name}, {"path", tool.path}, {"version", or_null(tool.version)}};
  };
  return {{"hostname", machine.hostname},
          {"platform", platform_json(machine.platform)},
          {"gpus", array_of(machine.gpus, gpu_json)},
          {"driver", driver_json(machine)},
          {"kernel", kernel_json(machine.kernel)},
          {"toolkits", array_of(machine.toolkits, toolkit_json)},
          {"libraries", array_of(machine.libraries, library_json)},
          {"compilers", array_of(machine.compilers, compiler_json)},
          {"build_tools", array_of(machine.build_tools, tool_json)},
          {"python", python_json(machine.python)},
          {"packages", array_of(machine.packages, package_json)},
          {"builds", array_of(machine.builds, build_json)},
          {"variables", array_of(machine.variables, variable_json)},
          {"store", store_json(machine.store)},
          {"project", or_null(machine.project ? machine.project->path : "")},
          {"context", context_json(machine.context)}};
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json or_null(const Version& version) { return or_null(version.text()); }

Json gpu_code_json(const GpuCode& code) {
  return {{"cubin", code.cubin_names()}, {"ptx", code.ptx_names()}};
}

void add_trace_json(Json& object, const LoadTrace& trace) {
  object["libraries"] = Json::array();
  object["opened"] = Json::array();
  object["missing"] = Json::array();
  for (const auto& library : trace.libraries) {
    object[library.is_opened || library.is_deferred ? "opened" : "libraries"].push_back(
        loaded_library_json(library));
    if (library.fails()) object["missing"].push_back(loaded_library_json(library));
  }
  object["undefined"] = array_of(trace.undefined, [](const UndefinedSymbol& item) {
    return Json{{"symbol", item.symbol},
                {"needed_by", item.needed_by},
                {"version", or_null(item.version)},
                {"demangled", demangle(item.symbol)}};
  });
  object["missing_versions"] = array_of(trace.missing_versions, [](const MissingVersion& item) {
    return Json{
        {"version", item.version}, {"library", item.library}, {"needed_by", item.needed_by}};
  });
}

}  // namespace cudamedic::records
