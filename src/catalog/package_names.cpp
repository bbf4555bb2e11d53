#include "catalog/package_names.hpp"

#include "catalog/table_readers.hpp"
#include "catalog/toml_row.hpp"
#include "version/requirement.hpp"

namespace cudamedic::inline catalog {

std::string PackageNames::pypi_name(const std::string& conda_name) const {
  const auto found = by_conda_name.find(conda_name);
  return found == by_conda_name.end() ? normal_distribution_name(conda_name) : found->second;
}

std::string PackageNames::conda_name(const std::string& pypi_name) const {
  const auto* found =
      first_where(by_conda_name, [&](const auto& entry) { return entry.second == pypi_name; });
  return found == nullptr ? pypi_name : found->first;
}

PackageNames read_package_names(const Row& file) {
  const auto conda = file.row("conda");
  PackageNames names{.by_conda_name = conda.row("on_pypi").texts(),
                     .conda_companions = conda.row("companions").texts(),
                     .conda_headers = conda.row("headers").texts(),
                     .stub_backends = file.row("stub_backends").texts(),
                     .conda_plumbing = conda.strings("plumbing"),
                     .conda_programs = conda.strings("programs"),
                     .opt_in_variables = file.strings("opt_in_variables"),
                     .for_other_systems = file.strings("for_other_systems"),
                     .conda_forge = conda.required("channel")};
  const auto shared = file.row("shared_folders");
  for (const auto& folder : shared.keys()) names.shared_folders[folder] = shared.strings(folder);
  for (const auto& module : file.strings("same_name"))
    names.by_module[module] = {normal_distribution_name(module)};
  const auto modules = file.row("modules");
  for (const auto& module : modules.keys()) names.by_module[module] = modules.texts_among(module);
  for (const auto& row : conda.rows("micromamba"))
    names.micromamba[row.required("processor")] = {row.required("file"), row.required("sha256")};
  return names;
}

}  // namespace cudamedic::inline catalog
