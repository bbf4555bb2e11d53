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

Result<std::string> download_text(const std::string& url, const os::Environment& environment);

// Asks for the file, and hangs up at its first byte.
Result<void> check_served(const std::string& url, const os::Environment& environment);

// Downloads the archive to `path`, and checks its hash. An unfinished download is kept, and resumed
// by the next call.
Result<void> download_archive(const std::string& url, const Artifact& archive,
                              const std::string& path, const os::Environment& environment,
                              const Transfer& transfer);

// Fails as `refused` unless the file has that hash.
Result<void> check_hash(const std::string& path, const Artifact& archive);
// Whether the file exists and has the right hash. A file with a wrong hash is deleted.
bool is_cached_whole(const std::string& path, const Artifact& archive);
// Moves a file that another tool has fetched into the cache, and learns its hash if that is
// unknown.
Result<void> adopt_download(const std::string& fetched, Artifact& archive,
                            const std::string& cache);

// What --offline says when it lacks something. `command` is install or build.
tl::unexpected<Error> not_cached(const std::string& what, std::string_view command);

}  // namespace cudamedic::store
