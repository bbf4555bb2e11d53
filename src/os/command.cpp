#include "os/command.hpp"

#include <fcntl.h>

#include <cstdio>

#include "os/files.hpp"
#include "os/streams.hpp"
#include "redact/redaction.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::os {
namespace {

// The user's settings that name files keep their meaning in another working folder.
Environment with_absolute_paths(Environment environment) {
  for (auto& [name, value] : environment.variables) {
    const bool names_file =
        matches_any(name, {"TMPDIR", "CONDARC", "NETRC", "SSL_CERT_*", "*_CA_BUNDLE", "PIP_CERT",
                           "*_FIND_LINKS", "*_CONSTRAINT", "*_CONFIG_FILE", "*_CACHE_DIR"});
    if (names_file && !value.starts_with('/') && path_exists(value)) value = absolute_path(value);
  }
  return environment;
}

// Copies a growing file to standard error, without credentials, and keeps its last part.
class OutputRelay {
 public:
  explicit OutputRelay(int file) : file_(file) {}

  void copy_new_lines() {
    std::array<char, 16384> buffer{};
    for (ssize_t count = 0; (count = pread(file_, buffer.data(), buffer.size(), position_)) > 0;) {
      kept_.append(buffer.data(), static_cast<std::size_t>(count));
      position_ += count;
      // Only whole lines, since a credential is recognised by its context.
      copy_up_to(kept_.size() - copied_ > kKept ? kept_.size() : kept_.find_last_of("\r\n") + 1);
      const auto dropped = copied_ > 2 * kKept ? copied_ - kKept : 0;
      kept_.erase(0, dropped);
      copied_ -= dropped;
    }
  }

  std::string finish() {
    copy_new_lines();
    copy_up_to(kept_.size());
    return std::string(trim(kept_));
  }

 private:
  static constexpr std::size_t kKept = 1U << 20U;

  void copy_up_to(std::size_t end) {
    if (end <= copied_) return;
    Strings clean;
    for (const auto line : split(std::string_view(kept_).substr(copied_, end - copied_), "\n"))
      clean.push_back(redact::without_credentials(line));
    write_all(STDERR_FILENO, join(clean, "\n"));
    copied_ = end;
  }

  int file_;
  off_t position_ = 0;
  std::string kept_;
  std::size_t copied_ = 0;
};

}  // namespace

std::string find_program(const std::string& name, const Environment& environment) {
  for (const auto& folder : contains(name, "/") ? Strings{""} : environment.entries("PATH")) {
    const auto path = join_path(folder, name);
    if (!names_working_folder(folder) && file_size(path) > 0 && access(path.c_str(), X_OK) == 0)
      return join_path(current_folder(), path);
  }
  return "";
}

Result<ProcessResult> run_captured(Strings arguments, const Environment& environment,
                                   const ProcessOptions& options) {
  const auto name = arguments.at(0);
  arguments[0] = find_program(name, environment);
  if (arguments[0].empty()) return fail({Error::Kind::unavailable, "command not found", name});
  auto result = run_process(arguments, with_absolute_paths(environment), options);
  if (!result) result.error().path = file_name(name);
  return result;
}

Result<void> run_shown(const Strings& arguments, const Environment& environment) {
  // At a terminal the tool draws its own progress. Otherwise its output is also kept for the error.
  // It goes through a file, because with a pipe an installer would die of SIGPIPE if we are killed.
  const std::unique_ptr<FILE, int (*)(FILE*)> file(
      errors_go_to_terminal() ? nullptr : std::tmpfile(), std::fclose);
  const int log = file ? fileno(file.get()) : -1;
  if (file) fcntl(log, F_SETFL, O_APPEND);
  const int output = file ? log : STDERR_FILENO;
  OutputRelay relay(log);
  const auto copy = [&](const ChildProcess&) -> Result<void> {
    relay.copy_new_lines();
    return {};
  };
  const auto end =
      run_captured(arguments, environment,
                   {.streams = {kInheritedStream, output, output}, .on_tick = copy, .tick = {}});
  auto printed = relay.finish();
  if (!end) return fail(end.error());
  if (end->status == 0) return {};
  return fail({.kind = Error::Kind::unavailable,
               .message = "this failed: " +
                          (arguments[0] == "/bin/sh" ? arguments.back() : shell_words(arguments)),
               .output = std::move(printed),
               .is_output_shown = true});
}

Result<void> run_shell_line(const std::string& line) {
  return run_shown({"/bin/sh", "-c", line}, current_environment());
}

tl::unexpected<Error> tool_failure(const std::string& name, std::string_view output) {
  return fail({.kind = Error::Kind::unavailable,
               .message = name + " failed",
               .output = std::string(trim(output))});
}

}  // namespace cudamedic::os
