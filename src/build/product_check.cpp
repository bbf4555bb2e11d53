#include "build/product_check.hpp"

#include "catalog/compatibility.hpp"
#include "catalog/library_names.hpp"
#include "diagnose/report.hpp"
#include "os/files.hpp"
#include "probe/survey.hpp"
#include "store/unpacker.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::build {
namespace {

Finding product_fault(const std::string& id, Sentence message, Sentences evidence,
                      const std::string& remedy) {
  return {id,
          diagnose::about_project("product"),
          Severity::error,
          std::move(message),
          std::move(evidence),
          {remedy}};
}

std::optional<Finding> load_fault(const TracedTarget& traced, const std::string& name,
                                  const Catalog& catalog, ProductCheck& check) {
  bool lacks_something = false;
  for (const auto& library : traced.trace.libraries) {
    check.uses_torch = check.uses_torch || is_torch_library(library.name);
    if (!library.fails()) continue;
    lacks_something = true;
    const auto* family = library_of_file(catalog, library.name);
    if (family != nullptr && family->is_driver()) {
      check.needs_driver = true;
    } else {
      check.missing_libraries.emplace(library.name, name);
    }
    // Its dependencies are not installed yet, and may bring anything but torch.
    if (is_torch_library(library.name))
      return product_fault(
          "library-not-found",
          {"{module} needs {library}, which this Python's torch lacks", name, library.name}, {},
          "install a torch with CUDA");
  }
  if (const auto& missing = traced.trace.missing_versions; !missing.empty()) {
    return product_fault(is_runtime_library(file_name(missing[0].library)) ? "libstdcxx-too-old"
                                                                           : "library-shadowed",
                         {"{module} needs {version}", name, missing[0].version},
                         {{"{library} lacks it", missing[0].library}},
                         "build with an older compiler, or update that library");
  }
  const auto* undefined = first_where(traced.trace.undefined, [&](const UndefinedSymbol& item) {
    return file_name(item.needed_by) == file_name(traced.path) &&
           (!lacks_something || is_torch_symbol(item.symbol));
  });
  if (undefined == nullptr) return std::nullopt;
  return product_fault(
      "extension-abi-mismatch", {"{module} would not load", name},
      {{"it needs `{symbol}`, which nothing defines", demangle(undefined->symbol)}},
      is_torch_symbol(undefined->symbol) ? "it has to be built against the installed torch"
                                         : "its build leaves out a source file or a library");
}

// Adds what one compiled file holds, and what it lacks.
void add_traced(const TracedTarget& traced, const std::string& name, const Catalog& catalog,
                ProductCheck& check) {
  append(check.gpu_code.cubin, traced.gpu_code.cubin);
  append(check.gpu_code.ptx, traced.gpu_code.ptx);
  // Any other library is loaded by a module, with what it needs.
  if (traced.interpreter.empty()) return;
  if (auto fault = load_fault(traced, name, catalog, check); !check.fault)
    check.fault = std::move(fault);
}

// A wheel's NAME.data/platlib and purelib are installed into site-packages, and the rest elsewhere.
std::string place_in_site(const std::string& path_in_wheel) {
  if (!before(path_in_wheel, "/").ends_with(".data")) return path_in_wheel;
  const auto inner = after(path_in_wheel, "/");
  return matches_any(inner, {"platlib/*", "purelib/*"}) ? std::string(after(inner, "/")) : "";
}

// find_packages() also takes in folders that only work as parts of their project.
bool is_for_importing(const std::string& package) {
  auto reader = os::live_reader();
  const auto files = reader.glob(package, "*.py");
  return !matches_any(file_name(package),
                      {"test*", "example*", "doc*", "bench*", "tools", "scripts"}) &&
         !any(files, [&](const std::string& file) {
           return contains("\n" + reader.text(file), "\nfrom ..");
         });
}

}  // namespace

std::optional<Finding> code_fault(const GpuCode& code, const Machine& machine,
                                  const Catalog& catalog) {
  const auto ptx = driver_ptx(catalog, machine.driver.effective_version());
  for (const auto* gpu : machine.visible_gpus()) {
    const auto fit = gpu->sm == 0 ? CodeFit::machine_code : code_fit(catalog, code, gpu->sm, ptx);
    if (fit != CodeFit::none && fit != CodeFit::ptx_too_new) continue;
    return product_fault(fit == CodeFit::none ? "arch-not-in-binary" : "ptx-too-new",
                         {"it holds no code that runs on {gpu}", gpu_text(*gpu)},
                         {{"it has {targets}", join(code.names(), " ")}},
                         "see whether TORCH_CUDA_ARCH_LIST, or the package's own build files, name "
                         "other architectures");
  }
  return std::nullopt;
}

Result<ProductCheck> check_product(const std::string& path, const std::string& work,
                                   bool needs_gpu_code, const Machine& machine,
                                   const os::Environment& environment, const Catalog& catalog) {
  const bool is_folder = os::folder_exists(path);
  // The name tells the survey that these are a Python's packages.
  const auto site = is_folder ? path : work + "/site-packages";
  TRY(is_folder ? Result<void>() : store::unpack_tree(path, store::kPlainTree, site));
  auto with_product = environment;
  with_product.assign("PYTHONPATH",
                      std::string(trim(site + ":" + environment.get("PYTHONPATH"), ":")));
  const bool is_wheel = path.ends_with(".whl");
  ProductCheck check;
  for (const auto& file : os::files_below(site)) {
    if (file.ends_with(".dist-info/METADATA")) check.metadata = os::live_reader().text(file);
    if (is_wheel && matches(file, "*/__init__.py") && parent_path(parent_path(file)) == site &&
        is_for_importing(parent_path(file)))
      check.modules.insert(check.modules.begin(), file_name(parent_path(file)));
    // CMake's own test programs hold GPU code too, and a static library cannot be traced.
    const bool is_product =
        is_folder && !contains(file, "/CMakeFiles/") && access(file.c_str(), X_OK) == 0;
    needs_gpu_code = needs_gpu_code && !(is_folder && file.ends_with(".a"));
    if (!is_product && !matches_any(file_name(file), {"*.so", "*.so.[0-9]*"})) continue;
    auto reader = os::live_reader();
    const auto traced = probe::trace_target(reader, with_product, catalog, file,
                                            is_wheel ? machine.python->path : "");
    if (!traced) continue;
    const auto relative = file.substr(site.size() + 1);
    add_traced(*traced, relative, catalog, check);
    if (is_wheel && !place_in_site(relative).empty())
      check.files.push_back(place_in_site(relative));
    if (!traced->interpreter.empty() &&
        contains(os::live_reader().text(file, 1U << 22U),
                 "PyInit_" + std::string(before(file_name(file), "."))))
      check.modules.push_back(replace_all(before(relative, "."), "/", "."));
  }
  if (!check.fault && !check.gpu_code.empty())
    check.fault = code_fault(check.gpu_code, machine, catalog);
  if (!check.fault && check.gpu_code.empty() && needs_gpu_code) {
    check.fault = product_fault("framework-cpu-only", "it was built without CUDA",
                                {"none of its libraries holds GPU code"},
                                "look in its build files for the variable or the option that "
                                "forces CUDA, and pass that; --force takes it as it is");
  }
  if (!is_folder) std::ignore = os::remove_tree(site);
  return check;
}

ProductCheck check_files(const Strings& files, const Machine& machine,
                         const os::Environment& environment, const Catalog& catalog) {
  ProductCheck check;
  auto reader = os::live_reader();
  for (const auto& file : files) {
    const auto traced =
        probe::trace_target(reader, environment, catalog, file, machine.python->path);
    if (traced) {
      add_traced(*traced, file_name(file), catalog, check);
    } else if (!check.fault) {
      check.fault = product_fault("library-not-found",
                                  {"{module} is {state}", file_name(file),
                                   std::string(os::path_exists(file) ? "damaged" : "gone")},
                                  {{"{reason}", traced.error().message}}, "build it again");
    }
  }
  return check;
}

bool shows_missing_gpu(std::string_view output) {
  return matches_any(lower_case(output),
                     {"*no nvidia driver*", "*no cuda gpus*", "*unknown compute capability*",
                      "*libcuda.so.1*", "*no cuda-capable*"});
}

}  // namespace cudamedic::build
