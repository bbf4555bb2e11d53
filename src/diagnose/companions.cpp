#include "diagnose/companions.hpp"

#include <fmt/format.h>

#include "util/ranges.hpp"

namespace cudamedic {

std::string companion_objection(const Case& c, const Package& package) {
  const auto& companions = c.catalog.frameworks().companions;
  const auto is_named = [&](const auto& companion) { return companion.name == package.framework; };
  if (c.torch == nullptr || package.is_hidden || !any(companions, is_named)) return "";
  const Version torch(c.torch->version);
  const Version version(package.version);
  const auto* stated =
      first_where(package.dependencies, [](const auto& item) { return item.name == "torch"; });
  const auto* row = first_where(companions, [&](const auto& companion) {
    return is_named(companion) && version.known() && satisfies(version, companion.versions);
  });
  // Patch releases of torch keep their ABI, and builds from source carry arbitrary tags.
  Version wanted =
      row == nullptr ? Version() : Version::of({row->torch_major, version[1] + row->minor_offset});
  if (stated != nullptr)
    wanted = satisfies(torch, stated->specifiers) ? Version() : find_version(stated->specifiers);
  if (wanted.differs(torch, 2)) return fmt::format("it was built for torch {}", wanted);
  if (package.uses_cuda() &&
      package.cuda.differs(c.torch->cuda, package.framework == "torchaudio" ? 2 : 1)) {
    return fmt::format("it was built with CUDA {}, and torch with {}", package.cuda, c.torch->cuda);
  }
  return "";
}

std::string fitting_companion(const Case& c, const std::string& name) {
  const Version torch(c.torch->version);
  for (const auto& row : c.catalog.frameworks().companions) {
    const auto version = Version::of({find_version(row.versions)[0], torch[1] - row.minor_offset});
    if (row.name == name && row.torch_major == torch[0] && satisfies(version, row.versions)) {
      return fmt::format("{}=={}.*", name, version);
    }
  }
  return name;
}

}  // namespace cudamedic
