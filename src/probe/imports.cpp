#include "probe/imports.hpp"

#include "catalog/library_names.hpp"
#include "formats/fields.hpp"
#include "probe/describe.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

Strings library_patterns(std::string_view script) {
  Strings patterns;
  for (const auto line : lines(script)) {
    if (!contains(line, ".so.") || trim(line).starts_with('#')) continue;
    for (const auto text : formats::quoted_strings(line)) {
      if (matches(text, "lib*.so.*") && !contains(text, " ")) add_once(patterns, std::string(text));
    }
  }
  return patterns;
}

void preload_wheels(SurveyState& survey, loader::Process& process, const Strings& patterns,
                    bool is_deferred) {
  for (const auto& pattern : patterns) {
    const auto files = wheel_libraries(survey, pattern);
    if (!files.empty()) process.open(files[0], {.is_deferred = is_deferred});
  }
}

// torch tries its first file alone, and loads the wheels only if that fails. Newer releases also
// load some or all of them after it succeeds.
void open_with_torch_preloads(SurveyState& survey, loader::Process& process,
                              const std::string& path, const loader::OpenOptions& options,
                              std::string_view script) {
  auto attempt = process;
  const auto all = library_patterns(script);
  if (!attempt.open(path, options) && !all.empty()) {
    preload_wheels(survey, process, all, false);
    process.open(path, options);
    return;
  }
  process = std::move(attempt);
  const auto afterwards = before(after(script, "\"/proc/self/maps\""), "except Exception");
  if (!contains(afterwards, "_preload_cuda") || process.loaded("libcudart.so*") == nullptr) return;
  const auto named = library_patterns(afterwards);
  preload_wheels(survey, process, named.empty() ? all : named, false);
}

// For frameworks that also search outside the loader's paths.
std::string search_beyond_loader(SurveyState& survey, const loader::Process& process,
                                 const std::string& name) {
  if (const auto wheels = wheel_libraries(survey, name); !wheels.empty()) return wheels[0];
  if (process.locate(name).loads()) return name;
  for (const auto& toolkit : survey.machine.toolkits) {
    if (auto path = survey.first_existing(toolkit.library_folders, {name}); !path.empty())
      return path;
  }
  return name;
}

void open_framework_libraries(SurveyState& survey, loader::Process& process,
                              const Component& framework, const Package& package) {
  for (const auto& opened : framework.opens) {
    const auto* component = library_named(survey.catalog, opened);
    if (component == nullptr) continue;
    auto name = soname_in(*component, package.cuda);
    if (opened == "cudnn" && package.cudnn.known())
      name = component->files[0] + ".so." + package.cudnn.first(1).text();
    if (name.empty()) continue;
    // A bare major version covers all its minor versions, whose sonames may differ.
    if (package.cuda.size() == 1 && opened != "cudnn")
      name = soname_in(*component, Version::of({package.cuda[0], 8}));
    if (framework.finds_wheels) name = search_beyond_loader(survey, process, name);
    process.open(name, {.caller = framework.opener, .is_deferred = true});
  }
}

std::string versioned_name(const loader::Process& process, const std::string& name,
                           const std::string& caller, const Version& version) {
  const auto stem = std::string(before(name, ".so.")) + ".so.";
  for (const auto& suffix : {version.first(3), version.first(2)}) {
    if (suffix.size() > 1 && process.locate(stem + suffix.text(), caller).loads())
      return stem + suffix.text();
  }
  return name;
}

Strings copies_off_the_path(SurveyState& survey, const std::string& name) {
  finish_probing_system_software(survey);
  auto copies = wheel_libraries(survey, name);
  Strings folders = survey.machine.ldconfig_folders;
  for (const auto& toolkit : survey.machine.toolkits) append(folders, toolkit.library_folders);
  for (const auto& library : survey.machine.libraries) folders.push_back(parent_path(library.path));
  for (const auto& folder : folders) {
    if (survey.files.probe(join_path(folder, name)).object != nullptr)
      copies.push_back(join_path(folder, name));
  }
  return copies;
}

void add_other_copies(SurveyState& survey, LoadedLibrary& library) {
  Strings known = {library.real_path};
  for (const auto& other : library.others) known.push_back(survey.reader.real_path(other.path));
  for (const auto& copy : library.loads() ? wheel_libraries(survey, library.name)
                                          : copies_off_the_path(survey, library.name)) {
    if (has(known, survey.reader.real_path(copy))) continue;
    known.push_back(survey.reader.real_path(copy));
    library.others.push_back({.path = copy});
  }
}

}  // namespace

Strings wheel_libraries(SurveyState& survey, const std::string& pattern) {
  Strings patterns(kWheelLibraryFolders.begin(), kWheelLibraryFolders.end());
  for (auto& folder : patterns) folder += "/" + pattern;
  return survey.reader.glob_all(survey.python_path(), patterns);
}

std::string in_wheels(SurveyState& survey, const std::string& name) {
  const auto files = wheel_libraries(survey, name.ends_with(".so") ? name + "*" : name);
  return files.empty() ? name : files[0];
}

void open_run_time_libraries(SurveyState& survey, loader::Process& process, bool finds_wheels) {
  std::vector<std::reference_wrapper<const Component::Plugins>> rules;
  // What a program opens may open more.
  for (const auto& component : survey.catalog.components())
    rules.insert(component.is_program() ? rules.begin() : rules.end(), component.plugins.begin(),
                 component.plugins.end());
  for (const Component::Plugins& rule : rules) {
    const auto* opener = process.loaded(rule.by);
    if (opener == nullptr) continue;
    const auto version = rule.is_versioned ? library_version(survey, opener->real_path) : Version();
    for (const auto& name : rule.names) {
      if (process.loaded(name) != nullptr) continue;
      const auto found = versioned_name(process, name, rule.by, version);
      process.open(
          finds_wheels && !process.locate(found, rule.by).loads() ? in_wheels(survey, name) : found,
          {.caller = rule.by, .is_deferred = true, .is_optional = rule.is_optional});
    }
  }
}

std::string import_framework(SurveyState& survey, loader::Process& process,
                             const InstalledFramework& installed) {
  const auto& [framework, distribution, site, package] = installed;
  auto& reader = survey.reader;
  const auto script = framework.preload_script.empty()
                          ? ""
                          : reader.text(survey.first_existing({site}, {framework.preload_script}));
  if (framework.always_preloads) preload_wheels(survey, process, library_patterns(script), true);
  // Until 1.5, torch loaded itself into the global scope for its extensions to bind to.
  const bool is_all_global = framework.name == "torch" && Version(package.version) < Version("1.5");
  std::string main_file;
  bool matched = false;
  for (const auto& load : framework.loads) {
    if (load.is_fallback && matched) continue;
    const auto files = reader.glob(site, load.file);
    matched = !files.empty();
    for (const auto& file : files) {
      const loader::OpenOptions options{.is_global = load.is_global || is_all_global,
                                        .is_deferred = load.is_deferred};
      if (main_file.empty() && !framework.always_preloads && !script.empty()) {
        open_with_torch_preloads(survey, process, file, options, script);
      } else {
        process.open(file, options);
      }
      main_file = file;
    }
  }
  if (package.accelerator == "cuda") {
    open_framework_libraries(survey, process, framework, package);
    open_run_time_libraries(survey, process);
  }
  return main_file;
}

void import_extension(SurveyState& survey, loader::Process& process, const std::string& path,
                      const Strings& bundled, bool is_deferred) {
  auto attempt = process;
  attempt.open(path, {.is_deferred = is_deferred});
  const auto& trace = attempt.trace();
  const auto is_wanted = [&](const std::string& file) {
    const auto is_missing = [&](const LoadedLibrary& library) {
      return library.path.empty() && library.name == file_name(file);
    };
    if (file == path || any(trace.libraries, is_missing)) return file != path;
    if (trace.undefined.empty() || !file_name(file).starts_with("lib")) return false;
    const auto* object = survey.files.probe(file).object;
    return object != nullptr && any(trace.undefined, [&](const UndefinedSymbol& undefined) {
             return object->symbols
                 .find(formats::SymbolReference(undefined.symbol, undefined.version))
                 .has_value();
           });
  };
  if (any(bundled, is_wanted)) {
    for (const auto& file : bundled) {
      if (is_wanted(file)) process.open(file, {.is_global = true, .is_deferred = is_deferred});
    }
    process.open(path, {.is_deferred = is_deferred});
  } else {
    process = std::move(attempt);
  }
}

bool uses_torch(const loader::ObjectFile& object) {
  return any(object.elf.needed, is_torch_library) ||
         any(object.symbols.imports(),
             [](const auto& symbol) { return is_torch_symbol(symbol.name); });
}

bool is_python_module(const loader::ObjectFile& object, const std::string& path) {
  const auto name = file_name(path);
  return contains(name, ".cpython-") || name.ends_with(".abi3.so") ||
         object.symbols.find(formats::SymbolReference("PyInit_" + std::string(before(name, "."))))
             .has_value();
}

LoadTrace finished_trace(SurveyState& survey, LoadTrace trace) {
  for (auto& library : trace.libraries) {
    if (!library.defect.empty()) survey.note_unchecked(library.real_path, library.defect);
    const auto* component = library_of_file(survey.catalog, library.name);
    if (component == nullptr) continue;
    if (!component->is_driver() && library.via != via::kLoaded) add_other_copies(survey, library);
    library.version = library_version(survey, library.real_path);
    for (auto& other : library.others) other.version = library_version(survey, other.path);
  }
  return trace;
}

}  // namespace cudamedic::probe
