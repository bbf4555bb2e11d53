#pragma once

#include <map>

#include "util/result.hpp"
#include "util/text.hpp"

namespace cudamedic::formats {

// One image of a `docker save` or OCI archive.
struct ImageManifest {
  std::string name;
  Strings layers;  // Their paths in the archive, from the lowest up.
  Strings variables;
  std::string user, folder;
};

// `documents` are the archive's JSON files by path. Of several platforms it takes `architecture`.
Result<ImageManifest> read_image_manifest(const std::map<std::string, std::string>& documents,
                                          const std::string& architecture);

}  // namespace cudamedic::formats
