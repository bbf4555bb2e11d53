#pragma once

// uv, which solves and installs Python's packages.

#include "setup/context.hpp"

namespace cudamedic::setup {

struct PackageRequest {
  Version python;
  std::string interpreter;  // Of that version, or failing that of any.
  bool is_interpreter_other = false;
  FileRequirements requirements;  // With constraints.
  FileRequirements overrides;
  Strings provided;  // Names that come from elsewhere, whoever requires them.
  FileRequirements preferred;
  std::string date;                          // No file that came later is taken.
  std::map<std::string, std::string> dates;  // A package's own; empty for no limit.
  Strings only_wheels;
  Strings find_links;  // A framework's own page of wheels.
  // What each source archive requires, by its name and version.
  std::map<std::pair<std::string, std::string>, FileRequirements> metadata;
  bool skips_dependencies = false;
  bool prefers_oldest = false;

  [[nodiscard]] const std::string& date_for(const std::string& name) const {
    return dates.contains(name) ? dates.at(name) : date;
  }
};

using Packages = std::vector<PinnedPackage>;

// Exactly one of the first three is set.
struct UvAnswer {
  std::optional<Packages> packages;
  std::optional<PinnedPackage> unread;  // A source archive that states no requirements.
  std::string conflict;                 // In uv's words.
  std::string output;                   // What it printed about `unread`.
};

// No package's code is run: where uv would build one for its requirements, it is `unread`.
Result<UvAnswer> solve_with_uv(const PackageRequest& request, const Context& context);

// The user's variables, such that uv and pip both use the user's index, and no other than --source
// allows.
os::Environment installer_environment(const Context& context);

// Runs `uv pip VERB` on the environment, quietly. A failure carries its output.
Result<void> run_uv_pip(const std::string& verb, const std::string& environment,
                        const Strings& arguments, const Context& context);
// Installs exactly these, and checks their hashes.
Result<void> install_packages(const Packages& packages, const std::string& environment,
                              const Context& context);
// `python` is an interpreter, or a version for uv to download.
Result<void> create_environment(const std::string& folder, const std::string& python,
                                const std::string& prompt, const Context& context);

// The line of a requirements file that pins it.
std::string pinned_line(const PinnedPackage& package);

}  // namespace cudamedic::setup
