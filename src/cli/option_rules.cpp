#include "cli/option_rules.hpp"

#include "commands/commands.hpp"

namespace cudamedic::cli {
namespace {

struct SharedOption {
  std::string_view names;
  std::string_view commands;
};

constexpr std::array kSharedOptions = {
    SharedOption{"--json",
                 "setup doctor list trace explain env fix undo plan install use remove clean build "
                 "verify snapshot diff report fleet apply"},
    SharedOption{"--verbose",
                 "setup doctor list trace explain env run fix undo plan install use remove clean "
                 "build verify snapshot diff report fleet apply"},
    SharedOption{
        "--python",
        "setup doctor list trace explain env run fix plan install build verify snapshot diff "
        "report fleet"},
    SharedOption{"--root",
                 "doctor list trace explain env fix undo plan install snapshot diff report apply"},
    SharedOption{"--gpu --driver --target",
                 "setup doctor list explain env run fix plan install build verify snapshot diff "
                 "report fleet"},
    SharedOption{"--prefix",
                 "setup doctor list explain env run fix plan install use remove clean build verify "
                 "snapshot diff report"},
    SharedOption{"--strict",
                 "setup doctor list trace explain fix plan install verify diff report fleet"},
    SharedOption{"--for", "doctor explain env run fix plan install verify diff report fleet"},
    SharedOption{"--from", "doctor list explain plan snapshot report"},
    SharedOption{"--image --pid", "doctor list trace explain plan snapshot diff report"},
    SharedOption{"--kernel --unit", "doctor list trace explain fix plan snapshot diff report"},
};

std::string why_not_taken(const std::string& command, const std::string& option) {
  if (option == "--from" && command != "diff")
    return ": a snapshot can be read, but nothing is done or traced from it";
  if (option == "--json" && command == "run") return ", since the output is its command's";
  if (option == "--root" && matches_any(command, {"run", "build", "verify", "setup"}))
    return ": nothing is run under --root";
  return ": it would have no effect";
}

// Options that have no effect in a certain use of a command. --yes, --dry-run and --verbose are
// never among them: a command that changes nothing, or hides nothing, already does what they ask.
struct UnusedOptions {
  bool applies = false;
  std::string names;
  std::string_view when;
};

bool has_value(const GivenOptions& given, std::string_view name, std::string_view value) {
  const auto found = given.find(name);
  return found != given.end() && has(found->second, value);
}

std::vector<UnusedOptions> unused_options(const std::string& command, const GivenOptions& given) {
  const auto with = [&](std::string_view name) { return given.contains(name); };
  const std::string machine_options =
      "--python --gpu --driver --target --prefix --for --from --image --pid --kernel --unit";
  const bool describes = with("--id") || with("--all");
  const bool compares_files = command == "diff" && with("snapshot") &&
                              given.at("snapshot").size() == 2 &&
                              !any(given.at("snapshot"), commands::names_live_machine);
  const bool surveys_elsewhere =
      with("--from") || with("--image") || (with("--root") && command != "install");
  return {
      {describes, machine_options, "with --id or --all, which look at no machine"},
      {describes, "--no-host --strict", "with --id or --all, which read no log"},
      {describes || with("--json"), "--annotations", "with --id, --all or --json"},
      {with("--all"), "--id", "with --all"},
      {with("program"), "--from --pid", "with a program's name; give one or the other"},
      {with("--no-host"), machine_options + " --root", "with --no-host, which looks at no machine"},

      {with("--schema"), machine_options + " --anonymize --root",
       "with --schema, which looks at no machine"},

      {command == "snapshot" && with("--from"), "--gpu --driver --target",
       "with --from, whose snapshot is copied as it is"},
      {compares_files, "--python --root --prefix --image --pid --kernel --unit",
       "when two snapshots are compared"},
      {surveys_elsewhere, "--prefix",
       "with --root, --image or --from, since the store is this machine's"},
      {command == "fleet" && !with("--slurm") && !with("--hosts"),
       "--python --remote --option --timeout", "without --slurm or --hosts"},
      {with("--list"), "--forget --mirror --file", "with --list"},
      {with("--forget"), "--mirror --file", "with --forget"},
      {command == "env" && with("--json"), "--shell", "with --json"},
      {command == "plan", "--mirror", "for plan, which uses no network"},
      {with("--system"),
       "--source --env --file --prefix --download-only --offline --no-cache --save --with "
       "--no-verify",
       "with --system, which goes through apt or dnf"},
      {with("--source") && !has_value(given, "--source", part_source::kNvidia), "--mirror",
       "with a --source other than nvidia"},
      {with("--env") && command != "setup", "--python",
       "with --env, which makes a new environment; add a spec such as python@3.11"},
      {command == "build" && with("--download-only"), "--wheel-dir",
       "with --download-only, which builds nothing"},
  };
}

Result<void> check_one_context(const GivenOptions& given) {
  Strings contexts = {"--from", "--image", "--pid", "--kernel", "--unit"};
  std::erase_if(contexts, [&](const std::string& name) { return !given.contains(name); });
  if (contexts.empty()) return {};
  const auto& name = contexts[0];
  if (contexts.size() > 1)
    return fail(name + " and " + contexts[1] + " name different things to look at; give one");
  if (given.contains("--root") && (name == "--from" || name == "--image"))
    return fail(name + " does not go with --root");
  if (name == "--from" && given.contains("--python"))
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

Result<void> refuse_unused_options(const std::string& command, const GivenOptions& given) {
  for (const auto& option : shared_options()) {
    if (given.contains(option) && !takes_option(command, option))
      return fail("{} does not take {}{}", command, option, why_not_taken(command, option));
  }
  for (const auto& [applies, names, when] : unused_options(command, given)) {
    for (const auto option : applies ? words(names) : Pieces()) {
      if (given.contains(option)) return fail("{} has no effect {}", option, when);
    }
  }
  if (given.contains("--json") && has_value(given, "--junit", "-"))
    return fail("--json and --junit - cannot share standard output");
  return check_one_context(given);
}

}  // namespace cudamedic::cli
