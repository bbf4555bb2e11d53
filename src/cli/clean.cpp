#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/supply.hpp"
#include "os/files.hpp"
#include "os/writer.hpp"
#include "output/json_output.hpp"
#include "store/store_folder.hpp"
#include "util/path.hpp"

namespace cudamedic {
namespace {

Result<void> empty_cache(const std::string& cache) {
  if (!path_exists(cache)) return {};
  const auto lock = Writer("").lock(cache + "/lock");
  auto result = lock.map([](const Descriptor&) {});
  for (const auto* name : {"parts", "archives", "conda", "wheels", "passing", "builds"})
    result = result.and_then([&] { return remove_tree(join_path(cache, name)); });
  return result;
}

}  // namespace

Result<Exit> run_clean(Invocation& invocation) {
  const auto supplier = make_supplier(invocation, {});
  if (!supplier) return fail(supplier.error());
  const auto& cache = supplier->cache;
  auto size = tree_size(cache);
  invocation.display().paragraph("Cache   ", fmt::format("{} in {}", size_text(size), cache), 8,
                                 Tone::strong);
  const auto store = invocation.store_path();
  const auto leftovers = store_leftovers(store);
  for (const auto& folder : leftovers) {
    size += tree_size(folder);
    invocation.display().paragraph("Unused  ", folder, 8, Tone::strong);
  }
  const auto agreed = size == 0 && leftovers.empty() ? false : invocation.consent();
  if (!agreed) return fail(agreed.error());
  auto result = *agreed ? empty_cache(cache) : Result<void>();
  if (*agreed && result && !leftovers.empty())
    result =
        open_store(store, false).and_then([&](const Descriptor&) { return sweep_store(store); });
  if (!result) return fail(result.error());
  invocation.display().paragraph("", *agreed ? "Done." : "Nothing was changed.", 0);
  if (invocation.options.json)
    invocation.verbatim = store_change_json({}, *agreed, *agreed ? size : 0);
  return Exit::done;
}

}  // namespace cudamedic
