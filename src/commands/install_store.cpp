// `install`, into the store.

#include <fmt/format.h>
#include <sys/stat.h>

#include "commands/install.hpp"
#include "os/files.hpp"
#include "output/stack_text.hpp"
#include "project/project_file.hpp"
#include "store/acquire.hpp"
#include "store/finishing.hpp"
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

bool is_for_project(const InstallOptions& options, const project::InstallRequest& request) {
  return request.project || options.request.saves_project;
}

bool is_locked(const project::InstallRequest& request) {
  return request.project && request.project->lock;
}

// Empty when no Python environment is to be made.
std::string new_python_folder(const InstallOptions& options) {
  const auto& folder = options.request.python_folder;
  return folder.empty() ? "" : os::absolute_path(folder);
}

Result<store::LocatedStack> choose_parts(const InstallOptions& options, const PlanInput& input,
                                         store::SourceContext& sources) {
  const auto& request = input.request;
  if (request.stack.requirement("driver") != nullptr)
    return fail("the driver comes only from the system's packages; add --system");
  if (options.request.saves_project && os::path_exists(std::string(project::kProjectFile)))
    return fail("--save: there is a cudamedic.toml already; edit it, and run `cudamedic install`");
  if (const auto folder = new_python_folder(options); !folder.empty()) {
    TRY(store::check_environment_folder(folder));
  }
  if (is_locked(request)) return resolve_from_lock(options, input, sources);
  return store::find_parts(
      request.stack, input.machine, request.files,
      {options.extras, sources.base != sources.catalog->sources().base, !options.only_downloads},
      sources);
}

void report_costs(const InstallOptions& options, const PlanInput& input,
                  const std::vector<Part>& parts, const store::SourceContext& sources,
                  Reporter& reporter) {
  const auto& store = input.machine.store;
  std::vector<output::PartCost> costs;
  for (const auto& part : parts) {
    const bool is_installed = !options.only_downloads && is_intact(store, part);
    costs.push_back(
        {part, is_installed, is_installed ? 0 : store::bytes_to_download(part, sources)});
  }
  reporter.costs(costs);
  if (!options.only_downloads) reporter.status("Store", store.path);
  if (const auto folder = new_python_folder(options); !folder.empty())
    reporter.status("Python", folder);
  if (is_for_project(options, input.request) && !is_locked(input.request))
    reporter.status("Lock", std::string(project::kLockFile));
}

bool changes_something(const InstallOptions& options, const PlanInput& input,
                       const store::LocatedStack& located) {
  const auto& store = input.machine.store;
  const auto name = stack_of(located).name;
  const bool is_in_place = is_for_project(options, input.request)
                               ? is_locked(input.request) && store.stack(name) != nullptr
                               : located.parts.empty() || store.default_stack == name;
  return !is_in_place ||
         any(located.parts, [&](const Part& part) { return !is_intact(store, part); }) ||
         options.only_downloads || !options.request.python_folder.empty();
}

// Gives the stack with its parts as they were stored, since some are known fully only then.
Result<store::LocatedStack> fill_store(store::LocatedStack located, const std::string& path,
                                       bool becomes_default, store::SourceContext& sources,
                                       ChangeRunner& changes, Reporter& reporter) {
  auto& parts = located.parts;
  // Another machine that shares the store may have changed it since the survey.
  const auto old = store::read_store(path);
  auto fresh = parts;
  std::erase_if(fresh, [&](const Part& part) { return is_intact(old, part); });
  if (!fresh.empty()) {
    TRY(acquire_parts(fresh, &old, sources, reporter));
  }
  auto next = old;
  for (const auto& part : fresh) {
    *first_where(parts, [&](const Part& item) { return item.name == part.name; }) = part;
    std::erase_if(next.parts, [&](const Part& item) { return item.id == part.id; });
    next.parts.push_back(part);
  }
  // A part stored for a lock serves every request once an ordinary one resolves to its archives.
  for (auto& stored : next.parts) {
    if (any(parts,
            [&](const Part& part) { return part.id == stored.id && !part.is_for_lock_only; }))
      stored.is_for_lock_only = false;
  }
  const auto stack = stack_of(located);
  if (next.stack(stack.name) == nullptr) next.stacks.push_back(stack);
  if (becomes_default) next.default_stack = stack.name;
  return store::link_stack(next, stack, parts)
      .and_then([&] { return store::store_changes(old, next); })
      .and_then([&](const std::vector<Change>& edits) {
        return changes.commit(
            {.title = "install " + output::stack_text(next, stack, *sources.catalog),
             .changes = edits});
      })
      .map([&] { return located; });
}

// Runs `fill_store` under the store's lock, and clears away what it or an earlier run left over.
Result<store::LocatedStack> place_stack(const InstallOptions& options, const PlanInput& input,
                                        const store::LocatedStack& located,
                                        store::SourceContext& sources, ChangeRunner& changes,
                                        Reporter& reporter) {
  const auto& path = input.machine.store.path;
  const bool has_prefix = !options.machine.prefix.empty();
  const auto lock = TRY(store::open_store(path, has_prefix));
  auto placed = store::sweep_store(path).and_then([&] {
    return fill_store(located, path, has_prefix || !is_for_project(options, input.request), sources,
                      changes, reporter);
  });
  std::ignore = store::sweep_store(path);
  if (options.skips_cache && placed) std::ignore = os::remove_tree(sources.cache);
  if (!placed && placed.error().code != Error::Code::journaled)
    placed.error().message += "; nothing was installed";
  return placed;
}

Result<void> make_python(const InstallOptions& options, const PlanInput& input,
                         const store::LocatedStack& located, store::SourceContext& sources) {
  const auto folder = new_python_folder(options);
  if (folder.empty()) return {};
  const auto* tensorrt =
      first_where(located.parts, [](const Part& part) { return part.name == "tensorrt"; });
  const bool wants_bindings =
      tensorrt != nullptr && input.request.stack.requirement("tensorrt") != nullptr;
  return store::make_environment(folder, located.plan,
                                 wants_bindings ? input.machine.store.folder_of(*tensorrt) : "",
                                 sources, !options.skips_cache)
      .map_error([](Error error) {
        error.message += "; the stack is installed, but the environment was not made";
        return error;
      });
}

void report_usage(const InstallOptions& options, const PlanInput& input, const Resolution& plan,
                  bool is_ready, const Catalog& catalog, Reporter& reporter) {
  const auto& store = input.machine.store;
  reporter.left_out(plan.left_out);
  const auto* verdict = plan.left_out.empty() ? "Ready." : "Installed, without what is left out.";
  reporter.headline(is_ready ? Level::success : Level::error,
                    is_ready ? verdict : "Installed, but see above.", "To use it:");
  if (const auto folder = new_python_folder(options); !folder.empty())
    reporter.suggest_command("export PATH=" + shell_word(folder + "/bin") + ":\"$PATH\"");
  const auto prefix = options.machine.prefix.empty() ? "" : " --prefix " + shell_word(store.path);
  reporter.suggest_command("cudamedic run" + prefix + " -- COMMAND");
  reporter.suggest_command("eval \"$(cudamedic env" + prefix + ")\"");
  if (is_for_project(options, input.request)) return;
  const auto* old = store.stack(store.default_stack);
  if (old != nullptr && old->cuda != plan.component("cuda")->version.first(2))
    reporter.note(fmt::format("`cudamedic use cuda@{}` goes back to {}", old->cuda,
                              output::stack_text(store, *old, catalog)));
  if (input.machine.project)
    reporter.note("in this folder, " + input.machine.project->path + " chooses the stack");
}

Result<InstallResult> finish_install(const InstallOptions& options, const PlanInput& input,
                                     const store::LocatedStack& located, Surveyor& surveyor,
                                     Reporter& reporter) {
  const auto& [plan, parts] = located;
  const auto checked =
      options.skips_checks || parts.empty() || !surveyor.reader().is_live()
          ? InstallChecks()
          : check_installation(located, input, new_python_folder(options), surveyor, reporter);
  const bool is_ready = checked && !checked->is_stack_broken &&
                        !fails_on(checked->findings, options.is_strict) &&
                        !any(checked->checks, &Check::has_failed);
  report_usage(options, input, plan, is_ready, surveyor.catalog(), reporter);
  if (!checked) return fail(checked.error());
  if (checked->is_stack_broken)
    reporter.failure_reason("the stack is installed, but fails its checks");
  return InstallResult{
      exit_for(checked->is_stack_broken || (options.is_strict && !is_ready)),
      plan,
      {.is_applied = true,
       .path = parts.empty() ? "" : input.machine.store.folder_of(stack_of(located)),
       .parts = parts,
       .findings = checked->findings,
       .checks = checked->checks}};
}

}  // namespace

Result<InstallResult> install_into_store(const InstallOptions& options, PlanInput input,
                                         store::SourceContext sources, Surveyor& surveyor,
                                         ChangeRunner& changes, Reporter& reporter) {
  const auto& consent = options.consent;
  const auto& catalog = surveyor.catalog();
  // A survey under --root leaves the store out.
  input.machine.store =
      store::read_store(store_path(options.machine.prefix, surveyor.host().environment));
  if (options.skips_cache) sources.cache += "/passing";
  auto located = choose_parts(options, input, sources);
  // Report missing consent before any network error.
  if (!located && located.error().kind == Error::Kind::unavailable && !consent.is_dry_run &&
      !consent.is_possible(reporter))
    return fail(consent.ask(reporter).error());
  if (!located) return fail(located.error());
  const auto end_with = [&](Exit exit, bool is_applied) {
    return InstallResult{exit, located->plan, {.is_applied = is_applied, .parts = located->parts}};
  };

  reporter.stack_proposed(located->plan, planning_flags(options));
  if (!is_acceptable(located->plan, options.is_strict, reporter))
    return end_with(Exit::found_error, false);
  report_costs(options, input, located->parts, sources, reporter);
  const bool is_change = changes_something(options, input, *located);
  const auto agreed = TRY(is_change ? consent.ask(reporter) : !consent.is_dry_run);
  if (!agreed) return end_with(Exit::done, false);

  umask(022);
  reporter.on_interrupt("the active stack is intact, and the same command resumes from here");
  const auto write_lock_file = [&] {
    return write_project(options.request, input.request, *located, catalog);
  };
  if (options.only_downloads) {
    TRY(acquire_parts(located->parts, nullptr, sources, reporter).and_then(write_lock_file));
    reporter.headline(Level::success, "Downloaded",
                      "into " + sources.cache +
                          ". With that folder, the same command with --offline installs it.");
    return end_with(Exit::done, true);
  }
  if (is_change && !located->parts.empty())
    located = place_stack(options, input, *located, sources, changes, reporter);
  if (!located) return fail(located.error());
  return write_lock_file()
      .and_then([&] { return make_python(options, input, *located, sources); })
      .and_then([&] { return finish_install(options, input, *located, surveyor, reporter); });
}

}  // namespace cudamedic::commands
