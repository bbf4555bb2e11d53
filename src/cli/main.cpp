#include <algorithm>

#include "cli/command_line.hpp"
#include "os/command.hpp"
#include "os/descriptor.hpp"
#include "output/json_output.hpp"
#include "redact/credentials.hpp"
#include "util/escape.hpp"
#include "verify/programs.hpp"

namespace cudamedic {
namespace {

// How a command that failed ends.
struct Failure {
  Exit exit = Exit::bad_input;
  std::string_view code;
  Error error;
};

Failure failure_of(Error error) {
  switch (error.kind) {
    case Error::Kind::denied:
      return {Exit::unfinished, "denied", std::move(error)};
    case Error::Kind::unavailable:
      return {Exit::unfinished, "unfinished", std::move(error)};
    case Error::Kind::refused:
      return {Exit::found_error, "refused", std::move(error)};
    default:
      return {Exit::bad_input, "bad-input", std::move(error)};
  }
}

class Program {
 public:
  explicit Program(Strings arguments) : arguments_(std::move(arguments)) {
    // It has to be known even when the rest of the line makes no sense.
    const auto end = std::ranges::find(arguments_, "--");
    wants_json_ = std::find(arguments_.begin(), end, "--json") != end;
  }

  int run() {
    try {
      return run_command();
    } catch (const DataError& error) {
      return report(failure_of({.message = error.what()}));
    } catch (const std::bad_alloc&) {
      return report(failure_of({Error::Kind::unavailable, "out of memory"}));
    } catch (const std::exception& error) {
      return report(failure_of({Error::Kind::unavailable, error.what()}));
    }
  }

 private:
  int run_command() {
    const auto line = read_command_line(arguments_);
    if (!line) return report({Exit::bad_input, "usage", line.error()});
    if (line->command == nullptr) {
      write_all(STDOUT_FILENO, wants_json_ ? text_json(line->answer) : line->answer);
      return 0;
    }
    // That word may have been an option's value, or a part of the command that `run` is given.
    wants_json_ = line->options.json;
    if (wants_json_)
      print_when_interrupted(
          R"({"schema": 1, "error": {"code": "interrupted", "message": "it was interrupted"}})"
          "\n");
    auto invocation = open_invocation(line->options);
    if (!invocation) return report(failure_of(invocation.error()));
    const auto exit = line->command(*invocation);
    auto& printed = invocation->verbatim;
    if (wants_json_ && exit && (*exit == Exit::unfinished || !invocation->failure.empty()))
      printed =
          failure_json(printed, *exit == Exit::unfinished ? "unfinished" : "refused",
                       invocation->failure.empty() ? "it could not finish" : invocation->failure);
    const auto json = wants_json_ && !exit ? std::exchange(printed, "") : "";
    const bool is_written = invocation->flush();
    if (!exit) return report(failure_of(exit.error()), json);
    if (is_written) return static_cast<int>(*exit);
    wants_json_ = false;
    return report(failure_of({Error::Kind::unavailable, "could not write the output"}));
  }

  // `json` is what the command had to say before it failed.
  [[nodiscard]] int report(const Failure& failure, const std::string& json = "") const {
    const auto& error = failure.error;
    const auto message = error.path.empty() ? error.message : error.path + ": " + error.message;
    auto text = "cudamedic: " + printable(without_credentials(message)) + "\n";
    for (const auto line : error.is_output_shown ? Pieces() : lines(error.output))
      text += "  " + printable(without_credentials(line)) + "\n";
    write_all(STDERR_FILENO, text);
    if (wants_json_)
      write_all(STDOUT_FILENO,
                failure_json(json, failure.code,
                             message + (error.output.empty() ? "" : "\n" + error.output)));
    return static_cast<int>(failure.exit);
  }

  Strings arguments_;
  bool wants_json_ = false;
};

}  // namespace
}  // namespace cudamedic

// NOLINTNEXTLINE(bugprone-exception-escape): only when memory runs out before or after the command.
int main(int count, char** arguments) {
  if (count > 1 && arguments[1] == cudamedic::kProbeCommand)
    return cudamedic::run_built_in({arguments + 2, arguments + count});
  return cudamedic::Program({arguments + std::min(count, 1), arguments + count}).run();
}
