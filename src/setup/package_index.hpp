#pragma once

// What the Python indexes really have. uv does the solving; this answers why it could not, and what
// is nearest.

#include "formats/wheel_links.hpp"
#include "setup/context.hpp"

namespace cudamedic::setup {

struct IndexRelease {
  std::string version;
  std::string uploaded;      // Of the file that would be taken; empty when the index does not say.
  bool has_wheel = false;    // For the Python that was asked about.
  bool is_compiled = false;  // It has a wheel for some particular platform.
  std::optional<formats::PackageLink> source;

  [[nodiscard]] bool is_usable() const { return has_wheel || source; }
};

class PackageIndex {
 public:
  explicit PackageIndex(const Context& context);

  // Oldest first; none for a package that no index has. Pre-releases are left out unless there is
  // nothing else.
  Result<std::vector<IndexRelease>> releases(const std::string& name, const Version& python);
  // The source archive of one version.
  Result<formats::PackageLink> source_archive(const std::string& name, const std::string& version);
  // The newest wheel that suits. `index` is the only one to ask, if it is given.
  Result<formats::PackageLink> wheel(const std::string& name, const std::string& specifiers,
                                     const Version& python, const std::string& index = "");
  // Whether there are others than the main one.
  [[nodiscard]] bool has_extra_indexes() const { return indexes_.size() > 1; }

 private:
  using Links = std::vector<formats::PackageLink>;

  Result<Links> links(const std::string& name, const std::string& index = "");
  const Result<Links>& page(const std::string& address);
  [[nodiscard]] Links suitable(Links all, const std::string& name, const std::string& specifiers,
                               const Version& python) const;

  const Context& context_;
  Strings indexes_, pages_;
  std::map<std::string, Result<Links>> read_;
};

// Puts the file into `folder` unless it is there, checks its hash, and returns its path.
Result<std::string> fetch_file(const formats::PackageLink& link, const std::string& folder,
                               const Context& context);

}  // namespace cudamedic::setup
