#include <cstdio>
#include <iostream>

#include "commands/commands.hpp"
#include "mcp/server.hpp"
#include "os/process.hpp"

namespace cudamedic::commands {
namespace {

constexpr std::chrono::minutes kToolTimeLimit(10);

// Each call is a process of its own, so it sees the machine as it is then, and cannot read or write
// the protocol's streams.
Result<std::string> run_own_command(const Strings& arguments, std::string_view input,
                                    const os::Environment& environment) {
  const auto close_file = [](std::FILE* file) { std::fclose(file); };  // NOLINT(*-owning-memory)
  std::unique_ptr<std::FILE, decltype(close_file)> log;
  int source = os::kNullStream;
  if (!input.empty()) {
    log.reset(std::tmpfile());  // NOLINT(*-owning-memory)
    source = log ? fileno(log.get()) : -1;
    if (source < 0 || !os::write_all(source, input) || lseek(source, 0, SEEK_SET) != 0)
      return os::last_error("a temporary file");
  }
  // This name still works after an upgrade has replaced the file.
  Strings command = {"/proc/self/exe"};
  append(command, arguments);
  auto done = TRY(os::run_process(command, environment,
                                  {.folder = "",
                                   .streams = {source, os::kOutputPipe, os::kNullStream},
                                   .isolation = os::Isolation::session,
                                   .time_limit = kToolTimeLimit}));
  if (done.ran_out_of_time) return fail("it took over {} minutes", kToolTimeLimit.count());
  return std::move(done.output);
}

}  // namespace

Result<Exit> run_mcp(const std::string& version, const Host& host) {
  const mcp::Server server{version, [&](const Strings& arguments, std::string_view input) {
                             return run_own_command(arguments, input, host.environment);
                           }};
  std::ios::sync_with_stdio(false);
  for (std::string line; std::getline(std::cin, line);)
    TRY(os::checked(os::write_all(STDOUT_FILENO, server.answer(line)), "standard output"));
  return Exit::done;
}

}  // namespace cudamedic::commands
