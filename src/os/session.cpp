#include "os/session.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <fstream>

#include "os/command.hpp"
#include "os/files.hpp"
#include "os/process_parts.hpp"

namespace cudamedic {
namespace {

struct SessionMember {
  pid_t id = 0;
  std::int64_t memory = 0;
};

// ninja gives each compiler a process group of its own, so only the session holds them all.
std::vector<SessionMember> session_members(pid_t leader) {
  std::vector<SessionMember> members;
  for (const auto& name : names_in("/proc")) {
    if (!to_integer(name) || to_integer(name) == leader) continue;
    std::string line;
    std::getline(std::ifstream("/proc/" + name + "/stat"), line);
    const auto fields = words(std::string_view(line).substr(line.rfind(')') + 1));
    if (fields.size() < 22 || to_integer(fields[3]) != leader || fields[0] == "Z") continue;
    members.push_back({static_cast<pid_t>(*to_integer(name)),
                       to_integer(fields[21]).value_or(0) * sysconf(_SC_PAGESIZE)});
  }
  return members;
}

[[noreturn]] void lead_job(const Strings& arguments, const Environment& environment,
                           const std::string& folder, int output, pid_t parent) {
  sigset_t signals;
  sigset_t before;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, &before);
  setsid();
  std::signal(SIGTERM, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC); nothing >= 0)
    dup2(nothing, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  const pid_t job = getppid() == parent && chdir(folder.c_str()) == 0 ? fork() : -1;
  if (job == 0) {
    sigprocmask(SIG_SETMASK, &before, nullptr);
    _exit(become_command(arguments, environment));
  }
  int status = 126 << 8;
  for (int caught = 0; job > 0 && sigwait(&signals, &caught) == 0 && caught == SIGCHLD;) {
    if (waitpid(job, &status, WNOHANG) == job) break;
  }
  // One may start another while they are being listed.
  for (int round = 0; round < 200; ++round) {
    const auto members = session_members(getpid());
    if (members.empty()) break;
    for (const auto& member : members) kill(member.id, SIGKILL);
    usleep(2000);
  }
  _exit(shell_status(status));
}

}  // namespace

Result<Session> Session::start(const Strings& arguments, const Environment& environment,
                               const std::string& folder) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return last_error(arguments.at(0));
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent = getpid();
  const pid_t leader = fork();
  if (leader < 0) return last_error(arguments.at(0));
  if (leader == 0) lead_job(arguments, environment, folder, theirs.get(), parent);
  return Session(leader, std::move(ours));
}

std::optional<int> Session::status() {
  if (int status = 0; !status_ && waitpid(leader_, &status, WNOHANG) == leader_)
    status_ = shell_status(status);
  return status_;
}

void Session::stop() const {
  if (!status_) kill(leader_, SIGTERM);
}

std::int64_t Session::memory() const {
  std::int64_t memory = 0;
  for (const auto& member : session_members(leader_)) memory += member.memory;
  return memory;
}

}  // namespace cudamedic
