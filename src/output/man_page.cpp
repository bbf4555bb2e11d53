#include <fmt/format.h>

#include <map>

#include "output/manual.hpp"
#include "util/ranges.hpp"

namespace cudamedic::output {
namespace {

constexpr std::string_view kManIntroduction = R"(.SH DESCRIPTION
.B cudamedic
finds what is installed of the driver, CUDA, cuDNN, TensorRT and the frameworks on top,
names the cause of a failure, repairs or installs, and proves the result.
To diagnose, it reads the libraries and packages and loads none of them, so it works when everything is broken.
A command that changes something shows the change and asks first.
)";

constexpr std::string_view kManEnding = R"(.SH EXIT STATUS
.TP
.B 0
Done, and no error remains.
.TP
.B 1
An error was found, a check failed, a plan is impossible, or a download was refused.
.TP
.B 2
Bad usage or unreadable input.
.TP
.B 3
Could not finish: no GPU, no permission or no network.
.PP
.B run
exits with the status of its command.
.SH ENVIRONMENT
.TP
.B CUDAMEDIC_HOME
Holds the store, the cache and the journal, in place of the XDG folders.
.TP
.B CUDAMEDIC_PREFIX
The store to use, as with \fB\-\-prefix\fR.
.TP
.B CUDAMEDIC_DATA
Your own tables and signatures, in place of \fI~/.config/cudamedic/data\fR.
.TP
.B CUDAMEDIC_MIRROR
Where to download from, as with \fB\-\-mirror\fR.
.TP
.B CUDAMEDIC_STALL_SECONDS
How long a download may make no progress; 20 by default.
.TP
.B NO_COLOR
Turns colour off.
.SH FILES
.TP
.IR cudamedic.toml ", " cudamedic.lock
What a project needs, and the exact versions that meet it.
)";

// `text` as a line of roff, with backquoted words in bold.
std::string roff(std::string_view text) {
  static const std::map<char, std::string> escapes = {
      {'\\', "\\e"}, {'\'', "\\(aq"}, {'~', "\\(ti"}, {'-', "\\-"}};
  std::string line;
  bool is_code = false;
  for (const char letter : text) {
    if (letter == '`') {
      is_code = !is_code;
      line += is_code ? "\\fB" : "\\fR";
    } else {
      line += escapes.contains(letter) ? escapes.at(letter) : std::string(1, letter);
    }
  }
  return line.starts_with('.') ? "\\&" + line : line;
}

std::string roff_option(const OptionHelp& option) {
  Strings heads;
  for (const auto& flag : option.flags) heads.push_back("\\fB" + roff(flag) + "\\fR");
  const auto value = option.form.empty() ? "" : " \\fI" + roff(option.form) + "\\fR";
  return fmt::format(".TP\n{}\n{}\n", trim(join(heads, ", ") + value), roff(option.text));
}

std::string roff_examples(const std::vector<Example>& examples) {
  std::string text;
  for (const auto& [line, purpose] : examples)
    text += roff(line) + (purpose.empty() ? "" : "  # " + roff(purpose)) + "\n";
  return text.empty() ? "" : ".PP\n.EX\n" + text + ".EE\n";
}

std::string roff_command(const CommandHelp& command, const CommandHelp& program) {
  std::string heading = command.name;
  std::string options;
  for (const auto& option : command.options) {
    const auto value = option.form + (option.repeats ? "..." : "");
    if (option.flags.empty()) heading += option.is_required ? " " + value : " [" + value + "]";
    const bool is_common = has(program.options, option) && option.form != "GOAL";
    if (!is_common) options += roff_option(option);
  }
  return fmt::format(".SS {}\n{}.\n{}{}", roff(heading), roff(command.summary),
                     roff_examples(command.examples), options);
}

}  // namespace

std::string man_page(const ProgramHelp& help) {
  const auto& program = help.program;
  auto page = fmt::format(
      ".TH CUDAMEDIC 1 {} \"cudamedic {}\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\ncudamedic \\- "
      "{}\n"
      ".SH SYNOPSIS\n.B cudamedic\n[\\fICOMMAND\\fR] [\\fIOPTION\\fR...]\n{}.SH EXAMPLES\n",
      help.date, help.version, roff(program.summary), kManIntroduction);
  for (const auto& [line, purpose] : program.examples)
    page += fmt::format(".TP\n.B {}\n{}\n", roff(line), roff(purpose));
  page += ".SH OPTIONS\nEach command takes those of these that make sense for it.\n";
  for (const auto& option : program.options) page += roff_option(option);
  page += ".SH COMMANDS\n";
  for (const auto& command : help.commands) page += roff_command(command, program);
  return page.append(kManEnding);
}

}  // namespace cudamedic::output
