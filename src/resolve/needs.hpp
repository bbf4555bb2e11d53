#pragma once

#include <memory>

#include "resolve/driver_choice.hpp"
#include "resolve/situation.hpp"

namespace cudamedic::resolve {

// The choices that meet all of a report's needs together. The driver is chosen first, then the
// frameworks for that driver. Toolkits, compilers and libraries are then chosen in `after`.
struct Answers {
  Situation after;  // With the new driver and the new torch.
  std::optional<DriverChoice> driver;
  std::vector<ResolvedComponent> packages;  // Frameworks, each followed by its companions.
  Strings outdated;  // Frameworks that are replaced because the driver is too old for them.
  std::shared_ptr<const Package> new_torch;  // Keeps `after.torch` alive.

  [[nodiscard]] const ResolvedComponent* package(std::string_view name) const {
    return find_named(packages, name);
  }
};

Answers resolve_needs(const Situation& c, const std::vector<Need>& needs);

struct LibraryChoice {
  Version version;
  bool is_constrained = false;  // The newest release of its major version would not do.
};

// The CUDA to install it for when no user says: the usual one, unless that release ends before it.
Version cuda_for_library(const Situation& c, const std::string& name, const Version& version);
// The release of cuDNN, TensorRT or NCCL that starts with `version` and runs here with `cuda`.
LibraryChoice choose_library(const Situation& c, const std::string& name, const Version& version,
                             const Version& cuda);

// The installed packages that are compiled against torch, other than its companions.
Strings torch_extension_names(const Situation& c);

// The framework that has this need, if an extra of its own installs all of its libraries.
const Package* user_with_own_libraries(const Situation& c, const Need& need);
// What installed packages require that these versions do not meet.
Strings broken_pins(const Situation& c, const std::vector<ResolvedComponent>& frameworks);
// NVIDIA's images have their own builds, with other packages compiled against them.
bool is_nvidias_image_build(const Machine& machine, const std::string& name);
// The companion's release that goes with `leader`: `installed` if it does, else the newest.
Version companion_version(const Catalog& catalog, const std::string& name,
                          const ResolvedComponent& leader, const Version& installed = {});

}  // namespace cudamedic::resolve
