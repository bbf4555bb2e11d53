// Everything on Python's search path, each with its shared objects.

#include <set>

#include "formats/fields.hpp"
#include "probe/probes.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

// A package without a file list has to be walked, and may hold a data set.
constexpr int kDeepestPackage = 4;
constexpr int kMostPackageFolders = 2000;
// Enough to be worth a thread.
constexpr std::size_t kManyRecords = 12;

bool is_shared_object(std::string_view name) {
  return name.ends_with(".so") || contains(name, ".so.");
}

Strings walk_package(os::Reader& reader, const std::string& top) {
  if (is_shared_object(file_name(top))) return {top};
  Strings found;
  std::vector<std::pair<std::string, int>> pending = {{top, 0}};
  for (int budget = kMostPackageFolders; !pending.empty() && budget > 0;) {
    const auto [folder, depth] = pending.back();
    pending.pop_back();
    for (const auto& name : reader.list(folder)) {
      if (is_shared_object(name)) found.push_back(join_path(folder, name));
      const bool is_skipped = name == "__pycache__" || name == "include" || name == "tests";
      if (contains(name, ".") || is_skipped || depth >= kDeepestPackage || --budget <= 0) continue;
      // Not through links, which may lead anywhere.
      const auto status = reader.tree().status(join_path(reader.real_path(folder), name));
      if (status && status->kind == os::FileStatus::Kind::folder)
        pending.emplace_back(join_path(folder, name), depth + 1);
    }
  }
  std::ranges::sort(found);
  return found;
}

// "torch-2.4.0+cu121.dist-info", "spconv-1.2.1-py3.6.egg-info", or "apex.egg-info".
Distribution named_by(os::Reader& reader, const std::string& entry, const std::string& site,
                      const std::string& metadata_folder) {
  const auto stem = entry.substr(0, entry.rfind('.'));
  Distribution distribution{.name = normal_distribution_name(before(stem, "-")),
                            .version = std::string(before(after(stem, "-"), "-")),
                            .site = site,
                            .metadata_folder = metadata_folder};
  if (!Version(distribution.version).known()) {
    auto metadata = reader.text(metadata_folder + "/PKG-INFO", 4096);
    if (metadata.empty()) metadata = reader.text(metadata_folder + "/METADATA", 4096);
    distribution.version = formats::field(metadata, "Version");
    if (const auto name = formats::field(metadata, "Name"); !name.empty())
      distribution.name = normal_distribution_name(name);
  }
  return distribution;
}

// setuptools' editable installs map package names to folders in a generated module.
Strings editable_folders(os::Reader& reader, const std::string& finder) {
  Strings folders;
  const auto source = reader.text(finder);
  for (const auto text : formats::quoted_strings(before(after(source, "\nMAPPING"), "}"))) {
    if (!text.starts_with('/')) continue;
    folders.emplace_back(text);
    append(folders, reader.glob(parent_path(text), file_name(text) + ".*so"));
  }
  return folders;
}

std::vector<formats::WheelFiles> read_records(os::Reader& reader,
                                              std::span<const Distribution> distributions) {
  std::vector<formats::WheelFiles> records;
  for (const auto& distribution : distributions)
    records.push_back(
        formats::read_wheel_record(reader.text(distribution.metadata_folder + "/RECORD")));
  return records;
}

std::vector<formats::WheelFiles> read_records_on_two_cores(
    os::Reader& reader, std::span<const Distribution> distributions) {
  if (distributions.size() < kManyRecords) return read_records(reader, distributions);
  const auto half = distributions.size() / 2;
  os::ReadingJob<std::vector<formats::WheelFiles>> rest(
      reader, [&](os::Reader& own) { return read_records(own, distributions.subspan(half)); });
  auto records = read_records(reader, distributions.first(half));
  append(records, rest.finish());
  return records;
}

class SiteScan {
 public:
  SiteScan(SurveyState& survey, std::string site)
      : survey_(survey),
        site_(std::move(site)),
        is_installed_into_(has(survey.site_folders, site_) || site_.ends_with(".egg") ||
                           site_.ends_with("-packages")) {}

  std::vector<Distribution> run() && {
    auto& reader = survey_.reader;
    std::vector<Distribution> listed;
    if (site_.ends_with(".egg"))
      listed.push_back(named_by(reader, file_name(site_), site_, site_ + "/EGG-INFO"));
    for (const auto& entry : reader.list(site_)) {
      if (entry.ends_with(".dist-info") || entry.ends_with(".egg-info")) {
        claimed_.insert(entry);
        // pip renames what it is about to remove to start with a tilde.
        if (!entry.starts_with('~'))
          listed.push_back(named_by(reader, entry, site_, join_path(site_, entry)));
      }
    }
    std::erase_if(listed, [&](const Distribution& item) { return is_skipped(item.name); });
    const auto records = read_records_on_two_cores(reader, listed);
    for (std::size_t index = 0; index < listed.size(); ++index)
      add_listed(std::move(listed[index]), records[index]);
    for (const auto& entry : reader.list(site_)) {
      if (!claimed_.contains(entry) && !is_skipped(entry)) add_unlisted(entry);
    }
    return std::move(found_);
  }

 private:
  // A plan depends only on the components, and reading every package's record would be most of its
  // time.
  [[nodiscard]] bool is_skipped(const std::string& name) const {
    return survey_.is_for_planning &&
           !any(survey_.catalog.components(), [&](const Component& component) {
             return name == component.folder || matches_any(name, component.distributions) ||
                    matches_any(name, component.listed);
           });
  }

  void add_listed(Distribution distribution, const formats::WheelFiles& files) {
    auto& reader = survey_.reader;
    for (const auto& path : files.shared_objects)
      distribution.shared_objects.push_back(join_path(site_, path));
    for (const auto& name : files.top_level) {
      claimed_.insert(name);
      distribution.folders.push_back(join_path(site_, name));
      if (!matches(name, "__editable___*_finder.py")) continue;
      for (const auto& folder : editable_folders(reader, join_path(site_, name)))
        add_walked(distribution, folder);
    }
    if (files.top_level.empty()) {
      const auto names = reader.text(distribution.metadata_folder + "/top_level.txt");
      for (const auto name : words(names)) top_level_owners_.emplace(name, found_.size());
    }
    found_.push_back(std::move(distribution));
  }

  void add_walked(Distribution& distribution, const std::string& path) {
    distribution.folders.push_back(path);
    // Debian's own packages are many, and none of them is built against CUDA.
    if (site_ == "/usr/lib/python3/dist-packages") return;
    append(distribution.shared_objects, walk_package(survey_.reader, path));
  }

  // A package or module that no file list names.
  void add_unlisted(const std::string& entry) {
    auto& reader = survey_.reader;
    const auto path = join_path(site_, entry);
    const std::string module(before(entry, "."));
    const auto owner = top_level_owners_.find(module);
    if (!entry.ends_with(".so")) {
      if (contains(entry, ".") || entry == "__pycache__" || entry.starts_with('~')) return;
      // PYTHONPATH may name a home folder, so read only the packages in it.
      const bool is_package = is_installed_into_ || owner != top_level_owners_.end() ||
                              reader.resolve(path + "/__init__.py").has_value();
      if (!is_package || !reader.is_folder(path)) return;
    }
    const auto name = normal_distribution_name(module);
    auto* distribution =
        owner != top_level_owners_.end() ? &found_[owner->second] : find_named(found_, name);
    if (distribution == nullptr)
      distribution = &found_.emplace_back(Distribution{.name = name, .site = site_});
    add_walked(*distribution, path);
  }

  SurveyState& survey_;
  std::string site_;
  bool is_installed_into_;
  std::set<std::string> claimed_;
  std::map<std::string, std::size_t> top_level_owners_;
  std::vector<Distribution> found_;
};

}  // namespace

void probe_distributions(SurveyState& survey, const std::string& source_folder) {
  if (!survey.machine.python) return;
  auto sites = survey.python_path();
  if (!source_folder.empty()) append(sites, survey.reader.glob(source_folder, "build/lib.*"));
  for (const auto& site : sites) append(survey.distributions, SiteScan(survey, site).run());
}

}  // namespace cudamedic::probe
