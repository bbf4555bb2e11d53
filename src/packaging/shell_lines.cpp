#include "packaging/shell_lines.hpp"

#include "util/escape.hpp"

namespace cudamedic::packaging {
namespace {

std::string as_owner(const Machine& machine, const std::string& path, const std::string& command) {
  return is_in_wheel(path) ? command : as_root(machine, command);
}

}  // namespace

std::string as_root(const Machine& machine, const std::string& command) {
  const auto& platform = machine.platform;
  return platform.is_superuser && !platform.container.empty() ? command : "sudo " + command;
}

ShellLine export_line(const std::string& name, const std::string& value) {
  return {fmt::format("export {}={}", name, shell_word(value)),
          {{Action::Kind::set, {name, value}}}};
}

ShellLine unset_line(const std::string& name) {
  return {"unset " + name, {{Action::Kind::unset, {name}}}};
}

ShellLine prepend_line(const std::string& name, const std::string& folder) {
  // A stray colon would put the working folder on the path.
  const auto rest = name == "PATH" ? ":\"$PATH\"" : fmt::format("\"${{{0}:+:${0}}}\"", name);
  return {export_line(name, folder).text + rest, {{Action::Kind::prepend, {name, folder}}}};
}

ShellLine link_line(const Machine& machine, const std::string& path, const std::string& target) {
  return {as_owner(machine, path, shell_words({"ln", "-sfn", target, path})),
          {{Action::Kind::link, {path, target}}}};
}

ShellLine move_line(const Machine& machine, const std::string& path, const std::string& new_path) {
  return {as_owner(machine, path, shell_words({"mv", path, new_path})),
          {{Action::Kind::move, {path, new_path}}}};
}

ShellLine refresh_line(const Machine& machine) {
  return {as_root(machine, "ldconfig"), {{Action::Kind::refresh}}};
}

std::string cudamedic_line(const Machine& machine, Strings arguments) {
  if (machine.python && machine.python->found_by == "--python" && machine.context.kind != "kernel")
    append(arguments, {"--python", machine.python->path});
  Strings assumed;
  for (const auto& gpu : machine.gpus) {
    if (gpu.is_assumed && gpu.sm != 0) add_once(assumed, fmt::format("sm_{}", gpu.sm));
  }
  if (!assumed.empty()) append(arguments, {"--gpu", join(assumed, ",")});
  if (machine.driver.is_assumed && machine.driver.version().known())
    append(arguments, {"--driver", machine.driver.version().text()});
  return "cudamedic " + shell_words(arguments);
}

std::string install_line(const resolve::Situation& c, Strings specs) {
  specs.insert(specs.begin(), "install");
  // Until the reboot, `install` would plan for the driver that is being replaced.
  if (c.driver.known() && c.driver != c.machine.driver.effective_version() &&
      !c.machine.driver.is_assumed)
    append(specs, {"--driver", c.driver.text()});
  return cudamedic_line(c.machine, specs);
}

}  // namespace cudamedic::packaging
