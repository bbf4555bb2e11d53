#pragma once

// The requirements that name a wheel, an archive or a repository, and so bypass the index.

#include "setup/package_solver.hpp"
#include "setup/python_choice.hpp"

namespace cudamedic::setup {

// The pins whose markers hold for this Python on this machine, without their markers.
FileRequirements applying_to(const Version& python, FileRequirements pins, const Context& context);

// Such a requirement gives way, where one of the main files' would stop the setup.
bool is_advice(const FileRequirement& pin, const SetupPlan& plan,
               const project::Dependencies& project);

class DirectRequirements {
 public:
  DirectRequirements(const project::Dependencies& project, const Context& context,
                     SolverMemory& memory, const Frameworks& frameworks, PythonChoice& pythons,
                     SetupPlan& plan)
      : project_(project),
        context_(context),
        memory_(memory),
        frameworks_(frameworks),
        pythons_(pythons),
        plan_(plan) {}

  // Reads each requirement that names a repository or an archive, and puts its own in its place.
  Result<void> read(PackageRequest& request);
  // A wheel's address stays unless it is outside the sources, or is built for another torch.
  void place_wheel(FileRequirement& pin);
  // Takes the package from `source`, and asks for what that requires.
  void provide(const ReadSource& source, PackageRequest& request);

  [[nodiscard]] const std::vector<ReadSource>& sources() const { return sources_; }
  // Forgets what was provided, but not what was read.
  void start_again() { sources_.clear(); }

 private:
  const project::Dependencies& project_;
  const Context& context_;
  SolverMemory& memory_;
  const Frameworks& frameworks_;
  PythonChoice& pythons_;
  SetupPlan& plan_;
  std::vector<ReadSource> sources_;
  std::map<std::string, ReadSource> read_;  // By address.
};

}  // namespace cudamedic::setup
