#include "verify/programs.hpp"

#include <dlfcn.h>

#include <array>

#include "os/files.hpp"
#include "os/identity.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"
#include "verify/built_in.hpp"

namespace cudamedic::verify {
namespace {

int answer_with(const std::string& key, const std::string& text) {
  os::write_all(STDOUT_FILENO, key + ": " + text + "\n");
  return key == "ok" ? 0 : 1;
}

// TensorRT's interface is C++, so without its header only the version can be queried.
int tensorrt_program(int /*count*/, char** /*arguments*/) {
  const auto ask = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "getInferLibVersion"));
  if (ask == nullptr) return answer_with("failed", "undefined symbol: getInferLibVersion");
  const int number = ask();
  const int unit = number >= 10000 ? 10000 : 1000;
  return answer_with(
      "ok", fmt::format("TensorRT {}.{}.{}", number / unit, number % unit / 100, number % 100));
}

}  // namespace

Result<void> write_programs(const std::string& named) {
  auto reader = os::live_reader(os::current_folder());
  const auto folder = reader.absolute(named);
  for (const auto& [name, text] : embedded_programs()) {
    const auto path = join_path(folder, name);
    if (os::path_exists(path) && reader.text(path) != text)
      return fail({.message = "this file differs from cudamedic's version; name another folder",
                   .path = path});
  }
  for (const auto& [name, text] : embedded_programs()) {
    const auto path = join_path(folder, name);
    if (os::path_exists(path)) continue;
    TRY(os::make_folders(parent_path(path)));
    const auto file = TRY(os::create_file(path, 0644));
    if (!os::write_all(file.get(), text)) return os::last_error(path);
  }
  return {};
}

Strings built_in_command(const std::string& program, const Strings& libraries) {
  Strings command = {os::own_program(), std::string(kProbeCommand), program};
  append(command, libraries);
  return command;
}

int run_built_in(Strings arguments) {
  const std::map<std::string, int (*)(int, char**)> programs = {{"driver", driver_program},
                                                                {"cublas", cublas_program},
                                                                {"cudnn", cudnn_program},
                                                                {"tensorrt", tensorrt_program},
                                                                {"nccl", nccl_program}};
  if (arguments.size() < 2 || !programs.contains(arguments[0])) return 2;
  std::string mode = arguments.back() == "--no-gpu" ? arguments.back() : "";
  if (!mode.empty()) arguments.pop_back();
  if (mode.empty()) dlopen("libcuda.so.1", RTLD_LAZY | RTLD_GLOBAL);
  for (std::size_t at = 1; at < arguments.size(); ++at) {
    if (dlopen(arguments[at].c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr &&
        at + 1 == arguments.size()) {
      answer_with("unloadable", arguments[at]);
      return answer_with("failed", dlerror());
    }
  }
  std::array words = {arguments[0].data(), mode.data()};
  return programs.at(arguments[0])(2, words.data());
}

// nvcc cannot handle every character in a path, and clusters often mount /tmp with noexec.
std::string place_for_programs(const os::Environment& environment) {
  for (const auto& folder : Strings{environment.get("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm",
                                    environment.get("HOME")}) {
    if (is_plain_text(folder, "/.-") && folder.starts_with('/') && os::can_run_programs_in(folder))
      return folder;
  }
  return "/tmp";
}

}  // namespace cudamedic::verify
