#include "build/self_downloads.hpp"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "formats/fields.hpp"
#include "os/child.hpp"
#include "os/identity.hpp"
#include "util/path.hpp"

namespace cudamedic::build {
namespace {

// No program can listen on port 0, so a connection fails at once.
constexpr const char* kDeadProxy = "http://127.0.0.1:0";

// The value that turns a switch on, from the other strings on the line that reads it.
std::string switch_value(const Pieces& strings) {
  for (const auto text : strings) {
    if (matches_any(lower_case(text), {"1", "true", "yes", "on"})) return std::string(text);
  }
  // Only its default is on this line.
  for (const auto& [off, on] :
       {std::pair("FALSE", "TRUE"), std::pair("False", "True"), std::pair("false", "true")}) {
    if (has(strings, off)) return on;
  }
  return "1";
}

// The variables named like MAMBA_FORCE_BUILD that the script reads, and the value that each wants.
std::map<std::string, std::string> force_build_switches(std::string_view script) {
  std::map<std::string, std::string> switches;
  for (const auto line : lines(script)) {
    if (!contains(line, "FORCE_BUILD") || trim(line).starts_with('#')) continue;
    const auto strings = formats::quoted_strings(line);
    for (const auto name : strings) {
      if (name.ends_with("FORCE_BUILD") && is_plain_text(name, ""))
        switches.emplace(name, switch_value(strings));
    }
  }
  return switches;
}

bool write_kernel_file(const char* path, const std::string& text) {
  const os::Descriptor file(open(path, O_WRONLY | O_CLOEXEC));
  return file && os::write_all(file.get(), text);
}

// Some compiler caches talk to their server over it.
void start_loopback() {
  const os::Descriptor channel(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{};
  std::string_view("lo").copy(request.ifr_name, IFNAMSIZ - 1);
  request.ifr_flags = IFF_UP;
  if (channel) ioctl(channel.get(), SIOCSIFFLAGS, &request);
}

// Moves this process into a new network namespace. Without the privilege, that takes a user
// namespace too, in which it keeps its own ids.
bool leave_network() {
  const auto [user, group] = os::own_ids();
  if (unshare(CLONE_NEWNET) != 0) {
    if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) return false;
    // Kernels before 3.19 have no such file, and need none.
    std::ignore = write_kernel_file("/proc/self/setgroups", "deny");
    if (!write_kernel_file("/proc/self/uid_map", fmt::format("{0} {0} 1", user)) ||
        !write_kernel_file("/proc/self/gid_map", fmt::format("{0} {0} 1", group)))
      return false;
  }
  start_loopback();
  return true;
}

// It is tried in a child first. AppArmor may grant the namespace and refuse the ids, and a process
// cannot go back.
bool can_leave_network() {
  const auto attempt = []() -> Result<std::string> { return leave_network() ? "left" : ""; };
  static const bool is_granted =
      os::call_in_child(attempt, std::chrono::seconds(20)).value_or("") == "left";
  return is_granted;
}

void use_dead_proxy(os::Environment& environment) {
  for (const auto* name : {"HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY"}) {
    environment.assign(name, kDeadProxy);
    environment.assign(lower_case(name), kDeadProxy);
  }
  for (const auto* name : {"NO_PROXY", "no_proxy"}) environment.assign(name, std::nullopt);
  // git's own protocol and ssh use no proxy.
  environment.assign("GIT_ALLOW_PROTOCOL", "file");
}

}  // namespace

Strings restrain_downloads(Compilation& compilation, const Downloads& downloads) {
  auto& environment = compilation.environment;
  Strings said;
  const auto script = os::live_reader().text(compilation.folder + "/setup.py");
  for (const auto& [name, value] : force_build_switches(script)) {
    if (!environment.get(name).empty()) continue;
    environment.assign(name, value);
    said.push_back(
        fmt::format("{}={}, so that its setup.py fetches no wheel of its own choice", name, value));
  }
  compilation.is_offline = downloads.is_offline;
  if (!downloads.is_offline) return said;

  // The build's own `pip install` then looks in the cache, and does not wait for an index.
  environment.assign("PIP_NO_INDEX", "1");
  environment.assign("PIP_FIND_LINKS", "file://" + percent_encoded(downloads.wheels()));
  environment.assign("UV_OFFLINE", "1");
  if (can_leave_network()) {
    said.emplace_back("none for the build's processes");
  } else {
    use_dead_proxy(environment);
    said.emplace_back(
        "the kernel refuses a network namespace, so only a dead proxy keeps the build offline");
  }
  return said;
}

Result<os::ProcessResult> run_without_network(const Strings& arguments,
                                              const os::Environment& environment,
                                              const os::ProcessOptions& options) {
  const bool is_granted = can_leave_network();
  const auto body = [&] {
    if (!is_granted || leave_network()) return os::become_command(arguments, environment);
    os::write_all(STDERR_FILENO, "cudamedic: error: the kernel refused a network namespace\n");
    return 126;
  };
  return TRY(os::ChildProcess::start(body, options)).finish();
}

}  // namespace cudamedic::build
