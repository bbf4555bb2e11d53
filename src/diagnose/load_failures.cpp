#include "diagnose/load_failures.hpp"

#include "catalog/library_names.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::diagnose {
namespace {

class FailureClassifier {
 public:
  using Kind = LoadFailure::Kind;

  FailureClassifier(const Machine& machine, const Catalog& catalog, const Package& package,
                    const Binary& binary)
      : machine_(machine), catalog_(catalog), package_(package), binary_(binary) {}

  std::vector<LoadFailure> run() {
    const auto& trace = binary_.trace;
    for (const auto& library : trace.libraries) {
      if (!library.loads()) sort_missing(library);
    }
    // The loader stops at a missing file, and never reaches the symbols.
    if (any(failures_, [](const auto& item) { return !item.library->is_deferred; }))
      return failures_;
    for (const auto& missing : trace.missing_versions) sort_version(missing);
    if (!trace.missing_versions.empty()) return failures_;
    for (const auto& undefined : trace.undefined) sort_symbol(undefined);
    // A build for another torch leaves all kinds of symbols undefined.
    if (any(failures_, [](const auto& item) { return item.kind == Kind::other_torch; }))
      std::erase_if(failures_, [](const auto& item) { return item.kind == Kind::stale_objects; });
    return failures_;
  }

 private:
  void add(Kind kind, const LoadedLibrary* library, const std::string& wanted,
           const std::string& needed_by) {
    if (any(failures_,
            [&](const auto& item) { return item.kind == kind && item.library == library; }))
      return;
    const auto* component = library == nullptr ? nullptr : library_of_file(catalog_, library->name);
    failures_.push_back({kind, &package_, &binary_, library, component, wanted, needed_by});
  }

  // An extension's trace leaves out what torch has already loaded.
  template <typename Test>
  [[nodiscard]] const LoadedLibrary* find_library(Test test) const {
    const auto is_it = [&](const auto& library) { return library.loads() && test(library); };
    const auto* own = first_where(binary_.trace.libraries, is_it);
    if (own != nullptr || !binary_.uses_torch || torch_ == nullptr || torch_->binaries.empty())
      return own;
    return first_where(torch_->binaries[0].trace.libraries, is_it);
  }

  void sort_missing(const LoadedLibrary& library) {
    const auto* component = library_of_file(catalog_, library.name);
    if (library.is_optional || (library.is_doubtful && component == nullptr) ||
        (component != nullptr && component->is_driver()))
      return;
    if (is_runtime_library(library.name) && !machine_.platform.has_c_library) {
      lacks_runtime_ = true;
      return;
    }
    lacks_other_ = true;
    if (is_torch_library(library.name) && &package_ != torch_ && !package_.is_executable) {
      auto kind = torch_ == nullptr ? Kind::missing_torch : Kind::other_torch;
      if (torch_ != nullptr && torch_->accelerator != "cuda" && contains(library.name, "cuda"))
        kind = Kind::cpu_torch;
      add(kind, &library, library.name, library.needed_by);
      return;
    }
    // Packages ship optional modules for codecs and the like that most machines lack.
    const bool is_vital = is_framework_ || (package_.is_executable && !library.is_deferred) ||
                          library_of_file(catalog_, file_name(library.needed_by)) != nullptr;
    const bool is_sure = machine_.platform.has_c_library || is_torch_library(library.name);
    if (component != nullptr || (is_vital && is_sure))
      add(Kind::missing_library, &library, library.name, library.needed_by);
  }

  void sort_version(const MissingVersion& missing) {
    const auto* library =
        find_library([&](const auto& item) { return item.path == missing.library; });
    if (matches_any(missing.version, {"GLIBC*", "CXXABI*", "GCC_*"})) {
      add(Kind::old_runtime, library, missing.version, missing.needed_by);
    } else if (library != nullptr &&
               (is_framework_ || library_of_file(catalog_, library->name) != nullptr)) {
      add(Kind::wrong_copy, library, missing.version, missing.needed_by);
    }
  }

  void sort_stack_symbol(const UndefinedSymbol& undefined, const Component& component) {
    const auto* library =
        find_library([&](const auto& item) { return item.name == undefined.library; });
    if (library == nullptr)
      library = find_library(
          [&](const auto& item) { return matches_any(before(item.name, ".so"), component.files); });
    if (library == nullptr || (lacks_other_ && undefined.library.empty())) return;
    add(component.is_driver() ? Kind::old_driver : Kind::wrong_copy, library, undefined.symbol,
        undefined.needed_by);
  }

  void sort_torch_symbol(const UndefinedSymbol& undefined) {
    if (torch_ == nullptr) {
      add(Kind::missing_torch, nullptr, undefined.symbol, undefined.needed_by);
      return;
    }
    // Another libtorch on the loader's path, such as the C++ download, mixes with torch's own.
    const auto* foreign = find_library([](const LoadedLibrary& item) {
      return is_torch_library(item.name) && item.via == via::kLibraryPath &&
             !contains(item.path, "/torch/lib/");
    });
    if (foreign != nullptr) {
      add(Kind::wrong_copy, foreign, undefined.symbol, undefined.needed_by);
    } else if (find_library([](const auto& item) { return is_torch_library(item.name); }) !=
               nullptr) {
      add(Kind::other_torch, nullptr, undefined.symbol, undefined.needed_by);
    }
  }

  void sort_symbol(const UndefinedSymbol& undefined) {
    const auto& symbol = undefined.symbol;
    if (matches_any(symbol, {"Py*", "_Py*", "lua*"})) return;
    const auto* component = library_of_file(catalog_, undefined.library);
    if (component == nullptr) component = library_of_symbol(catalog_, symbol);
    if (component != nullptr) {
      sort_stack_symbol(undefined, *component);
    } else if (is_torch_symbol(symbol) && !package_.is_executable) {
      sort_torch_symbol(undefined);
    } else if (!lacks_other_ && (is_framework_ || binary_.uses_torch)) {
      const bool may_be_runtime =
          !undefined.version.empty() || !matches(symbol, "_Z*[0-9][A-Za-z]*") ||
          matches_any(symbol, {"_Z*St[0-9]*", "_Z*__cxx*", "_Z*__gnu_cxx*"});
      if (may_be_runtime && (lacks_runtime_ || !machine_.platform.has_c_library)) return;
      add(Kind::stale_objects, nullptr, symbol, undefined.needed_by);
    }
  }

  const Machine& machine_;
  const Catalog& catalog_;
  const Package& package_;
  const Binary& binary_;
  const Package* torch_ = machine_.framework("torch");
  bool is_framework_ = any(catalog_.components(), [&](const Component& component) {
    return component.name == package_.framework && !component.loads.empty();
  });
  bool lacks_runtime_ = false;
  bool lacks_other_ = false;
  std::vector<LoadFailure> failures_;
};

}  // namespace

Sentence LoadFailure::sentence() const {
  return {"{path} needs {needed}", needed_by.empty() ? package->name : needed_by, demangle(wanted)};
}

std::vector<LoadFailure> find_load_failures(const Machine& machine, const Catalog& catalog) {
  std::vector<LoadFailure> failures;
  bool torch_lacks_library = false;
  for (const auto& package : machine.packages) {
    for (const auto& binary : package.binaries) {
      // A library that torch cannot find is not reported again for its extensions.
      if (package.is_hidden || (binary.uses_torch && torch_lacks_library)) continue;
      for (auto& failure : FailureClassifier(machine, catalog, package, binary).run()) {
        if (package.framework == "torch" && failure.kind == LoadFailure::Kind::missing_library &&
            !failure.library->is_deferred)
          torch_lacks_library = true;
        failures.push_back(std::move(failure));
      }
    }
  }
  return failures;
}

const OtherCopy* better_copy(const LoadedLibrary& library) {
  const OtherCopy* best = nullptr;
  for (const auto& other : library.others) {
    const bool is_own = is_in_wheel(other.path) || other.via == via::kRunpath;
    const bool is_worse = other.version < library.version || other.version == library.version;
    // A package's own wheel is cured by restoring it, since the system's may be for another CUDA.
    if (is_in_wheel(library.path) && !is_own && library.via != via::kLibraryPath) continue;
    if (!other.defect.empty() || (is_worse && library.version.size() > 1)) continue;
    if (best == nullptr || (is_own && !is_in_wheel(best->path)) || other.version > best->version)
      best = &other;
  }
  return best;
}

}  // namespace cudamedic::diagnose
