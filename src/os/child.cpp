#include "os/child.hpp"

#include <fcntl.h>

#include <cstdlib>

#include "os/process.hpp"

namespace cudamedic::os {
namespace {

Result<std::string> output_of(const std::function<int()>& body, std::chrono::milliseconds limit) {
  auto process = TRY(ChildProcess::start(body, {.folder = "",
                                                .streams = {kNullStream, kOutputPipe, kNullStream},
                                                .isolation = Isolation::group,
                                                .time_limit = limit,
                                                .output_limit = 4U << 20U}));
  auto end = TRY(process.finish());

  if (end.ran_out_of_time)
    return fail(Error::Kind::unavailable, "no answer in {:g} s",
                std::chrono::duration<double>(limit).count());
  if (end.signal != 0) return fail(Error::Kind::unavailable, "it crashed");
  return std::move(end.output);
}

}  // namespace

Result<std::string> call_in_child(const std::function<Result<std::string>()>& work,
                                  std::chrono::milliseconds limit) {
  const auto body = [&] {
    // Whatever a library prints during the work must not become part of the answer.
    const int answer = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0) close(STDOUT_FILENO);
    // The first byte says whether a value or an error follows.
    const auto result = work();
    if (!write_all(answer, result ? "=" + *result : "!" + result.error().message)) std::abort();
    return 0;
  };
  const auto output = TRY(output_of(body, limit));
  if (output.starts_with('=')) return output.substr(1);
  return fail(output.empty() ? "it exited without an answer" : output.substr(1));
}

Result<std::string> program_output(const Strings& arguments, std::chrono::milliseconds limit) {
  auto environment = current_environment();
  environment.assign("LC_ALL=C");
  return output_of([&] { return become_command(arguments, environment); }, limit);
}

}  // namespace cudamedic::os
