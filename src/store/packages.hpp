#pragma once

// Which of the packages on offer make up a part.

#include "store/package_source.hpp"

namespace cudamedic::store {

// Whether a toolkit's package, by its name in a manifest or a repository, belongs to the selection.
bool is_selected(const SourceTable::Toolkit& toolkit, std::string_view package,
                 const Selection& selection);

struct DebChoice {
  Version version, cuda;
  std::vector<formats::ListedArtifact> debs;
  bool has_headers = false;
};

// The debs among `offers` that make up the part; none when they do not.
DebChoice choose_debs(const std::vector<formats::ListedArtifact>& offers, const PartRequest& want,
                      const SourceTable& sources);

// Adds the offers as the part's archives, and names it. Fails on one that could not be checked.
Result<Part> with_archives(Part part, const std::string& folder,
                           const std::vector<formats::ListedArtifact>& offers);

}  // namespace cudamedic::store
