// `install`, into the store.

#include <fmt/format.h>
#include <sys/stat.h>

#include "catalog/project_file.hpp"
#include "cli/install.hpp"
#include "cli/supply.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "output/stack_text.hpp"
#include "store/acquire.hpp"
#include "store/finishing.hpp"
#include "store/python_environment.hpp"
#include "store/resolver.hpp"
#include "store/store_folder.hpp"
#include "util/escape.hpp"

namespace cudamedic {
namespace {

// Someone may have deleted files from it.
bool is_whole(const Store& store, const Part& part) {
  const auto* stored = store.part(part.id);
  return stored != nullptr && has_same_archives(*stored, part) &&
         tree_size(store.folder_of(*stored)) >= stored->size;
}

class StoreInstall {
 public:
  explicit StoreInstall(InstallRun& install)
      : install_(&install),
        invocation_(install.invocation),
        options_(&invocation_->options),
        supplier_(&install.supplier),
        parts_(&install.installation.parts),
        plan_(&install.plan) {}

  Result<Exit> run() {
    auto ready = prepare().and_then([&] { return choose_parts(); });
    // Without leave to go on, that is the first thing to mend.
    if (!ready && ready.error().kind == Error::Kind::unavailable && !options_->dry_run &&
        !invocation_->may_change())
      return fail(invocation_->consent().error());
    if (!ready) return fail(ready.error());
    render_stack_plan(display(), *plan_, invocation_->catalog, planning_flags(*options_));
    if (!is_acceptable(*plan_, *invocation_)) return Exit::found_error;
    show_costs();
    const auto agreed = changes_something() ? invocation_->consent() : !options_->dry_run;
    if (!agreed || !*agreed) return agreed.map([](bool) { return Exit::done; });

    umask(022);
    say_when_interrupted(
        "\ncudamedic: interrupted; the active stack is whole, and the same command goes on from "
        "here\n");
    const auto done =
        options_->download_only
            ? download()
            : place_stack().and_then([&] { return write_project(*install_); }).and_then([&] {
                return make_python();
              });
    if (!done) return fail(done.error());
    install_->installation.is_applied = true;
    return options_->download_only ? Exit::done : conclude();
  }

 private:
  [[nodiscard]] Terminal& display() const { return invocation_->display(); }
  [[nodiscard]] const Store& store() const { return install_->machine.store; }
  [[nodiscard]] const std::optional<Project>& project() const { return install_->order.project; }

  Result<void> prepare() {
    if (install_->order.request.wish("driver") != nullptr)
      return fail("the driver comes only from the system's packages; add --system");
    if (options_->saves && path_exists(std::string(kProjectFile)))
      return fail(
          "--save: there is a cudamedic.toml already; edit it, and run `cudamedic install`");
    install_->machine.store = read_store(invocation_->store_path());
    if (options_->no_cache) supplier_->cache += "/passing";
    return options_->environment_folder.empty()
               ? Result<void>()
               : check_environment_folder(install_->python_folder());
  }

  Result<void> choose_parts() {
    const auto& order = install_->order;
    if (project() && project()->lock) return take_locked_parts(*install_);
    const ResolverOptions resolver{options_->extras,
                                   supplier_->base != invocation_->catalog.sources().base,
                                   !options_->download_only};
    return resolve(order.request, install_->machine, order.files, resolver, *supplier_)
        .map([&](Resolution resolution) {
          *plan_ = std::move(resolution.plan);
          *parts_ = std::move(resolution.parts);
        });
  }

  void show_costs() {
    std::vector<PartCost> costs;
    for (const auto& part : *parts_) {
      const bool is_installed = !options_->download_only && is_whole(store(), part);
      costs.push_back({part, is_installed, is_installed ? 0 : bytes_to_download(part, *supplier_)});
    }
    render_costs(display(), costs, invocation_->catalog);
    if (!options_->download_only) display().row("Store", store().path, 10, Tone::strong);
    if (!options_->environment_folder.empty())
      display().row("Python", install_->python_folder(), 10, Tone::strong);
    if (install_->is_for_project() && !(project() && project()->lock))
      display().row("Lock", std::string(kLockFile), 10, Tone::strong);
  }

  [[nodiscard]] bool changes_something() const {
    const auto name = install_->stack().name;
    const bool is_in_place = install_->is_for_project()
                                 ? project() && project()->lock && store().stack(name) != nullptr
                                 : parts_->empty() || store().default_stack == name;
    return !is_in_place ||
           any(*parts_, [&](const Part& part) { return !is_whole(store(), part); }) ||
           options_->download_only || !options_->environment_folder.empty();
  }

  Result<void> download() {
    return acquire_showing(*parts_, nullptr, *supplier_)
        .and_then([&] { return write_project(*install_); })
        .map([&] {
          display().paragraph(
              "Downloaded ",
              "into " + supplier_->cache +
                  ". With that folder, the same command with --offline installs it.",
              2, Tone::good);
        });
  }

  Result<void> place_stack() {
    if (parts_->empty() || !changes_something()) return {};
    const auto path = store().path;
    const auto lock = open_store(path, !options_->prefix.empty());
    if (!lock) return fail(lock.error());
    auto result = sweep_store(path).and_then([&] { return fill_store(); });
    std::ignore = sweep_store(path);
    if (options_->no_cache && result) std::ignore = remove_tree(supplier_->cache);
    return result.map_error([](Error error) {
      if (!contains(error.message, "; ")) error.message += "; nothing was installed";
      return error;
    });
  }

  Result<void> fill_store() {
    // Another machine that shares the store may have changed it since the survey.
    const auto old = read_store(store().path);
    auto fresh = *parts_;
    std::erase_if(fresh, [&](const Part& part) { return is_whole(old, part); });
    if (auto acquired = fresh.empty() ? Result<void>() : acquire_showing(fresh, &old, *supplier_);
        !acquired)
      return acquired;
    auto next = old;
    for (const auto& part : fresh) {
      *first_where(*parts_, [&](const Part& item) { return item.name == part.name; }) = part;
      std::erase_if(next.parts, [&](const Part& item) { return item.id == part.id; });
      next.parts.push_back(part);
    }
    // What a lock has stored serves everyone once an ordinary request comes to the same archives.
    for (auto& stored : next.parts) {
      if (any(*parts_,
              [&](const Part& part) { return part.id == stored.id && !part.is_for_lock_only; }))
        stored.is_for_lock_only = false;
    }
    const auto made = install_->stack();
    if (next.stack(made.name) == nullptr) next.stacks.push_back(made);
    if (!install_->is_for_project() || !options_->prefix.empty()) next.default_stack = made.name;
    return link_stack(next, made, *parts_)
        .and_then([&] { return store_changes(old, next); })
        .and_then([&](const std::vector<Change>& changes) {
          return install_->run->commit(
              {.title = "install " + stack_text(next, made, invocation_->catalog),
               .changes = changes});
        });
  }

  Result<void> make_python() {
    if (options_->environment_folder.empty()) return {};
    const auto* tensorrt =
        first_where(*parts_, [](const Part& part) { return part.name == "tensorrt"; });
    const bool wants_bindings =
        tensorrt != nullptr && install_->order.request.wish("tensorrt") != nullptr;
    return make_environment(install_->python_folder(), *plan_,
                            wants_bindings ? store().folder_of(*tensorrt) : "", *supplier_,
                            !options_->no_cache)
        .map_error([](Error error) {
          error.message += "; the stack is installed, but the environment was not made";
          return error;
        });
  }

  Result<Exit> conclude() {
    auto exit = check_installation(*install_);
    if (!parts_->empty()) install_->installation.path = store().folder_of(install_->stack());
    auto& out = display();
    out.blank_line();
    const bool is_ready = exit == Exit::done &&
                          !invocation_->fails_on(install_->installation.findings) &&
                          !any(install_->installation.checks, &Check::has_failed);
    render_left_out(out, plan_->left_out);
    const auto* verdict =
        plan_->left_out.empty() ? "Ready. " : "Installed, without what is left out. ";
    out.paragraph(is_ready ? verdict : "Installed, but see above. ", "To use it:", 2,
                  is_ready ? Tone::good : Tone::bad);
    if (exit == Exit::found_error)
      invocation_->failure = "the stack is installed, but fails its checks";
    if (exit == Exit::done && options_->strict && !is_ready) exit = Exit::found_error;
    const auto prefix = options_->prefix.empty() ? "" : " --prefix " + shell_word(store().path);
    if (!options_->environment_folder.empty())
      out.command("export PATH=" + shell_word(install_->python_folder() + "/bin") + ":\"$PATH\"",
                  2);
    out.command("cudamedic run" + prefix + " -- COMMAND", 2);
    out.command("eval \"$(cudamedic env" + prefix + ")\"", 2);
    const auto* old = store().stack(store().default_stack);
    if (old != nullptr && !install_->is_for_project() &&
        old->cuda != plan_->piece("cuda")->version.first(2))
      out.paragraph("note: ",
                    fmt::format("`cudamedic use cuda@{}` goes back to {}", old->cuda,
                                stack_text(store(), *old, invocation_->catalog)),
                    2, Tone::doubtful);
    if (!install_->is_for_project() && install_->machine.project)
      out.paragraph(
          "note: ", "in this folder, " + install_->machine.project->path + " chooses the stack", 2,
          Tone::doubtful);
    return exit;
  }

  InstallRun* install_;
  Invocation* invocation_;
  const Options* options_;
  Supplier* supplier_;
  std::vector<Part>* parts_;
  StackPlan* plan_;
};

}  // namespace

Result<Exit> install_into_store(InstallRun& install) { return StoreInstall(install).run(); }

}  // namespace cudamedic
