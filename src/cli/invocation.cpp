#include "cli/invocation.hpp"

#include <fmt/format.h>

#include "catalog/goals.hpp"
#include "cli/subjects.hpp"
#include "os/files.hpp"
#include "os/own_folders.hpp"
#include "os/standard_streams.hpp"
#include "output/json_output.hpp"
#include "probe/source_folder.hpp"
#include "redact/credentials.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

constexpr std::size_t kLongestDataFile = 2U << 20U;

// A user's tables belong to this machine, whatever --root says.
Result<std::map<std::string, DataFile>> read_user_data(const Environment& environment) {
  Reader reader(live_tree(), current_folder());
  auto folder = environment.get("CUDAMEDIC_DATA");
  if (!folder.empty() && !reader.is_folder(folder))
    return fail("CUDAMEDIC_DATA: " + folder + " is not a folder");
  if (folder.empty()) {
    const auto settings = environment.get("XDG_CONFIG_HOME");
    folder =
        (settings.empty() ? environment.get("HOME") + "/.config" : settings) + "/cudamedic/data";
  }
  std::map<std::string, DataFile> files;
  auto paths = reader.glob(folder, "[!.]*.toml");
  append(paths, reader.glob(folder, std::string(kSignatureFolder) + "[!.]*.toml"));
  for (const auto& path : paths) {
    const auto text = reader.whole_text(path, kLongestDataFile);
    if (!text) return fail(path + ": " + text.error().message);
    const bool holds_signatures = parent_path(path).ends_with("/signatures");
    const auto name = std::string(holds_signatures ? kSignatureFolder : "")
                          .append(before(file_name(path), ".toml"));
    if (!holds_signatures && !built_in_data().contains(name))
      return fail(path + ": cudamedic has no table of this name");
    files[name] = {.origin = path, .text = *text};
  }
  return files;
}

}  // namespace

void Invocation::take_on(const EnvironmentPlan& plan) {
  for (const auto& [name, value] : plan.values) environment.assign(name, value);
}

Result<Machine> Invocation::enter(const EnvironmentPlan& plan) {
  take_on(plan);
  return survey();
}

Result<void> Invocation::deliver(const std::string& path, const std::string& text) {
  if (matches_any(path, {"-", "/dev/stdout", "/dev/fd/1"})) {
    verbatim = text;
    return {};
  }
  return write_named_file(path, text).map([&] {
    if (options.json && verbatim.empty())
      verbatim = saved_json(normal_path(join_path(current_folder(), path)));
  });
}

std::string Invocation::store_path() const {
  const auto named = options.prefix.empty() ? environment.get("CUDAMEDIC_PREFIX") : options.prefix;
  return Reader(live_tree(), "/")
      .future_real_path(named.empty() ? store_home(environment) : absolute_path(named));
}

bool Invocation::may_change() const {
  return !options.dry_run && (options.yes || input_is_terminal());
}

Result<bool> Invocation::consent() {
  flush();
  if (options.dry_run || options.yes) return !options.dry_run;
  if (!input_is_terminal())
    return fail("there is no terminal to ask at; add --yes to make these changes, or --dry-run");
  const bool agrees = user_agrees("Go ahead?");
  if (!agrees) side.paragraph("", "Stopped.", 0);
  return agrees;
}

void Invocation::survey_again() {
  auto tree = options.root.empty() ? live_tree() : rooted_tree(options.root);
  if (tree) reader = Reader(std::move(*tree), reader.absolute(""));
}

bool Invocation::flush() {
  // With --json, standard output holds the one object and nothing else.
  write_all(STDERR_FILENO, side.take_text() + (options.json ? out.take_text() : ""));
  return write_all(STDOUT_FILENO, out.take_text() + std::exchange(verbatim, ""));
}

Result<Goal> Invocation::goal(const Platform& platform, const std::string& usual) {
  const auto& name = options.goal.empty() ? usual : options.goal;
  if (name.empty()) return Goal();
  if (auto goal = named_goal(catalog, name, platform)) return std::move(*goal);
  if (reader.is_folder(name) && !options.from.empty())
    return fail("--for " + name +
                ": a snapshot cannot answer for a folder; name a goal such as build");
  if (reader.is_folder(name)) return goal_of_folder(reader, catalog, name);
  Strings names;
  for (const auto& entry : catalog.goals().goals) names.push_back(entry.goal.name);
  const auto meant = nearest(lower_case(name), names);
  return fail(fmt::format("--for {}: not a folder, nor one of {}{}", name, join(names, ", "),
                          meant.empty() ? "" : "; did you mean " + meant + "?"));
}

Result<Version> Invocation::named_cuda() const {
  Version cuda(options.cuda);
  if (cuda.text() == options.cuda) return cuda;
  return fail(fmt::format("--cuda {}: expected a version such as 12.4", options.cuda));
}

bool Invocation::fails_on(const std::vector<Finding>& findings) const {
  const auto least = options.strict ? Severity::warning : Severity::error;
  return any(findings, [&](const Finding& finding) { return finding.severity <= least; });
}

Result<Invocation> open_invocation(const Options& options) {
  auto environment = current_environment();
  remember_credentials(environment.variables);
  auto data = read_user_data(environment);
  if (!data) return fail(data.error());
  auto tree = options.root.empty() ? live_tree() : rooted_tree(options.root);
  if (!tree) return fail(fmt::format("--root {}: {}", options.root, tree.error().message));
  const bool allows_colour =
      environment.get("NO_COLOR").empty() && environment.get("TERM") != "dumb";
  Terminal out(allows_colour && output_is_terminal(), environment.get("HOME"));
  Terminal side(allows_colour && errors_go_to_terminal(), environment.get("HOME"));
  Invocation invocation{
      .options = options,
      .environment = std::move(environment),
      .catalog = Catalog(std::move(*data)),
      .reader = Reader(std::move(*tree), options.root.empty() ? current_folder() : "/"),
      .out = std::move(out),
      .side = std::move(side)};
  return choose_subject(invocation).map([&] { return std::move(invocation); });
}

}  // namespace cudamedic
