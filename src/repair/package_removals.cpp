#include "os/command.hpp"
#include "repair/installers.hpp"

namespace cudamedic::repair {
namespace {

Strings read_apt_removals(std::string_view output) {
  Strings names;
  for (const auto line : lines(output)) {
    if (line.starts_with("Remv ")) add_once(names, std::string(before(after(line, " "), " ")));
  }
  return names;
}

// A heading starts in the first column and a package in the second. An obsoleted package is
// indented further, as "replacing NAME.ARCH".
Strings read_dnf_removals(std::string_view output) {
  Strings names;
  bool is_removing = false;
  for (const auto line : lines(output)) {
    const auto fields = words(line);
    if (fields.empty()) continue;
    if (!line.starts_with(' ')) {
      is_removing = line.starts_with("Removing");
    } else if (fields[0] == "replacing" && fields.size() > 1) {
      add_once(names, std::string(fields[1].substr(0, fields[1].rfind('.'))));
    } else if (is_removing && !line.starts_with("  ")) {
      add_once(names, std::string(fields[0]));
    }
  }
  return names;
}

}  // namespace

Result<Strings> simulate_removals(const Strings& packages, const Platform& platform,
                                  const os::Environment& environment, bool may_ask) {
  const bool uses_apt = platform.family == "debian";
  Strings command = {"apt-get", "install", "--simulate", "--allow-downgrades"};
  if (!uses_apt) {
    if (!platform.is_superuser && !may_ask) return fail(Error::Kind::denied, "dnf needs root");
    command = {"env", "LC_ALL=C", "dnf", "install", "--assumeno", "--allowerasing"};
    if (!may_ask) command.emplace_back("--cacheonly");
    if (!platform.is_superuser) command.insert(command.begin(), "sudo");
  }
  append(command, packages);
  const auto end = TRY(os::run_captured(command, environment));
  // dnf exits with 1 under --assumeno.
  if (end.status != 0 && !contains(end.output, "Transaction Summary"))
    return os::tool_failure(uses_apt ? "apt-get" : "dnf", end.output + end.errors);
  return uses_apt ? read_apt_removals(end.output) : read_dnf_removals(end.output);
}

}  // namespace cudamedic::repair
