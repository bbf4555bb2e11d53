#include "setup/uv.hpp"

#include "build/wheel_choice.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "os/http.hpp"
#include "os/streams.hpp"
#include "project/toml_files.hpp"
#include "util/path.hpp"

namespace cudamedic::setup {
namespace {

// uv runs in a folder with this file, or it would take settings from the folders above.
constexpr const char* kOwnProject = "[tool.uv.workspace]\n";

// uv reads its own settings. These are pip's, and the project's.
Strings index_options(const Context& context) {
  if (context.is_offline()) return {"--no-index", "--find-links", context.downloads.wheels()};
  if (!context.sources.allows(part_source::kPypi)) return {"--no-index"};
  auto places = build::places_of_pip(context.environment);
  if (context.environment.has("UV_CONFIG_FILE"))
    append(places.extra_indexes, build::places_of_uv(context.environment).extra_indexes);
  append(places.extra_indexes, context.indexes);
  append(places.find_links, context.find_links);
  Strings options;
  if (!places.uses_index) options.emplace_back("--no-index");

  for (const auto& index : places.uses_index ? places.extra_indexes : Strings())
    options.push_back("--index=" + index);
  // pip takes the best version of all indexes, and whoever lists extra ones for it expects that.
  if (!places.extra_indexes.empty()) options.emplace_back("--index-strategy=unsafe-best-match");
  for (const auto& page : places.find_links) {
    if (contains(page, "://") || os::path_exists(page))
      options.push_back("--find-links=" + (contains(page, "://") ? page : os::absolute_path(page)));
  }
  return options;
}

// A project's text must not start a line or an option of its own.
Result<std::string> requirement_line(FileRequirement pin) {
  if (pin.location.starts_with('/')) pin.location = "file://" + percent_encoded(pin.location);
  const auto text = pin.text();
  if (matches_any(text, {"*[\n\r\t\\\\]*", "* -*", "-*"}) || !is_plain_text(pin.name, "-"))
    return fail("{}: '{}' is not a requirement", pin.origin, text);
  return text + "\n";
}

Result<void> write_requirements(const std::string& path, const FileRequirements& pins,
                                bool are_constraints) {
  std::string text;
  for (const auto& pin : pins) {
    if (pin.is_constraint == are_constraints) text += TRY(requirement_line(pin));
  }
  return os::write_named_file(path, text);
}

Result<void> write_inputs(const PackageRequest& request, const std::string& folder) {
  auto overrides = request.overrides;
  std::erase_if(overrides,
                [&](const FileRequirement& pin) { return has(request.provided, pin.name); });
  for (const auto& name : request.provided)
    overrides.push_back({.name = name, .marker = "sys_platform == 'never'"});
  std::string settings = kOwnProject;
  for (const auto& [package, pins] : request.metadata) {
    settings += fmt::format("[[tool.uv.dependency-metadata]]\nname = '{}'\nversion = '{}'\n",
                            package.first, package.second);
    Strings quoted;
    Strings extras;
    for (const auto& pin : pins) {
      const auto line = TRY(requirement_line(pin));
      quoted.push_back("\"" + replace_all(trim(line), "\"", "'") + "\"");
      if (const auto extra = trim(after(pin.marker, "extra =="), " '\"");
          is_plain_text(extra, "-.") && !extra.empty())
        add_once(extras, fmt::format("'{}'", extra));
    }
    settings += fmt::format("requires-dist = [{}]\nprovides-extras = [{}]\n", join(quoted, ", "),
                            join(extras, ", "));
  }
  TRY(os::write_named_file(folder + "/pyproject.toml", settings));
  TRY(write_requirements(folder + "/requirements.in", request.requirements, false));
  TRY(write_requirements(folder + "/constraints.in", request.requirements, true));
  TRY(write_requirements(folder + "/overrides.in", overrides, false));
  // uv keeps the versions that its output file has already.
  return write_requirements(folder + "/solved.txt", request.preferred, false);
}

Strings solving_command(const PackageRequest& request, const Context& context) {
  Strings command = {context.uv,
                     "pip",
                     "compile",
                     "--quiet",
                     "--color=never",
                     "--no-header",
                     "--no-python-downloads",
                     "--no-build-isolation",
                     "--python=" + request.interpreter};
  if (request.is_interpreter_other)
    command.push_back(fmt::format("--python-version={}.99", request.python.first(2)));
  append(command, index_options(context));
  const auto limit = [](const std::string& date) {
    return date.empty() ? "false" : date + "T23:59:59Z";
  };
  if (!request.date.empty()) command.push_back("--exclude-newer=" + limit(request.date));
  for (const auto& [name, date] : request.dates) {
    if (!date.empty() || !request.date.empty())
      command.push_back(fmt::format("--exclude-newer-package={}={}", name, limit(date)));
  }
  for (const auto& page : request.find_links) command.push_back("--find-links=" + page);
  for (const auto& name : request.only_wheels) command.push_back("--only-binary=" + name);
  return command;
}

Result<UvAnswer> read_refusal(const std::string& errors) {
  const auto text =
      errors.substr(std::min({errors.find("error: "), errors.find("\u00d7"), errors.size()}));
  const auto headline = before(text, "\n");
  const auto named = before(after(headline, "`"), "`");
  if (contains(headline, "No solution found"))
    return UvAnswer{.conflict = std::string(trim(after(text, "\n")))};
  if (contains(headline, "build `") && contains(named, "==") && !contains(text, "Failed to fetch"))
    return UvAnswer{
        .unread = PinnedPackage{std::string(before(named, "==")), std::string(after(named, "=="))},
        .output = text};
  auto failure = os::tool_failure("uv", errors);
  if (matches_any(headline, {"*Couldn't parse*", "*Failed to parse*"}))
    failure.value().kind = Error::Kind::invalid;
  return failure;
}

void take_files(PinnedPackage& package, const project::LockedFiles& listed,
                const PackageRequest& request, const Context& context) {
  const auto& platform = context.machine.platform;
  const auto best = build::suitable_wheels(
      listed.files, package.name, "",
      {.python = request.python, .processor = platform.architecture, .glibc = platform.glibc});
  const auto* file = first_where(listed.files, [&](const formats::PackageLink& link) {
    return best.empty() || link.file == best[0].file;
  });
  package.version = listed.version.empty() ? package.version : listed.version;
  if (file == nullptr) return;
  package.url = file->address;
  package.uploaded = file->uploaded;
  package.size = listed.sizes.at(static_cast<std::size_t>(file - listed.files.data()));
  package.has_wheel = file->file.ends_with(".whl");
  package.is_compiled = package.has_wheel && !file->file.ends_with("-any.whl");
  package.hashes = {file->sha256};
  for (const auto& other : listed.files) {
    if (other.file.ends_with(".whl") == package.has_wheel) add_once(package.hashes, other.sha256);
  }
  std::erase(package.hashes, "");
}

Result<Strings> pip_command(const std::string& verb, const std::string& environment,
                            const Strings& arguments, const Context& context) {
  TRY(os::write_named_file(context.scratch + "/pyproject.toml", kOwnProject));
  Strings command = {context.uv,
                     "pip",
                     verb,
                     "--directory=" + context.scratch,
                     "--no-python-downloads",
                     "--python=" + environment + "/bin/python"};
  if (verb == "install") append(command, index_options(context));
  append(command, arguments);
  return command;
}

}  // namespace

os::Environment installer_environment(const Context& context) {
  auto environment = context.environment;
  // The first two would hide the settings in our working folder, and the rest choose other things.
  for (const auto* name :
       {"UV_CONFIG_FILE", "UV_NO_CONFIG", "UV_SYSTEM_PYTHON", "UV_PYTHON", "UV_PROJECT",
        "UV_WORKING_DIR", "UV_TORCH_BACKEND", "PYTHONPATH", "PYTHONHOME"})
    environment.assign(name, std::nullopt);
  // uv trusts only its own certificates, unless it is given the machine's.
  const auto bundle = environment.has("PIP_CERT") ? environment.get("PIP_CERT")
                                                  : os::certificate_bundle(environment);
  if (!environment.has("SSL_CERT_FILE") && !bundle.empty())
    environment.assign("SSL_CERT_FILE", bundle);
  if (context.is_offline() || !context.sources.allows(part_source::kPypi))
    environment.assign("UV_FIND_LINKS", std::nullopt);
  const auto own = build::places_of_uv(context.environment).index;
  const auto index = own.empty() ? build::places_of_pip(context.environment).index : own;
  if (!index.empty()) environment.assign("PIP_INDEX_URL", index);
  if (!index.empty() && (own.empty() || context.environment.has("UV_CONFIG_FILE")))
    environment.assign("UV_DEFAULT_INDEX", index);
  if (context.is_offline() || !context.sources.allows(part_source::kPypi)) {
    environment.assign("PIP_NO_INDEX", "1");
    environment.assign("UV_OFFLINE", "1");
  }
  return environment;
}

Result<UvAnswer> solve_with_uv(const PackageRequest& request, const Context& context) {
  const auto& folder = context.scratch;
  TRY(write_inputs(request, folder));
  auto environment = installer_environment(context);
  // No interpreter starts with this, so no build runs. uv's own queries use -I, which ignores it.
  environment.assign("PYTHONHOME", "/dev/null");
  const auto common = solving_command(request, context);
  auto command = common;
  append(command, {"requirements.in", "--constraints=constraints.in", "--overrides=overrides.in",
                   "--output-file=solved.txt", "--annotation-style=line"});
  if (request.skips_dependencies) command.emplace_back("--no-deps");
  if (request.prefers_oldest) command.emplace_back("--resolution=lowest-direct");
  const auto solved = TRY(os::run_captured(command, environment, {.folder = folder}));
  if (solved.status != 0) return read_refusal(solved.errors);

  // The first answer says what requires what. The second, from uv's cache, has the files.
  command = common;
  append(command, {"solved.txt", "--no-deps", "--format=pylock.toml"});
  auto cached = command;
  cached.emplace_back("--offline");
  auto listed = TRY(os::run_captured(cached, environment, {.folder = folder}));
  if (listed.status != 0) listed = TRY(os::run_captured(command, environment, {.folder = folder}));
  if (listed.status != 0) return read_refusal(listed.errors);
  const auto files = project::read_locked_files(listed.output);
  Packages packages;
  const auto text = os::live_reader().text(folder + "/solved.txt");
  for (const auto line : lines(text)) {
    const auto pins = formats::read_requirements_text(line).pins;
    if (pins.empty()) continue;
    auto& package = packages.emplace_back(PinnedPackage{
        .name = pins[0].name,
        .version = pins[0].specifiers.substr(std::min<std::size_t>(pins[0].specifiers.size(), 2)),
        .location = pins[0].location,
        .required_by = to_strings(words(after(line, "# via"), ", "))});
    if (files.contains(package.name)) take_files(package, files.at(package.name), request, context);
    // Such a build is on no index, so it is installed by its address.
    if (package.location.empty() && !request.find_links.empty() && contains(package.version, "+"))
      package.location = package.url;
  }
  return UvAnswer{.packages = std::move(packages)};
}

Result<void> run_uv_pip(const std::string& verb, const std::string& environment,
                        const Strings& arguments, const Context& context) {
  const auto command = TRY(pip_command(verb, environment, arguments, context));
  const auto end = TRY(os::run_captured(command, installer_environment(context)));
  return end.status == 0 ? Result<void>() : os::tool_failure("uv", end.errors);
}

std::string pinned_line(const PinnedPackage& package) {
  auto line =
      package.name + (package.location.empty() ? "==" + package.version : " @ " + package.location);
  for (const auto& hash : package.hashes) line += " --hash=sha256:" + hash;
  return line;
}

Result<void> install_packages(const Packages& packages, const std::string& environment,
                              const Context& context) {
  if (packages.empty()) return {};
  std::string text;
  for (const auto& package : packages) text += pinned_line(package) + "\n";
  TRY(os::write_named_file(context.scratch + "/pinned.txt", text));
  const Strings arguments = {"--no-deps", "--no-build", "--requirements=pinned.txt"};
  if (!os::errors_go_to_terminal()) return run_uv_pip("install", environment, arguments, context);
  return os::run_shown(TRY(pip_command("install", environment, arguments, context)),
                       installer_environment(context));
}

Result<void> create_environment(const std::string& folder, const std::string& python,
                                const std::string& prompt, const Context& context) {
  Strings command = {context.uv,           "venv",          "--quiet",
                     "--no-project",       "--directory=/", "--python=" + python,
                     "--prompt=" + prompt, folder};
  if (python.starts_with('/')) command.emplace_back("--no-python-downloads");
  return os::run_shown(command, installer_environment(context));
}

}  // namespace cudamedic::setup
