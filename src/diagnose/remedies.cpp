#include "diagnose/remedies.hpp"

#include <fmt/format.h>

#include "packaging/installer_lines.hpp"
#include "packaging/remedies.hpp"
#include "packaging/shell_lines.hpp"
#include "util/escape.hpp"

namespace cudamedic::diagnose {

Remedy start_clean(const std::string& build_folder) {
  const auto old = build_folder + ".old";
  return {"start from a clean build folder",
          {{shell_words({"mv", build_folder, old}), {{Action::Kind::move, {build_folder, old}}}}}};
}

Remedy add_to_conda_toolkit(const Case& c, const Toolkit& toolkit, const std::string& summary,
                            const Strings& specs) {
  if (c.machine.python && !packaging::uses_conda(c.machine))
    return packaging::install_toolkit(c, toolkit.version);
  return {
      summary,
      {packaging::installer_line({.prefix = toolkit.path}, {Action::Kind::conda_install, specs})}};
}

Remedy grant_device_access(const Case& c, const std::vector<const DeviceNode*>& nodes,
                           const std::string& user) {
  constexpr int kForEveryone = 0006;
  constexpr int kForGroup = 0060;
  const auto& first = *nodes.at(0);
  if ((first.mode & kForEveryone) == kForEveryone)
    return {
        "its mode lets everyone in, so a device cgroup or a security module denies it: ask the "
        "scheduler for a GPU, or start the container again with one"};
  if (first.group != "root" && first.group != "0" && (first.mode & kForGroup) == kForGroup)
    return {"join that group, then log in again",
            {packaging::as_root(c.machine, "usermod -aG " + shell_word(first.group) + " " + user)}};
  Strings paths;
  for (const auto* node : nodes) {
    if ((node->mode & kForEveryone) != kForEveryone) paths.push_back(node->path);
  }
  return {"open the nodes to all users, which is the driver's default",
          {ShellLine(packaging::as_root(c.machine, "chmod a+rw " + shell_words(paths)))
               .with_side_effect("every user of this machine can then use the GPU")}};
}

ShellLine disable_modprobe_rules(const Case& c, const std::string& file, const Strings& modules) {
  Strings edits;
  for (const auto& rule : c.machine.kernel.rules) {
    if (rule.file == file && has(modules, rule.module))
      edits.push_back(fmt::format("{}s/^/#/", rule.line));
  }
  return ShellLine(packaging::as_root(c.machine, fmt::format("sed -i --follow-symlinks '{}' {}",
                                                             join(edits, "; "), shell_word(file))))
      .with_side_effect("the module then loads at every boot; the file's other lines stay");
}

Sentence quote_rule(const ModprobeRule& rule) {
  return {"{path}:{line}: {rule}", rule.file, rule.line, rule.text};
}

}  // namespace cudamedic::diagnose
