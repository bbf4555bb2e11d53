#include "project/code.hpp"

#include "formats/python_source.hpp"
#include "util/path.hpp"

namespace cudamedic::project {
namespace {

std::string folder_of(const std::string& file) {
  return contains(file, "/") ? parent_path(file) : "";
}

class ImportWalk {
 public:
  ImportWalk(os::Reader& reader, const std::string& folder, ProjectCode& code,
             const Catalog& catalog)
      : code_(code), catalog_(catalog) {
    constexpr std::size_t kLongestSource = 1U << 20U;
    for (const auto& path : code.files) {
      if (path.ends_with(".so"))
        compiled_.insert(join_path(folder_of(path), before(file_name(path), ".")));
      if (!path.ends_with(".py")) continue;
      const auto text = reader.optional_text(join_path(folder, path), kLongestSource);
      sources_[path] = formats::read_python_file(text);
      code.compiles_at_run_time |=
          !is_aside(path) && file_name(path) != "setup.py" &&
          (contains(text, "cpp_extension.load") ||
           contains(before(after(text, "cpp_extension import"), "\n"), "load"));
      if (contains(text, "sys.path")) changing_path_.insert(path);
      for (auto parent = folder_of(path); !parent.empty(); parent = folder_of(parent))
        folders_.insert(parent);
      for (const auto& item : sources_[path].imports) {
        for (const auto word : words(item.module, ".")) code.imported_words.emplace(word);
        code.imported_words.insert(item.names.begin(), item.names.end());
      }
    }
  }

  [[nodiscard]] const std::map<std::string, formats::PythonFile>& sources() const {
    return sources_;
  }

  // The source of a module, from the top or from src/; else empty.
  [[nodiscard]] std::string file_of_module(const std::string& module) const {
    const auto stem = replace_all(module, ".", "/");
    return sources_.contains(file_at(stem)) ? file_at(stem) : file_at("src/" + stem);
  }

  void follow(const std::string& start, bool is_needed) {
    start_ = start;
    is_needed_ = is_needed;
    has_changed_path_ = false;
    open_ = {start};
    while (!open_.empty()) {
      const auto file = open_.back();
      open_.pop_back();
      if (!sources_.contains(file) || (!seen_.insert(file).second && file != start)) continue;
      if (file == start && !started_.insert(file).second) continue;
      has_changed_path_ |= changing_path_.contains(file);
      for (const auto& item : sources_.at(file).imports) {
        has_changed_path_ |=
            changing_path_.contains(file_at(join_path(folder_of(file), item.module)));
        if (item.is_certain && (!item.is_for_main || file == start)) visit(item, file);
      }
    }
  }

 private:
  [[nodiscard]] std::string file_at(const std::string& stem) const {
    for (const auto& path : {stem + "/__init__.py", stem + ".py"}) {
      if (sources_.contains(path)) return path;
    }
    return "";
  }

  [[nodiscard]] bool holds(const std::string& stem) const {
    return !file_at(stem).empty() || folders_.contains(stem) || compiled_.contains(stem);
  }

  // A folder without __init__.py gives way to an installed package, so it counts only if it has
  // what is asked for.
  [[nodiscard]] bool is_below(const std::string& root, const formats::PythonImport& item) const {
    const auto stem = join_path(root, replace_all(item.module, ".", "/"));
    if (!file_at(join_path(root, before(item.module, "."))).empty()) return true;
    return (contains(item.module, ".") && holds(stem)) ||
           any(item.names, [&](const std::string& name) { return holds(join_path(stem, name)); });
  }

  [[nodiscard]] std::optional<std::string> root_of(const formats::PythonImport& item,
                                                   const std::string& file) const {
    const bool is_run_as_file = !sources_.contains(join_path(folder_of(start_), "__init__.py")) ||
                                known_providers(item.module, catalog_).empty();
    for (const auto& root : Strings{is_run_as_file ? folder_of(start_) : "", "", "src"}) {
      if (is_below(root, item)) return root;
    }
    if (!has_changed_path_ || !known_providers(item.module, catalog_).empty()) return std::nullopt;
    if (is_below(folder_of(file), item)) return folder_of(file);
    const auto* root = first_where(folders_, [&](const std::string& folder) {
      return !sources_.contains(folder + "/__init__.py") && is_below(folder, item);
    });
    return root == nullptr ? std::nullopt : std::optional(*root);
  }

  void visit(const formats::PythonImport& item, const std::string& file) {
    const auto dots = std::min(item.module.find_first_not_of('.'), item.module.size());
    auto root = dots == 0 ? root_of(item, file) : folder_of(file);
    if (!root) return add({item.module, item.names, file});
    for (std::size_t level = 1; level < dots; ++level) root = folder_of(*root);
    auto stem = *root;
    for (const auto part : words(item.module, ".")) {
      // A plain module can make up submodules, as six does.
      if (sources_.contains(stem + ".py") && !folders_.contains(stem)) return;
      stem = join_path(stem, part);
      open_.push_back(file_at(stem));
    }
    for (const auto& name : item.names) open_.push_back(file_at(join_path(stem, name)));
    const auto target = sources_.find(file_at(stem));
    const bool is_on_path = dots == 0 && (root->empty() || *root == "src");
    if (file == start_ && is_needed_ && is_on_path && target != sources_.end() &&
        !target->second.does_work)
      code_.own_imports.push_back({item.module, item.names, file, start_});
    if (!stem.empty() && !holds(stem))
      add({.module = replace_all(stem, "/", "."), .file = file, .is_own = true});
  }

  void add(OutsideImport item) {
    item.script = start_;
    item.is_needed = is_needed_;
    if (item.module != "__future__" && statements_.insert(item.statement()).second)
      code_.imports.push_back(std::move(item));
  }

  ProjectCode& code_;
  const Catalog& catalog_;
  std::map<std::string, formats::PythonFile> sources_;
  std::set<std::string> folders_, compiled_, changing_path_, seen_, started_, statements_;
  Strings open_;
  std::string start_;
  bool is_needed_ = true;
  bool has_changed_path_ = false;
};

// A README's command may follow a `cd`, and then has only the end of the path.
bool is_named_in(std::string_view readme, const std::string& path) {
  if (contains(readme, " " + path) || contains(readme, " ./" + path) ||
      contains(readme, "-m " + replace_all(before(path, ".py"), "/", ".") + " "))
    return true;
  const auto below = std::string(after(path, "/"));
  return !below.empty() && !is_aside(path) &&
         (contains(readme, "python " + below) || contains(readme, "python ./" + below));
}

}  // namespace

std::string OutsideImport::statement() const {
  return names.empty() ? "import " + module
                       : fmt::format("from {} import {}", module, join(names, ", "));
}

Strings known_providers(std::string_view module, const Catalog& catalog) {
  const auto& table = catalog.package_names().by_module;
  for (std::string name(module);; name.resize(name.rfind('.'))) {
    if (table.contains(name)) return table.at(name);
    if (!contains(name, ".")) return {};
  }
}

ProjectCode read_code(os::Reader& reader, const SourcePackage& project, std::string_view readme,
                      const Catalog& catalog) {
  ProjectCode code{.files = list_code(reader, project.folder)};
  code.packages = top_level_packages(code.files);
  ImportWalk walk(reader, project.folder, code, catalog);
  code.compiles_at_run_time &=
      any(code.files, [](const std::string& path) { return path.ends_with(".cu"); });
  Strings others;
  // A README that shows how to run some scripts also tells that the rest of scripts/ are not the
  // main ones.
  const bool names_some = any(walk.sources(), [&](const auto& entry) {
    return entry.first != "setup.py" && !entry.second.only_defines &&
           is_named_in(readme, entry.first);
  });
  for (const auto& [path, source] : walk.sources()) {
    if (matches_any(file_name(path), {"setup.py", "conftest.py", "__init__.py"}) ||
        (matches_any(file_name(path), {"test_*", "*_test.py"}) &&
         !contains(readme, "python " + path)) ||
        source.only_defines)
      continue;
    const bool is_tool = matches_any(folder_of(path), {"scripts", "tools", "bin"});
    if (folder_of(path).empty() || (is_tool && !names_some) || is_named_in(readme, path)) {
      code.scripts.push_back(path);
    } else if (is_tool || (source.has_main && !is_aside(path))) {
      others.push_back(path);
    }
  }
  for (const auto& module : project.entry_modules)
    add_once(code.scripts, walk.file_of_module(module));
  std::erase(code.scripts, "");
  // Those that the README names come first, so that a missing import is told of one of them.
  std::ranges::stable_partition(code.scripts,
                                [&](const auto& path) { return is_named_in(readme, path); });
  for (const auto& script : code.scripts) walk.follow(script, true);
  for (const auto& package : code.packages) walk.follow(walk.file_of_module(package), true);
  // Without a main script or a package, the others are all that there is to run.
  for (const auto& script : others)
    walk.follow(script, code.scripts.empty() && code.packages.empty());
  return code;
}

}  // namespace cudamedic::project
