#include "commands/surveyor.hpp"

#include <fmt/format.h>

#include "catalog/goals.hpp"
#include "catalog/library_names.hpp"
#include "journal/journal.hpp"
#include "os/identity.hpp"
#include "os/image_tree.hpp"
#include "probe/source_folder.hpp"
#include "project/project_file.hpp"
#include "redact/credentials.hpp"
#include "store/store_folder.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {

Result<Surveyor> Surveyor::open(const MachineOptions& options, const Host& host) {
  auto tree = options.root.empty() ? live_tree() : rooted_tree(options.root);
  if (!tree) return fail(fmt::format("--root {}: {}", options.root, tree.error().message));
  Surveyor surveyor(options, host,
                    Reader(std::move(*tree), options.root.empty() ? current_folder() : "/"));
  if (!options.snapshot.empty()) {
    auto snapshot = TRY(load_snapshot(options.snapshot));
    surveyor.snapshot_ = std::move(snapshot);
  } else if (!options.image.empty()) {
    const auto scratch = host.environment.get("TMPDIR");
    // /tmp is often in memory.
    auto image = TRY(open_image(options.image, scratch.empty() ? "/var/tmp" : scratch,
                                processor_architecture()));
    surveyor.reader_ = Reader(std::move(image.tree), join_path("/", image.manifest.folder));
    surveyor.image_ = image_subject(surveyor.reader_, image.manifest, options.image);
  }
  return surveyor;
}

Result<Machine> Surveyor::survey(const SurveyOptions& questions) {
  return survey_with(host_->environment, questions);
}

Result<Machine> Surveyor::survey_with(const Environment& shell, const SurveyOptions& questions) {
  if (snapshot_) return replay(snapshot_->machine, questions.named_files);
  auto context = named_context(shell);
  return context ? survey_context(std::move(*context), questions) : fail(context.error());
}

Result<Machine> Surveyor::survey_context(Subject subject, SurveyOptions questions) {
  const auto assumed = TRY(read_assumptions(options_->assume));
  std::optional<Reader> own;
  auto& reader = reader_for(subject, own);
  questions.assumed = assumed;
  if (questions.python.empty()) questions.python = subject.python;
  if (const auto found = reader.resolve(questions.python);
      own && !found && found.error().kind == Error::Kind::denied)
    return fail({Error::Kind::refused,
                 fmt::format("{} may not enter it, and so cannot start {}", subject.context.user,
                             questions.python),
                 found.error().path});
  if (!options_->goal.empty() && reader.is_folder(options_->goal))
    questions.source_folder = reader.tidy(options_->goal);
  // The store belongs to the live machine, so it does not count under --root.
  if (reader.is_live())
    questions.store =
        read_store(store_path(options_->prefix, host_->environment), subject.unchecked);
  if (subject.context.is_shell() && reader_.is_live()) {
    questions.add_project = [&](Machine& machine) {
      const auto& [found, skipped] = project(machine.platform);
      append(machine.unchecked, skipped);
      if (found) machine.project = *found;
      if (!found) machine.unchecked.push_back({std::string(kProjectFile), found.error().message});
    };
  }
  remember_credentials(subject.environment.variables);
  auto machine = survey_machine(reader, subject.environment, catalog(), questions);
  if (!machine) return machine;
  subject.context.node_architecture = machine->context.node_architecture;
  machine->context = subject.context;
  append(machine->unchecked, subject.unchecked);
  if (subject.context.is_shell())
    machine->interrupted_repair = Journal(host_->environment, root()).interrupted();
  return machine;
}

Result<Machine> Surveyor::replay(Machine machine, const Strings& named_files) const {
  const auto assumed = TRY(read_assumptions(options_->assume));
  apply_assumptions(machine, assumed);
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

void Surveyor::refresh() {
  auto tree = options_->root.empty() ? live_tree() : rooted_tree(options_->root);
  if (tree && !image_) reader_ = Reader(std::move(*tree), reader_.absolute(""));
  project_.reset();
}

Subject Surveyor::shell_context(const Environment& shell) const {
  Subject subject{.environment = shell, .python = options_->python};
  if (!reader_.is_live()) return subject;
  subject.context.user = shell.is_superuser ? "root" : shell.get("USER");
  if (shell.is_superuser && shell.has("SUDO_USER"))
    subject.context = {.kind = "sudo", .name = shell.get("SUDO_USER"), .user = "root"};
  return subject;
}

Result<Subject> Surveyor::named_context(const Environment& shell) {
  const auto& options = *options_;
  Result<Subject> subject = image_.value_or(shell_context(shell));
  if (options.pid != 0) subject = process_subject(reader_, options.pid, catalog());
  if (!options.kernel.empty()) subject = kernel_subject(reader_, shell, options.kernel);
  if (!options.unit.empty()) subject = unit_subject(reader_, shell, options.unit);
  if (subject && !options.python.empty()) subject->python = options.python;
  if (subject && subject->context.user.empty() && options.pid == 0)
    subject->context.user = shell_context(shell).context.user;
  return subject;
}

Reader& Surveyor::reader_for(const Subject& subject, std::optional<Reader>& own) {
  if (subject.context.is_shell() || image_) return reader_;
  return own.emplace(viewed_tree(root(), subject.viewpoint), subject.folder);
}

Result<Goal> Surveyor::goal(const Platform& platform, const std::string& usual) {
  const auto& name = options_->goal.empty() ? usual : options_->goal;
  if (name.empty()) return Goal();
  if (auto goal = named_goal(catalog(), name, platform)) return std::move(*goal);
  if (reader_.is_folder(name) && snapshot_)
    return fail("--for " + name +
                ": a snapshot cannot answer for a folder; name a goal such as build");
  if (reader_.is_folder(name)) return goal_of_folder(reader_, catalog(), name);
  Strings names;
  for (const auto& entry : catalog().goals().goals) names.push_back(entry.goal.name);
  const auto meant = nearest(lower_case(name), names);
  return fail(fmt::format("--for {}: not a folder, nor one of {}{}", name, join(names, ", "),
                          meant.empty() ? "" : "; did you mean " + meant + "?"));
}

const ProjectSearch& Surveyor::project(const Platform& platform) {
  if (!project_) project_ = find_project(platform, catalog());
  return *project_;
}

Environment with_plan(Environment environment, const EnvironmentPlan& plan) {
  for (const auto& [name, value] : plan.values) environment.assign(name, value);
  return environment;
}

}  // namespace cudamedic
