#include "cli/store_edit.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "cli/change_run.hpp"
#include "cli/commands.hpp"
#include "output/json_output.hpp"
#include "resolve/request.hpp"
#include "store/finishing.hpp"
#include "store/store_folder.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

Result<void> rewrite_store(ChangeRun& run, const Store& old, const Store& next,
                           const std::string& title) {
  umask(022);
  const auto lock = open_store(old.path, false);
  if (!lock) return fail(lock.error());
  const auto since = store_changes(old, read_store(old.path));
  if (!since || !since->empty())
    return fail(Error::Kind::unavailable, "the store has changed meanwhile; try again");
  Result<void> result;
  for (const auto& stack : next.stacks) {
    if (result && old.stack(stack.name) == nullptr)
      result = link_stack(next, stack, next.parts_of(stack));
  }
  return result.and_then([&] { return store_changes(old, next); })
      .and_then([&](const std::vector<Change>& changes) {
        return run.commit({.title = title, .changes = changes});
      })
      .and_then([&] { return sweep_store(old.path); });
}

}  // namespace

Result<Exit> edit_store(Invocation& invocation, const std::string& verb, const StoreEdit& edit) {
  ChangeRun run(invocation, "");
  const auto is_clear = run.begin();
  if (!is_clear) return fail(is_clear.error());
  if (!*is_clear && !invocation.options.dry_run) return Exit::unfinished;
  std::vector<Unchecked> problems;
  const auto old = read_store(invocation.store_path(), problems);
  // What a record that cannot be read depends on would look unused.
  if (!problems.empty() && verb == "remove")
    return fail(
        {.message = problems[0].reason + ", so nothing is removed", .path = problems[0].what});
  const auto next = edit(invocation, old);
  const auto changes = next.and_then([&](const Store& store) { return store_changes(old, store); });
  if (!changes) return fail(changes.error());
  const auto agreed = changes->empty() ? false : invocation.consent();
  if (!agreed) return fail(agreed.error());
  std::int64_t freed = 0;
  if (*agreed) {
    const auto done =
        rewrite_store(run, old, *next, verb + " " + join(invocation.options.arguments, " "));
    if (!done) return fail(done.error());
    for (const auto& part : old.parts) freed += next->part(part.id) == nullptr ? part.size : 0;
  }
  invocation.display().paragraph(
      "", *agreed ? "Done. `cudamedic undo` takes it back." : "Nothing was changed.", 0);
  if (invocation.options.json)
    invocation.verbatim = store_change_json(*agreed ? *next : old, *agreed, freed);
  return Exit::done;
}

Result<std::vector<VersionRule>> rules_of(const Strings& specs, const Invocation& invocation) {
  Request request;
  for (const auto& spec : specs) {
    const auto added = add_spec(request, Version(spec).text() == spec ? "cuda@" + spec : spec, "",
                                {}, invocation.catalog);
    if (!added) return fail(added.error());
  }
  std::vector<VersionRule> rules;
  for (const auto& wish : request.wishes) {
    if (invocation.catalog.sources().component(wish.name)->licence.empty())
      return fail(wish.name + " is never in the store");
    rules.push_back({wish.name, wish.versions});
  }
  return rules;
}

tl::unexpected<Error> not_stored(const Invocation& invocation, const Store& store,
                                 const std::string& what) {
  Strings there;
  for (const auto& part : store.parts)
    add_once(there, part.name + "@" + part.version.first(3).text());
  return fail(fmt::format("{} is not in the store, which {}{}", what,
                          there.empty() ? "is empty" : "has " + join_as_prose(there),
                          invocation.options.prefix.empty() ? "" : " (" + store.path + ")"));
}

}  // namespace cudamedic
