// The frameworks and compiled extensions among the distributions.

#include "probe/describe.hpp"
#include "probe/imports.hpp"
#include "probe/screening.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

class PackageScan {
 public:
  explicit PackageScan(SurveyState& survey) : survey_(survey), plain_(survey.interpreter()) {
    plain_.clear_trace();
  }

  void run(os::ReadingJob<Screening>& screening) {
    for (const auto& framework : survey_.catalog.components()) {
      if (auto installed = find_framework(survey_, framework.name)) add_framework(*installed);
    }
    add_others(screening.finish());
  }

  // Returns whether it uses CUDA, and is added.
  bool add_thoroughly(const Distribution& distribution) {
    auto package = describe_distribution(survey_, distribution);
    add_binaries(distribution, package,
                 find_entry_points(survey_, distribution.shared_objects, Scan::everything));
    std::erase_if(package.binaries, [](const Binary& binary) {
      return binary.gpu_code.empty() && binary.needs.empty();
    });
    if (package.binaries.empty()) return false;
    infer_build(survey_.catalog, package);
    std::erase_if(survey_.machine.packages,
                  [&](const Package& old) { return old.name == package.name; });
    survey_.machine.packages.push_back(std::move(package));
    return true;
  }

 private:
  void add_framework(InstalledFramework& installed) {
    const auto& framework = installed.framework;
    auto& package = installed.package;
    check_for_edits_early(package);
    if (!framework.loads.empty()) {
      import_as_framework(installed);
    } else if (!framework.is_pure_python) {
      const auto& files = installed.distribution->shared_objects;
      add_binaries(*installed.distribution, package,
                   find_entry_points(survey_, files, Scan::modules));
    }
    infer_build(survey_.catalog, package);
    survey_.machine.packages.push_back(std::move(package));
    done_.push_back(installed.distribution);
    for (const auto& other : survey_.distributions) {
      if (has(done_, &other) || !is_part_of(other, framework)) continue;
      done_.push_back(&other);
      if (other.version.empty() && other.provides_folder(framework.folder)) continue;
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
                                .trace = finished_trace(survey_, process.trace())});
    survey_.drop_package_pages();
    if (!is_torch) return;
    process.clear_trace();
    with_torch_ = std::move(process);
  }

  void add_others(const Screening& screening) {
    for (std::size_t index = 0; index < survey_.distributions.size(); ++index) {
      const auto& distribution = survey_.distributions[index];
      if (has(done_, &distribution)) continue;
      const auto entries = screening.entry_points.contains(index)
                               ? screening.entry_points.at(index)
                               : own_entry_points(survey_, distribution);
      if (entries.empty() && !is_in_tables(distribution)) continue;
      auto package = describe_distribution(survey_, distribution);
      add_binaries(distribution, package, entries);
      if (package.binaries.empty()) package.accelerator.clear();
      infer_build(survey_.catalog, package);
      package.is_hidden = has_named(survey_.machine.packages, package.name);
      package.is_dependency = !package.is_hidden && screening.required.contains(package.name);
      check_for_edits_early(package);
      survey_.machine.packages.push_back(std::move(package));
    }
  }

  [[nodiscard]] bool is_in_tables(const Distribution& distribution) const {
    const auto names_it = [&](const auto& row) {
      return has(row.distributions, distribution.name);
    };
    const auto spares_it = [&](const RunTimeCompiler& row) {
      return has(row.unless, distribution.name);
    };
    const auto& catalog = survey_.catalog;
    return lister_of(catalog, distribution) != nullptr || any(catalog.bad_releases(), names_it) ||
           any(catalog.run_time_compilers(), names_it) ||
           any(catalog.run_time_compilers(), spares_it);
  }

  // With a named program, most packages are dropped before they would be checked.
  void check_for_edits_early(const Package& package) {
    if (!survey_.machine.has_named_program()) start_finding_edits(survey_, package);
  }

  void add_binaries(const Distribution& distribution, Package& package,
                    const std::vector<EntryPoint>& entries) {
    if (entries.empty()) return;
    BinaryLoader binaries(survey_, distribution.shared_objects, &distribution,
                          [&](loader::Process& process) {
                            if (with_torch_) process = *with_torch_;
                          });
    package.binaries = binaries.describe(plain_, entries);
    package.ignores_wheels = binaries.ignores_wheels();
    survey_.drop_package_pages();
  }

  SurveyState& survey_;
  loader::Process plain_;
  std::optional<loader::Process> with_torch_;
  std::vector<const Distribution*> done_;
};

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
    return item.provides_folder(framework->folder) &&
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

void start_reading_framework_code(SurveyState& survey) {
  const auto sites = survey.python_path();
  for (const auto& framework : survey.catalog.components()) {
    const auto kernels = survey.first_existing(sites, framework.gpu_code);
    // Only the first. A later one's file would count as read before its import had touched it.
    if (const auto* object = survey.files.probe(kernels).object)
      return start_reading_gpu_code(survey, *object);
  }
}

void probe_packages(SurveyState& survey, os::ReadingJob<Screening>& screening) {
  PackageScan(survey).run(screening);
}

bool probe_package_thoroughly(SurveyState& survey, const Distribution& distribution) {
  return !holds_only_libraries(distribution) && PackageScan(survey).add_thoroughly(distribution);
}

}  // namespace cudamedic::probe
