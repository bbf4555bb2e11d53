#include "commands/host.hpp"
#include "os/files.hpp"
#include "os/reader.hpp"
#include "os/writer.hpp"
#include "store/acquire.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {

Result<store::SourceContext> open_sources(const SourceOptions& options, const Host& host,
                                          const Platform& platform, bool may_write) {
  auto base = options.mirror.empty() ? host.environment.get("CUDAMEDIC_MIRROR") : options.mirror;
  if (base.empty()) base = host.catalog.sources().base;
  if (!contains(base, "://") && os::folder_exists(base))
    base = "file://" + percent_encoded(os::absolute_path(base));
  while (base.ends_with('/')) base.pop_back();
  if (!matches_any(base, {"http://?*", "https://?*", "file:///*"}))
    return fail("--mirror {}: expected an http or https address, or a folder", public_url(base));
  return store::SourceContext{
      .catalog = &host.catalog,
      .environment = host.environment,
      .platform = platform,
      .base = base,
      .cache = os::live_reader().future_real_path(os::cache_home(host.environment)),
      .may_write = may_write,
      .is_offline = options.is_offline};
}

Result<void> acquire_parts(std::vector<Part>& parts, const Store* store,
                           store::SourceContext& sources, Reporter& reporter) {
  const auto lock = os::make_folders(sources.cache).and_then([&] {
    return os::Writer("").lock(sources.cache + "/lock");
  });
  // A cache that was brought from elsewhere may be read-only, and then nobody is changing it.
  if (!lock && (!sources.is_offline || lock.error().code == Error::Code::locked))
    return fail(lock.error());
  auto result = store::check_room(parts, store, sources).and_then([&] {
    return store::acquire(parts, store, sources,
                          [&](const auto& artifacts) { reporter.download_progress(artifacts); });
  });
  reporter.progress_ended();
  return result;
}

}  // namespace cudamedic::commands
