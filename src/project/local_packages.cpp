#include "project/local_packages.hpp"

#include "formats/fields.hpp"
#include "util/path.hpp"
#include "version/requirement.hpp"

namespace cudamedic::project {
namespace {

void add_package(Dependencies& found, SourcePackage package, bool is_in_place,
                 const Strings& extras, const DependencyOptions& options) {
  if (has_with(found.packages, &LocalPackage::folder, package.folder)) return;
  if (is_unwanted(package.name, package.folder, found, options))
    return add_once(found.left_out, {package.name, "--without names it"});
  found.all.add(package.file);
  take_extras(found, package, extras);
  found.packages.push_back({std::move(package), is_in_place});
}

// An extension counts however it is imported, since many are under a `try`.
bool is_used(const SourcePackage& package, const Dependencies& found) {
  const auto is_imported = [&](const std::string& module) {
    return package.compiles ? found.code.imported_words.contains(module)
                            : any(found.code.imports, [&](const OutsideImport& item) {
                                return !item.is_own && before(item.module, ".") == module;
                              });
  };
  return has_named(found.all.pins, package.name) || any(package.modules, is_imported) ||
         (package.compiles && package.modules.empty());
}

// Code that reaches a folder by its path finds a compiled module only there.
bool belongs_in_place(const SourcePackage& package, const Dependencies& found, os::Reader& reader) {
  const bool has_module_apart = any(package.modules, [&](const std::string& module) {
    return !reader.exists(join_path(package.folder, module));
  });
  return !package.compiles || package.modules.empty() ||
         (found.code.imported_words.contains(file_name(package.folder)) && !has_module_apart);
}

}  // namespace

bool is_unwanted(const std::string& name, const std::string& place, const Dependencies& found,
                 const DependencyOptions& options) {
  return any(options.without, [&](const std::string& word) {
    return normal_distribution_name(word) == name ||
           normal_path(join_path(found.root.folder, word)) == place;
  });
}

void take_extras(Dependencies& found, const SourcePackage& package, Strings extras) {
  for (std::size_t at = 0; at < extras.size(); ++at) {
    const auto extra = package.extras.find(normal_distribution_name(extras[at]));
    if (extra == package.extras.end()) {
      add_once(found.left_out, {fmt::format("{}[{}]", package.name, extras[at]),
                                "its files do not state that extra"});
      continue;
    }
    for (const auto& pin : extra->second) {
      for (const auto& more : pin.name == package.name ? pin.extras : Strings())
        add_once(extras, more);
      if (pin.name != package.name) found.all.pins.push_back(pin);
    }
  }
}

Result<void> follow_paths(Dependencies& found, FileReader& files, const DependencyOptions& options,
                          const Catalog& catalog) {
  auto& reader = files.reader();
  auto& pins = found.all.pins;
  for (std::size_t at = 0; at < pins.size() && at < formats::kMostPins; ++at) {
    const auto pin = pins[at];
    if (!pin.location.starts_with('/') || reader.is_file(pin.location)) continue;
    pins[at].name.clear();
    if (!marker_holds(pin.marker, {}, options.architecture)) continue;
    if (pin.location == found.root.folder && !found.root.name.empty()) {
      take_extras(found, found.root, pin.extras);
      continue;
    }
    auto package = TRY(read_source_package(files, pin.location, catalog));
    if (package.is_installable || reader.is_file(pin.location + "/pyproject.toml")) {
      add_package(found, std::move(package), pin.is_editable, pin.extras, options);
    } else if (!is_readme(pin.origin)) {
      pins[at].name = pin.name;
    }
  }
  std::erase_if(pins, [](const formats::FileRequirement& pin) { return pin.name.empty(); });
  return {};
}

void find_packages(Dependencies& found, FileReader& files, const DependencyOptions& options,
                   const Catalog& catalog) {
  auto& reader = files.reader();
  const auto& top = found.root.folder;
  for (const auto& path : found.code.files) {
    if (!matches_any(path, {"*/setup.py", "*/pyproject.toml"}) || is_aside(path)) continue;
    const auto folder = join_path(top, parent_path(path));
    if (any(found.packages, [&](const auto& other) { return is_within(folder, other.folder); }))
      continue;
    FileReader apart(reader, top, options.architecture);
    const auto package = read_source_package(apart, folder, catalog);
    const bool is_member = matches_any(parent_path(path), found.root.workspace_members);
    if (!package || (!package->is_installable && !is_member) || !is_used(*package, found)) continue;
    add_package(found, *package, belongs_in_place(*package, found, reader), {}, options);
    for (const auto& name : apart.files_read) add_once(files.files_read, name);
  }
  const auto text = reader.optional_text(join_path(top, ".gitmodules"));
  for (const auto line : lines(text)) {
    const auto path = formats::field(trim(line), "path", '=');
    if (!path.empty() && reader.list(join_path(top, path)).empty())
      found.empty_submodules.push_back(path);
  }
}

}  // namespace cudamedic::project
