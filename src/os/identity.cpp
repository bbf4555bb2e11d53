#include "os/identity.hpp"

#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace cudamedic::os {
namespace {

std::string first_line_of(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  return line;
}

}  // namespace

Strings processor_hwcaps_folders() {
  Strings folders;
#ifdef __x86_64__
  // NOLINTBEGIN(*-implicit-bool-conversion): the builtin returns int in gcc and bool in clang.
  const bool level2 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt");
  const bool level3 = level2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
                      __builtin_cpu_supports("fma");
  const bool level4 = level3 && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
  // NOLINTEND(*-implicit-bool-conversion)
  if (level4) folders.emplace_back("x86-64-v4");
  if (level3) folders.emplace_back("x86-64-v3");
  if (level2) folders.emplace_back("x86-64-v2");
#endif
  return folders;
}

std::string processor_platform() {
#ifdef __x86_64__
  // glibc replaces the kernel's name on Intel processors from Haswell on.
  // NOLINTNEXTLINE(*-implicit-bool-conversion)
  if (__builtin_cpu_is("intel") && processor_hwcaps_folders().size() >= 2) return "haswell";
#endif
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the string's address.
  const auto* name = reinterpret_cast<const char*>(getauxval(AT_PLATFORM));
  return name == nullptr ? "" : name;
}

std::string processor_architecture() {
  utsname names{};
  return uname(&names) == 0 ? names.machine : "";
}

std::string parent_program() {
  return first_line_of("/proc/" + std::to_string(getppid()) + "/comm");
}

std::string own_program() {
  std::error_code error;
  const auto path = std::filesystem::read_symlink("/proc/self/exe", error);
  return error ? "cudamedic" : path.string();
}

std::string machine_identity() {
  utsname names{};
  // Nodes that are cloned from one image may share the id.
  return (uname(&names) == 0 ? std::string(names.nodename) : "") + " " +
         first_line_of("/etc/machine-id");
}

std::pair<unsigned, unsigned> own_ids() { return {geteuid(), getegid()}; }

}  // namespace cudamedic::os
