#include "store/acquire.hpp"

#include <fmt/format.h>

#include <condition_variable>
#include <deque>
#include <thread>

#include "os/files.hpp"
#include "records/store_json.hpp"
#include "store/finishing.hpp"
#include "store/unpacker.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::store {
namespace {

constexpr std::size_t kDownloadsAtOnce = 4;
// Unpacked size over packed size. Real toolkits have 2 to 2.6 with xz and zstd, and less with zip.
constexpr double kUsualExpansion = 2.6;

using Stage = ArtifactProgress::Stage;

struct ArtifactJob {
  const PackageSource* source = nullptr;
  const Part* part = nullptr;
  const Artifact* archive = nullptr;
  Unpacker* unpacker = nullptr;
  std::atomic<Stage> stage = Stage::waiting;
  std::atomic<std::int64_t> received = 0;
};

// Each worker takes the largest archive that is left, so that the last to finish is a small one.
Result<void> run_jobs(std::deque<ArtifactJob>& jobs, const SourceContext& context,
                      std::atomic<bool>& is_cancelled, const ProgressSink& show) {
  std::vector<ArtifactJob*> queue;
  queue.reserve(jobs.size());
  for (auto& job : jobs) queue.push_back(&job);
  std::ranges::sort(queue, {}, [](const ArtifactJob* job) { return job->archive->size; });
  std::mutex mutex;
  std::condition_variable has_ended;
  Result<void> outcome;
  auto working = std::min(kDownloadsAtOnce, jobs.size());
  const auto work = [&] {
    std::unique_lock held(mutex);
    while (!queue.empty() && outcome) {
      auto& job = *queue.back();
      queue.pop_back();
      held.unlock();
      job.stage = Stage::downloading;
      const auto result =
          job.source->fetch(*job.part, *job.archive, context, {job.received, is_cancelled})
              .and_then([&](const std::string& path) {
                job.stage = Stage::unpacking;
                job.received = os::file_size(path);
                return job.unpacker == nullptr ? Result<void>()
                                               : job.unpacker->unpack(path, *job.archive);
              });
      job.stage = result ? Stage::done : Stage::waiting;
      held.lock();
      if (outcome) outcome = result;
      is_cancelled = !outcome;
    }
    --working;
    has_ended.notify_one();
  };
  std::unique_lock held(mutex);
  std::vector<std::jthread> workers(working);
  for (auto& worker : workers) worker = std::jthread(work);
  do {
    has_ended.wait_for(held, std::chrono::milliseconds(150), [&] { return working == 0; });
    std::vector<ArtifactProgress> progress;
    progress.reserve(jobs.size());
    for (const auto& job : jobs)
      progress.push_back(
          {file_name(job.archive->path), job.stage, job.received, job.archive->size});
    show(progress);
  } while (working > 0);
  held.unlock();
  return outcome;
}

Result<void> put_in_place(Part& part, Unpacker& unpacker, const Store& store) {
  const auto home = store.folder_of(part);
  const auto fresh = home + ".new";
  return unpacker.make_links()
      .and_then([&] { return finish_part(part, fresh, home); })
      .and_then([&] { return os::sync_folder(fresh); })
      .and_then([&] {
        part.size = os::tree_size(fresh);
        // A folder is already there only if its record could not be read.
        return os::remove_tree(home);
      })
      .and_then([&] { return os::rename_path(fresh, home); });
}

}  // namespace

std::int64_t bytes_to_download(const Part& part, const SourceContext& context) {
  std::int64_t bytes = 0;
  for (const auto& archive : part.archives) {
    const auto path = context.cached_path(archive);
    if (part.source != part_source::kFile && os::file_size(path) == 0)
      bytes += std::max<std::int64_t>(archive.size - os::file_size(path + ".partial"), 0);
  }
  return bytes;
}

Result<void> check_room(const std::vector<Part>& parts, const Store* store,
                        const SourceContext& context) {
  std::map<std::uint64_t, double> needed;
  for (const bool is_cache : {true, false}) {
    if (!is_cache && store == nullptr) break;
    const auto& folder = is_cache ? context.cache : store->path;
    const auto disk = os::disk_of(folder);
    if (!disk) continue;
    auto& bytes = needed[disk->device];
    for (const auto& part : parts) {
      if (is_cache) bytes += static_cast<double>(bytes_to_download(part, context));
      for (const auto& archive : is_cache ? std::vector<Artifact>() : part.archives)
        bytes += static_cast<double>(archive.size) * kUsualExpansion;
    }
    if (bytes <= static_cast<double>(disk->free)) continue;
    return fail({Error::Kind::unavailable,
                 fmt::format("there is not enough space: this needs about {}, and {} is free; "
                             "`cudamedic clean` and `remove` "
                             "free some, and CUDAMEDIC_HOME can name another disk",
                             size_text(static_cast<std::int64_t>(std::min(bytes, 1e18))),
                             size_text(disk->free)),
                 folder});
  }
  return {};
}

Result<void> acquire(std::vector<Part>& parts, const Store* store, SourceContext& context,
                     const ProgressSink& show) {
  Result<void> result;
  if (!context.is_offline)
    result = os::make_folders(context.cache + "/archives").and_then([&] {
      return os::make_folders(context.cache + "/parts");
    });
  std::atomic<bool> is_cancelled = false;
  std::deque<Unpacker> unpackers;
  std::deque<ArtifactJob> jobs;
  for (auto& part : parts) {
    const auto* source = package_source(part.source);
    if (source == nullptr) return fail(part.source + " is not a known package source");
    if (result && !context.is_offline) result = source->prefetch(part, context);
    if (!result) return result;
    if (part.source != part_source::kNvidia) part.id = part_id(part);
    if (store != nullptr) {
      const auto fresh = store->folder_of(part) + ".new";
      result = os::remove_tree(fresh).and_then([&] { return os::make_folders(fresh); });
      unpackers.emplace_back(part, fresh, is_cancelled);
    }
    for (const auto& archive : part.archives) {
      // Two jobs for one file would write over each other.
      if (any(jobs, [&](const ArtifactJob& job) {
            return job.part == &part && job.archive->sha256 == archive.sha256;
          }))
        continue;
      auto& job = jobs.emplace_back();
      job.source = source;
      job.part = &part;
      job.archive = &archive;
      job.unpacker = store == nullptr ? nullptr : &unpackers.back();
    }
  }
  result = result.and_then([&] { return run_jobs(jobs, context, is_cancelled, show); });
  for (std::size_t index = 0; index < parts.size() && result; ++index) {
    auto& part = parts[index];
    if (part.source != part_source::kFile && !context.is_offline)
      result = os::save_file(fmt::format("{}/parts/{}.json", context.cache, part.id),
                             records::write_part(part));
    if (result && store != nullptr) result = put_in_place(part, unpackers[index], *store);
  }
  return result;
}

}  // namespace cudamedic::store
