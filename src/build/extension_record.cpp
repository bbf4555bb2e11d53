#include "build/extension_record.hpp"

#include "os/files.hpp"
#include "os/reader.hpp"
#include "records/stored_files.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::build {
namespace {

constexpr std::string_view kExtensionRecordName = "cudamedic.json";

Result<ExtensionRecord> load_extension_record(const std::string& path) {
  const auto text = TRY(os::live_reader().whole_text(path));
  auto record = records::read_extension_record(text);
  if (!record) return fail("{}: {}", path, record.error().message);
  for (auto& file : record->files) file = join_path(parent_path(parent_path(path)), file);
  return record;
}

}  // namespace

Result<void> record_extension(const std::string& name, const Strings& modules, const Strings& files,
                              bool has_gpu_code, const Pip& pip) {
  const auto installed = pip.installed();
  const auto* distribution = first_where(installed, [&](const InstalledDistribution& item) {
    return item.name == normal_distribution_name(name) && item.metadata.ends_with(".dist-info");
  });
  // pip can be set to install into a folder that this Python does not search.
  if (distribution == nullptr) return {};
  const auto& folder = distribution->metadata;
  const auto site = parent_path(folder);
  ExtensionRecord record{.modules = modules, .has_gpu_code = has_gpu_code};
  // Relative paths stay right when the environment is moved, as into an image.
  for (const auto& file : files)
    record.files.push_back(is_within(file, site) ? relative_target(folder, file) : file);

  const auto line = fmt::format("{}/{},,", file_name(folder), kExtensionRecordName);
  auto listing = TRY(os::live_reader().bytes(folder + "/RECORD"));
  if (!contains(listing, line)) {
    listing += (listing.empty() || listing.ends_with('\n') ? "" : "\n") + line + "\n";
    TRY(os::save_file(folder + "/RECORD", listing));
  }
  return os::save_file(join_path(folder, kExtensionRecordName),
                       records::write_extension_record(record));
}

std::vector<BuiltExtension> built_extensions(const Python& python) {
  std::vector<BuiltExtension> found;
  Strings seen;
  for (const auto& distribution : Pip(python, {}).installed()) {
    // A source folder on the search path has an egg-info, which says nothing of what is installed.
    if (!distribution.metadata.ends_with(".dist-info") || has(seen, distribution.name)) continue;
    seen.push_back(distribution.name);
    const auto path = join_path(distribution.metadata, kExtensionRecordName);
    if (os::path_exists(path))
      found.push_back({distribution.name, distribution.version, load_extension_record(path)});
  }
  return found;
}

}  // namespace cudamedic::build
