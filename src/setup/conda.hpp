#pragma once

// micromamba, mamba or conda, which supply Python itself and whatever PyPI does not have.

#include "formats/package_indexes.hpp"
#include "setup/context.hpp"

namespace cudamedic::setup {

class Conda {
 public:
  // `channels` are the project's; they are asked only without --source.
  Conda(const Strings& channels, const Context& context);

  // Every build of these packages.
  [[nodiscard]] Result<std::vector<formats::ListedArtifact>> search(const Strings& names) const;
  // Fails as `refused` when nothing meets the specs. It is told of the assumed driver.
  [[nodiscard]] Result<std::vector<CondaPackage>> solve(const Strings& specs) const;

 private:
  const Context& context_;
  Strings channel_options_;
};

// Makes an environment of exactly these, or with an empty `prefix` only fetches them into the
// cache.
Result<void> install_conda_packages(const std::vector<CondaPackage>& packages,
                                    const std::string& prefix, const Context& context);

// conda's explicit list of them.
std::string explicit_list(const std::vector<CondaPackage>& packages);

}  // namespace cudamedic::setup
