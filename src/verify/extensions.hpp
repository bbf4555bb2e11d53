#pragma once

// The checks of what `build` has installed. Each distribution is a suite of its name, with the
// steps import, trace and code. None needs a GPU.

#include "build/extension_record.hpp"
#include "model/check.hpp"
#include "os/process.hpp"
#include "verify/suites.hpp"

namespace cudamedic::verify {

// What --only takes for these checks.
Strings extension_check_names(const Machine& machine);

class ExtensionChecks {
 public:
  // `only` holds suite names and check ids, or nothing for all.
  ExtensionChecks(const Case& c, os::Environment environment, Strings only);

  // Each check of an import, with its command. `folder` holds the programs.
  std::vector<std::pair<Check*, Strings>> imports(const std::string& folder);
  // Takes the end of one of those commands.
  void record(Check& imported, const os::ProcessResult& end);
  // Makes the other checks, and returns all. `started` are the GPUs that the driver described.
  std::vector<Check> finish(const std::vector<StartedGpu>& started);

 private:
  struct Entry {
    build::BuiltExtension extension;
    Check imported;
    Strings mapped;  // The file names of the libraries that importing it loaded.
  };

  [[nodiscard]] bool is_wanted(const Check& check) const;
  [[nodiscard]] std::vector<Check> checks_of(const Entry& entry, const Machine& machine) const;

  const Case& c_;
  os::Environment environment_;
  Strings only_;
  std::vector<Entry> entries_;
};

}  // namespace cudamedic::verify
