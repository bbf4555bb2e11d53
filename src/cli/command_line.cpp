#include "cli/command_line.hpp"

#include <fmt/format.h>

#include <sstream>

#include "cli/command_table.hpp"
#include "cli/option_rules.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

constexpr const char* kHelpFooter =
    R"(Exit status: 0 no error found, 1 an error found, 2 bad usage or input,
3 could not finish. `cudamedic COMMAND --help` tells more of each.)";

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
    const auto* command = first_where(command_entries(), [&](const CommandEntry& entry) {
      return entry.name == app->get_name();
    });
    const auto& entry = command == nullptr ? program_entry() : *command;
    return entry.summary + ".\n\n" + examples_text(entry.examples);
  }

  // Without CLI11's notes on what excludes what, which an error gives when it matters.
  std::string make_option_opts(const CLI::Option* option) const override {
    if (option->get_type_size() == 0) return "";
    const auto form = option->get_type_name();
    return " " + form + (option->get_expected_max() > 1 && !form.ends_with("...") ? " ..." : "");
  }
};

void describe_commands(CLI::App& app, CommandLine& line, const Pieces& words) {
  app.formatter(std::make_shared<ExamplesFirst>());
  add_version_flag(app);
  app.footer(kHelpFooter)->require_subcommand(0, 1);
  add_options_of(program_entry(), app, line.options);
  for (const auto& entry : command_entries()) {
    auto* command = app.add_subcommand(entry.name, entry.summary)->footer("")->group("Commands");
    command->callback([&line, &entry] {
      line.command = entry.run;
      line.options.command = entry.name;
    });
    // Describing the options of them all would take longer than starting does.
    if (has(words, entry.name)) add_options_of(entry, *command, line.options);
  }
}

Strings flags_of(const CLI::App& app) {
  Strings flags;
  for (const auto* option : app.get_options()) {
    for (const auto& name : option->get_lnames()) flags.push_back("--" + name);
  }
  return flags;
}

// By their long names, whether they stand before the command or after it.
Strings given_options(CLI::App& app) {
  Strings given;
  auto levels = app.get_subcommands();
  levels.push_back(&app);
  for (auto* level : levels) {
    for (const auto* option : level->get_options()) {
      if (option->count() > 0 && !option->get_lnames().empty())
        add_once(given, "--" + option->get_lnames()[0]);
    }
  }
  return given;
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
                                     {"--version", "version -V -v"}}) {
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
    auto meant = chosen.empty() ? our_word_for(word) : "";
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
  if (const auto left = command.remaining(); !left.empty() && left[0] != "--") {
    const bool may_be_goal = command.get_name() == "doctor";
    return fmt::format("{} does not expect '{}'; {}", command.get_name(), left[0],
                       may_be_goal ? "a goal goes after --for" : see_help);
  }
  const std::string message = error.what();
  return message.ends_with('?') ? message : message + "; " + see_help;
}

}  // namespace

Result<CommandLine> read_command_line(Strings words) {
  // `help` and `help build` are what many try first.
  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  // CLI11 would read an argument such as [a,b] as a list, so a command to run does not go through
  // it.
  const auto rest = std::ranges::find(words, "--");
  const bool has_command = std::find(words.begin(), rest, "run") != rest && words.end() - rest > 1;
  const auto end = has_command ? rest : words.end();

  CLI::App app("", "cudamedic");
  CommandLine line;
  describe_commands(app, line, {words.begin(), end});
  try {
    app.parse(Strings(std::make_reverse_iterator(end), words.rend()));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0 || !app.remaining().empty())
      return fail(usage_message(app, error));
    std::ostringstream answer;
    app.exit(error, answer);
    return CommandLine{.command = nullptr, .answer = answer.str()};
  }
  if (has_command) append(line.options.arguments, {rest + 1, words.end()});
  return refuse_idle_options(line.options, given_options(app)).map([&] { return line; });
}

}  // namespace cudamedic
