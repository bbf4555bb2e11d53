// An undefined symbol, traced to its owner. The loader names the file that wants the symbol, never
// the one that lacks it.

#include <fmt/format.h>

#include "catalog/library_names.hpp"
#include "diagnose/load_failures.hpp"
#include "explain/readers.hpp"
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

void blame_torch(Symptom& symptom, const std::string& module) {
  symptom.facts["owner"] = "torch";
  if (module == "torch") {
    symptom.causes = {"library-shadowed", "package-conflict"};
    symptom.message = "torch's own libraries come from two installations";
    symptom.remedy = {"take the other libtorch out of LD_LIBRARY_PATH", {"cudamedic trace torch"}};
  } else if (module == "torchvision" || module == "torchaudio" || module == "torchtext") {
    symptom.causes = {"package-conflict"};
    symptom.message = module + " is the build for another torch";
    symptom.remedy = {
        "install its release for the installed torch; this names the version and the index",
        {"cudamedic doctor"}};
  } else {
    symptom.causes = {"extension-abi-mismatch"};
    const bool has_string = matches_any(symptom.fact("symbol"), {"*__cxx11*", "*RKSs*", "*ESs*"});
    symptom.message = fmt::format("{} was built against another torch{}",
                                  module.empty() ? "the extension" : module,
                                  has_string ? ", or with the other C++ string ABI" : "");
    symptom.remedy = rebuild_extension();
  }
}

void blame_family(Symptom& symptom, const Component& family, const std::string& module) {
  symptom.facts["owner"] = family.name;
  const auto importer = symptom.fact("importer");
  const auto trace =
      importer.starts_with('/') ? "cudamedic trace " + shell_word(importer) : "cudamedic doctor";
  symptom.causes = {"library-shadowed"};
  symptom.message =
      fmt::format("the copy of {} that loads is not the one that {} was built with", family.title,
                  importer.empty() ? "the program" : file_name(importer));
  symptom.remedy = {"see which copy wins, and take its folder out of LD_LIBRARY_PATH", {trace}};
  symptom.separate = trace;
  if (family.is_driver()) {
    symptom.causes = {"driver-too-old"};
    symptom.message = "the program calls a function that this driver does not have";
    symptom.remedy = {"update the driver, or use a build for an older CUDA"};
  } else if (family.name == "cudnn" || family.name == "tensorrt") {
    symptom.causes = {family.name + "-version-mismatch"};
  } else if (family.name == "nccl") {
    // The wheels for CUDA 11 and 12 write the same file.
    symptom.causes.emplace_back("package-conflict");
  } else if (family.name == "cudart" && module != "torch" &&
             (!module.empty() || contains(importer, ".cpython-"))) {
    symptom.causes.insert(symptom.causes.begin(), "toolkit-framework-mismatch");
    symptom.remedy = {"build the extension again, with the toolkit that torch was built with"};
  }
}

}  // namespace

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
  const auto* family = library_of_file(catalog, symptom.fact("version"));
  if (family == nullptr) family = library_of_symbol(catalog, symbol);
  const bool is_module =
      matches_any(importer, {"*.cpython-*", "*.abi3.so", "*/torch_extensions/*"});
  if (matches_any(symbol,
                  {"cuInit", "cublasCreate_v2", "cudaMalloc", "__cudaRegisterLinkedBinary*"})) {
    symptom.causes = {"not-environment"};
    symptom.message =
        "every version has " + symbol + ", so a step is missing where this file was linked";
    symptom.remedy = {
        "link it with its library (-lcuda, -lcudart, -lcublas), and run nvcc -dlink on relocatable "
        "device code"};
  } else if (family != nullptr) {
    blame_family(symptom, *family, module);
  } else if (is_torch_symbol(symbol)) {
    blame_torch(symptom, module);
  } else if (matches_any(symbol,
                         {"_ZSt*", "_ZNSt*", "_ZNKSt*", "_ZT?St*", "_ZT?NSt*", "__cxa_*"})) {
    symptom.facts["owner"] = "libstdc++";
    symptom.causes = {"libstdcxx-too-old"};
    symptom.message = "the libstdc++ that loads is older than the compiler that built this file";
    symptom.remedy = {
        "load a newer libstdc++ (in a conda environment, update libstdcxx-ng), or build with an "
        "older compiler"};
  } else if (matches_any(symbol, {"Py*", "_Py*"}) && !importer.empty()) {
    symptom.facts["owner"] = "python";
    symptom.causes = {"extension-abi-mismatch"};
    symptom.message = "the module was built for another version of Python";
    symptom.remedy = {"install or build it again with this Python"};
  } else if (matches_any(readable, {"*tensorflow::*", "*tsl::*"})) {
    symptom.facts["owner"] = "tensorflow";
    symptom.causes = {"extension-abi-mismatch"};
    symptom.message =
        "the operator library was built against another TensorFlow, or with another C++ ABI";
    symptom.remedy = {
        "install its release for this TensorFlow, or build it with the flags that tf.sysconfig "
        "gives"};
  } else if (symbol.starts_with("_Z") && (is_module || is_in_wheel(importer))) {
    symptom.causes = {"extension-abi-mismatch"};
    symptom.message =
        "the extension lacks a piece of its own code: its objects are stale, or were built with "
        "other settings";
    symptom.remedy = rebuild_extension();
  } else {
    symptom.rank = Rank::unknown;
  }
}

}  // namespace cudamedic::explain
