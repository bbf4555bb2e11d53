#include "commands/supply.hpp"

#include <fmt/format.h>

#include "os/files.hpp"
#include "os/own_folders.hpp"
#include "os/reader.hpp"
#include "os/writer.hpp"
#include "store/acquire.hpp"
#include "util/path.hpp"

namespace cudamedic {

Result<SourceContext> make_supplier(const SourceOptions& options, const Host& host,
                                    const Platform& platform, bool may_write) {
  auto base = options.mirror.empty() ? host.environment.get("CUDAMEDIC_MIRROR") : options.mirror;
  if (base.empty()) base = host.catalog.sources().base;
  if (!contains(base, "://") && folder_exists(base))
    base = "file://" + percent_encoded(absolute_path(base));
  while (base.ends_with('/')) base.pop_back();
  if (!matches_any(base, {"http://?*", "https://?*", "file:///*"}))
    return fail(fmt::format("--mirror {}: expected an http or https address, or a folder",
                            public_url(base)));
  return SourceContext{
      .catalog = &host.catalog,
      .environment = host.environment,
      .platform = platform,
      .base = base,
      .cache = Reader(live_tree(), "/").future_real_path(cache_home(host.environment)),
      .may_write = may_write,
      .is_offline = options.is_offline};
}

Result<void> acquire_parts(std::vector<Part>& parts, const Store* store, SourceContext& supplier,
                           Reporter& reporter) {
  const auto lock = make_folders(supplier.cache).and_then([&] {
    return Writer("").lock(supplier.cache + "/lock");
  });
  // A cache that was brought from elsewhere may be read-only, and then nobody is changing it.
  if (!lock && (!supplier.is_offline || lock.error().code == Error::Code::locked))
    return fail(lock.error());
  auto result = check_room(parts, store, supplier).and_then([&] {
    return acquire(parts, store, supplier,
                   [&](const auto& archives) { reporter.download_progress(archives); });
  });
  reporter.progress_ended();
  return result;
}

}  // namespace cudamedic
