#include "diagnose/companions.hpp"

#include "catalog/compatibility.hpp"

namespace cudamedic::diagnose {

Sentence companion_conflict(const Case& c, const Package& package) {
  const auto* component = c.catalog.planned_component(package.framework);
  if (c.torch == nullptr || package.is_hidden || component == nullptr ||
      component->follows != "torch")
    return {};
  std::string wanted;
  if (const auto* stated = first_where(package.dependencies,
                                       [](const auto& item) { return item.name == "torch"; })) {
    wanted = stated->specifiers;
  } else if (const auto* release =
                 find_release(c.catalog, package.framework, Version(package.version));
             release != nullptr && release->needs.contains("torch")) {
    wanted = release->needs.at("torch");
  }
  // Patch releases of torch keep their ABI, and builds from source carry arbitrary tags.
  const Version torch(c.torch->version);
  if (!satisfies(torch, wanted) && find_version(wanted).differs(torch, 2))
    return {"it was built for torch {torch}", find_version(wanted)};
  const bool differs =
      package.cuda.differs(c.torch->cuda, package.framework == "torchaudio" ? 2 : 1);
  return only_if(
      package.uses_cuda() && differs,
      {"it was built with CUDA {cuda}, and torch with {torch_cuda}", package.cuda, c.torch->cuda});
}

}  // namespace cudamedic::diagnose
