#include "build/patch.hpp"

#include "os/command.hpp"
#include "os/files.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::build {

Result<std::string> patch_of(const Strings& reasons, const porting::Sources& sources,
                             const std::string& top, const std::string& prefix,
                             const os::Environment& environment) {
  if (!any(sources, [](const auto& entry) { return entry.second.is_changed(); })) return "";
  const os::TemporaryFolder work(environment.has("TMPDIR") ? environment.get("TMPDIR") : "/tmp");
  const auto changed = TRY(work.path()) + "/changed";
  std::string patch;
  for (const auto& reason : reasons) patch += "# " + reason + "\n";
  for (const auto& [path, file] : sources) {
    if (!file.is_changed()) continue;
    TRY(os::save_file(changed, file.text()));
    // A tab ends a name that holds spaces.
    const auto label = join_path(prefix, path) + (contains(prefix + path, " ") ? "\t" : "");
    const auto end = TRY(os::run_captured({"diff", "-au", "--label", "a/" + label, "--label",
                                           "b/" + label, join_path(top, path), changed},
                                          environment));
    if (end.status > 1) return os::tool_failure("diff", end.errors);
    patch += end.output;
  }
  return patch;
}

}  // namespace cudamedic::build
