#include "os/rpm_database.hpp"
#include "probe/describe.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

std::string dpkg_owner(SurveyState& survey, const std::string& path) {
  // A merged /usr lists some files under /lib.
  const auto short_path = path.starts_with("/usr/lib") ? path.substr(4) : path;
  for (const auto& record : survey.dpkg_records) {
    const auto list = dpkg_file_list(survey.reader, record);
    const auto listed = lines(list);
    if (has(listed, path) || has(listed, short_path)) return record.name;
  }
  return "";
}

}  // namespace

std::string dpkg_file_list(os::Reader& reader, const formats::DpkgRecord& record) {
  const auto stem = "/var/lib/dpkg/info/" + record.name;
  const auto list = reader.text(stem + ".list");
  return list.empty() ? reader.text(stem + ":" + record.architecture + ".list") : list;
}

const Distribution* distribution_of(SurveyState& survey, const std::string& path) {
  const auto name = "/" + file_name(path);
  const auto is_it = [&](const std::string& file) {
    return file.ends_with(name) && survey.reader.real_path(file) == survey.reader.real_path(path);
  };
  return first_where(survey.distributions,
                     [&](const auto& item) { return any(item.shared_objects, is_it); });
}

formats::CondaRecord conda_package(os::Reader& reader, const std::string& prefix,
                                   const Strings& names) {
  for (const auto& name : names) {
    for (const auto& file : reader.glob(prefix, "conda-meta/" + name + "-*.json")) {
      auto record = formats::read_conda_file_name(file_name(file));
      if (matches(record.name, name)) return record;
    }
  }
  return {};
}

Owner owner_of(SurveyState& survey, const std::string& path, const Strings& conda_names) {
  if (const auto* part = survey.machine.store.part_at(path)) return {"cudamedic", part->source};
  if (auto package = dpkg_owner(survey, path); !package.empty()) return {"dpkg", package};
  if (is_in_wheel(path)) {
    const auto* wheel = distribution_of(survey, path);
    return {"pip", wheel == nullptr || wheel->version.empty() ? "" : wheel->name};
  }
  for (auto folder = parent_path(path); folder.size() > 1; folder = parent_path(folder)) {
    if (!survey.reader.is_folder(folder + "/conda-meta")) continue;
    const auto record = conda_package(survey.reader, folder, conda_names);
    if (!record.name.empty()) return {"conda", record.name};
  }
  if (!os::has_rpm_database(survey.reader)) return {};
  const auto package = os::rpm_owner(survey.reader, path);
  if (!package) {
    survey.note_unchecked("the rpm database", package.error().message);
    return {.manager = "unknown"};
  }
  return package->empty() ? Owner{} : Owner{"rpm", *package};
}

}  // namespace cudamedic::probe
