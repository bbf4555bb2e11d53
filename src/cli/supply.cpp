#include "cli/supply.hpp"

#include <fmt/format.h>

#include "os/files.hpp"
#include "os/own_folders.hpp"
#include "os/standard_streams.hpp"
#include "os/writer.hpp"
#include "output/progress.hpp"
#include "store/acquire.hpp"
#include "util/path.hpp"

namespace cudamedic {

Result<Supplier> make_supplier(const Invocation& invocation, const Platform& platform) {
  const auto& options = invocation.options;
  auto base =
      options.mirror.empty() ? invocation.environment.get("CUDAMEDIC_MIRROR") : options.mirror;
  if (base.empty()) base = invocation.catalog.sources().base;
  if (!contains(base, "://") && folder_exists(base))
    base = "file://" + percent_encoded(absolute_path(base));
  while (base.ends_with('/')) base.pop_back();
  if (!matches_any(base, {"http://?*", "https://?*", "file:///*"}))
    return fail(fmt::format("--mirror {}: expected an http or https address, or a folder",
                            public_url(base)));
  return Supplier{
      .catalog = &invocation.catalog,
      .environment = invocation.environment,
      .platform = platform,
      .base = base,
      .cache = Reader(live_tree(), "/").future_real_path(cache_home(invocation.environment)),
      .may_write = invocation.may_change(),
      .is_offline = options.offline};
}

Result<void> acquire_showing(std::vector<Part>& parts, const Store* store, Supplier& supplier) {
  ProgressDisplay display(errors_go_to_terminal() && supplier.environment.get("TERM") != "dumb");
  const auto lock = make_folders(supplier.cache).and_then([&] {
    return Writer("").lock(supplier.cache + "/lock");
  });
  // A cache that was brought from elsewhere may be read-only, and then nobody is changing it.
  if (!lock && !(supplier.is_offline && !contains(lock.error().message, "at work")))
    return fail(lock.error());
  return check_room(parts, store, supplier).and_then([&] {
    return acquire(parts, store, supplier, [&](const auto& archives) {
      write_all(STDERR_FILENO, display.frame(archives));
    });
  });
}

}  // namespace cudamedic
