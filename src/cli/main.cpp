
#include <malloc.h>

#include <sstream>

#include "build/launchers.hpp"
#include "cli/command_table.hpp"
#include "cli/option_rules.hpp"
#include "os/descriptor.hpp"
#include "output/json_output.hpp"
#include "verify/programs.hpp"

namespace cudamedic::cli {
namespace {

constexpr const char* kHelpFooter =
    R"(
Options:
  --verbose   Show the details too
  --json      Print one JSON object
  --version   Print the version and the tables' date
  --help      After a command: its examples and all its options

Exit status: 0 no error found, 1 an error found, 2 bad usage or input,
3 could not finish.
)";

std::string examples_text(const std::vector<Example>& examples) {
  std::size_t width = 0;
  for (const auto& [line, purpose] : examples) {
    if (!purpose.empty()) width = std::max(width, line.size());
  }
  std::string text = examples.empty() ? "" : "Examples:\n";
  for (const auto& [line, purpose] : examples)
    text +=
        purpose.empty() ? "  " + line + "\n" : fmt::format("  {:{}}  # {}\n", line, width, purpose);
  return examples.empty() ? "" : text + "\n";
}

class ExamplesFirst : public CLI::Formatter {
 public:
  std::string make_description(const CLI::App* app) const override {
    const auto* command = find_named(command_entries(), app->get_name());
    const auto& entry = command == nullptr ? program_entry() : *command;
    return entry.summary + ".\n\n" + examples_text(entry.examples);
  }

  // The program's own help lists the commands by task, and leaves the options to each command's.
  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    if (app->get_parent() != nullptr) return Formatter::make_help(app, std::move(name), mode);
    auto text = make_description(app) + "Usage: cudamedic [COMMAND] [OPTIONS]\n\n";
    for (const auto& [title, commands] : command_groups()) {
      text += title + ":\n";
      for (const auto& command : commands)
        text +=
            fmt::format("  {:12}{}\n", command, find_named(command_entries(), command)->summary);
    }
    return text + kHelpFooter;
  }

  // Without CLI11's notes on what excludes what, which an error gives when it matters.
  std::string make_option_opts(const CLI::Option* option) const override {
    if (option->get_type_size() == 0) return "";
    const auto form = option->get_type_name();
    return " " + form + (option->get_expected_max() > 1 && !form.ends_with("...") ? " ..." : "");
  }
};

// Returns the workflows by command name. Without a command, the program runs `doctor`.
std::map<std::string, Workflow> declare_commands(CLI::App& app, SharedOptions& shared,
                                                 const Pieces& words) {
  app.formatter(std::make_shared<ExamplesFirst>());
  add_version_flag(app);
  app.require_subcommand(0, 1);
  std::map<std::string, Workflow> workflows = {
      {"doctor", declare_command(program_entry(), app, shared)}};
  for (const auto& entry : command_entries()) {
    auto* command = app.add_subcommand(entry.name, entry.summary);
    // Declaring every command's options would take longer than the rest of start-up.
    if (has(words, entry.name)) workflows[entry.name] = declare_command(entry, *command, shared);
  }
  return workflows;
}

Strings flags_of(const CLI::App& app) {
  Strings flags;
  for (const auto* option : app.get_options()) {
    for (const auto& name : option->get_lnames()) flags.push_back("--" + name);
  }
  return flags;
}

// The options on the command line, both before and after the command.
GivenOptions given_options(CLI::App& app) {
  GivenOptions given;
  auto levels = app.get_subcommands();
  levels.push_back(&app);
  for (auto* level : levels) {
    for (const auto* option : level->get_options()) {
      const bool is_flag = option->get_expected_max() == 0;
      if (option->count() == 0 || (is_flag && !option->as<bool>())) continue;
      const auto& names = option->get_lnames();
      append(given[names.empty() ? option->get_name() : "--" + names[0]], option->results());
    }
  }
  return given;
}

// Whether a command line that failed to parse asks for JSON.
bool asks_for_json(const Strings& words) {
  const auto end = std::ranges::find(words, "--");
  CLI::App app;
  app.set_help_flag();
  bool is_json = false;
  app.allow_extras()->add_flag("--json", is_json);
  try {
    app.parse(Strings(std::make_reverse_iterator(end), words.rend()));
  } catch (const CLI::ParseError&) {
    return false;
  }
  return is_json;
}

// Other tools' words for our commands. The nearest spelling would be wrong, or even the opposite.
std::string our_word_for(std::string_view word) {
  for (const auto& [ours, theirs] : {std::pair{"remove", "uninstall rm delete purge"},
                                     {"doctor", "check status diagnose"},
                                     {"list", "info ls show"},
                                     {"verify", "test"},
                                     {"fix", "repair"},
                                     {"undo", "revert rollback"},
                                     {"install", "add update upgrade"},
                                     {"--verbose", "-v"},
                                     {"--version", "version -V"}}) {
    if (has(words(theirs), word)) return ours;
  }
  return "";
}

std::string usage_message(CLI::App& app, const CLI::ParseError& error) {
  const auto chosen = app.get_subcommands();
  const auto& command = chosen.empty() ? app : *chosen[0];
  const auto see_help =
      chosen.empty() ? "see --help" : "see `cudamedic " + command.get_name() + " --help`";
  const auto correction = [&](std::string_view word, const Strings& known) {
    auto meant = our_word_for(word);
    if (!chosen.empty() && !has(known, meant)) meant.clear();
    if (meant.empty() && (word.size() > 2 || !word.starts_with('-'))) meant = nearest(word, known);
    return meant.empty() || meant == word ? see_help : "did you mean " + meant + "?";
  };
  const auto extra = app.remaining();
  const auto early = extra.empty() ? "" : std::string(before(extra[0], "="));
  if (early.starts_with('-') && command.get_option_no_throw(early) != nullptr)
    return fmt::format("write {} after `{}`", early, command.get_name());
  if (!extra.empty() && !extra[0].starts_with('-')) {
    Strings names;
    for (const auto& entry : command_entries()) names.push_back(entry.name);
    return fmt::format("no command is called '{}'; {}", extra[0], correction(extra[0], names));
  }
  for (const auto& word : app.remaining(true)) {
    if (word == "-" || word == "--" || !word.starts_with('-')) continue;
    const auto flag = before(word, "=");
    return fmt::format("{} has no option {}; {}", command.get_name(), flag,
                       correction(flag, flags_of(command)));
  }
  if (const auto left = command.remaining(); !left.empty() && left[0] != "--")
    return fmt::format("{} does not expect '{}'; {}", command.get_name(), left[0], see_help);
  const std::string message = error.what();
  return message.ends_with('?') ? message : message + "; " + see_help;
}

Exit parse_and_run(const Strings& words, SharedOptions& shared) {
  // CLI11 would read an argument such as [a,b] as a list, so it does not get the command of `run`.
  const auto rest = std::ranges::find(words, "--");
  const bool has_command = std::find(words.begin(), rest, "run") != rest && words.end() - rest > 1;
  const auto end = has_command ? rest : words.end();
  if (has_command) shared.verbatim_words.assign(rest + 1, words.end());

  CLI::App app("", "cudamedic");
  const auto workflows = declare_commands(app, shared, {words.begin(), end});
  try {
    app.parse(Strings(std::make_reverse_iterator(end), words.rend()));
  } catch (const CLI::ParseError& error) {
    const bool is_json = asks_for_json(words);
    if (error.get_exit_code() != 0 || !app.remaining().empty())
      return commands::print_usage_error({.message = usage_message(app, error)}, is_json);
    std::ostringstream answer;
    app.exit(error, answer);
    os::write_all(STDOUT_FILENO, is_json ? output::text_json(answer.str()) : answer.str());
    return Exit::done;
  }
  const auto chosen = app.get_subcommands();
  const auto command = chosen.empty() ? "doctor" : chosen[0]->get_name();
  if (const auto checked = refuse_unused_options(command, given_options(app)); !checked)
    return commands::print_usage_error(checked.error(), shared.output.is_json);
  return commands::run_on_console(workflows.at(command), shared.output);
}

// Parses the arguments, and then prints the help, runs the command or reports bad usage.
Exit run_command_line(Strings words) {
  // Many users first try `help` or `help build`.
  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  SharedOptions shared;
  try {
    return parse_and_run(words, shared);
  } catch (const DataError& error) {
    return commands::print_error({.message = error.what()}, shared.output.is_json);
  } catch (const std::bad_alloc&) {
    return commands::print_error({Error::Kind::unavailable, "out of memory"},
                                 shared.output.is_json);
  } catch (const std::exception& error) {
    return commands::print_error({Error::Kind::unavailable, error.what()}, shared.output.is_json);
  }
}

}  // namespace
}  // namespace cudamedic::cli

// NOLINTNEXTLINE(bugprone-exception-escape): only when memory runs out before or after the command.
int main(int count, char** arguments) {
  // Reusing freed memory saves a third of the page faults.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  if (count > 1 && arguments[1] == cudamedic::verify::kProbeCommand)
    return cudamedic::verify::run_built_in({arguments + 2, arguments + count});
  if (count > 1 && arguments[1] == cudamedic::build::kLaunchCommand)
    return cudamedic::build::launch_compiler({arguments + 2, arguments + count});
  return static_cast<int>(
      cudamedic::cli::run_command_line({arguments + std::min(count, 1), arguments + count}));
}
