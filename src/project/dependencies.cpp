#include "project/dependencies.hpp"

#include "formats/fields.hpp"
#include "formats/install_commands.hpp"
#include "project/file_ranking.hpp"
#include "project/toml_files.hpp"
#include "util/path.hpp"
#include "version/requirement.hpp"

namespace cudamedic::project {
namespace {

using formats::FileRequirement;
using formats::FileRequirements;

bool excludes(const FileRequirement& one, const FileRequirement& other) {
  if (!names_one_version(one.specifiers)) return false;
  const auto version = find_version(one.specifiers, 1);
  return names_one_version(other.specifiers)
             ? version.differs(find_version(other.specifiers, 1), 3)
             : !one.specifiers.ends_with('*') && !satisfies(version, other.specifiers);
}

bool disagree(const FileRequirement& one, const FileRequirement& other) {
  return excludes(one, other) || excludes(other, one);
}

class DependencyReader {
 public:
  DependencyReader(os::Reader& reader, const std::string& folder, const DependencyOptions& options,
                   const Catalog& catalog)
      : reader_(reader),
        folder_(folder),
        options_(options),
        catalog_(catalog),
        files_(reader, folder, options.architecture) {
    found_.root.folder = folder;
    found_.all.pins = options.leading;
  }

  Result<Dependencies> read_folder() {
    found_.root = TRY(read_source_package(files_, folder_, catalog_));
    const auto own_files = files_.files_read;
    const auto ranked = rank_files(files_, found_.root);
    for (const auto& path : ranked.readmes) found_.readme += reader_.optional_text(path);
    found_.is_uv_project = found_.root.uses_uv || reader_.is_file(join_path(folder_, "uv.lock")) ||
                           (ranked.package_leads && contains(found_.readme, "uv sync"));
    if (ranked.package_leads) TRY(take_root(ranked, own_files));
    for (const auto& path : ranked.main) TRY(take_file(path));
    // Such a conda file only makes the environment for pip's list.
    const auto list = join_path(folder_, "requirements.txt");
    if (!ranked.main.empty() && !ranked.package_leads && has(ranked.others, list) &&
        std::ranges::all_of(found_.all.pins, &FileRequirement::is_conda))
      TRY(take_file(list));
    if (!ranked.package_leads) TRY(take_root(ranked, own_files));
    for (const auto& path : ranked.locks) TRY(take_file(path));
    for (const auto& path : ranked.others) consult(path);
    found_.code = read_code(reader_, found_.root, found_.readme, catalog_);
    TRY(follow_paths());
    TRY(find_packages());
    find_empty_submodules();
    return finish();
  }

  Result<Dependencies> read_file(const std::string& path) {
    TRY(take_file(path));
    TRY(follow_paths());
    return finish();
  }

 private:
  [[nodiscard]] bool asks_for_packages() const {
    return any(found_.all.pins, [&](const FileRequirement& pin) {
      return pin.name != "python" && pin.location != folder_ && !is_cuda(pin) && pin.name != "pip";
    });
  }

  [[nodiscard]] bool is_cuda(const FileRequirement& pin) const {
    const auto* component = catalog_.planned_component(pin.name);
    return pin.is_conda() && component != nullptr && component->name == "cuda";
  }

  [[nodiscard]] formats::PinFile with_pypi_names(formats::PinFile file) const {
    for (auto* pins : {&file.pins, &file.locked}) {
      for (auto& pin : *pins) {
        if (pin.is_conda()) pin.name = catalog_.package_names().pypi_name(pin.conda_name);
      }
    }
    return file;
  }

  Result<void> take_file(const std::string& path) {
    auto file = with_pypi_names(TRY(files_.read(path)));
    // A lock with no list beside it is the list.
    if (is_lock_file(path) && !asks_for_packages()) append(file.pins, file.locked);
    found_.all.add(std::move(file));
    add_once(found_.main_files, files_.relative(path));
    return {};
  }

  void take_extras(const SourcePackage& package, Strings extras) {
    for (std::size_t at = 0; at < extras.size(); ++at) {
      const auto extra = package.extras.find(normal_distribution_name(extras[at]));
      for (const auto& pin : extra == package.extras.end() ? FileRequirements() : extra->second) {
        for (const auto& more : pin.name == package.name ? pin.extras : Strings())
          add_once(extras, more);
        if (pin.name != package.name) found_.all.pins.push_back(pin);
      }
    }
  }

  Result<void> take_root(const RankedFiles& ranked, const Strings& own_files) {
    const auto& root = found_.root;
    found_.all.add(with_pypi_names(root.file));
    for (const auto& path : own_files) add_once(found_.main_files, files_.relative(path));
    if (found_.is_uv_project) append(found_.all.pins, root.development);
    Strings names;
    for (const auto& [name, pins] : root.extras) {
      names.push_back(name);
      append(found_.mentioned, pins);
    }
    auto extras = options_.extras;
    for (const auto& extra : extras) {
      if (!has(names, normal_distribution_name(extra)))
        return fail("--extra {}: the project has {}", extra,
                    names.empty() ? "no extras" : "only " + join_as_prose(names));
    }
    // Extras for GPUs exclude each other. The README's choice counts, else the last, which is the
    // newest.
    std::ranges::reverse(names);
    for (const auto& candidates : {ranked.extras, names}) {
      const auto* for_gpu = first_where(candidates, is_named_for_gpu);
      if (for_gpu != nullptr && !any(extras, is_named_for_gpu)) extras.push_back(*for_gpu);
    }
    take_extras(root, extras);
    return {};
  }

  // A file of lower rank is taken whole only if no other asks for anything. It may be broken.
  void consult(const std::string& path) {
    if (has(files_.files_read, path)) return;
    FileReader apart(reader_, folder_, options_.architecture);
    const auto read = apart.read(path);
    if (!read) return add_once(found_.left_out, {files_.relative(path), read.error().message});
    auto file = with_pypi_names(*read);
    std::erase_if(file.pins,
                  [&](const FileRequirement& pin) { return pin.name == found_.root.name; });
    for (const auto& block : is_readme(path) ? formats::read_readme(reader_.optional_text(path))
                                             : std::vector<formats::CommandBlock>()) {
      for (auto pin : with_pypi_names(block.file).pins) {
        pin.origin = files_.relative(path);
        if (pin.location.empty() || contains(pin.location, "://")) later_mentions_.push_back(pin);
      }
    }
    if (file.pins.empty()) return;
    for (const auto& name : apart.files_read) add_once(consulted_, name);
    if (!asks_for_packages() &&
        any(file.pins, [&](const auto& pin) { return pin.name != "python" && !is_cuda(pin); })) {
      found_.main_files.push_back(files_.relative(path));
      return found_.all.add(std::move(file));
    }
    for (const auto& name : apart.files_read) {
      if (!has(files_.files_read, name)) add_once(found_.advisory_files, files_.relative(name));
    }
    for (const auto& pin : file.pins) fill_gap(pin);
    append(found_.mentioned, file.pins);
  }

  // Takes what a file of lower rank says of the stack, where the main files leave it open.
  void fill_gap(const FileRequirement& pin) {
    const auto* component = catalog_.planned_component(pin.name);
    if (component == nullptr || !marker_holds(pin.marker, {}, options_.architecture)) return;
    if (!pin.problem.empty() && pin.location.empty())
      add_once(found_.left_out, {pin.origin + "'s " + pin.name, pin.problem});
    if (!names_one_version(pin.specifiers)) return;
    for (const auto* pins : {&found_.all.pins, &found_.all.locked}) {
      const auto same = [&](const FileRequirement& other) {
        return catalog_.planned_component(other.name) == component &&
               marker_holds(other.marker, {}, options_.architecture);
      };
      const auto* rival = first_where(
          *pins, [&](const auto& other) { return same(other) && disagree(pin, other); });
      if (rival != nullptr) return outrank(pin, *rival);
      if (any(*pins, [&](const auto& other) {
            return same(other) && names_one_version(other.specifiers);
          }))
        return;
    }
    const auto version = find_version(pin.specifiers, 1);
    if (pin.name == "python") found_.python_hint = found_.python_hint.or_else(version.first(2));
    if (is_cuda(pin)) found_.cuda_hint = found_.cuda_hint.or_else(version.first(2));
    if (component->is_framework() && component->follows.empty() && pin.location.empty())
      found_.all.pins.push_back(pin);
  }

  void outrank(const FileRequirement& loser, const FileRequirement& winner) {
    add_once(found_.left_out,
             {loser.name + loser.specifiers,
              fmt::format("{} asks for it, but {} ranks higher", loser.origin, winner.origin)});
  }

  [[nodiscard]] bool is_unwanted(const std::string& name, const std::string& place) const {
    return any(options_.without, [&](const std::string& word) {
      return normal_distribution_name(word) == name ||
             normal_path(join_path(folder_, word)) == place;
    });
  }

  void add_package(SourcePackage package, bool is_in_place, const Strings& extras) {
    if (has_with(found_.packages, &LocalPackage::folder, package.folder)) return;
    if (is_unwanted(package.name, package.folder))
      return add_once(found_.left_out, {package.name, "--without names it"});
    found_.all.add(package.file);
    take_extras(package, extras);
    found_.packages.push_back({std::move(package), is_in_place});
  }

  // Replaces each requirement that is a folder with that package's own requirements.
  Result<void> follow_paths() {
    for (std::size_t at = 0; at < found_.all.pins.size() && at < formats::kMostPins; ++at) {
      const auto pin = found_.all.pins[at];
      if (!pin.location.starts_with('/') || reader_.is_file(pin.location)) continue;
      found_.all.pins[at].name.clear();
      if (!marker_holds(pin.marker, {}, options_.architecture) ||
          is_unwanted(pin.name, pin.location))
        continue;
      auto package = pin.location == folder_ && !found_.root.name.empty()
                         ? found_.root
                         : TRY(read_source_package(files_, pin.location, catalog_));
      if (pin.location == folder_ && !found_.root.name.empty()) {
        take_extras(package, pin.extras);
      } else if (package.is_installable || reader_.is_file(pin.location + "/pyproject.toml")) {
        add_package(std::move(package), pin.is_editable, pin.extras);
      } else if (!is_readme(pin.origin)) {
        missing_.push_back(pin);
      }
    }
    std::erase_if(found_.all.pins, [](const FileRequirement& pin) { return pin.name.empty(); });
    return {};
  }

  // Whether the project's code uses a package that lies in one of its folders.
  [[nodiscard]] bool is_used(const SourcePackage& package) const {
    const auto is_imported = [&](const std::string& module) {
      return package.compiles ? found_.code.imported_words.contains(module)
                              : any(found_.code.imports, [&](const OutsideImport& item) {
                                  return before(item.module, ".") == module;
                                });
    };
    return has_named(found_.all.pins, package.name) || any(package.modules, is_imported) ||
           (package.compiles && package.modules.empty());
  }

  // Finds the extensions and packages that no file names.
  Result<void> find_packages() {
    for (const auto& path : found_.code.files) {
      if (!matches_any(path, {"*/setup.py", "*/pyproject.toml"}) || is_aside(path)) continue;
      const auto folder = join_path(folder_, parent_path(path));
      if (any(found_.packages, [&](const auto& other) { return is_within(folder, other.folder); }))
        continue;
      FileReader apart(reader_, folder_, options_.architecture);
      const auto package = read_source_package(apart, folder, catalog_);
      const bool is_member = matches_any(parent_path(path), found_.root.workspace_members);
      if (!package || (!package->is_installable && !is_member) || !is_used(*package)) continue;
      // Code that reaches the folder by its path finds the compiled module only there.
      const bool is_reached = found_.code.imported_words.contains(file_name(folder));
      const auto compiled_apart = any(package->modules, [&](const std::string& module) {
        return !reader_.exists(join_path(folder, module));
      });
      add_package(*package,
                  !package->compiles || (is_reached && !compiled_apart) || package->modules.empty(),
                  {});
      for (const auto& name : apart.files_read) add_once(files_.files_read, name);
    }
    return follow_paths();
  }

  void find_empty_submodules() {
    const auto text = reader_.optional_text(join_path(folder_, ".gitmodules"));
    for (const auto line : lines(text)) {
      const auto path = formats::field(trim(line), "path", '=');
      if (!path.empty() && reader_.list(join_path(folder_, path)).empty())
        found_.empty_submodules.push_back(path);
    }
  }

  // Of two requirements that cannot both hold, the first stays. In one file, pip's comes after
  // conda's.
  void settle_disagreements() {
    auto& pins = found_.all.pins;
    std::map<std::string, std::vector<FileRequirement*>> by_name;
    for (auto& pin : pins) {
      auto& earlier = by_name[pin.name];
      if (!marker_holds(pin.marker, {}, options_.architecture) ||
          marker_tests(pin.marker, "python_version"))
        continue;
      const auto rival = std::ranges::find_if(earlier, [&](const FileRequirement* other) {
        return (other->origin != pin.origin || other->is_conda() != pin.is_conda()) &&
               disagree(*other, pin);
      });
      if (rival == earlier.end()) {
        constexpr std::size_t kMostCompared = 16;
        if (earlier.size() < kMostCompared) earlier.push_back(&pin);
      } else if ((*rival)->origin == pin.origin && pin.name != "python") {
        **rival = pin;
      } else {
        outrank(pin, **rival);
        pin.name.clear();
      }
    }
    std::erase_if(found_.all.locked, [&](const FileRequirement& locked) {
      return any(by_name[locked.name],
                 [&](const FileRequirement* pin) { return excludes(locked, *pin); });
    });
    std::erase_if(pins, [](const FileRequirement& pin) { return pin.name.empty(); });
  }

  Result<Dependencies> finish() {
    std::erase_if(found_.all.pins, [&](const FileRequirement& pin) {
      if (!is_unwanted(pin.name, pin.location)) return false;
      add_once(found_.left_out, {pin.name, "--without names it"});
      return true;
    });
    settle_disagreements();
    append(found_.all.pins, missing_);
    if (found_.root.is_installable && !is_unwanted(found_.root.name, folder_))
      found_.packages.push_back({found_.root, true});
    append(found_.mentioned, later_mentions_);
    append(found_.left_out, files_.left_out);
    append(files_.files_read, consulted_);
    found_.files = found_.main_files;
    for (const auto& path : files_.files_read) add_once(found_.files, files_.relative(path));
    return std::move(found_);
  }

  os::Reader& reader_;
  const std::string& folder_;
  const DependencyOptions& options_;
  const Catalog& catalog_;
  FileReader files_;
  Dependencies found_;
  Strings consulted_;
  FileRequirements later_mentions_;
  FileRequirements missing_;  // Folders that hold no package.
};

}  // namespace

Result<Dependencies> read_dependencies(os::Reader& reader, const std::string& folder,
                                       const DependencyOptions& options, const Catalog& catalog) {
  return DependencyReader(reader, folder, options, catalog).read_folder();
}

Result<Dependencies> read_dependency_file(os::Reader& reader, const std::string& path,
                                          const DependencyOptions& options,
                                          const Catalog& catalog) {
  const auto folder = parent_path(path);
  return DependencyReader(reader, folder, options, catalog).read_file(path);
}

}  // namespace cudamedic::project
