// `install`, into the store.

#include <sys/stat.h>

#include "commands/install.hpp"
#include "os/files.hpp"
#include "store/links.hpp"
#include "store/python_environment.hpp"
#include "store/store_folder.hpp"
#include "util/escape.hpp"

namespace cudamedic::commands {
namespace {

// Someone may have deleted files from a stored part.
bool is_intact(const Store& store, const Part& part) {
  const auto* stored = store.part(part.id);
  return stored != nullptr && has_same_archives(*stored, part) &&
         os::tree_size(store.folder_of(*stored)) >= stored->size;
}

Result<LocatedStack> choose_parts(const InstallInput& input, SourceContext& sources) {
  const auto& request = input.request;
  if (request.stack.requirement("driver") != nullptr)
    return fail("the driver comes only from the system's packages; add --system");
  if (input.options.request.saves_project && os::path_exists(std::string(project::kProjectFile)))
    return fail("--save: there is a cudamedic.toml already; edit it, and run `cudamedic install`");
  if (!input.python_folder.empty()) TRY(store::check_environment_folder(input.python_folder));
  if (input.is_locked()) return resolve_from_lock(input, sources);
  return store::find_parts(request.stack, input.machine, request.files,
                           {input.options.extras, sources.base != sources.catalog->sources().base,
                            !input.options.only_downloads},
                           sources);
}

void report_costs(const InstallInput& input, const std::vector<Part>& parts,
                  const SourceContext& sources, Reporter& reporter) {
  const auto& store = input.machine.store;
  std::vector<output::PartCost> costs;
  for (const auto& part : parts) {
    const bool is_installed = !input.options.only_downloads && is_intact(store, part);
    costs.push_back(
        {part, is_installed, is_installed ? 0 : store::bytes_to_download(part, sources)});
  }
  reporter.costs(costs);
  if (!input.options.only_downloads) reporter.status("Store", store.path);
  if (!input.python_folder.empty()) reporter.status("Python", input.python_folder);
  if (input.is_for_project() && !input.is_locked())
    reporter.status("Lock", std::string(project::kLockFile));
}

bool changes_something(const InstallInput& input, const LocatedStack& located) {
  const auto& store = input.machine.store;
  const auto name = stack_of(located).name;
  const bool is_in_place = input.is_for_project()
                               ? input.is_locked() && store.stack(name) != nullptr
                               : located.parts.empty() || store.default_stack == name;
  return !is_in_place ||
         any(located.parts, [&](const Part& part) { return !is_intact(store, part); }) ||
         input.options.only_downloads || !input.options.request.python_folder.empty();
}

// Returns the stack with its parts as stored, since some are fully known only after the download.
Result<LocatedStack> fill_store(LocatedStack located, const std::string& path, bool becomes_default,
                                SourceContext& sources, ChangeRunner& changes, Reporter& reporter) {
  auto& parts = located.parts;
  // Another machine that shares the store may have changed it since the survey.
  const auto old = store::read_store(path);
  auto fresh = parts;
  std::erase_if(fresh, [&](const Part& part) { return is_intact(old, part); });
  if (!fresh.empty()) TRY(acquire_parts(fresh, &old, sources, reporter));
  auto next = old;
  for (const auto& part : fresh) {
    *find_named(parts, part.name) = part;
    std::erase_if(next.parts, [&](const Part& item) { return item.id == part.id; });
    next.parts.push_back(part);
  }
  // A part stored for a lock serves every request once an ordinary one resolves to its artifacts.
  for (auto& stored : next.parts) {
    if (any(parts,
            [&](const Part& part) { return part.id == stored.id && !part.is_for_lock_only; }))
      stored.is_for_lock_only = false;
  }
  const auto stack = stack_of(located);
  if (next.stack(stack.name) == nullptr) next.stacks.push_back(stack);
  if (becomes_default) next.default_stack = stack.name;
  TRY(store::link_stack(next, stack, parts));
  const auto edits = TRY(store::store_changes(old, next));
  TRY(changes.commit(
      {.title = "install " + output::stack_text(next, stack, *sources.catalog), .changes = edits}));
  return located;
}

Result<void> make_python(const InstallInput& input, const LocatedStack& located,
                         SourceContext& sources) {
  if (input.python_folder.empty()) return {};
  const auto* tensorrt = find_named(located.parts, "tensorrt");
  const bool needs_bindings =
      tensorrt != nullptr && input.request.stack.requirement("tensorrt") != nullptr;
  return store::make_environment(input.python_folder, located.plan,
                                 needs_bindings ? input.machine.store.folder_of(*tensorrt) : "",
                                 sources, !input.options.skips_cache)
      .map_error(with_suffix("; the stack is installed, but the environment was not made"));
}

void report_usage(const InstallInput& input, const Resolution& plan, bool is_ready,
                  Reporter& reporter) {
  const auto& store = input.machine.store;
  reporter.left_out(plan.left_out);
  const auto* verdict = plan.left_out.empty() ? "Ready." : "Installed, without what is left out.";
  reporter.headline(is_ready ? Level::success : Level::error,
                    is_ready ? verdict : "Installed, but see above.", "To use it:");
  if (!input.python_folder.empty())
    reporter.suggest_command("export PATH=" + shell_word(input.python_folder + "/bin") +
                             ":\"$PATH\"");
  const auto prefix =
      input.options.machine.prefix.empty() ? "" : " --prefix " + shell_word(store.path);
  reporter.suggest_command("cudamedic run" + prefix + " -- COMMAND");
  reporter.suggest_command("eval \"$(cudamedic env" + prefix + ")\"");
  if (input.is_for_project()) return;
  const auto* old = store.stack(store.default_stack);
  if (old != nullptr && old->cuda != plan.component("cuda")->version.first(2))
    reporter.note(fmt::format("`cudamedic use cuda@{}` goes back to {}", old->cuda,
                              output::stack_text(store, *old, input.catalog)));
  if (input.machine.project)
    reporter.note("in this folder, " + input.machine.project->path + " chooses the stack");
}

Result<InstallResult> finish_install(const InstallInput& input, const LocatedStack& located,
                                     Surveyor& surveyor, Reporter& reporter) {
  const auto& [plan, parts] = located;
  const auto checked = input.options.skips_checks || parts.empty() || !surveyor.reader().is_live()
                           ? InstallChecks()
                           : check_installation(located, input, surveyor, reporter);
  const bool is_ready = checked && !checked->is_stack_broken &&
                        !fails_on(checked->findings, input.options.is_strict) &&
                        !any(checked->checks, &Check::has_failed);
  report_usage(input, plan, is_ready, reporter);
  TRY(checked);
  if (checked->is_stack_broken)
    reporter.failure_reason("the stack is installed, but fails its checks");
  return InstallResult{
      exit_for(checked->is_stack_broken || (input.options.is_strict && !is_ready)),
      plan,
      {.is_applied = true,
       .path = parts.empty() ? "" : input.machine.store.folder_of(stack_of(located)),
       .parts = parts,
       .findings = checked->findings,
       .checks = checked->checks}};
}

}  // namespace

Result<LocatedStack> place_stack(const InstallInput& input, const LocatedStack& located,
                                 SourceContext& sources, ChangeRunner& changes,
                                 Reporter& reporter) {
  const auto& path = input.machine.store.path;
  const bool has_prefix = !named_prefix(input.options.machine.prefix, sources.environment).empty();
  const auto lock = TRY(store::open_store(path, has_prefix));
  auto placed = store::sweep_store(path).and_then([&] {
    return fill_store(located, path, has_prefix || !input.is_for_project(), sources, changes,
                      reporter);
  });
  std::ignore = store::sweep_store(path);
  if (input.options.skips_cache && placed) std::ignore = os::remove_tree(sources.cache);
  if (!placed && placed.error().code != Error::Code::journaled)
    placed.error().message += "; nothing was installed";
  return placed;
}

Result<InstallResult> install_into_store(const InstallInput& input, SourceContext sources,
                                         Surveyor& surveyor, ChangeRunner& changes,
                                         Reporter& reporter) {
  const auto& consent = input.options.consent;
  if (input.options.skips_cache) sources.cache += "/passing";
  const auto chosen = choose_parts(input, sources);
  // Report missing consent before any network error.
  if (!chosen && chosen.error().kind == Error::Kind::unavailable && !consent.is_dry_run &&
      !consent.is_possible(reporter))
    return fail(consent.ask(reporter).error());
  auto located = TRY(chosen);
  const auto end_with = [&](Exit exit, bool is_applied) {
    return InstallResult{exit, located.plan, {.is_applied = is_applied, .parts = located.parts}};
  };

  reporter.stack_proposed(located.plan, planning_flags(input.options));
  if (!is_acceptable(located.plan, input.options.is_strict, reporter))
    return end_with(Exit::found_error, false);
  report_costs(input, located.parts, sources, reporter);
  const bool is_change = changes_something(input, located);
  if (!TRY(is_change ? consent.ask(reporter) : !consent.is_dry_run))
    return end_with(Exit::done, false);

  umask(022);
  reporter.on_interrupt("the active stack is intact, and the same command resumes from here");

  if (input.options.only_downloads) {
    TRY(acquire_parts(located.parts, nullptr, sources, reporter));
    TRY(write_project(input, located));
    reporter.headline(Level::success, "Downloaded",
                      "into " + sources.cache +
                          ". With that folder, the same command with --offline installs it.");
    return end_with(Exit::done, true);
  }
  if (is_change && !located.parts.empty())
    located = TRY(place_stack(input, located, sources, changes, reporter));
  TRY(write_project(input, located));
  TRY(make_python(input, located, sources));
  return finish_install(input, located, surveyor, reporter);
}

}  // namespace cudamedic::commands
