#include "loader/process.hpp"

#include <numeric>

#include "os/threads.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::loader {

namespace {

// Enough to be worth a thread.
constexpr std::size_t kManyFiles = 8;

std::vector<UndefinedSymbol> undefined_in(const ObjectFile& object, const std::string& path,
                                          std::vector<const ObjectFile*> providers) {
  std::vector<UndefinedSymbol> undefined;
  std::optional<std::vector<bool>> relocated;
  for (const auto& reference : object.symbols.imports()) {
    const auto provider = std::ranges::find_if(providers, [&](const ObjectFile* candidate) {
      return candidate != &object && candidate->symbols.find(reference).has_value();
    });
    if (provider != providers.end()) {
      // Any definition will do, so first try the library that defined the previous symbol.
      std::rotate(providers.begin(), provider, provider + 1);
      continue;
    }
    if (!relocated) relocated = object.symbols.relocated();
    if (!relocated->at(reference.index)) continue;
    const auto* need =
        find_by(object.symbols.version_needs(), &formats::VersionNeed::version, reference.version);
    undefined.push_back({.symbol = std::string(reference.name),
                         .version = std::string(reference.version),
                         .library = need == nullptr ? "" : std::string(need->library),
                         .needed_by = path});
  }
  return undefined;
}

bool wants_executable_stack(const ObjectFile* object) {
  return object != nullptr && object->elf.wants_executable_stack;
}

}  // namespace

Process::Process(SystemLoader& system, const std::string& program, NameFilter wants_other_copies)
    : system_(&system), wants_other_copies_(std::move(wants_other_copies)) {
  const auto* object = system.files.probe(program).object;
  // The loader gets a program's path from the kernel, with its symbolic links resolved.
  const bool is_started = object != nullptr && !object->elf.interpreter.empty();
  add(object, is_started ? object->real_path : program, std::nullopt);
  library_path_ =
      folders_of(system.environment.get("LD_LIBRARY_PATH"), ":;", modules_[0].image->origin);
  if (is_started) {
    const std::string path(object->elf.interpreter);
    if (const auto* interpreter = system.files.probe(path).object) {
      modules_[add(interpreter, path, std::nullopt)].unreported_via = via::kInterpreter;
    } else {
      trace_.libraries.push_back({.name = path, .needed_by = modules_[0].image->path});
    }
  }
  global_scope_ = {0};
  const bool is_static = object != nullptr && object->elf.is_program && !is_started;
  if (!is_static) map_preloads(global_scope_);
  map_needs(global_scope_, {});
  bind(global_scope_, global_scope_);
  // From 2.41 on, the stack is made executable at the start or not at all.
  refuses_executable_stack_ =
      system.glibc >= Version("2.41") &&
      !contains(system.environment.get("GLIBC_TUNABLES"), "glibc.rtld.execstack=2") &&
      !any(modules_,
           [](const Module& module) { return wants_executable_stack(module.image->object); });
}

Strings Process::folders_of(std::string_view list, std::string_view separators,
                            const std::string& origin) const {
  Strings folders;
  if (list.empty()) return folders;
  Pieces entries;
  for (const auto entry : split(list, separators)) {
    if (has(entries, entry)) continue;
    entries.push_back(entry);
    // An empty entry is the working folder.
    folders.push_back(system_->reader.absolute(system_->expand(entry, origin)));
  }
  return folders;
}

std::size_t Process::add(const ObjectFile* object, const std::string& path_as_built,
                         std::optional<std::size_t> loader) {
  Image image{.object = object,
              .path = path_as_built.empty() ? "" : system_->reader.tidy(path_as_built),
              .origin = parent_path(path_as_built)};
  Module module{.loader = loader, .names = {path_as_built}};
  if (object != nullptr) {
    const auto& elf = object->elf;
    if (elf.runpath) {
      image.runpath = folders_of(*elf.runpath, ":", image.origin);
    } else if (elf.rpath) {
      image.rpath = folders_of(*elf.rpath, ":", image.origin);
    }
    if (!elf.soname.empty()) module.names.emplace_back(elf.soname);
  }
  module.image = std::make_shared<Image>(std::move(image));
  modules_.push_back(std::move(module));
  return modules_.size() - 1;
}

std::optional<std::size_t> Process::find_module(auto test) const {
  const auto found = std::ranges::find_if(modules_, test);
  if (found == modules_.end()) return std::nullopt;
  return static_cast<std::size_t>(found - modules_.begin());
}

std::optional<std::size_t> Process::find_by_name(std::string_view name) const {
  return find_module([&](const Module& module) { return has(module.names, name); });
}

std::optional<std::size_t> Process::find_by_pattern(const std::string& pattern) const {
  if (pattern.empty()) return std::nullopt;
  const auto fits = [&](std::string_view name) {
    return matches(name.substr(name.rfind('/') + 1), pattern);
  };
  return find_module([&](const Module& module) { return any(module.names, fits); });
}

const ObjectFile* Process::loaded(const std::string& pattern) const {
  const auto index = find_by_pattern(pattern);
  return index ? modules_[*index].image->object : nullptr;
}

SearchResult Process::search(const std::string& name, std::size_t requester) const {
  const auto& image = *modules_[requester].image;
  SearchRequest request{
      .skips_default_folders = image.object != nullptr && image.object->elf.skips_default_folders,
      .lists_other_copies = wants_other_copies_(name)};
  if (!image.runpath) {
    for (std::optional link = requester; link && *link != 0; link = modules_[*link].loader)
      request.lists.push_back({via::kRpath, &modules_[*link].image->rpath});
    request.lists.push_back({via::kRpath, &modules_[0].image->rpath});
  }
  request.lists.push_back({via::kLibraryPath, &library_path_});
  if (image.runpath) request.lists.push_back({via::kRunpath, &*image.runpath});
  request.lists.push_back({via::kCache, nullptr});
  if (!request.skips_default_folders)
    request.lists.push_back({via::kDefault, &system_->default_folders});
  auto result = search_library(
      *system_, contains(name, "/") ? system_->expand(name, image.origin) : name, request);
  result.library.needed_by = image.path;
  return result;
}

LoadedLibrary Process::locate(const std::string& name, const std::string& caller) const {
  const auto index = find_by_name(name);
  if (!index) return search(name, find_by_pattern(caller).value_or(0)).library;
  const auto& image = *modules_[*index].image;
  const auto* entry = first_where(trace_.libraries,
                                  [&](const auto& library) { return library.path == image.path; });
  return entry != nullptr ? *entry : LoadedLibrary{.name = name, .path = image.path};
}

std::optional<std::size_t> Process::map(std::string_view name, std::size_t requester,
                                        const OpenOptions& options, bool is_opened) {
  auto index = find_by_name(name);
  if (index) {
    auto& module = modules_[*index];
    if (!is_opened && !module.unreported_via.empty()) {
      trace_.libraries.push_back({.name = std::string(name),
                                  .path = module.image->path,
                                  .real_path = module.image->object->real_path,
                                  .via = std::string(std::exchange(module.unreported_via, {})),
                                  .needed_by = modules_[requester].image->path,
                                  .is_deferred = options.is_deferred});
    }
    return index;
  }
  auto found = search(std::string(name), requester);
  if (is_opened) found.library.name = file_name(name);
  found.library.is_opened = is_opened;
  found.library.is_deferred = options.is_deferred;
  found.library.is_optional = options.is_optional;
  found.library.is_doubtful = options.is_doubtful;
  if (refuses_executable_stack_ && wants_executable_stack(found.object)) {
    found.library.defect = kExecutableStack;
    found.object = nullptr;
  }
  if (found.object == nullptr) {
    const auto is_reported = [&](const LoadedLibrary& library) {
      return library.name == found.library.name && !library.loads() &&
             (!library.is_optional || options.is_optional);
    };
    if (!any(trace_.libraries, is_reported)) trace_.libraries.push_back(std::move(found.library));
    return std::nullopt;
  }
  index = find_module([&](const Module& module) {
    return module.image->object != nullptr && module.image->object->is_same_file(*found.object);
  });
  const bool is_new = !index;
  if (is_new) {
    index =
        add(found.object, found.path_as_built, is_opened ? std::nullopt : std::optional(requester));
    if (is_opened) modules_[*index].unreported_via = via::kLoaded;
  }
  if (!contains(name, "$")) modules_[*index].names.emplace_back(name);
  if (is_new || !is_opened) {
    found.library.path = modules_[*index].image->path;
    trace_.libraries.push_back(std::move(found.library));
  }
  return index;
}

void Process::map_preloads(Scope& scope) {
  const auto preload = [&](const std::string& list, std::string_view rule) {
    for (const auto name : words(list, " :\t\n")) {
      const auto reported = trace_.libraries.size();
      // The loader only warns of a preload that it cannot find.
      if (const auto index = map(name, 0, {.is_optional = true}, false)) add_once(scope, *index);
      if (trace_.libraries.size() == reported || !trace_.libraries.back().loads()) continue;
      trace_.libraries.back().via = rule;
      trace_.libraries.back().is_optional = false;
    }
  };
  preload(system_->environment.get("LD_PRELOAD"), via::kPreload);
  const auto file = system_->reader.text("/etc/ld.so.preload");
  for (const auto line : lines(file)) preload(std::string(before(line, "#")), via::kPreloadFile);
}

// Grows `scope` by everything that its members need, breadth first.
bool Process::map_needs(Scope& scope, const OpenOptions& options) {
  bool is_complete = true;
  for (std::size_t position = 0; position < scope.size(); ++position) {
    const auto index = scope[position];
    const auto* object = modules_[index].image->object;
    if (!modules_[index].has_needs_mapped && object != nullptr) {
      modules_[index].has_needs_mapped = true;
      for (const auto name : object->elf.needed) {
        const auto need = map(name, index, options, false);
        if (need) modules_[index].needs.push_back(*need);
        if (!need) modules_[index].lacks_a_need = true;
      }
    }
    is_complete = is_complete && !modules_[index].lacks_a_need;
    for (const auto need : modules_[index].needs) add_once(scope, need);
  }
  return is_complete;
}

bool Process::open(const std::string& name, const OpenOptions& options) {
  const auto first_new = modules_.size();
  const auto root = map(name, find_by_pattern(options.caller).value_or(0), options, true);
  if (!root) return false;
  Scope local = {*root};
  const bool is_complete = map_needs(local, options);
  // dlopen fails before it binds anything, and the caller continues without the file.
  if (!is_complete && (options.is_optional || options.is_doubtful)) return false;
  auto scope = global_scope_;
  for (const auto index : local) add_once(scope, index);
  Scope added(modules_.size() - first_new);
  std::iota(added.begin(), added.end(), first_new);
  bind(added, scope);
  if (options.is_global) global_scope_ = std::move(scope);
  return is_complete;
}

void Process::check_versions(const Module& module) {
  for (const auto& need : module.image->object->symbols.version_needs()) {
    const auto provider = find_by_name(need.library);
    // A file that this one could not find is not its provider, even if another found it later.
    if (!provider || (module.lacks_a_need && !has(module.needs, *provider))) continue;
    if (need.is_weak || modules_[*provider].image->object == nullptr) continue;
    const auto& image = *modules_[*provider].image;
    // A file with no versions at all only causes a warning.
    const auto& defined = image.object->symbols.defined_versions();
    if (defined.empty() || has(defined, need.version)) continue;
    trace_.missing_versions.push_back({.version = std::string(need.version),
                                       .library = image.path,
                                       .needed_by = module.image->path});
  }
}

// Binds every symbol at once, as Python and `ldd -r` do.
void Process::bind(const Scope& members, const Scope& scope) {
  std::vector<const ObjectFile*> providers;
  for (const auto index : scope) {
    if (const auto* object = modules_[index].image->object) providers.push_back(object);
  }
  std::vector<std::vector<UndefinedSymbol>> undefined(members.size());
  const auto bind_one = [&](std::size_t at) {
    const auto& image = *modules_[members[at]].image;
    if (image.object != nullptr) undefined[at] = undefined_in(*image.object, image.path, providers);
  };
  os::in_parallel(members.size(), kManyFiles, bind_one);
  for (std::size_t at = 0; at < members.size(); ++at) {
    if (modules_[members[at]].image->object != nullptr) check_versions(modules_[members[at]]);
    append(trace_.undefined, std::move(undefined[at]));
  }
}

}  // namespace cudamedic::loader
