// Readers for the names in a log: undefined symbols, changed APIs and status codes.

#include "catalog/library_names.hpp"
#include "diagnose/load_failures.hpp"
#include "explain/symptom.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::explain {
namespace {

constexpr std::string_view kRebuildCommand =
    "python -m pip install --force-reinstall --no-deps --no-build-isolation --no-cache-dir ";

// The folder below site-packages, which is the name that Python imports.
std::string importing_module(const std::string& importer) {
  const auto below = after(std::string_view(importer), "-packages/");
  return std::string(below.substr(0, below.find_first_of("/.-")));
}

Remedy rebuild_extension() {
  return {
      "build the extension again in this environment, with no old build/ folder, or install its "
      "wheel for exactly this torch; in its source folder",
      {"mv build build.old",
       ShellLine(std::string(kRebuildCommand) + ".")
           .with_side_effect("this replaces the installed extension, and no other package")}};
}

void blame(Symptom& symptom, const std::string& cause, std::string message, Remedy remedy) {
  symptom.causes = {cause};
  symptom.message = std::move(message);
  symptom.remedy = std::move(remedy);
}

void blame_torch(Symptom& symptom, const std::string& module) {
  symptom.facts["owner"] = "torch";
  if (module == "torch") {
    symptom.causes = {"library-shadowed", "package-conflict"};
    symptom.message = "torch's own libraries come from two installations";
    symptom.remedy = {"take the other libtorch out of LD_LIBRARY_PATH", {"cudamedic trace torch"}};
  } else if (module == "torchvision" || module == "torchaudio" || module == "torchtext") {
    blame(symptom, "package-conflict", module + " is the build for another torch",
          {"install its release for the installed torch; this names the version and the index",
           {"cudamedic doctor"}});
  } else {
    const bool has_string = takes_string(symptom.fact("symbol"));
    blame(symptom, "extension-abi-mismatch",
          fmt::format("{} was built against another torch{}",
                      module.empty() ? "the extension" : module,
                      has_string ? ", or with the other C++ string ABI" : ""),
          rebuild_extension());
  }
}

void blame_component(Symptom& symptom, const Component& component, const std::string& module) {
  symptom.facts["owner"] = component.name;
  const auto importer = symptom.fact("importer");
  const auto trace =
      importer.starts_with('/') ? "cudamedic trace " + shell_word(importer) : "cudamedic doctor";
  blame(symptom, "library-shadowed",
        fmt::format("the copy of {} that loads is not the one that {} was built with",
                    component.title, importer.empty() ? "the program" : file_name(importer)),
        {"see which copy wins, and take its folder out of LD_LIBRARY_PATH", {trace}});
  symptom.separate = trace;
  if (component.is_driver()) {
    blame(symptom, "driver-too-old", "the program calls a function that this driver does not have",
          {"update the driver, or use a build for an older CUDA"});
  } else if (component.name == "cudnn" || component.name == "tensorrt") {
    symptom.causes = {component.name + "-version-mismatch"};
  } else if (component.name == "nccl") {
    // The wheels for CUDA 11 and 12 write the same file.
    symptom.causes.emplace_back("package-conflict");
  } else if (component.name == "cudart" && module != "torch" &&
             (!module.empty() || contains(importer, ".cpython-"))) {
    symptom.causes.insert(symptom.causes.begin(), "toolkit-framework-mismatch");
    symptom.remedy = {"build the extension again, with the toolkit that torch was built with"};
  }
}

}  // namespace

// The loader names the file that needs a symbol, never the library that should define it.
void read_undefined_symbol(Symptom& symptom, const Catalog& catalog) {
  const auto symbol = symptom.fact("symbol");
  const auto importer = symptom.fact("importer");
  const auto module = importing_module(importer);
  const auto readable = demangle(symbol);
  if (!module.empty()) symptom.facts["package"] = module;
  if (readable != symbol) {
    symptom.facts["demangled"] = readable;
    symptom.evidence.push_back("that symbol is " + readable);
  }
  const auto* component = library_of_file(catalog, symptom.fact("version"));
  if (component == nullptr) component = library_of_symbol(catalog, symbol);
  const bool is_module =
      matches_any(importer, {"*.cpython-*", "*.abi3.so", "*/torch_extensions/*"});
  if (matches_any(symbol,
                  {"cuInit", "cublasCreate_v2", "cudaMalloc", "__cudaRegisterLinkedBinary*"})) {
    blame(symptom, "not-environment",
          "every version has " + symbol + ", so a step is missing where this file was linked",
          {"link it with its library (-lcuda, -lcudart, -lcublas), and run nvcc -dlink on "
           "relocatable "
           "device code"});
  } else if (component != nullptr) {
    blame_component(symptom, *component, module);
  } else if (is_torch_symbol(symbol)) {
    blame_torch(symptom, module);
  } else if (matches_any(symbol,
                         {"_ZSt*", "_ZNSt*", "_ZNKSt*", "_ZT?St*", "_ZT?NSt*", "__cxa_*"})) {
    symptom.facts["owner"] = "libstdc++";
    blame(symptom, "libstdcxx-too-old",
          "the libstdc++ that loads is older than the compiler that built this file",
          {"load a newer libstdc++ (in a conda environment, update libstdcxx-ng), or build with an "
           "older compiler"});
  } else if (matches_any(symbol, {"Py*", "_Py*"}) && !importer.empty()) {
    symptom.facts["owner"] = "python";
    blame(symptom, "extension-abi-mismatch", "the module was built for another version of Python",
          {"install or build it again with this Python"});
  } else if (matches_any(readable, {"*tensorflow::*", "*tsl::*"})) {
    symptom.facts["owner"] = "tensorflow";
    blame(symptom, "extension-abi-mismatch",
          "the operator library was built against another TensorFlow, or with another C++ ABI",
          {"install its release for this TensorFlow, or build it with the flags that tf.sysconfig "
           "gives"});
  } else if (symbol.starts_with("_Z") && (is_module || is_in_wheel(importer))) {
    blame(symptom, "extension-abi-mismatch",
          "the extension lacks a piece of its own code: its objects are stale, or were built with "
          "other settings",
          rebuild_extension());
  } else {
    symptom.rank = Rank::unknown;
  }
}

bool read_changed_api(Symptom& symptom, const Catalog& catalog) {
  const auto name = symptom.fact("symbol");
  const auto last_part = name.substr(name.find_last_of(":.") + 1);
  const auto change_of = [&](const std::string& wanted) {
    return first_where(catalog.apis(),
                       [&](const ApiChange& item) { return matches_any(wanted, item.names); });
  };
  const auto* change = change_of(name);
  if (change == nullptr && last_part != name) change = change_of(last_part);
  if (change == nullptr) return false;
  const bool is_removed = !change->last.empty();
  const auto& component = change->component;
  symptom.facts["component"] = component;
  symptom.facts[is_removed ? "last_version" : "first_version"] =
      is_removed ? change->last : change->first;
  const auto* default_cause = is_removed ? "source-incompatible" : "toolkit-too-old";
  const auto cause = change->cause.empty() ? default_cause : change->cause;
  const auto release = component + " " + (is_removed ? change->last : change->first);
  if (is_removed) {
    const auto porting = change->instead.empty() ? "" : "; to port it, use " + change->instead;
    blame(symptom, cause,
          fmt::format("the source uses {}, and {} was the last to have it", name, release),
          {fmt::format("use a newer release of the source, or {} or older{}", release, porting)});
  } else {
    blame(symptom, cause, fmt::format("the source uses {}, which came with {}", name, release),
          {fmt::format("use {} or newer, or an older release of the source", release)});
  }
  return true;
}

std::string status_name(const Facts& facts, const Catalog& catalog) {
  for (const auto& [interface, names] : catalog.statuses()) {
    const auto code = facts.find(interface + "_code");
    if (code != facts.end() && names.contains(code->second)) return names.at(code->second);
  }
  return "";
}

}  // namespace cudamedic::explain
