#include "commands/host.hpp"

#include "os/reader.hpp"
#include "redact/redaction.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

constexpr std::size_t kLongestDataFile = 2U << 20U;

// A user's tables belong to this machine, whatever --root says.
Result<std::map<std::string, DataFile>> read_user_data(const os::Environment& environment) {
  auto reader = os::live_reader(os::current_folder());
  auto folder = environment.get("CUDAMEDIC_DATA");
  if (!folder.empty() && !reader.is_folder(folder))
    return fail("CUDAMEDIC_DATA: " + folder + " is not a folder");
  if (folder.empty()) {
    const auto settings = environment.get("XDG_CONFIG_HOME");
    folder =
        (settings.empty() ? environment.get("HOME") + "/.config" : settings) + "/cudamedic/data";
  }
  std::map<std::string, DataFile> files;
  for (const auto subfolder :
       {std::string_view(), kSignatureFolder, kComponentFolder, kPortFolder}) {
    for (const auto& path : reader.glob(folder, std::string(subfolder) + "[!.]*.toml")) {
      const auto text = reader.whole_text(path, kLongestDataFile);
      if (!text) return fail(path + ": " + text.error().message);
      const auto name = std::string(subfolder).append(before(file_name(path), ".toml"));
      if (subfolder.empty() && !built_in_data().contains(name))
        return fail(
            path +
            ": cudamedic has no table of this name; a framework or library goes in components/");
      files[name] = {.origin = path, .text = *text};
    }
  }
  return files;
}

}  // namespace

Result<Host> load_host(os::Environment environment) {
  redact::remember_credentials(environment.variables);
  auto data = TRY(read_user_data(environment));
  return Host{std::move(environment), Catalog(std::move(data))};
}

std::string named_prefix(const std::string& prefix, const os::Environment& environment) {
  return prefix.empty() ? environment.get("CUDAMEDIC_PREFIX") : prefix;
}

std::string store_path(const std::string& prefix, const os::Environment& environment) {
  const auto named = named_prefix(prefix, environment);
  return os::live_reader().future_real_path(named.empty() ? os::store_home(environment)
                                                          : os::absolute_path(named));
}

}  // namespace cudamedic::commands
