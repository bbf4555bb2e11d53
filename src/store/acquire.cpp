#include "store/acquire.hpp"

#include <condition_variable>
#include <deque>
#include <thread>

#include "os/files.hpp"
#include "records/stored_files.hpp"
#include "store/links.hpp"
#include "store/unpacker.hpp"
#include "util/path.hpp"

namespace cudamedic::store {
namespace {

constexpr std::size_t kDownloadsAtOnce = 4;
// Unpacked size over packed size. Real toolkits have 2 to 2.6 with xz and zstd, and less with zip.
constexpr double kUsualExpansion = 2.6;

using Stage = ArtifactProgress::Stage;

struct ArtifactJob {
  const PackageSource* source = nullptr;
  const Part* part = nullptr;
  const Artifact* artifact = nullptr;
  Unpacker* unpacker = nullptr;
  std::atomic<Stage> stage = Stage::waiting;
  std::atomic<std::int64_t> received = 0;
};

Result<void> run_job(ArtifactJob& job, const SourceContext& context,
                     const std::atomic<bool>& is_cancelled) {
  job.stage = Stage::downloading;
  const auto path =
      TRY(job.source->fetch(*job.part, *job.artifact, context, {job.received, is_cancelled}));
  job.stage = Stage::unpacking;
  job.received = os::file_size(path);
  return job.unpacker == nullptr ? Result<void>() : job.unpacker->unpack(path, *job.artifact);
}

// Each worker takes the largest artifact that is left, so that the last to finish is a small one.
Result<void> run_jobs(std::deque<ArtifactJob>& jobs, const SourceContext& context,
                      std::atomic<bool>& is_cancelled, const ProgressSink& show) {
  std::vector<ArtifactJob*> queue;
  queue.reserve(jobs.size());
  for (auto& job : jobs) queue.push_back(&job);
  std::ranges::sort(queue, {}, [](const ArtifactJob* job) { return job->artifact->size; });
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

      const auto result = run_job(job, context, is_cancelled);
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
          {file_name(job.artifact->path), job.stage, job.received, job.artifact->size});
    show(progress);
  } while (working > 0);
  held.unlock();
  return outcome;
}

Result<void> put_in_place(Part& part, Unpacker& unpacker, const Store& store) {
  const auto home = store.folder_of(part);
  const auto fresh = home + ".new";
  TRY(unpacker.make_links());
  TRY(finish_part(part, fresh, home));
  TRY(os::sync_folder(fresh));
  part.size = os::tree_size(fresh);
  // The folder exists already only if its record could not be read.
  TRY(os::remove_tree(home));
  return os::rename_path(fresh, home);
}

}  // namespace

std::int64_t bytes_to_download(const Part& part, const SourceContext& context) {
  std::int64_t bytes = 0;
  for (const auto& artifact : part.archives) {
    const auto path = context.cached_path(artifact);
    if (part.source != part_source::kFile && os::file_size(path) == 0)
      bytes += std::max<std::int64_t>(artifact.size - os::file_size(path + ".partial"), 0);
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
      for (const auto& artifact : is_cache ? std::vector<Artifact>() : part.archives)
        bytes += static_cast<double>(artifact.size) * kUsualExpansion;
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
  if (!context.is_offline) {
    TRY(os::make_folders(context.cache + "/archives"));
    TRY(os::make_folders(context.cache + "/parts"));
  }
  std::atomic<bool> is_cancelled = false;
  std::deque<Unpacker> unpackers;
  std::deque<ArtifactJob> jobs;
  for (auto& part : parts) {
    const auto* source = package_source(part.source);
    if (source == nullptr) return fail(part.source + " is not a known package source");
    if (!context.is_offline) TRY(source->prefetch(part, context));
    if (part.source != part_source::kNvidia) part.id = part_id(part);
    if (store != nullptr) {
      const auto fresh = store->folder_of(part) + ".new";
      TRY(os::remove_tree(fresh));
      TRY(os::make_folders(fresh));
      unpackers.emplace_back(part, fresh, is_cancelled);
    }
    for (const auto& artifact : part.archives) {
      // Two jobs for one file would write over each other.
      if (any(jobs, [&](const ArtifactJob& job) {
            return job.part == &part && job.artifact->sha256 == artifact.sha256;
          }))
        continue;
      auto& job = jobs.emplace_back();
      job.source = source;
      job.part = &part;
      job.artifact = &artifact;
      job.unpacker = store == nullptr ? nullptr : &unpackers.back();
    }
  }
  TRY(run_jobs(jobs, context, is_cancelled, show));
  for (std::size_t index = 0; index < parts.size(); ++index) {
    auto& part = parts[index];
    if (part.source != part_source::kFile && !context.is_offline)
      TRY(os::save_file(fmt::format("{}/parts/{}.json", context.cache, part.id),
                        records::write_part(part)));
    if (store != nullptr) TRY(put_in_place(part, unpackers[index], *store));
  }
  return {};
}

}  // namespace cudamedic::store
