#include "environment/draft.hpp"

#include "util/path.hpp"

namespace cudamedic::environment {

std::string Draft::value(const std::string& name) const {
  const auto changed = plan_.values.find(name);
  return changed == plan_.values.end() ? machine_.value_of(name) : changed->second.value_or("");
}

std::string Draft::real_path(const std::string& name, const std::string& entry) const {
  const auto* variable = machine_.variable(name);
  return variable != nullptr && variable->real_paths.contains(entry)
             ? variable->real_paths.at(entry)
             : normal_path(entry);
}

bool Draft::lists(const std::string& name, const std::string& folder) const {
  const auto entries = to_strings(words(value(name), ":"));
  return any(entries, [&](const auto& entry) {
    return entry == folder || real_path(name, entry) == folder;
  });
}

void Draft::change(const Action& action, const std::string& reason) {
  const auto& name = action.arguments[0];
  auto next = value_after(action, value(name));
  if (next.value_or("") == value(name) || has_with(plan_.changes, &VariableChange::action, action))
    return;
  plan_.values[name] = std::move(next);
  plan_.changes.push_back({action, reason});
}

void Draft::add(const std::string& name, const std::string& folder, const std::string& reason) {
  if (!lists(name, folder)) put_first(name, folder, reason);
}

void Draft::drop(const std::string& name, const std::string& entry, const std::string& reason) {
  if (contains(value(name), entry)) change({Action::Kind::drop, {name, entry}}, reason);
}

void Draft::restate(const std::string& home) {
  for (const auto& variable : machine_.variables) {
    const bool is_setting = matches_any(variable.name, {"CUDA*", "CUDNN_*", "NVCC_*", "TORCH_*",
                                                        "FORCE_CUDA", "MAX_JOBS", "CC", "CXX"}) &&
                            !matches(variable.name, "CUDA_*DEVICE*");
    if (!is_setting || !plan_.values.emplace(variable.name, variable.value).second) continue;
    plan_.changes.push_back(
        {{Action::Kind::set, {variable.name, variable.value}}, "unchanged from this shell"});
  }
  if (home != "/usr" && plan_.values.emplace("PATH", value("PATH")).second)
    plan_.changes.push_back(
        {{Action::Kind::prepend, {"PATH", home + "/bin"}}, "unchanged from this shell"});
}

bool Draft::is_in_link_tree(const std::string& path) const { return is_within(path, links_home_); }

std::string Draft::link_tree(const std::string& name, std::vector<LinkTree::Source> sources) {
  if (links_home_.empty()) return "";
  std::string folders;
  for (const auto& source : sources) folders += source.folder + "\n";
  auto path = fmt::format("{}/{}-{:08x}", links_home_, name, stable_hash(folders) >> 32U);
  plan_.link_trees.push_back({path, std::move(sources)});
  return path;
}

const Toolkit* other_toolkit_at(const Case& c, const std::string& path) {
  // Skip conda environments and /usr, which also hold unrelated files.
  return first_where(c.machine.toolkits, [&](const Toolkit& toolkit) {
    return c.toolkit != nullptr && &toolkit != c.toolkit &&
           (toolkit.layout == "nvidia" || toolkit.layout == "hpc-sdk") && !toolkit.nvcc.empty() &&
           (is_within(path, toolkit.path) || has(toolkit.include_folders, path) ||
            has(toolkit.library_folders, path)) &&
           contains(lower_case(toolkit.path), "cuda");
  });
}

}  // namespace cudamedic::environment
