#include "commands/surveyor.hpp"

#include "catalog/compatibility.hpp"
#include "catalog/library_names.hpp"
#include "explain/described_machine.hpp"
#include "explain/explain.hpp"
#include "journal/journal.hpp"
#include "os/identity.hpp"
#include "os/image_tree.hpp"
#include "os/streams.hpp"
#include "project/request.hpp"
#include "records/snapshot.hpp"
#include "redact/redaction.hpp"
#include "store/store_folder.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

Result<probe::Assumptions> assumptions_from(const std::string& path) {
  const auto snapshot = TRY(load_snapshot(path));
  const auto& node = snapshot.machine;
  probe::Assumptions assumed{.driver = node.driver.version(),
                             .architecture = node.platform.architecture};
  // A snapshot is untrusted, and these names end up in the scripts of `env` and `fix`.
  const auto is_unsafe = [](char letter) {
    return !is_word_character(letter) && !contains(" -", {&letter, 1});
  };
  std::erase_if(assumed.architecture, is_unsafe);
  for (auto gpu : node.gpus) {
    std::erase_if(gpu.name, is_unsafe);
    if (gpu.sm >= 20 && gpu.sm < 1000)
      assumed.gpus.push_back({.name = gpu.name, .sm = gpu.sm, .is_assumed = true});
  }
  if (assumed.gpus.empty())
    return fail(
        {.message = "--target: that machine has no GPU of a known architecture", .path = path});
  return assumed;
}

Result<Snapshot> snapshot_or_described(const std::string& text, const Catalog& catalog) {
  auto snapshot = records::read_snapshot(text);
  if (snapshot || trim(text).starts_with('{')) return snapshot;
  const auto reading = explain::scan_log(text_source(text), catalog);
  const auto machine = reading
                           ? explain::described_machine(
                                 explain::rank_symptoms(*reading, catalog).machine_lines, catalog)
                           : std::nullopt;
  return machine ? Snapshot{.machine = *machine} : snapshot;
}

Result<Snapshot> load_with(const std::string& path,
                           const std::function<Result<Snapshot>(const std::string&)>& read) {
  return os::read_input(path, records::kLargestSnapshot)
      .and_then(read)
      .map_error([&](const Error& error) {
        return Error{.message = error.message, .path = path == "-" ? "standard input" : path};
      });
}

}  // namespace

Result<Snapshot> load_snapshot(const std::string& path) {
  return load_with(path, records::read_snapshot);
}

Result<probe::Assumptions> read_assumptions(const AssumptionOptions& options) {
  auto assumed =
      TRY(options.target.empty() ? probe::Assumptions() : assumptions_from(options.target));
  if (!options.target.empty() && !assumed.driver.known() && options.driver.empty())
    return fail({.message = "--target: that machine has no driver of a known version; add --driver",
                 .path = options.target});
  if (!options.gpu.empty()) assumed.gpus.clear();
  for (const auto name : words(options.gpu, ", ")) {
    const auto target = parse_gpu_target(name);
    if (!target || target->sm < 20)
      return fail("--gpu {}: expected an architecture such as sm_86", name);
    assumed.gpus.push_back({.name = "assumed GPU", .sm = target->sm, .is_assumed = true});
  }
  if (options.driver.empty()) return assumed;
  assumed.driver = Version(options.driver);
  if (assumed.driver.text() != options.driver || assumed.driver[0] < 100)
    return fail("--driver {}: expected a driver version such as 550.54.15", options.driver);
  return assumed;
}

Result<Surveyor> Surveyor::open(const MachineOptions& options, const Host& host) {
  auto tree = options.root.empty() ? os::live_tree() : os::rooted_tree(options.root);
  if (!tree) return fail("--root {}: {}", options.root, tree.error().message);
  Surveyor surveyor(
      options, host,
      os::Reader(std::move(*tree), options.root.empty() ? os::current_folder() : "/"));
  if (!options.snapshot.empty()) {
    surveyor.snapshot_ = TRY(load_with(options.snapshot, [&](const std::string& text) {
      return snapshot_or_described(text, host.catalog);
    }));
  } else if (!options.image.empty()) {
    const auto scratch = host.environment.get("TMPDIR");
    // /tmp is often in memory.
    auto image = TRY(os::open_image(options.image, scratch.empty() ? "/var/tmp" : scratch,
                                    os::processor_architecture()));
    surveyor.reader_ = os::Reader(std::move(image.tree), join_path("/", image.manifest.folder));
    surveyor.image_ = probe::image_context(surveyor.reader_, image.manifest, options.image);
  }
  return surveyor;
}

Result<Machine> Surveyor::survey_with(const os::Environment& shell,
                                      const probe::SurveyOptions& questions) {
  if (snapshot_) return replay(snapshot_->machine, questions.named_files);
  return survey_context(TRY(named_context(shell)), questions);
}

Result<Machine> Surveyor::survey_context(probe::ProbeContext probed,
                                         probe::SurveyOptions questions) {
  questions.assumed = TRY(read_assumptions(options_->assume));
  std::optional<os::Reader> own;
  auto& reader = reader_for(probed, own);

  if (questions.python.empty()) questions.python = probed.python;
  if (!questions.program) questions.program = probed.program;
  if (!options_->program.empty()) questions.program = {.name = options_->program, .is_named = true};
  if (const auto found = reader.resolve(questions.python);
      own && !found && found.error().kind == Error::Kind::denied)
    return fail({Error::Kind::refused,
                 fmt::format("{} may not enter it, and so cannot start {}", probed.context.user,
                             questions.python),
                 found.error().path});
  if (!options_->goal.empty() && reader.is_folder(options_->goal))
    questions.source_folder = reader.tidy(options_->goal);
  // The store belongs to the live machine, so it does not count under --root.
  if (reader.is_live())
    questions.store =
        store::read_store(store_path(options_->prefix, host_->environment), probed.unchecked);
  if (probed.context.is_shell() && reader_.is_live()) {
    questions.add_project = [&](Machine& machine) {
      const auto& [found, skipped] = project(machine.platform);
      append(machine.unchecked, skipped);
      if (found) machine.project = *found;
      if (!found)
        machine.unchecked.push_back({std::string(project::kProjectFile), found.error().message});
    };
  }
  redact::remember_credentials(probed.environment.variables);
  auto machine = TRY(probe::survey_machine(reader, probed.environment, catalog(), questions));
  probed.context.node_architecture = machine.context.node_architecture;
  machine.context = probed.context;
  append(machine.unchecked, probed.unchecked);
  if (probed.context.is_shell())
    machine.interrupted_repair = journal::Journal(host_->environment, root()).interrupted();
  return machine;
}

Result<Machine> Surveyor::replay(Machine machine, const Strings& named_files) const {
  probe::apply_assumptions(machine, TRY(read_assumptions(options_->assume)));
  std::erase_if(machine.named_files,
                [&](const NamedFile& file) { return !has(named_files, file.name); });
  if (!machine.absent_library) return machine;
  for (const auto& name : named_files) {
    // A snapshot lists every library of the stack, so one that it does not list is absent.
    if (machine.named_file(name) == nullptr && matches(name, "lib*.so*") &&
        library_of_file(catalog(), name) != nullptr) {
      machine.named_files.push_back({name, {}, *machine.absent_library});
      machine.named_files.back().loading.name = name;
    }
  }
  for (auto& file : machine.named_files) {
    if (file.loading.path.empty() && file.loading.searched.empty())
      file.loading.searched = machine.absent_library->searched;
  }
  return machine;
}

void Surveyor::notice_environment_in(const std::string& folder) {
  const auto& shell = host_->environment;
  if (!snapshot_ && shell.get("VIRTUAL_ENV").empty() &&
      matches_any(shell.get("CONDA_DEFAULT_ENV"), {"", "base"}) && reader_.is_folder(folder))
    projects_python_ = project::environment_in(reader_, folder);
}

void Surveyor::refresh() {
  auto tree = options_->root.empty() ? os::live_tree() : os::rooted_tree(options_->root);
  if (tree && !image_) reader_ = os::Reader(std::move(*tree), reader_.absolute(""));
  project_.reset();
}

probe::ProbeContext Surveyor::shell_context(const os::Environment& shell) const {
  probe::ProbeContext probed{
      .environment = shell,
      .python = options_->python.empty() ? projects_python_ : options_->python};
  if (!reader_.is_live()) return probed;
  if (probed.python.empty()) probed.python = shell.get("CUDAMEDIC_PYTHON");
  probed.context.user = shell.is_superuser ? "root" : shell.get("USER");
  if (shell.is_superuser && shell.has("SUDO_USER"))
    probed.context = {.kind = "sudo", .name = shell.get("SUDO_USER"), .user = "root"};
  return probed;
}

Result<probe::ProbeContext> Surveyor::named_context(const os::Environment& shell) {
  const auto& options = *options_;
  Result<probe::ProbeContext> probed = image_.value_or(shell_context(shell));
  if (options.pid != 0) probed = probe::process_context(reader_, options.pid, catalog());
  if (!options.kernel.empty()) probed = probe::kernel_context(reader_, shell, options.kernel);
  if (!options.unit.empty()) probed = probe::unit_context(reader_, shell, options.unit);
  if (probed && !options.python.empty()) probed->python = options.python;
  if (probed && probed->context.user.empty() && options.pid == 0)
    probed->context.user = shell_context(shell).context.user;
  return probed;
}

os::Reader& Surveyor::reader_for(const probe::ProbeContext& probed,
                                 std::optional<os::Reader>& own) {
  if (probed.context.is_shell() || image_) return reader_;
  return own.emplace(os::viewed_tree(root(), probed.view), probed.folder);
}

Result<Goal> Surveyor::goal(const Platform& platform, const std::string& fallback) {
  const auto& name = options_->goal.empty() ? fallback : options_->goal;
  if (name.empty()) return Goal();
  if (auto goal = named_goal(catalog(), name, platform)) return std::move(*goal);
  if (reader_.is_folder(name) && snapshot_)
    return fail(
        "--for " + name +
        ": a source folder cannot be checked against a snapshot; name a goal such as build");
  if (reader_.is_folder(name)) return probe::goal_of_folder(reader_, catalog(), name);
  Strings names;
  for (const auto& entry : catalog().goals().goals) names.push_back(entry.goal.name);
  const auto meant = nearest(lower_case(name), names);
  return fail("--for {}: not a folder, nor one of {}{}", name, join(names, ", "),
              meant.empty() ? "" : "; did you mean " + meant + "?");
}

const project::ProjectSearch& Surveyor::project(const Platform& platform) {
  if (!project_) project_ = project::find_project(platform, catalog());
  return *project_;
}

os::Environment with_plan(os::Environment environment, const EnvironmentPlan& plan) {
  for (const auto& [name, value] : plan.values) environment.assign(name, value);
  return environment;
}

os::Environment with_actions(os::Environment environment, const std::vector<Action>& actions) {
  for (const auto& action : actions)
    environment.assign(action.arguments[0],
                       value_after(action, environment.get(action.arguments[0])));
  return environment;
}

}  // namespace cudamedic::commands
