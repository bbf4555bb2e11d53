#pragma once

// The indexes of NVIDIA's download folders, apt and RPM repositories, Python indexes and conda.

#include <algorithm>

#include "util/result.hpp"
#include "version/version.hpp"

namespace cudamedic::formats {

// A size from an index, limited to 16 TiB so that sums cannot overflow.
inline std::int64_t summable_size(std::int64_t stated) {
  return std::clamp<std::int64_t>(stated, 0, std::int64_t{1} << 44U);
}

// An artifact, as its package source lists it.
struct ListedArtifact {
  std::string name;
  std::string version;
  Version cuda;  // The CUDA version of the build, if it is listed.
  std::string path;
  std::string sha256;
  std::int64_t size = 0;
  std::string url;  // Of a conda package,
  Strings needs;    // and the names of those that it depends on.
};

// The versions of the redistrib_*.json files that a folder's HTML page names.
std::vector<Version> read_manifest_labels(std::string_view html);
// What one of NVIDIA's manifests has for a platform such as linux-x86_64.
Result<std::vector<ListedArtifact>> read_manifest(std::string_view text,
                                                  const std::string& platform);

// The SHA-256 that an apt repository's Release file gives for `name`; empty when it gives none.
std::string release_hash(std::string_view release, std::string_view name);
// The paragraphs of a Packages file, or a deb's own control file.
std::vector<ListedArtifact> read_apt_packages(std::string_view text);

// The path and hash of the list of packages that an RPM repository's repomd.xml names.
ListedArtifact read_rpm_index(std::string_view xml);
// The packages in that list, primary.xml, for a processor such as aarch64 or for any. A version
// includes the release.
std::vector<ListedArtifact> read_rpm_packages(std::string_view xml, std::string_view architecture);

// The source archives on a project's page of a Python index, except yanked ones. Each
// `path` is a link as written.
std::vector<ListedArtifact> read_source_links(std::string_view html);

// Every package record in what conda, mamba or micromamba print with --json. Their layouts differ.
Result<std::vector<ListedArtifact>> read_conda_records(std::string_view text);

bool is_sha256(std::string_view text);
// Whether it stays below the folder that it is joined to, in a URL as well.
bool is_plain_relative_path(std::string_view path);

}  // namespace cudamedic::formats
