#pragma once

#include "formats/image_manifest.hpp"
#include "os/file_tree.hpp"

namespace cudamedic::os {

struct Image {
  formats::ImageManifest manifest;
  std::unique_ptr<FileTree> tree;
};

// Reads a `docker save` or OCI archive. Its files are never unpacked by name: their contents
// go into one unlinked temporary file in `scratch`.
Result<Image> open_image(const std::string& path, const std::string& scratch,
                         const std::string& architecture);

}  // namespace cudamedic::os
