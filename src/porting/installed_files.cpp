#include "porting/installed_files.hpp"

#include "porting/expression.hpp"
#include "util/path.hpp"

namespace cudamedic::porting {

InstalledFiles::InstalledFiles(os::Reader& reader, const Machine& machine, const Goal& goal,
                               bool compiles_with_torch)
    : reader_(reader),
      compiles_with_torch_(compiles_with_torch),
      roots_{{"cuda", {}}, {"cudnn", {}},  {"libstdc++", {}},
             {"site", {}}, {"python", {}}, {"python-include", {}}} {
  const auto* build = machine.build(goal.system.value_or(BuildSystem::torch_extension));
  const auto* toolkit =
      build == nullptr ? machine.active_toolkit() : machine.toolkit(build->toolkit);
  for (const auto& folder : toolkit == nullptr ? Strings() : toolkit->include_folders)
    append(roots_["cuda"], {folder, folder + "/cccl"});
  const auto* cudnn = first_where(machine.libraries, [](const Library& library) {
    return library.name == "cudnn" && !library.header.empty();
  });
  if (cudnn != nullptr) roots_["cudnn"] = {parent_path(cudnn->header)};
  if (build != nullptr && !build->cudnn_header.path.empty())
    roots_["cudnn"] = {parent_path(build->cudnn_header.path)};
  if (build != nullptr && build->compiler.kind == "gcc") {
    const auto major = build->compiler.version.first(1).text();
    const auto prefix = parent_path(parent_path(reader.real_path(build->compiler.path)));
    roots_["libstdc++"] = reader.glob_all(
        {prefix}, {"include/c++/" + major + "*", "*-linux-gnu/include/c++/" + major + "*",
                   "lib/gcc/*/" + major + "*/include/c++"});
  }
  if (const auto& python = machine.python) {
    const auto name = "python" + python->version.first(2).text();
    const Strings prefixes = {python->base_prefix.empty() ? python->prefix : python->base_prefix};
    roots_["site"] = python->search_path;
    roots_["python"] = reader.glob_all(prefixes, {"lib*/" + name, "lib*/" + name + "t"});
    roots_["python-include"] = reader.glob_all(prefixes, {"include/" + name + "*"});
  }
}

Strings InstalledFiles::folders_of(const std::string& root) {
  if (!roots_.contains(root)) {
    auto copies = reader_.glob_all(roots_["site"], {root});
    copies.resize(std::min<std::size_t>(copies.size(), 1));
    roots_[root] = copies;
  }
  return roots_[root];
}

std::optional<bool> InstalledFiles::is_present(std::string_view evidence) {
  const auto path = before(evidence, ": ");
  const auto folders = folders_of(std::string(before(path, "/")));
  if (folders.empty()) return std::nullopt;
  const auto files = reader_.glob_all(folders, {std::string(after(path, "/"))});
  if (path == evidence) return !files.empty();
  const Expression wanted(after(evidence, ": "));
  return any(files, [&](const std::string& file) {
    return wanted.occurs_in(reader_.optional_text(file));
  });
}

bool InstalledFiles::call_for(const Port& port) {
  const auto [answer, is_new] = answers_.try_emplace(&port);
  const bool sees_torch = compiles_with_torch_ || port.file_kinds == Strings{"python"};
  const auto all_are = [&](const Strings& evidence, bool wanted) {
    return std::ranges::all_of(evidence, [&](const std::string& item) {
      return (sees_torch || !item.starts_with("torch/")) && is_present(item) == wanted;
    });
  };
  if (is_new) answer->second = all_are(port.has, true) && all_are(port.lacks, false);
  return answer->second;
}

}  // namespace cudamedic::porting
