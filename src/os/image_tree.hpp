#pragma once

#include "formats/image_manifest.hpp"
#include "os/file_tree.hpp"

namespace cudamedic::os {

struct Image {
  formats::ImageManifest manifest;
  std::unique_ptr<FileTree> tree;
};

// Reads a `docker save` or OCI archive. No file of it gets a name on this machine: their contents
// go into one nameless file in `scratch`.
Result<Image> open_image(const std::string& path, const std::string& scratch,
                         const std::string& architecture);

}  // namespace cudamedic::os
