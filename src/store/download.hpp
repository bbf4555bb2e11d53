#pragma once

#include <atomic>

#include "model/store.hpp"
#include "os/environment.hpp"
#include "util/result.hpp"

namespace cudamedic::store {

// Shared between a download and the thread that shows its progress.
struct Transfer {
  std::atomic<std::int64_t>& received;
  const std::atomic<bool>& is_cancelled;
};

Result<std::string> download_text(const std::string& url, const os::Environment& environment,
                                  const std::string& accepted_types = "");

// Checks that the server has the file, by closing the connection after the first byte.
Result<void> check_served(const std::string& url, const os::Environment& environment);

// Downloads the artifact to `path`, and checks its hash. An unfinished download is kept, and
// resumed by the next call.
Result<void> download_artifact(const std::string& url, const Artifact& artifact,
                               const std::string& path, const os::Environment& environment,
                               const Transfer& transfer);

// Fails as `refused` unless the file has that hash.
Result<void> check_hash(const std::string& path, const Artifact& artifact);
// Whether the file exists and has the right hash. A file with a wrong hash is deleted.
bool is_cached_whole(const std::string& path, const Artifact& artifact);
// Moves a file that another tool has fetched into the cache, and learns its hash if that is
// unknown.
Result<void> adopt_download(const std::string& fetched, Artifact& artifact,
                            const std::string& cache);

// The error for something that --offline needs and the cache lacks. `command` is install or build.
tl::unexpected<Error> not_cached(const std::string& what, std::string_view command);

}  // namespace cudamedic::store
