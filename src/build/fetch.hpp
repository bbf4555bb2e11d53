#pragma once

#include "build/pip.hpp"
#include "build/target.hpp"
#include "model/machine.hpp"

namespace cudamedic::build {

// How a build downloads files, and where it caches them for --offline.
struct Downloads {
  const Pip* pip = nullptr;  // Null when there is no Python.
  os::Environment environment;
  std::string folder;
  bool is_offline = false;

  [[nodiscard]] std::string wheels() const { return folder + "/wheels"; }
  // The options that make pip look in the cache, and only there when offline.
  [[nodiscard]] Strings pip_options() const;
};

// The folder that holds the target's source. Nothing of the package is run to get it, as pip would
// run its setup.py.
Result<std::string> fetch_source(const BuildTarget& target, const Machine& machine,
                                 const Catalog& catalog, const Downloads& downloads);

// What to ask pip for, in order to get a published wheel; nothing when none is to be tried. Fails
// when the package comes only as wheels, and none fits.
Result<Strings> published_request(const BuildTarget& target, const Machine& machine,
                                  const Catalog& catalog);
// Downloads that wheel, and returns its path. Fails as `absent` when the index has none for this
// Python.
Result<std::string> fetch_published(const Strings& request, const Downloads& downloads);

}  // namespace cudamedic::build
