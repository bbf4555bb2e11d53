#include "os/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdlib>

#include "os/process.hpp"

namespace cudamedic::os {
namespace {

Result<std::string> output_of(const std::function<int()>& body, std::chrono::milliseconds limit) {
  auto end = ChildProcess::start(body, {.folder = "",
                                        .streams = {kNullStream, kOutputPipe, kNullStream},
                                        .isolation = Isolation::group,
                                        .time_limit = limit,
                                        .output_limit = 4U << 20U})
                 .and_then([](ChildProcess process) { return process.finish(); });
  if (!end) return fail(Error::Kind::unavailable, end.error().message);
  if (end->ran_out_of_time)
    return fail(Error::Kind::unavailable,
                fmt::format("no answer in {:g} s", std::chrono::duration<double>(limit).count()));
  if (end->signal != 0) return fail(Error::Kind::unavailable, "it crashed");
  return std::move(end->output);
}

}  // namespace

Result<std::string> call_in_child(const std::function<std::string()>& work,
                                  std::chrono::milliseconds limit) {
  const auto body = [&] {
    // Whatever a library prints during the work must not become part of the answer.
    const int answer = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0) close(STDOUT_FILENO);
    if (!write_all(answer, work())) std::abort();
    return 0;
  };
  return output_of(body, limit);
}

Result<std::string> program_output(const Strings& arguments, std::chrono::milliseconds limit) {
  auto environment = current_environment();
  environment.assign("LC_ALL=C");
  return output_of([&] { return become_command(arguments, environment); }, limit);
}

}  // namespace cudamedic::os
