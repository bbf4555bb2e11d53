#pragma once

#include "store/supplier.hpp"

namespace cudamedic {

// What the files of --file hold: one component in one version.
struct GivenPart {
  std::string name;
  Version version;
  Version cuda;           // Unknown when nothing says.
  bool is_extra = false;  // A local repository has it beside what it is named for.
};

class GivenFiles {
 public:
  // Tells each file by its contents.
  Result<void> add(const std::string& path, const Catalog& catalog);

  [[nodiscard]] std::vector<GivenPart> parts(const Catalog& catalog) const;
  [[nodiscard]] Result<Part> find(const Want& want, const Supplier& supplier) const;
  // The path of the one with this hash; empty when there is none.
  [[nodiscard]] std::string path_with(const std::string& sha256) const;

 private:
  struct Tarball {
    GivenPart part;
    std::string sha256;
  };

  std::vector<Archive> files_;
  std::vector<Tarball> tarballs_;
  std::vector<Offer> debs_;  // `path` is the name within a local repository, if it is in one.
};

}  // namespace cudamedic
