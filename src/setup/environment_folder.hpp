#pragma once

// The environment on the disk. It is made or changed in a copy beside it, which then takes its
// place at once. So a failure or a kill leaves the old one as it was.

#include "model/environment_plan.hpp"
#include "os/descriptor.hpp"
#include "setup/context.hpp"

namespace cudamedic::setup {

struct InstalledPackage {
  std::string version;
  std::string metadata;  // Its dist-info or egg-info.
};

std::map<std::string, InstalledPackage> installed_packages(const Strings& site_folders);
// Its own, then those of the conda packages below it.
Strings site_folders(const std::string& environment);

// What the last setup left in an environment, if any.
std::optional<SetupOutcome> read_record(os::Reader& reader, const std::string& environment);

class EnvironmentFolder {
 public:
  // Fails unless the path is free, or holds a virtual environment or a conda one.
  static Result<EnvironmentFolder> open(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  // Of the environment that is there and works there; else unknown.
  [[nodiscard]] Version python() const;
  [[nodiscard]] bool is_conda() const;
  [[nodiscard]] Result<void> save_record(SetupOutcome outcome) const;

  // The folder beside it, for the copy, conda's packages, checkouts and what `undo` brings back.
  [[nodiscard]] std::string workshop() const;
  [[nodiscard]] std::string next() const { return workshop() + "/next"; }
  // Keeps other runs out until the descriptor closes.
  [[nodiscard]] Result<os::Descriptor> lock() const;

  // Makes next() from the present environment, or with `create` a new one. What an interrupted run
  // made from the same start is kept.
  [[nodiscard]] Result<void> stage(const std::string& start,
                                   const std::function<Result<void>()>& create) const;
  // Runs an installer on next(). If we are killed meanwhile, the next run does not trust it.
  [[nodiscard]] Result<void> change(const std::function<Result<void>()>& work) const;

  // These belong together; `id` names one exchange. The lines work however far it got.
  [[nodiscard]] Strings undo_commands(const std::string& id) const;
  [[nodiscard]] Result<void> exchange(const std::string& id) const;

 private:
  explicit EnvironmentFolder(std::string path) : path_(std::move(path)) {}

  std::string path_;
};

}  // namespace cudamedic::setup
