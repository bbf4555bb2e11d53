#include "project/dependencies.hpp"

#include "formats/install_commands.hpp"
#include "project/file_ranking.hpp"
#include "project/local_packages.hpp"
#include "project/toml_files.hpp"
#include "util/path.hpp"
#include "version/requirement.hpp"

namespace cudamedic::project {
namespace {

using formats::FileRequirement;
using formats::FileRequirements;

constexpr std::size_t kLongestScript = 1U << 16U;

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
    const auto root = read_source_package(files_, folder_, catalog_);
    if (root) found_.root = *root;
    const auto own_files = files_.files_read;
    const auto ranked = rank_files(files_, found_.root);
    if (!root && (ranked.main.empty() || ranked.package_leads || options_.needs_package))
      return fail(root.error());
    if (!root)
      found_.left_out.push_back({files_.relative(root.error().path), root.error().message});
    read_instructions(ranked.readmes);
    found_.is_uv_project = found_.root.uses_uv || reader_.is_file(join_path(folder_, "uv.lock")) ||
                           (ranked.package_leads && contains(found_.readme, "uv sync"));
    if (ranked.package_leads) TRY(take_root(ranked, own_files));
    for (const auto& path : ranked.main) TRY(take_file(path));
    is_conda_project_ = any(found_.all.pins, &FileRequirement::is_conda);
    if (!ranked.package_leads) TRY(take_root(ranked, own_files));
    for (const auto& path : ranked.locks) TRY(take_file(path));
    for (const auto& path : ranked.others) consult(path);
    for (const auto& path : ranked.unread) name_if_unread(path);
    if (options_.reads_code) found_.code = read_code(reader_, found_.root, found_.readme, catalog_);
    TRY(follow_paths(found_, files_, options_, catalog_));
    find_packages(found_, files_, options_, catalog_);
    return finish();
  }

  Result<Dependencies> read_file(const std::string& path) {
    TRY(take_file(path));
    return finish();
  }

 private:
  [[nodiscard]] bool asks_for_packages() const {
    return any(found_.all.pins, [&](const FileRequirement& pin) {
      return pin.name != "python" && pin.location != folder_ && !is_cuda(pin) && pin.name != "pip";
    });
  }

  [[nodiscard]] bool is_cuda(const FileRequirement& pin) const {
    const auto* component = catalog_.base_component(pin.name);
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
    std::ranges::copy_if(ranked.extras, std::back_inserter(extras), [](const std::string& extra) {
      return !is_named_for_gpu(extra) &&
             !matches_any(extra, {"dev*", "test*", "doc*", "lint", "*cpu*", "rocm*"});
    });
    take_extras(found_, root, extras);
    return {};
  }

  // A shell script that a README names shows how to run the project as much as the README does.
  void read_instructions(const Strings& readmes) {
    for (const auto& path : readmes) found_.readme += reader_.optional_text(path);
    for (const auto& path : reader_.glob_all({folder_}, {"*.sh", "*/*.sh"})) {
      if (contains(found_.readme, files_.relative(path)))
        found_.readme += "\n" + reader_.optional_text(path, kLongestScript);
    }
  }

  // What a README installs besides the main files, up to where it turns to another way of
  // installing.
  void take_readme_commands(const std::string& path) {
    bool has_turned = false;
    for (const auto& block : formats::read_readme(reader_.optional_text(path))) {
      const auto is_other_list = [&](const formats::IncludedPinFile& included) {
        return !any(found_.main_files,
                    [&](const std::string& own) { return included.path.ends_with(own); });
      };
      const bool makes_other =
          is_conda_project_ && block.file.included.empty() && has_named(block.file.pins, "python");
      has_turned |=
          block.is_for_installing && (any(block.file.included, is_other_list) || makes_other);
      for (auto pin : with_pypi_names(block.file).pins) {
        pin.origin = files_.relative(path);
        if (pin.name == found_.root.name ||
            (!pin.location.empty() && !contains(pin.location, "://")))
          continue;
        const bool is_tool = matches_any(
            pin.name,
            {"pip", "pipx", "uv", "poetry", "pdm", "virtualenv", "pre-commit", "mamba", "openmim"});
        if (block.is_for_installing && !has_turned && !is_tool &&
            !(has(block.installed_last, pin.name) && install_over(pin)))
          advise(pin);
        later_mentions_.push_back(std::move(pin));
      }
    }
  }

  // The authors put this version over the main files' one. As with pip, it wins even where another
  // package asks for the old one. Returns whether there is such another version.
  bool install_over(const FileRequirement& pin) {
    const auto is_replaced = [&](const FileRequirement& other) {
      return other.name == pin.name && excludes(pin, other);
    };
    std::size_t replaced = 0;
    for (auto* pins : {&found_.all.pins, &found_.all.locked}) {
      if (const auto* old = first_where(*pins, is_replaced))
        add_once(found_.left_out, {old->name + old->specifiers,
                                   fmt::format("{} installs {} over it", pin.origin, pin.text())});
      replaced += std::erase_if(*pins, is_replaced);
    }
    if (replaced == 0) return false;
    std::erase_if(found_.left_out,
                  [&](const LeftOut& item) { return item.name == pin.name + pin.specifiers; });
    found_.all.pins.push_back(pin);
    found_.all.overrides.push_back(pin);
    return true;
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
    for (const auto& name : file.pins.empty() ? Strings() : apart.files_read)
      add_once(consulted_, name);
    if (!asks_for_packages() &&
        any(file.pins, [&](const auto& pin) { return pin.name != "python" && !is_cuda(pin); })) {
      found_.main_files.push_back(files_.relative(path));
      found_.all.add(std::move(file));
    } else {
      for (const auto& name : apart.files_read) {
        if (!has(files_.files_read, name)) add_once(found_.advisory_files, files_.relative(name));
      }
      // A conda file often only makes the environment for pip's list.
      const bool completes_conda = is_conda_project_ && files_.relative(path) == "requirements.txt";
      for (const auto& pin : file.pins) {
        if (completes_conda || catalog_.base_component(pin.name) != nullptr) advise(pin);
      }
      if (completes_conda)
        found_.all.add({.indexes = file.indexes,
                        .find_links = file.find_links,
                        .torch_cuda = file.torch_cuda});
      append(found_.mentioned, file.pins);
    }
    if (is_readme(path)) take_readme_commands(path);
  }

  // Takes a requirement from a file of lower rank, where the files before it leave room for it.
  void advise(const FileRequirement& pin) {
    if (!marker_holds(pin.marker, {}, options_.architecture)) return;
    const auto* component = catalog_.base_component(pin.name);
    if (component != nullptr && !pin.problem.empty() && pin.location.empty())
      return add_once(found_.left_out, {pin.origin + "'s " + pin.name, pin.problem});
    const auto is_same = [&](const FileRequirement& other) {
      const bool has_name =
          other.name == pin.name ||
          (component != nullptr && catalog_.base_component(other.name) == component);
      return has_name && marker_holds(other.marker, {}, options_.architecture);
    };
    for (const auto* pins : {&found_.all.pins, &found_.all.locked}) {
      if (const auto* rival = first_where(
              *pins, [&](const auto& other) { return is_same(other) && disagree(pin, other); }))
        return outrank(pin, *rival);
      if (any(*pins, [&](const auto& other) {
            return is_same(other) &&
                   (pin.specifiers.empty() || names_one_version(other.specifiers) ||
                    !other.location.empty());
          }))
        return;
    }
    const auto version =
        names_one_version(pin.specifiers) ? find_version(pin.specifiers, 1).first(2) : Version();
    if (pin.name == "python") found_.python_hint = found_.python_hint.or_else(version);
    if (is_cuda(pin)) found_.cuda_hint = found_.cuda_hint.or_else(version);
    // A companion of another torch than the one that is pinned would only drag that along.
    const auto* leader =
        component == nullptr ? nullptr : find_named(found_.all.pins, component->follows);
    if (leader != nullptr && leader->origin != pin.origin &&
        names_one_version(leader->specifiers) && !pin.specifiers.empty())
      return outrank(pin, *leader);
    if (component == nullptr || component->is_framework()) found_.all.pins.push_back(pin);
  }

  // Nothing is taken from a file for development or for other hardware, but its pins are not
  // hidden.
  void name_if_unread(const std::string& path) {
    if (has(files_.files_read, path) || has(consulted_, path)) return;
    const auto file =
        FileReader(reader_, folder_, options_.architecture).read(path).value_or(formats::PinFile());
    const auto pins_stack = [&](const FileRequirement& pin) {
      const auto* component = catalog_.base_component(pin.name);
      return pin.origin == files_.relative(path) && component != nullptr && pin.name != "python" &&
             !pin.specifiers.empty();
    };
    if (any(file.pins, pins_stack))
      found_.left_out.push_back(
          {files_.relative(path), "it pins a part of the stack, but is for another use"});
  }

  void outrank(const FileRequirement& loser, const FileRequirement& winner) {
    add_once(found_.left_out,
             {loser.name + loser.specifiers,
              fmt::format("{} asks for it, but {} ranks higher", loser.origin, winner.origin)});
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
    TRY(follow_paths(found_, files_, options_, catalog_));
    for (const auto& word : options_.without)
      found_.unwanted.push_back(normal_distribution_name(word));
    std::erase_if(found_.all.pins, [&](const FileRequirement& pin) {
      if (!is_unwanted(pin.name, pin.location, found_, options_)) return false;
      add_once(found_.left_out, {pin.name, "--without names it"});
      return true;
    });
    std::erase_if(found_.all.pins, [&](const FileRequirement& pin) {
      if (!pin.marker.empty() || !matches_any(pin.name, catalog_.package_names().for_other_systems))
        return false;
      add_once(found_.left_out, {pin.name, "it is for Windows or macOS"});
      return true;
    });
    settle_disagreements();
    if (found_.root.is_installable && !is_unwanted(found_.root.name, folder_, found_, options_))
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
  bool is_conda_project_ = false;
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
