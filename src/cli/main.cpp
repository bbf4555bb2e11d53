#include <cstdio>

#include "base/escape.hpp"
#include "cli/command_line.hpp"
#include "verify/programs.hpp"

namespace cudamedic {
namespace {

int complain(Exit exit, std::string_view message) {
  std::fputs(("cudamedic: " + printable(message) + "\n").c_str(), stderr);
  return static_cast<int>(exit);
}

int complain_of(const Error& error) {
  const auto& [kind, message, path, output, is_output_shown] = error;
  const bool is_unfinished = kind == Error::Kind::denied || kind == Error::Kind::unavailable;
  const auto usual = kind == Error::Kind::refused ? Exit::found_error : Exit::bad_input;
  const int status = complain(is_unfinished ? Exit::unfinished : usual,
                              path.empty() ? message : path + ": " + message);
  for (const auto line : is_output_shown ? Pieces() : lines(output))
    std::fputs(("  " + printable(line) + "\n").c_str(), stderr);
  return status;
}

int run_command_line(int count, char** arguments) {
  const auto line = read_command_line(count, arguments);
  if (!line) return complain_of(line.error());
  const auto& [options, command] = *line;
  if (command == nullptr) return 0;
  auto invocation = open_invocation(options);
  if (!invocation) return complain_of(invocation.error());
  const auto exit = command(*invocation);
  const bool is_written = invocation->flush();
  if (!exit) return complain_of(exit.error());
  if (!is_written) return complain(Exit::unfinished, "could not write the output");
  return static_cast<int>(*exit);
}

}  // namespace
}  // namespace cudamedic

int main(int count, char** arguments) {
  using cudamedic::Exit;
  try {
    if (count > 1 && arguments[1] == cudamedic::kProbeCommand)
      return cudamedic::run_built_in({arguments + 2, arguments + count});
    return cudamedic::run_command_line(count, arguments);
  } catch (const cudamedic::DataError& error) {
    return cudamedic::complain(Exit::bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return cudamedic::complain(Exit::unfinished, "out of memory");
  } catch (const std::exception& error) {
    return cudamedic::complain(Exit::unfinished, error.what());
  }
}
