#include "store/download.hpp"

#include <fcntl.h>

#include <thread>

#include "os/files.hpp"
#include "os/http.hpp"
#include "os/sha256.hpp"
#include "util/path.hpp"

namespace cudamedic::store {
namespace {

constexpr std::int64_t kLongestIndex = 64 << 20;
constexpr std::int64_t kLongestUnsized = std::int64_t{4} << 30;
constexpr int kTries = 3;
constexpr int kMostTries = 30;

// Retries a failure that may be temporary. An attempt that made progress does not count as a try.
// An error that has a path is about a local file, and is final.
Result<void> with_retries(const std::string& url, const std::function<Result<void>()>& attempt,
                          const std::function<std::int64_t()>& reached) {
  auto furthest = reached();
  for (int fruitless = 1, all = 1;; ++fruitless, ++all) {
    auto result = attempt();
    if (result || !result.error().path.empty()) return result;
    if (reached() > furthest) fruitless = 0;
    furthest = std::max(furthest, reached());
    result.error().path = public_url(url);
    if (result.error().kind != Error::Kind::unavailable || fruitless == kTries || all == kMostTries)
      return result;
    std::this_thread::sleep_for(std::chrono::milliseconds(250 * fruitless * fruitless));
  }
}

Result<void> resume_download(const std::string& url, const std::string& partial, std::int64_t limit,
                             const os::Environment& environment, const Transfer& transfer) {
  auto& received = transfer.received;
  const os::Descriptor file(open(partial.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644));
  if (!file) return os::last_error(partial);
  const auto keep = [&](std::int64_t position, std::string_view bytes) -> Result<void> {
    if (transfer.is_cancelled) return fail("cancelled");
    if (position + std::ssize(bytes) > limit)
      return fail(Error::Kind::refused, "the server sent more than the {} bytes that it can have",
                  limit);
    if ((position != received && ftruncate(file.get(), position) != 0) ||
        !os::write_all(file.get(), bytes))
      return os::last_error(partial);
    received = position + std::ssize(bytes);
    return {};
  };
  received = os::file_size(partial);
  return with_retries(
      url,
      [&] {
        auto result =
            received == limit ? Result<void>() : os::http_get(url, received, environment, keep);
        // The partial file is longer than the server's, so the next try starts from the beginning.
        if (!result && result.error().code == Error::Code::bad_range) std::ignore = keep(0, "");
        return result;
      },
      [&] { return received.load(); });
}

}  // namespace

Result<std::string> download_text(const std::string& url, const os::Environment& environment,
                                  const std::string& accepted_types) {
  std::string text;
  const auto keep = [&](std::int64_t position, std::string_view bytes) -> Result<void> {
    if (position + std::ssize(bytes) > kLongestIndex)
      return fail(Error::Kind::refused, "it is longer than " + size_text(kLongestIndex));
    text += bytes;
    return {};
  };
  const auto attempt = [&] {
    text.clear();
    return os::http_get(url, 0, environment, keep, accepted_types);
  };
  return with_retries(url, attempt, [] { return 0; }).map([&] { return std::move(text); });
}

Result<void> check_served(const std::string& url, const os::Environment& environment) {
  bool has_begun = false;
  const auto hang_up = [&](std::int64_t, std::string_view) -> Result<void> {
    has_begun = true;
    return fail("enough");
  };
  const auto result = with_retries(
      url, [&] { return os::http_get(url, 0, environment, hang_up); }, [] { return 0; });
  return has_begun ? Result<void>() : result;
}

Result<void> check_hash(const std::string& path, const Artifact& artifact) {
  const auto hash = TRY(os::sha256_of_file(path));
  // A Python index may give no hash.
  if (hash == artifact.sha256 || artifact.sha256.empty()) return {};
  const auto size = os::file_size(path);
  const auto cut = size < artifact.size
                       ? fmt::format("it is cut short at {} of {} bytes, so ", size, artifact.size)
                       : "";
  return fail({Error::Kind::refused,
               fmt::format("{}its SHA-256 hash is {}, not {}", cut, hash, artifact.sha256),
               file_name(artifact.path)});
}

bool is_cached_whole(const std::string& path, const Artifact& artifact) {
  if (!os::path_exists(path)) return false;
  const bool is_whole = check_hash(path, artifact).has_value();
  if (!is_whole) std::ignore = os::remove_tree(path);
  return is_whole;
}

Result<void> download_artifact(const std::string& url, const Artifact& artifact,
                               const std::string& path, const os::Environment& environment,
                               const Transfer& transfer) {
  const auto partial = path + ".partial";
  const auto limit = artifact.size > 0 ? artifact.size : kLongestUnsized;
  // A wrong hash may come from a stale partial file, so in that case start again once.
  for (bool may_be_stale = os::file_size(partial) > 0;; may_be_stale = false) {
    auto result = resume_download(url, partial, limit, environment, transfer).and_then([&] {
      return check_hash(partial, artifact);
    });
    if (result) return os::rename_path(partial, path);
    auto& error = result.error();
    const bool is_corrupt = error.kind == Error::Kind::refused;
    if (is_corrupt || transfer.received == 0) std::ignore = os::remove_tree(partial);
    if (error.kind == Error::Kind::absent) error.kind = Error::Kind::refused;
    if (!is_corrupt || !may_be_stale) return result;
  }
}

Result<void> adopt_download(const std::string& fetched, Artifact& artifact,
                            const std::string& cache) {
  if (artifact.sha256.empty()) {
    artifact.sha256 = TRY(os::sha256_of_file(fetched));
  } else {
    TRY(check_hash(fetched, artifact));
  }
  artifact.size = os::file_size(fetched);
  return os::rename_path(fetched, cache + "/archives/" + artifact.sha256);
}

tl::unexpected<Error> not_cached(const std::string& what, std::string_view command) {
  return fail(Error::Kind::unavailable,

              "{} is not in the cache; get it with `{} --download-only` where there is a network",
              what, command);
}

}  // namespace cudamedic::store
