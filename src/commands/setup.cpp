// `setup`: from a project's folder to an environment in which it runs.

#include "commands/setup.hpp"

#include "os/files.hpp"
#include "os/sha256.hpp"
#include "records/stored_files.hpp"
#include "setup/checkout.hpp"
#include "store/download.hpp"
#include "store/store_folder.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

std::string gpus_text(const Machine& machine) {
  Strings names;
  for (const auto& gpu : machine.gpus) {
    if (gpu.sm != 0) add_once(names, fmt::format("sm_{}", gpu.sm));
  }
  return join(names, ",");
}

// Changes with anything that could change the plan or its checks.
std::string fingerprint(const SetupInput& input) {
  const auto& machine = input.context.machine;
  const auto& top = input.project.root.folder;
  auto text = fmt::format("{} {} {} {} {} {} {} {}", top, setup::requirements_hash(input.project),
                          setup::files_stamp(top, {"*"}), gpus_text(machine), machine.sees_gpu(),
                          machine.driver.effective_version(), input.options.machine.python,
                          input.host.catalog.date());
  auto reader = os::live_reader();
  text += reader.real_path(input.folder.path() + "/bin/python") +
          reader.optional_text(join_path(top, project::kLockFile));
  for (const auto& site : setup::site_folders(input.folder.path())) {
    for (const auto& name : os::names_in(site)) text += name == "__pycache__" ? "" : name;
  }
  for (const auto& stack : machine.store.stacks) text += stack.name;
  return os::sha256_of(text);
}

// Which of the project's own indexes and pages may be asked.
void take_places(setup::Context& context, project::Dependencies& project) {
  auto own = project.all.indexes;
  append(own, project.all.find_links);
  for (const auto& pin : project.all.pins) add_once(own, pin.index);
  for (const auto& place : own) {
    if (!place.empty() && !setup::is_within_sources(place, context))
      project.left_out.push_back({public_url(place), "--source does not include it"});
  }
  const auto is_allowed = [&](const std::string& place) {
    return setup::is_within_sources(place, context);
  };
  std::ranges::copy_if(project.all.indexes, std::back_inserter(context.indexes), is_allowed);
  // A page of wheels for one torch is `build`'s to try, since it checks that they fit.
  std::ranges::copy_if(
      project.all.find_links, std::back_inserter(context.find_links), [&](const std::string& page) {
        return is_allowed(page) && !(contains(page, "://") && contains(page, "torch"));
      });
}

// Asks before it fetches a tool. A dry run fetches one only with --yes, and only for itself.
Result<std::string> offer_tool(const std::string& name, const SetupInput& input,
                               Reporter& reporter) {
  const auto& options = input.options;
  const bool is_passing = options.consent.is_dry_run || options.prints_dockerfile;
  if (is_passing && !options.consent.is_given)
    return fail(
        {.kind = Error::Kind::absent,
         .message = fmt::format(
             "solving needs {}, which is not installed; add --yes to fetch it for this run alone",
             name == "uv" ? "uv 0.10 or later" : name)});
  const auto& store = input.context.machine.store.path;
  const auto tools = (is_passing ? input.context.scratch : store) + "/tools";
  if (!is_passing) {
    reporter.status("Tool", fmt::format("{} is needed to solve, and goes into {}", name, tools));
    if (!TRY(options.consent.ask(reporter)))
      return fail(Error::Kind::unavailable, "nothing was changed");
    TRY(store::open_store(store, !options.machine.prefix.empty()));
  }
  return name == "uv" ? setup::fetch_uv(tools, input.context)
                      : setup::fetch_micromamba(tools, input.context);
}

class SetupRun {
 public:
  SetupRun(const SetupInput& input, setup::Context& context, Reporter& reporter)
      : input_(input),
        options_(input.options),
        context_(context),
        reporter_(reporter),
        outcome_{.folder = input.project.root.folder, .environment = input.folder.path()} {
    auto reader = os::live_reader();
    record_ = setup::read_record(reader, input.folder.path());
  }

  Result<Exit> run() {
    if (!options_.prints_dockerfile && !options_.only_downloads && !options_.saves_lock &&
        record_ && record_->is_ready && (!options_.is_strict || record_->plan.left_out.empty()) &&
        record_->fingerprint == fingerprint(input_))
      return report_unchanged();
    if (!options_.prints_dockerfile && !options_.consent.is_dry_run &&
        !options_.consent.is_possible(reporter_))
      return fail(options_.consent.ask(reporter_).error());
    const auto request = TRY(plan_request());
    auto& plan = outcome_.plan;
    if (const auto planned = make_plan(request); !planned)
      return give_what_tables_can(request, planned.error());
    if (options_.prints_dockerfile) return print_dockerfile();
    propose();
    if (options_.is_strict && !plan.left_out.empty())
      return fail(Error::Kind::refused, "with --strict nothing may be left out, and {} is",
                  plan.left_out[0].name);
    if (!TRY(options_.consent.ask(reporter_))) return Exit::done;
    reporter_.on_interrupt("the environment is as it was, and the same command goes on from here");
    return options_.only_downloads ? download() : install(request);
  }

 private:
  [[nodiscard]] Result<setup::PlanRequest> plan_request() const {
    const auto& folder = input_.folder;
    setup::PlanRequest request{.project = input_.project};
    auto& python = request.python;
    python.date = setup::project_date(input_.project, input_.host.environment);
    const auto present = options_.prints_dockerfile ? Version() : folder.python();
    // The project's own .venv may be replaced by one with another Python; one that the user names
    // may not.
    (options_.environment.empty() && !folder.is_conda() ? python.present : python.fixed) = present;
    if (present.known()) python.interpreter = folder.path() + "/bin/python";
    if (present.known())
      request.installed = setup::installed_packages(setup::site_folders(folder.path()));
    if (!options_.machine.python.empty()) {
      const auto& named = *context_.machine.python;
      if (python.fixed.differs(named.version, 2))
        return fail("--python is {}, but {} has Python {}", named.version, folder.path(), present);
      python.fixed = named.version.first(2);
      python.present = {};
      if (python.fixed != present) python.interpreter = named.path;
      if (python.fixed != present) request.installed.clear();
    }
    request.may_download_python =
        !context_.sources.is_confined() && !options_.only_downloads && !context_.is_offline();
    return request;
  }

  [[nodiscard]] std::string lock_path() const {
    return join_path(outcome_.folder, project::kLockFile);
  }
  [[nodiscard]] std::string cached_lock_path() const {
    return fmt::format("{}/setups/{}.lock", parent_path(context_.downloads.folder),
                       setup::requirements_hash(input_.project));
  }

  static Result<std::optional<SetupPlan>> read_lock(const std::string& path) {
    const auto text = os::live_reader().whole_text(path);
    if (is_absent(text)) return std::nullopt;
    return text.and_then(records::read_setup_lock).map_error([&](const Error& error) {
      return Error{
          .message = error.message + "; delete it, and `cudamedic setup --save` writes a new one",
          .path = path};
    });
  }

  Result<void> make_plan(const setup::PlanRequest& request) {
    const auto tools = context_.machine.store.path + "/tools";
    context_.conda = setup::find_conda(tools, context_.environment);
    context_.get_conda = [this]() -> Result<void> {
      if (context_.conda.empty()) context_.conda = TRY(offer_tool("micromamba", input_, reporter_));
      return {};
    };
    context_.uv = setup::find_uv(tools, context_.environment);
    if (context_.uv.empty()) context_.uv = TRY(offer_tool("uv", input_, reporter_));
    const auto inputs = setup::requirements_hash(input_.project);
    auto lock = TRY(read_lock(context_.is_offline() ? cached_lock_path() : lock_path()));
    if (context_.is_offline() && !lock)
      return store::not_cached("this project's set of packages", "setup");
    const bool is_current = lock && lock->inputs == inputs;
    const auto locked =
        TRY(is_current ? setup::plan_from_lock(*lock, request, context_) : std::nullopt);
    if (context_.is_offline() && !locked)
      return fail(Error::Kind::refused,
                  "what is in the cache does not run here; give --download-only this machine's "
                  "--gpu and --driver");
    auto& plan = outcome_.plan;
    plan = locked ? *locked : TRY(setup::plan_setup(request, context_));
    if (lock && !locked)
      plan.notes.push_back(
          fmt::format("cudamedic.lock is for {}, so it is not used; --save writes it anew",
                      is_current ? "another GPU, driver or Python" : "other requirements"));
    if (locked && !context_.is_offline())
      plan.files.insert(plan.files.begin(), std::string(project::kLockFile));
    is_locked_ = locked.has_value();
    plan.inputs = inputs;
    return complete_plan();
  }

  Result<void> complete_plan() {
    auto& plan = outcome_.plan;
    plan.gpus = gpus_text(context_.machine);
    plan.indexes = context_.indexes;
    const auto present = input_.folder.python();
    auto& why = find_named(plan.stack, "python")->why;
    why = plan.conda_packages.empty() ? plan.interpreter : "from conda-forge";
    if (why.empty()) why = plan.is_solved ? "uv downloads it" : "to be fetched";
    if (present == plan.python) why = "the environment's own";
    if (present != plan.python && !os::names_in(input_.folder.path()).empty() &&
        !options_.prints_dockerfile)
      add_once(plan.notes,
               "the present environment is replaced by a new one; `cudamedic undo` brings it back");
    if (plan.gpus.empty())
      add_once(
          plan.notes,
          "no GPU is known, so any is assumed; name yours with --gpu sm_NN and --driver VERSION");
    return locate_toolkit(input_, plan);
  }

  // A dry run that has no solver, or no network, still says what the tables can.
  Result<Exit> give_what_tables_can(const setup::PlanRequest& request, Error error) {
    const bool lacks_tool = error.kind == Error::Kind::absent &&
                            (context_.uv.empty() || context_.conda.empty()) && error.path.empty();
    if (error.kind == Error::Kind::absent)
      error.kind = lacks_tool ? Error::Kind::unavailable : Error::Kind::refused;
    const auto plan = setup::plan_from_tables(request, context_);
    if (!plan) return fail(options_.consent.is_dry_run && lacks_tool ? plan.error() : error);
    outcome_.plan = *plan;
    if (!options_.consent.is_dry_run || error.kind != Error::Kind::unavailable ||
        options_.prints_dockerfile) {
      if (!options_.prints_dockerfile) reporter_.set_up(outcome_);
      return fail(error);
    }
    outcome_.plan.notes.push_back("this is from cudamedic's tables alone, and is not solved" +
                                  (lacks_tool ? ": " + error.message : ""));
    TRY(complete_plan());
    propose();
    if (lacks_tool) return Exit::done;
    return fail(error);
  }

  void propose() {
    const auto& plan = outcome_.plan;
    reporter_.set_up(outcome_);
    reporter_.setup_proposed(outcome_, packages_in_place(plan, input_.folder.path()));
    if (const auto costs = toolkit_costs(input_, plan); !costs.empty()) reporter_.costs(costs);
    if (options_.only_downloads) return;
    reporter_.headline(
        Level::warning, "This runs the project's code:",
        plan.sources.empty()
            ? "its packages are imported, to check them."
            : "its build code and that of the packages from source, and then their imports.");
  }

  Result<Exit> print_dockerfile() {
    Strings target;
    if (!outcome_.plan.gpus.empty()) target = {"--gpu", outcome_.plan.gpus};
    if (const auto driver = context_.machine.driver.effective_version(); driver.known())
      append(target, {"--driver", driver.text()});
    for (const auto& pin : outcome_.plan.changed_pins)
      reporter_.aside(Level::warning, fmt::format("changed: {} {} to {} ({})", pin.name, pin.wanted,
                                                  pin.chosen, pin.reason));
    TRY(reporter_.document(output::setup_dockerfile(portable_plan(outcome_.plan, outcome_.folder),
                                                    target, options_.sources)));
    return Exit::done;
  }

  [[nodiscard]] Result<void> save_lock(const std::string& path) const {
    auto plan = portable_plan(outcome_.plan, outcome_.folder);
    std::erase(plan.files, project::kLockFile);
    std::erase_if(plan.left_out,
                  [&](const LeftOut& item) { return contains(item.reason, outcome_.folder); });
    TRY(os::make_folders(parent_path(path)));
    const auto old = os::live_reader().whole_text(path).and_then(records::read_lock);
    return os::save_file(path, records::write_setup_lock(old.value_or(Lock()), plan));
  }

  Result<Exit> download() {
    TRY(download_setup(input_, outcome_.plan, reporter_));
    TRY(save_lock(cached_lock_path()));
    if (options_.saves_lock) TRY(save_lock(lock_path()));
    outcome_.is_applied = true;
    reporter_.set_up(outcome_);
    reporter_.headline(Level::success, "Downloaded",
                       "into " + parent_path(context_.downloads.folder) +
                           ". With that folder, the same command with --offline installs it.");
    return Exit::done;
  }

  // Takes back the exchange that this run has made.
  Result<void> take_back() {
    Reporter silent;
    ChangeRunner changes("", {.is_given = true}, input_.host, silent, options_.downloads);
    TRY(changes.lock());
    auto entries = TRY(changes.entries());
    std::ranges::reverse(entries);
    auto* own = first_where(entries, [&](const JournalEntry& entry) {
      return entry.state == JournalEntry::State::done && entry.title == "setup " + outcome_.folder;
    });
    return own == nullptr ? Result<void>() : changes.undo(*own).map([](bool) {});
  }

  Result<Exit> install(const setup::PlanRequest& request) {
    const auto& folder = input_.folder;
    if (!TRY(
            ChangeRunner("", options_.consent, input_.host, reporter_, options_.downloads).begin()))
      return Exit::unfinished;
    const auto lock = TRY(folder.lock());
    const bool protects = folder.python().known() && (!record_ || record_->is_ready);
    auto& plan = outcome_.plan;
    auto installed = TRY(install_setup(input_, plan, protects, reporter_));
    auto& checks = outcome_.checks;
    if (installed.is_in_place) {
      reporter_.on_interrupt(
          "the new environment is in place, but is not checked yet; the same command checks it");
      const auto amend = [&]() -> Result<void> {
        TRY(complete_plan());
        // Until there is an exchange for `undo` to take back, the environment is still the user's.
        const auto more =
            TRY(installed.has_changed ? amend_setup(input_, plan, reporter_)
                                      : install_setup(input_, plan, protects, reporter_));
        installed.has_changed |= more.has_changed;
        installed.faults = more.faults;
        return {};
      };
      checks =
          TRY(check_setup(input_, request, plan,
                          is_locked_ || !installed.faults.empty() ? Amend() : amend, reporter_));
    }
    if (!installed.faults.empty())
      checks.insert(checks.begin(), {.suite = "project",
                                     .step = "builds",
                                     .title = "Builds",
                                     .status = Check::Status::failed,
                                     .detail = join(installed.faults, "\n")});
    outcome_.is_ready = !any(checks, &Check::has_failed);
    // A script's missing import, or a fault of the machine, is no reason to give up the rest.
    const bool is_worse = any(checks, [](const Check& check) {
      return check.has_failed() &&
             (check.step == "requirements" || check.step == "packages" || check.step == "load");
    });
    const bool is_taken_back = protects && installed.has_changed && is_worse;
    if (is_taken_back) TRY(take_back());
    outcome_.is_applied = installed.is_in_place && !is_taken_back;
    if (outcome_.is_applied && options_.saves_lock && outcome_.is_ready)
      TRY(save_lock(lock_path()));
    outcome_.fingerprint = fingerprint(input_);
    if (outcome_.is_applied) TRY(folder.save_record(outcome_));
    reporter_.project_checked(checks);
    return report_setup_end(input_, outcome_, reporter_);
  }

  Exit report_unchanged() {
    outcome_.plan = record_->plan;
    outcome_.plan.is_solved = true;
    outcome_.checks = record_->checks;
    outcome_.is_ready = true;
    reporter_.message("Nothing has changed since the environment passed its checks.");
    return report_setup_end(input_, outcome_, reporter_);
  }

  const SetupInput& input_;
  const SetupOptions& options_;
  setup::Context& context_;
  Reporter& reporter_;
  SetupOutcome outcome_;
  std::optional<SetupOutcome> record_;
  bool is_locked_ = false;
};

}  // namespace

Result<Exit> run_setup(const SetupOptions& options, const Host& host, Reporter& reporter) {
  const setup::Sources sources{options.sources};
  if (!sources.allows(part_source::kPypi) && !sources.allows(part_source::kCondaForge))
    return fail("--source: Python's packages come from pypi or conda-forge; add one of them");
  const auto folder = TRY(setup::EnvironmentFolder::open(os::absolute_path(
      options.environment.empty() ? join_path(options.folder, ".venv") : options.environment)));
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  const bool has_environment = folder.python().known() && !options.prints_dockerfile;
  auto machine = TRY(surveyor.survey(
      {.python = has_environment && options.machine.python.empty() ? folder.path() : "",
       .is_for_planning = true}));
  // What another Python has installed does not count.
  if (!has_environment || !machine.python || machine.python->prefix != folder.path())
    machine.packages.clear();
  auto project = TRY(read_setup_project(options, machine.platform, host.catalog));
  if (is_within(project.root.folder, folder.path()) ||
      is_within(os::current_folder(), folder.path()))
    return fail(
        "{} holds the project or the working folder, and would be replaced with all that is in it; "
        "name another with --env",
        folder.path());

  const auto temporary = host.environment.get("TMPDIR");
  const os::TemporaryFolder scratch(temporary.empty() ? "/tmp" : os::absolute_path(temporary));
  const auto cache =
      os::live_reader().future_real_path(os::cache_home(host.environment) + "/builds");
  const bool keeps_downloads =
      options.downloads.is_offline || (!options.consent.is_dry_run && !options.prints_dockerfile);
  setup::Context context{host.catalog, machine, host.environment,
                         sources,      {},      TRY(Result<std::string>(scratch.path()))};
  context.downloads = {nullptr, host.environment,
                       keeps_downloads ? cache : context.scratch + "/builds",
                       options.downloads.is_offline};
  take_places(context, project);
  const SetupInput input{options, host, project, folder, context};
  return SetupRun(input, context, reporter).run();
}

}  // namespace cudamedic::commands
