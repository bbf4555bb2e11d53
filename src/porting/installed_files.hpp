#pragma once

#include "model/goal.hpp"
#include "model/machine.hpp"
#include "model/port.hpp"
#include "os/reader.hpp"

namespace cudamedic::porting {

// The headers and modules that a build would use, which decide whether a port is needed.
class InstalledFiles {
 public:
  // Without `compiles_with_torch`, the installed torch concerns only Python files.
  InstalledFiles(os::Reader& reader, const Machine& machine, const Goal& goal,
                 bool compiles_with_torch);

  // Whether all that the port says of the installed files is true.
  bool call_for(const Port& port);

 private:
  Strings folders_of(const std::string& root);
  // Nothing when the root of `evidence` is no part of the build.
  std::optional<bool> is_present(std::string_view evidence);

  os::Reader& reader_;
  bool compiles_with_torch_;
  std::map<std::string, Strings> roots_;
  std::map<const Port*, bool> answers_;
};

}  // namespace cudamedic::porting
