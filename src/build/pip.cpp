#include "build/pip.hpp"

#include "formats/package_records.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "os/reader.hpp"
#include "project/dependency_file.hpp"
#include "project/uv_settings.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::build {
namespace {

bool is_switched_on(std::string_view setting) {
  return matches_any(lower_case(setting), {"1", "y", "yes", "t", "true", "on"});
}

// uv takes an index as NAME=ADDRESS too.
std::string without_index_name(const std::string& index) {
  const bool is_named = contains(index, "=") && is_plain_text(before(index, "="), ".-");
  return is_named ? std::string(after(index, "=")) : index;
}

PackagePlaces places_in_pip_files(const Python& python, const os::Environment& environment) {
  const auto settings = os::run_captured({python.path, "-m", "pip", "config", "list"}, environment)
                            .value_or(os::ProcessResult())
                            .output;
  // It prints each value as a Python literal, and those of its variables first.
  const auto setting = [&](const std::string& name) {
    return replace_all(before(after(settings, "." + name + "='"), "'"), "\\n", " ");
  };
  return {.uses_index = !is_switched_on(setting("no-index")),
          .index = setting("index-url"),
          .extra_indexes = to_strings(words(setting("extra-index-url"))),
          .find_links = to_strings(words(setting("find-links")))};
}

PackagePlaces places_in_uv_files(const os::Environment& environment) {
  if (is_switched_on(environment.get("UV_NO_CONFIG"))) return {};
  const auto settings = environment.get("XDG_CONFIG_HOME");
  Strings files = {
      (settings.empty() ? environment.get("HOME") + "/.config" : settings) + "/uv/uv.toml",
      "/etc/uv/uv.toml"};
  if (const auto named = environment.get("UV_CONFIG_FILE"); !named.empty())
    files = {os::absolute_path(named)};
  PackagePlaces places;
  for (const auto& file : files) {
    const auto more = project::read_uv_settings(os::live_reader().text(file));
    places.uses_index = places.uses_index && more.uses_index;
    if (places.index.empty()) places.index = more.index;
    append(places.extra_indexes, more.extra_indexes);
    append(places.find_links, more.find_links);
  }
  return places;
}

// `tool` is PIP or UV.
PackagePlaces with_variables(PackagePlaces places, const std::string& tool,
                             const os::Environment& environment) {
  const auto variable = [&](const char* name) { return environment.get(tool + name); };
  if (!variable("_NO_INDEX").empty()) places.uses_index = !is_switched_on(variable("_NO_INDEX"));
  for (const auto* name : {"_INDEX_URL", "_DEFAULT_INDEX"}) {
    if (!variable(name).empty()) places.index = without_index_name(variable(name));
  }
  while (places.index.ends_with('/')) places.index.pop_back();
  for (const auto* name : {"_INDEX", "_EXTRA_INDEX_URL"}) {
    for (const auto& index : to_strings(words(variable(name))))
      add_once(places.extra_indexes, without_index_name(index));
  }
  append(places.find_links,
         to_strings(words(variable("_FIND_LINKS"), tool == "UV" ? "," : " \t\n")));
  return places;
}

}  // namespace

PackagePlaces places_of_uv(const os::Environment& environment) {
  return with_variables(places_in_uv_files(environment), "UV", environment);
}

PackagePlaces places_of_pip(const os::Environment& environment) {
  const auto home = environment.get("HOME");
  const auto settings =
      environment.has("XDG_CONFIG_HOME") ? environment.get("XDG_CONFIG_HOME") : home + "/.config";
  const auto named = environment.get("PIP_CONFIG_FILE");
  Strings files = {"/etc/xdg/pip/pip.conf", "/etc/pip.conf", home + "/.pip/pip.conf",
                   settings + "/pip/pip.conf"};
  if (!named.empty()) files.push_back(os::absolute_path(named));
  PackagePlaces places;
  for (const auto& file : named == "/dev/null" ? Strings() : files) {
    const auto text = os::live_reader().optional_text(file);
    for (const auto* section : {"global", "install"}) {
      const auto setting = [&](const char* key) {
        return to_strings(words(join(project::ini_lines(text, section, key), " ")));
      };
      for (const auto& value : setting("no_index")) places.uses_index = !is_switched_on(value);
      for (const auto& value : setting("index_url")) places.index = value;
      append(places.extra_indexes, setting("extra_index_url"));
      append(places.find_links, setting("find_links"));
    }
  }
  return with_variables(places, "PIP", environment);
}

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

const PackagePlaces& Pip::places() const {
  if (places_) return *places_;
  auto places =
      uses_uv_ ? places_in_uv_files(environment_) : places_in_pip_files(python_, environment_);
  places = with_variables(with_variables(places, "UV", environment_), "PIP", environment_);
  if (places.index.empty()) places.index = kPypiIndex;
  return places_.emplace(std::move(places));
}

std::optional<std::string> Pip::index() const {
  return places().uses_index ? std::optional(places().index) : std::nullopt;
}

}  // namespace cudamedic::build
