// The frameworks and compiled extensions among the distributions, and Lua Torch's CUDA rocks.

#include "catalog/library_names.hpp"
#include "probe/describe.hpp"
#include "probe/imports.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

bool provides_folder(const Distribution& distribution, const std::string& name) {
  return any(distribution.folders, [&](const auto& folder) { return file_name(folder) == name; });
}

// A source folder may hold builds for several Pythons, of which only one can be imported.
bool is_for_other_python(const std::string& path, const Version& python) {
  const Version tag(before(after(file_name(path), ".cpython-"), "-"));
  return tag.known() && python.known() && tag.text() != fmt::format("{}{}", python[0], python[1]);
}

// An optional module for codecs and the like may lack a library, and with it hundreds of
// symbols, which would make up most of a snapshot.
void drop_foreign_detail(const Catalog& catalog, LoadTrace& trace) {
  for (auto& library : trace.libraries) {
    const bool is_foreign = is_unrelated_library(catalog, library.name);
    if (!library.path.empty() || !(is_foreign || library.is_optional)) continue;
    library.searched.clear();
    if (is_foreign)
      std::erase_if(trace.undefined,
                    [&](const UndefinedSymbol& symbol) { return symbol.library == library.name; });
  }
}

// Describes one compiled module, loaded into a copy of `process`.
Binary describe_binary(SurveyState& survey, loader::Process process,
                       const loader::ObjectFile& object, const std::string& path,
                       const Strings& bundled) {
  import_extension(survey, process, path, bundled);
  Binary binary{.path = path,
                .uses_torch = uses_torch(object),
                .gpu_code = read_gpu_code(survey.reader, object),
                .trace = finished_trace(survey, process)};
  drop_foreign_detail(survey.catalog, binary.trace);
  for (const auto name : object.elf.needed) {
    if (survey.is_stack_library(name) || contains(name, "cuda")) binary.needs.emplace_back(name);
  }
  return binary;
}

// Sets the package's accelerator and CUDA version from what its binaries link.
void infer_build(const Catalog& catalog, Package& package) {
  for (const auto& binary : package.binaries) {
    // Only its version.py can say that torch is for the CPU.
    if (package.accelerator.empty() && package.framework != "torch") package.accelerator = "cpu";
    const bool is_cuda = !binary.gpu_code.empty() || !binary.needs.empty();
    if (is_cuda && package.framework != "torch") package.accelerator = "cuda";
    for (const auto& name : binary.needs)
      package.cuda = package.cuda.or_else(cuda_of_soname(catalog, name));
  }
}

class PackageScan {
 public:
  explicit PackageScan(SurveyState& survey) : survey_(survey), plain_(survey.interpreter()) {
    plain_.clear_trace();
  }

  void run() {
    for (const auto& framework : survey_.catalog.components()) {
      if (auto installed = find_framework(survey_, framework.name)) add_framework(*installed);
    }
    for (const auto& distribution : survey_.distributions) {
      if (!has(done_, &distribution)) add_other(distribution);
    }
  }

 private:
  void add_framework(InstalledFramework& installed) {
    const auto& framework = installed.framework;
    auto& package = installed.package;
    if (!framework.loads.empty()) {
      import_as_framework(installed);
    } else if (!framework.is_pure_python) {
      add_extensions(*installed.distribution, package, true);
    }
    infer_build(survey_.catalog, package);
    survey_.machine.packages.push_back(std::move(package));
    done_.push_back(installed.distribution);
    for (const auto& other : survey_.distributions) {
      const bool is_its_folder = other.version.empty() && provides_folder(other, framework.folder);
      if (has(done_, &other) ||
          !(is_its_folder || matches_any(other.name, framework.distributions)))
        continue;
      done_.push_back(&other);
      if (is_its_folder) continue;
      auto& rival = survey_.machine.packages.emplace_back(describe_distribution(survey_, other));
      rival.framework = framework.name;
      rival.path = join_path(other.site, framework.folder);
      rival.is_hidden = true;
    }
  }

  void import_as_framework(InstalledFramework& installed) {
    auto& package = installed.package;
    const bool is_torch = package.framework == "torch";
    // Of the builds without CUDA only torch is traced, because its extensions need it.
    if (package.accelerator != "cuda" && !is_torch) return;
    auto process = plain_;
    const auto file = import_framework(survey_, process, installed);
    package.binaries.push_back({.path = file.empty() ? package.path : file,
                                .gpu_code = framework_gpu_code(survey_, installed),
                                .trace = finished_trace(survey_, process)});
    if (!is_torch) return;
    process.clear_trace();
    with_torch_ = std::move(process);
  }

  void add_other(const Distribution& distribution) {
    const auto lists_it = [&](const Component& item) {
      return matches_any(distribution.name, item.listed);
    };
    const bool is_listed =
        any(survey_.catalog.components(), lists_it) && !distribution.version.empty();
    // These hold libraries and plug-ins that only their frameworks load.
    const bool is_library =
        is_listed || matches_any(distribution.name, {"nvidia", "tensorrt*", "jax*"});
    Package found;
    if (!is_library) add_extensions(distribution, found, false);
    if (!is_listed && found.binaries.empty()) return;
    auto package = describe_distribution(survey_, distribution);
    package.binaries = std::move(found.binaries);
    if (is_library) package.accelerator.clear();
    infer_build(survey_.catalog, package);
    package.is_hidden = has_named(survey_.machine.packages, package.name);
    survey_.machine.packages.push_back(std::move(package));
  }

  void add_extensions(const Distribution& distribution, Package& package, bool keeps_all) {
    for (const auto& path : distribution.shared_objects) {
      if (!path.ends_with(".so") || is_for_other_python(path, survey_.machine.python->version))
        continue;
      const bool was_open = survey_.files.is_open(path);
      const auto* object = survey_.files.probe(path).object;
      // Packages ship linker scripts and other platforms' files under such names too.
      if (object == nullptr && !file_name(path).starts_with("lib")) survey_.files.get(path);
      if (object == nullptr) continue;
      const bool needs_torch = uses_torch(*object);
      const auto is_cuda = [&](std::string_view name) { return survey_.is_stack_library(name); };
      const bool is_extension =
          is_python_module(*object, path) &&
          (keeps_all || any(object->elf.needed, is_cuda) || object->elf.section(".nv_fatbin"));
      if (needs_torch || is_extension) {
        const auto& process = needs_torch && with_torch_ ? *with_torch_ : plain_;
        package.binaries.push_back(
            describe_binary(survey_, process, *object, path, distribution.shared_objects));
      } else if (!was_open) {
        survey_.files.release(*object);
      }
    }
  }

  SurveyState& survey_;
  loader::Process plain_;
  std::optional<loader::Process> with_torch_;
  std::vector<const Distribution*> done_;
};

Strings lua_prefixes(SurveyState& survey) {
  Strings prefixes;
  for (const auto* program : {"th", "luajit"}) {
    for (const auto& path : survey.programs(program))
      add_once(prefixes, parent_path(parent_path(path)));
  }
  if (survey.environment.has("HOME"))
    add_once(prefixes, survey.environment.get("HOME") + "/torch/install");
  return prefixes;
}

std::optional<Package> describe_rock(SurveyState& survey, const std::string& prefix,
                                     const std::string& name, const Strings& files) {
  const auto record = survey.first_existing({prefix}, {"lib/luarocks/rocks*/" + name + "/*"});
  const auto file = survey.first_existing({prefix}, files);
  if (record.empty() && file.empty()) return std::nullopt;
  Package package{.name = name,
                  .version = file_name(record),
                  .framework = name,
                  .path = prefix,
                  .installer = "luarocks"};
  if (files.empty()) {
    package.name = package.framework = "torch7";
    return package;
  }
  package.accelerator = "cuda";
  if (const auto* object = survey.files.get(file)) {
    auto process = survey.start_process(survey.first_existing({prefix}, {"bin/luajit", "bin/lua"}));
    process.clear_trace();
    package.binaries.push_back(describe_binary(survey, process, *object, file,
                                               survey.reader.glob(prefix, "lib/libTH*.so*")));
    infer_build(survey.catalog, package);
  }
  return package;
}

}  // namespace

std::optional<InstalledFramework> find_framework(SurveyState& survey, std::string_view name) {
  const auto* framework = survey.catalog.component(name);
  if (framework == nullptr || framework->folder.empty()) return std::nullopt;
  const auto is_named = [&](const Distribution& item) {
    return matches_any(item.name, framework->distributions);
  };
  // A real package later on the path takes priority over a folder without __init__.py.
  const auto is_importable = [&](const Distribution& item) {
    if (!item.version.empty()) return is_named(item);
    const auto folder = join_path(item.site, framework->folder);
    return provides_folder(item, framework->folder) &&
           (survey.reader.exists(folder + "/__init__.py") ||
            survey.reader.is_file(join_path(item.site, framework->version_file)));
  };
  const auto* first = first_where(survey.distributions, is_importable);
  if (first == nullptr) return std::nullopt;
  InstalledFramework installed{.framework = *framework, .distribution = first, .site = first->site};
  // If a site has several, the catalog's order prefers the one with CUDA.
  for (const auto& pattern : framework->distributions) {
    const auto* preferred = first_where(survey.distributions, [&](const Distribution& item) {
      return item.site == first->site && matches(item.name, pattern) && !item.version.empty();
    });
    if (preferred == nullptr) continue;
    installed.distribution = preferred;
    break;
  }
  // An editable install lives in its source folder.
  for (const auto& folder : installed.distribution->folders) {
    if (file_name(folder) == framework->folder) installed.site = parent_path(folder);
  }
  installed.package = describe_distribution(survey, *installed.distribution);
  installed.package.framework = framework->name;
  installed.package.path = join_path(installed.site, framework->folder);
  describe_framework_build(survey, installed);
  return installed;
}

void probe_framework_versions(SurveyState& survey) {
  for (const auto& framework : survey.catalog.components()) {
    if (auto installed = find_framework(survey, framework.name))
      survey.machine.packages.push_back(std::move(installed->package));
  }
}

void probe_packages(SurveyState& survey) {
  if (survey.machine.python) PackageScan(survey).run();
}

void probe_lua_torch(SurveyState& survey) {
  // cutorch's kernels are in libTHC, which its Lua module needs.
  const std::vector<std::pair<std::string, Strings>> rocks = {
      {"torch", {}},
      {"cutorch", {"lib/libTHC.so", "lib/lua/5.*/libcutorch.so"}},
      {"cunn", {"lib/lua/5.*/libTHCUNN.so", "lib/libTHCUNN.so"}}};
  for (const auto& prefix : lua_prefixes(survey)) {
    const auto count = survey.machine.packages.size();
    for (const auto& [name, files] : rocks) {
      if (auto package = describe_rock(survey, prefix, name, files))
        survey.machine.packages.push_back(std::move(*package));
    }
    if (survey.machine.packages.size() > count) return;
  }
}

}  // namespace cudamedic::probe
