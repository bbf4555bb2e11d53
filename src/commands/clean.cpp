#include <fmt/format.h>

#include "commands/commands.hpp"
#include "os/files.hpp"
#include "os/writer.hpp"
#include "store/store_folder.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

Result<void> empty_cache(const std::string& cache) {
  if (!os::path_exists(cache)) return {};
  const auto lock = os::Writer("").lock(cache + "/lock");
  auto result = lock.map([](const os::Descriptor&) {});
  for (const auto* name : {"parts", "archives", "conda", "wheels", "passing", "builds"})
    result = result.and_then([&] { return os::remove_tree(join_path(cache, name)); });
  return result;
}

}  // namespace

Result<Exit> run_clean(const StoreOptions& options, const Host& host, Reporter& reporter) {
  const auto sources = TRY(open_sources({}, host, {}, false));
  const auto& cache = sources.cache;
  auto size = os::tree_size(cache);
  reporter.status("Cache", fmt::format("{} in {}", size_text(size), cache));
  const auto store = store_path(options.prefix, host.environment);
  const auto leftovers = store::store_leftovers(store);
  for (const auto& folder : leftovers) {
    size += os::tree_size(folder);
    reporter.status("Unused", folder);
  }
  const auto agreed = TRY(size == 0 && leftovers.empty() ? false : options.consent.ask(reporter));
  auto result = agreed ? empty_cache(cache) : Result<void>();
  if (agreed && result && !leftovers.empty())
    result = store::open_store(store, false).and_then([&](const os::Descriptor&) {
      return store::sweep_store(store);
    });
  if (!result) return fail(result.error());
  reporter.message(agreed ? "Done." : "Nothing was changed.");
  reporter.store_changed({}, agreed, agreed ? size : 0);
  return Exit::done;
}

}  // namespace cudamedic::commands
