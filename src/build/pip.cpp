#include "build/pip.hpp"

#include "formats/package_records.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::build {

Pip::Pip(Python python, os::Environment environment)
    : python_(std::move(python)),
      environment_(std::move(environment)),
      uses_uv_(!any(python_.search_path, [](const std::string& site) {
        return os::path_exists(site + "/pip");
      }) && !os::find_program("uv", environment_).empty()) {}

std::vector<InstalledDistribution> Pip::installed() const {
  std::vector<InstalledDistribution> found;
  for (const auto& site : python_.search_path) {
    for (const auto& name : os::names_in(site)) {
      if (!matches_any(name, {"[!~]*.dist-info", "*.egg-info", "*.egg", "*.egg-link"})) continue;
      const auto stem = before(before(name, ".dist-info"), ".egg");
      found.push_back({normal_distribution_name(before(stem, "-")),
                       Version(after(stem, "-")).or_else(Version("0")), join_path(site, name)});
    }
  }
  return found;
}

Version Pip::version_of(const std::string& name) const {
  const auto all = installed();
  const auto* found = find_named(all, name);
  return found == nullptr ? Version() : found->version;
}

Strings Pip::command(const std::string& verb, const Strings& arguments) const {
  Strings command = {python_.path, "-m", "pip", verb, "--disable-pip-version-check"};
  if (verb == "uninstall") command.emplace_back("--yes");
  if (uses_uv_) command = {"uv", "pip", verb, "--python", python_.path};
  if (uses_uv_ && verb == "download")
    command = {"uv", "tool", "run", "--python", python_.path, "pip", verb};
  append(command, arguments);
  return command;
}

Result<void> Pip::run(const std::string& verb, const Strings& arguments) const {
  const auto end = TRY(os::run_captured(command(verb, arguments), environment_));
  if (end.status == 0) return {};
  auto failure = os::tool_failure("pip " + verb, end.errors);
  if (!contains(end.errors, "Retrying") && contains(end.errors, "No matching distribution"))
    failure.value().kind = Error::Kind::absent;
  return failure;
}

std::optional<std::string> Pip::index() const {
  const auto settings =
      uses_uv_ ? ""
               : os::run_captured({python_.path, "-m", "pip", "config", "list"}, environment_)
                     .value_or(os::ProcessResult())
                     .output;
  const auto setting = [&](const std::string& name) {
    return std::string(before(after(settings, "." + name + "='"), "'"));
  };
  const auto no_index = environment_.get("PIP_NO_INDEX");
  if (matches_any(lower_case(no_index.empty() ? setting("no-index") : no_index),
                  {"1", "y", "yes", "t", "true", "on"}))
    return std::nullopt;
  auto url = setting("index-url");
  for (const auto* name : {"UV_INDEX_URL", "UV_DEFAULT_INDEX", "PIP_INDEX_URL"}) {
    if (!environment_.get(name).empty()) url = environment_.get(name);
  }
  while (url.ends_with('/')) url.pop_back();
  return url.empty() ? "https://pypi.org/simple" : url;
}

}  // namespace cudamedic::build
