// The commands that maintain the store: `use`, `remove` and `clean`.

#include <sys/stat.h>

#include "catalog/compatibility.hpp"
#include "commands/change_runner.hpp"
#include "commands/commands.hpp"
#include "os/files.hpp"
#include "resolve/stacks.hpp"
#include "store/links.hpp"
#include "store/store_folder.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

// The specs as requirements on parts. A bare version means that version of CUDA.
Result<std::vector<Requirement>> requirements_of(const Strings& specs, const Catalog& catalog) {
  resolve::Request request;
  for (const auto& spec : specs)
    TRY(resolve::add_spec(request, Version(spec).text() == spec ? "cuda@" + spec : spec, "", {},
                          catalog));
  std::vector<Requirement> requirements;
  for (const auto& requirement : request.requirements) {
    if (catalog.planned_component(requirement.name)->licence.empty())
      return fail(requirement.name + " is never in the store");
    requirements.push_back({requirement.name, requirement.versions});
  }
  return requirements;
}

tl::unexpected<Error> not_stored(const StoreOptions& options, const Store& store,
                                 const std::string& what) {
  Strings there;
  for (const auto& part : store.parts)
    add_once(there, part.name + "@" + part.version.first(3).text());
  return fail("{} is not in the store, which {}{}", what,
              there.empty() ? "is empty" : "has " + join_as_prose(there),
              options.machine.prefix.empty() ? "" : " (" + store.path + ")");
}

// Returns the store as it will be after the edit, and reports the difference.
using StoreEdit = Result<Store>(const StoreOptions& options, const Store& store,
                                const Catalog& catalog, Reporter& reporter);

Result<Store> switch_default(const StoreOptions& options, const Store& store,
                             const Catalog& catalog, Reporter& reporter) {
  const auto& specs = options.specs;
  auto next = store;
  next.default_stack.clear();
  if (specs == Strings{"system"}) {
    reporter.status("Default", "no stack, so the machine's own toolkits come first");
    return next;
  }
  const auto* stack = specs.size() == 1 ? store.stack(specs[0]) : nullptr;
  if (stack == nullptr) {
    const auto requirements = TRY(requirements_of(specs, catalog));
    stack = resolve::fitting_stack(store, requirements);
  }
  if (stack == nullptr)
    return not_stored(options, store,
                      (specs.size() > 1 ? "a stack of " : "") + join_as_prose(specs));
  next.default_stack = stack->name;
  reporter.status("Default", output::stack_text(store, *stack, catalog));
  return next;
}

// A stack survives the loss of a library, but is removed with its toolkit.
void drop_part(Store& store, const Part& part) {
  std::vector<Stack> kept;
  for (const auto& stack : store.stacks) {
    auto members = store.parts_of(stack);
    const bool had_it =
        std::erase_if(members, [&](const Part& item) { return item.id == part.id; }) > 0;
    if (had_it && (part.name == "cuda" || members.empty())) continue;
    const auto smaller = had_it ? stack_of(members, stack.cuda) : stack;
    if (stack.name == store.default_stack) store.default_stack = smaller.name;
    if (!has_named(kept, smaller.name)) kept.push_back(smaller);
  }
  store.stacks = kept;
}

Result<Store> remove_named(const StoreOptions& options, const Store& store, const Catalog& catalog,
                           Reporter& reporter) {
  auto next = store;
  for (const auto& spec : options.specs) {
    if (store.stack(spec) != nullptr) {
      std::erase_if(next.stacks, [&](const Stack& stack) { return stack.name == spec; });
      continue;
    }
    const auto requirements = TRY(requirements_of({spec}, catalog));
    auto named = store.parts;
    std::erase_if(named, [&](const Part& part) {
      return !any(requirements, [&](const Requirement& requirement) {
        return requirement.name == part.name &&
               resolve::meets_requirement(part.version, requirement);
      });
    });
    if (named.empty()) return not_stored(options, store, spec);
    for (const auto& part : named) drop_part(next, part);
  }
  std::erase_if(next.parts, [&](const Part& part) {
    if (any(next.stacks, [&](const Stack& stack) { return has(stack.parts, part.id); }))
      return false;
    reporter.status("Remove", fmt::format("{} {} ({}){}", component_title(catalog, part.name),
                                          part.version, size_text(part.size),
                                          part.source == part_source::kFile
                                              ? ", which `undo` can bring back only with its file"
                                              : ""));
    return true;
  });
  if (!next.default_stack.empty() && next.stack(next.default_stack) == nullptr) {
    const auto* successor = resolve::fitting_stack(next, {});
    next.default_stack = successor == nullptr ? "" : successor->name;
    reporter.status("Default", successor == nullptr
                                   ? "no stack"
                                   : output::stack_text(next, *successor, catalog));
  }
  return next;
}

Result<void> rewrite_store(ChangeRunner& runner, const Store& old, const Store& next,
                           const std::string& title) {
  umask(022);
  const auto lock = TRY(store::open_store(old.path, false));
  const auto since = store::store_changes(old, store::read_store(old.path));
  if (!since || !since->empty())
    return fail(Error::Kind::unavailable, "the store has changed meanwhile; try again");
  for (const auto& stack : next.stacks) {
    if (old.stack(stack.name) == nullptr) TRY(store::link_stack(next, stack, next.parts_of(stack)));
  }
  const auto changes = TRY(store::store_changes(old, next));
  TRY(runner.commit({.title = title, .changes = changes}));
  return store::sweep_store(old.path);
}

// Proposes the edit, asks, and makes it through the journal. `verb` is "use" or "remove".
Result<Exit> edit_store(const std::string& verb, StoreEdit* edit, const StoreOptions& options,
                        const Host& host, Reporter& reporter) {
  ChangeRunner runner("", options.consent, host, reporter);
  if (!TRY(runner.begin()) && !options.consent.is_dry_run) return Exit::unfinished;
  std::vector<Unchecked> problems;
  const auto old =
      store::read_store(store_path(options.machine.prefix, host.environment), problems);
  // The parts of a stack whose record cannot be read would look unused.
  if (!problems.empty() && verb == "remove")
    return fail(
        {.message = problems[0].reason + ", so nothing is removed", .path = problems[0].what});
  const auto next = TRY(edit(options, old, host.catalog, reporter));
  const auto changes = TRY(store::store_changes(old, next));
  const auto agreed = TRY(changes.empty() ? false : options.consent.ask(reporter));
  std::int64_t freed = 0;
  if (agreed) {
    TRY(rewrite_store(runner, old, next, verb + " " + join(options.specs, " ")));
    for (const auto& part : old.parts) freed += next.part(part.id) == nullptr ? part.size : 0;
  }
  reporter.message(agreed ? "Done. `cudamedic undo` takes it back." : "Nothing was changed.");
  reporter.store_changed(agreed ? next : old, agreed, freed);
  return Exit::done;
}

Result<void> empty_cache(const std::string& cache) {
  if (!os::path_exists(cache)) return {};
  const auto lock = TRY(os::Writer("").lock(cache + "/lock"));
  for (const auto* name : {"parts", "archives", "conda", "wheels", "passing", "builds"})
    TRY(os::remove_tree(join_path(cache, name)));
  return {};
}

}  // namespace

Result<Exit> run_use(const StoreOptions& options, const Host& host, Reporter& reporter) {
  if (!options.specs.empty()) return edit_store("use", switch_default, options, host, reporter);
  const auto store = store::read_store(store_path(options.machine.prefix, host.environment));
  reporter.stacks(store);
  if (store.stacks.empty()) reporter.message("The store is empty; `cudamedic install` fills it.");
  return Exit::done;
}

Result<Exit> run_remove(const StoreOptions& options, const Host& host, Reporter& reporter) {
  return edit_store("remove", remove_named, options, host, reporter);
}

Result<Exit> run_clean(const StoreOptions& options, const Host& host, Reporter& reporter) {
  const auto sources = TRY(open_sources({}, host, {}, false));
  const auto& cache = sources.cache;
  auto size = os::tree_size(cache);
  reporter.status("Cache", fmt::format("{} in {}", size_text(size), cache));
  const auto store = store_path(options.machine.prefix, host.environment);
  const auto leftovers = store::store_leftovers(store);
  for (const auto& folder : leftovers) {
    size += os::tree_size(folder);
    reporter.status("Unused", folder);
  }
  const auto agreed = TRY(size == 0 && leftovers.empty() ? false : options.consent.ask(reporter));
  if (agreed) TRY(empty_cache(cache));
  if (agreed && !leftovers.empty()) {
    const auto lock = TRY(store::open_store(store, false));
    TRY(store::sweep_store(store));
  }
  reporter.message(agreed ? "Done." : "Nothing was changed.");
  reporter.store_changed({}, agreed, agreed ? size : 0);
  return Exit::done;
}

}  // namespace cudamedic::commands
