#include "setup/conda.hpp"

#include "catalog/compatibility.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "os/streams.hpp"
#include "setup/package_index.hpp"
#include "util/path.hpp"

namespace cudamedic::setup {
namespace {

os::Environment conda_environment(const Context& context) {
  auto environment = context.environment;
  const auto* release =
      release_of_driver(context.catalog, context.machine.driver.effective_version());
  environment.assign("CONDA_OVERRIDE_CUDA", release == nullptr ? "99" : release->version.text());
  return environment;
}

// mamba's --json holds its log, of which only the messages are worth showing.
tl::unexpected<Error> conda_failure(const os::ProcessResult& end, const Context& context) {
  Strings messages;
  for (const auto line : lines(end.output)) {
    if (const auto text = after(line, R"("message": ")"); !text.empty())
      add_once(messages, replace_all(trim(text, "\","), "\\n", "\n"));
  }
  return os::tool_failure(file_name(context.conda),
                          messages.empty() ? end.errors + end.output : join(messages, "\n"));
}

}  // namespace

Conda::Conda(const Strings& channels, const Context& context)
    : context_(context), channel_options_({"--override-channels", "--channel=conda-forge"}) {
  for (const auto& channel : context.sources.is_confined() ? Strings() : channels) {
    // Anaconda's own channels have terms of their own, and conda-forge has what they have.
    if (!matches_any(channel, {"defaults", "nodefaults", "anaconda", "main", "conda-forge"}))
      channel_options_.push_back("--channel=" + channel);
  }
}

Result<std::vector<formats::ListedArtifact>> Conda::search(const Strings& names) const {
  TRY(context_.get_conda());
  Strings command = {context_.conda, "search", "--json"};
  append(command, channel_options_);
  // conda takes one spec, which may be a regular expression.
  append(command,
         file_name(context_.conda) == "conda" ? Strings{"^(" + join(names, "|") + ")$"} : names);
  const auto end =
      TRY(os::run_captured(command, conda_environment(context_), {.output_limit = 1U << 30U}));
  auto records = formats::read_conda_records(end.output);
  if (records && (end.status == 0 || contains(end.output, "PackagesNotFound")) &&
      (!records->empty() || !contains(end.errors + end.output, "Download error")))
    return records;
  return conda_failure(end, context_);
}

Result<std::vector<CondaPackage>> Conda::solve(const Strings& specs) const {
  TRY(context_.get_conda());
  Strings command = {context_.conda, "create", "--dry-run",
                     "--json",       "--yes",  "--prefix=" + context_.scratch + "/conda"};
  append(command, channel_options_);
  append(command, specs);
  auto environment = conda_environment(context_);
  // conda gives full records only of what it has not fetched yet.
  if (file_name(context_.conda) == "conda")
    environment.assign("CONDA_PKGS_DIRS", context_.scratch + "/conda-index");
  const auto end = TRY(os::run_captured(command, environment));
  std::vector<CondaPackage> packages;
  for (const auto& record :
       formats::read_conda_records(end.output).value_or(std::vector<formats::ListedArtifact>())) {
    if (!has_named(packages, record.name))
      packages.push_back({record.name, record.version, record.url, record.sha256, record.size});
  }
  std::ranges::sort(packages, {}, &CondaPackage::name);
  if (end.status == 0 && !packages.empty()) return packages;
  const auto said = end.errors + end.output;
  auto failure = conda_failure(end, context_);
  if (matches_any(said, {"*Could not solve*", "*PackagesNotFound*", "*Unsatisfiable*"}) &&
      !contains(said, "Download error")) {
    failure.value().kind = Error::Kind::refused;
    failure.value().message = "no conda packages meet " + join_as_prose(specs);
  }
  return failure;
}

std::string explicit_list(const std::vector<CondaPackage>& packages) {
  std::string list = "@EXPLICIT\n";
  for (const auto& package : packages)
    list += package.url + (package.sha256.empty() ? "" : "#" + package.sha256) + "\n";
  return list;
}

Result<void> install_conda_packages(const std::vector<CondaPackage>& packages,
                                    const std::string& prefix, const Context& context) {
  auto listed = packages;
  for (auto& package : listed) {
    if (!prefix.empty() && !context.is_offline()) break;
    const auto file = file_name(package.url);
    package.url =
        "file://" +
        percent_encoded(TRY(fetch_file(
            {file, package.url, package.sha256},
            context.downloads.folder + "/conda/" + file_name(parent_path(package.url)), context)));
  }
  if (prefix.empty()) return {};
  TRY(context.get_conda());
  const auto list = context.scratch + "/explicit.txt";
  TRY(os::write_named_file(list, explicit_list(listed)));
  Strings command = {context.conda, "create", "--yes", "--prefix=" + prefix, "--file=" + list};
  if (!os::errors_go_to_terminal()) command.emplace_back("--quiet");
  return os::run_shown(command, conda_environment(context));
}

}  // namespace cudamedic::setup
