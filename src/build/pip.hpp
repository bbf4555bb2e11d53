#pragma once

#include "model/package.hpp"
#include "model/package_places.hpp"
#include "os/environment.hpp"
#include "util/result.hpp"

namespace cudamedic::build {

struct InstalledDistribution {
  std::string name;
  Version version;
  std::string metadata;  // Its dist-info or egg-info.
};

// What uv's, or pip's, own files and variables name. These start no program.
PackagePlaces places_of_uv(const os::Environment& environment);
PackagePlaces places_of_pip(const os::Environment& environment);

// The chosen Python's installer: its own pip, or uv where it has none.
class Pip {
 public:
  Pip(Python python, os::Environment environment);

  [[nodiscard]] const Python& python() const { return python_; }
  // Reads the site folders again on every call.
  [[nodiscard]] std::vector<InstalledDistribution> installed() const;
  // Unknown when it is not installed.
  [[nodiscard]] Version version_of(const std::string& name) const;

  // The verb is install, uninstall or download.
  [[nodiscard]] Strings command(const std::string& verb, const Strings& arguments) const;
  // Runs that command quietly. A failure carries its error output.
  [[nodiscard]] Result<void> run(const std::string& verb, const Strings& arguments) const;
  // What its settings and the variables of both installers name. They are read once.
  [[nodiscard]] const PackagePlaces& places() const;
  // The address of the index that it uses, without a final slash; none if it is told to use none.
  [[nodiscard]] std::optional<std::string> index() const;

 private:
  Python python_;
  os::Environment environment_;
  bool uses_uv_;
  mutable std::optional<PackagePlaces> places_;
};

}  // namespace cudamedic::build
