#pragma once

#include <optional>
#include <string>

#include "probe/survey_state.hpp"

namespace cudamedic::probe {

// The copy of a framework that `import` would find.
struct InstalledFramework {
  const Component* framework = nullptr;
  const Distribution* distribution = nullptr;
  std::string site;
  Package package;  // Without its binaries.
};

std::optional<InstalledFramework> find_framework(SurveyState& survey, std::string_view name);

// Describes one compiled module, loaded into a copy of `process`.
Binary describe_binary(SurveyState& survey, loader::Process process,
                       const loader::ObjectFile& object, const std::string& path,
                       const Strings& bundled);

// Sets the package's accelerator and CUDA version from what its binaries link.
void infer_build(const Catalog& catalog, Package& package);

}  // namespace cudamedic::probe
