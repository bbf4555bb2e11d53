#include "cli/option_rules.hpp"

#include <fmt/format.h>

#include <array>

#include "model/store.hpp"
#include "os/files.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

struct SharedOption {
  std::string_view names;
  std::string_view commands;
};

constexpr std::array kSharedOptions = {
    SharedOption{"--json",
                 "doctor list trace explain env fix undo plan install use remove clean build "
                 "verify snapshot diff report fleet apply"},
    SharedOption{"--python",
                 "doctor list trace explain env run fix plan install build verify snapshot diff "
                 "report fleet"},
    SharedOption{"--root",
                 "doctor list trace explain env fix undo plan install snapshot diff report apply"},
    SharedOption{
        "--gpu --driver --target",
        "doctor list explain env run fix plan install build verify snapshot diff report fleet"},
    SharedOption{"--prefix",
                 "doctor list explain env run fix plan install use remove clean build verify "
                 "snapshot diff report"},
    SharedOption{"--strict", "doctor list trace explain fix plan install verify diff report fleet"},
    SharedOption{"--for", "doctor explain env run fix plan install verify diff report fleet"},
    SharedOption{"--from", "doctor list explain plan snapshot report"},
    SharedOption{"--image --pid", "doctor list trace explain plan snapshot diff report"},
    SharedOption{"--kernel --unit", "doctor list trace explain fix plan snapshot diff report"},
};

std::string why_not_taken(const std::string& command, const std::string& option) {
  if (option == "--from" && command != "diff")
    return ": a snapshot can be read, but nothing is done or traced from it";
  if (option == "--json" && command == "run") return ", since the output is its command's";
  if (option == "--root" && matches_any(command, {"run", "build", "verify"}))
    return ": nothing is run under --root";
  return ": it would have no effect";
}

// Options that have no effect in a certain use of a command. --yes and --dry-run are never among
// them: a command that only lists asks nothing and changes nothing, as they demand.
struct IdleOptions {
  bool applies = false;
  std::string_view names;
  std::string_view when;
};

std::vector<IdleOptions> idle_options(const Options& options) {
  constexpr std::string_view kOfAMachine =
      "--python --gpu --driver --target --prefix --for --from --image --pid --kernel --unit";
  const auto& command = options.command;
  const bool describes = !options.id.empty() || options.all_pages;
  const auto is_file = [](const std::string& name) {
    return name != "." && (!matches_any(name, {"live", "here"}) || path_exists(name));
  };
  const bool compares_files = command == "diff" && options.arguments.size() == 2 &&
                              std::ranges::all_of(options.arguments, is_file);
  const bool surveys_elsewhere = !options.from.empty() || !options.image.empty() ||
                                 (!options.root.empty() && command != "install");
  return {
      {describes, kOfAMachine, "with --id or --all, which look at no machine"},
      {describes, "--no-host --strict", "with --id or --all, which read no log"},
      {options.all_pages, "--id", "with --all"},
      {options.no_host, kOfAMachine, "with --no-host, which looks at no machine"},
      {options.no_host, "--root", "with --no-host, which looks at no machine"},
      {options.prints_schema, kOfAMachine, "with --schema, which looks at no machine"},
      {options.prints_schema, "--anonymize --root", "with --schema, which looks at no machine"},
      {command == "snapshot" && !options.from.empty(), "--gpu --driver --target",
       "with --from, whose snapshot is copied as it is"},
      {compares_files, "--python --root --prefix --image --pid --kernel --unit",
       "when two snapshots are compared"},
      {surveys_elsewhere, "--prefix",
       "with --root, --image or --from, since the store is this machine's"},
      {command == "fleet" && !options.slurm && options.hosts.empty(),
       "--python --remote --option --timeout", "without --slurm or --hosts"},
      {options.lists_history, "--forget --mirror --file", "with --list"},
      {options.forgets, "--mirror --file", "with --forget"},
      {command == "env" && options.json, "--shell", "with --json"},
      {command == "plan", "--mirror", "for plan, which uses no network"},
      {options.system,
       "--source --env --file --prefix --download-only --offline --no-cache --save --with",
       "with --system, which goes through apt or dnf"},
      {!options.source.empty() && options.source != part_source::kNvidia, "--mirror",
       "with a --source other than nvidia"},
      {!options.environment_folder.empty(), "--python",
       "with --env, which makes a new environment; add a spec such as python@3.11"},
      {command == "build" && options.download_only, "--wheel-dir",
       "with --download-only, which builds nothing"},
  };
}

Result<void> check_one_subject(const Options& options, const Strings& given) {
  Strings subjects;
  std::ranges::copy_if(given, std::back_inserter(subjects), [](const std::string& name) {
    return matches_any(name, {"--from", "--image", "--kernel", "--unit", "--pid"});
  });
  if (subjects.empty()) return {};
  const auto& name = subjects[0];
  if (subjects.size() > 1)
    return fail(name + " and " + subjects[1] + " name different things to look at; give one");
  if (!options.root.empty() && (name == "--from" || name == "--image"))
    return fail(name + " does not go with --root");
  if (name == "--from" && !options.python.empty())
    return fail("--python does not go with --from: a snapshot holds one Python");
  return {};
}

}  // namespace

const Strings& shared_options() {
  static const auto all = [] {
    Strings names;
    for (const auto& row : kSharedOptions) append(names, to_strings(words(row.names)));
    return names;
  }();
  return all;
}

bool takes_option(const std::string& command, const std::string& option) {
  return any(kSharedOptions, [&](const SharedOption& row) {
    return has(words(row.names), option) && has(words(row.commands), command);
  });
}

Result<void> refuse_idle_options(const Options& options, const Strings& given) {
  const auto& command = options.command;
  for (const auto& option : given) {
    if (has(shared_options(), option) && !takes_option(command, option))
      return fail(
          fmt::format("{} does not take {}{}", command, option, why_not_taken(command, option)));
  }
  for (const auto& [applies, names, when] : idle_options(options)) {
    for (const auto& option : applies ? given : Strings()) {
      if (has(words(names), option)) return fail(fmt::format("{} has no effect {}", option, when));
    }
  }
  if (options.json && options.junit_file == "-")
    return fail("--json and --junit - cannot share standard output");
  return check_one_subject(options, given);
}

}  // namespace cudamedic
