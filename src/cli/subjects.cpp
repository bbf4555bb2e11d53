#include "cli/subjects.hpp"

#include <fmt/format.h>

#include "catalog/project_file.hpp"
#include "cli/project.hpp"
#include "cli/replay.hpp"
#include "journal/journal.hpp"
#include "os/identity.hpp"
#include "os/image_tree.hpp"
#include "redact/credentials.hpp"
#include "store/store_folder.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

void add_project(const Catalog& catalog, Machine& machine) {
  const auto project = find_project(machine.platform, catalog, machine.unchecked);
  if (project) machine.project = *project;
  if (!project) machine.unchecked.push_back({std::string(kProjectFile), project.error().message});
}

}  // namespace

Result<void> choose_subject(Invocation& invocation) {
  const auto& options = invocation.options;
  if (!options.from.empty())
    return load_snapshot(options.from).map([&](Snapshot snapshot) {
      invocation.snapshot = std::move(snapshot);
    });
  if (options.image.empty()) return {};
  const auto scratch = invocation.environment.get("TMPDIR");
  // /tmp is often in memory.
  return open_image(options.image, scratch.empty() ? "/var/tmp" : scratch, processor_architecture())
      .map([&](Image image) {
        invocation.reader = Reader(std::move(image.tree), join_path("/", image.manifest.folder));
        invocation.image = image_subject(invocation.reader, image.manifest, options.image);
      });
}

Subject shell_subject(Invocation& invocation) {
  const auto& environment = invocation.environment;
  Subject subject{.environment = environment, .python = invocation.options.python};
  if (!invocation.reader.is_live()) return subject;
  subject.context.user = environment.is_superuser ? "root" : environment.get("USER");
  if (environment.is_superuser && environment.has("SUDO_USER"))
    subject.context = {.kind = "sudo", .name = environment.get("SUDO_USER"), .user = "root"};
  return subject;
}

Result<Subject> named_subject(Invocation& invocation) {
  const auto& options = invocation.options;
  Result<Subject> subject = invocation.image.value_or(shell_subject(invocation));
  if (options.pid != 0)
    subject = process_subject(invocation.reader, options.pid, invocation.catalog);
  if (!options.kernel.empty())
    subject = kernel_subject(invocation.reader, invocation.environment, options.kernel);
  if (!options.unit.empty())
    subject = unit_subject(invocation.reader, invocation.environment, options.unit);
  if (subject && !options.python.empty()) subject->python = options.python;
  if (subject && subject->context.user.empty() && options.pid == 0)
    subject->context.user = shell_subject(invocation).context.user;
  return subject;
}

Reader& reader_of(Invocation& invocation, const Subject& subject, std::optional<Reader>& own) {
  if (subject.context.is_shell() || invocation.image) return invocation.reader;
  return own.emplace(viewed_tree(invocation.root(), subject.viewpoint), subject.folder);
}

Result<Machine> survey_subject(Invocation& invocation, Subject subject, SurveyOptions questions) {
  const auto& options = invocation.options;
  const auto assumed = read_assumptions(options);
  if (!assumed) return fail(assumed.error());
  std::optional<Reader> own;
  auto& reader = reader_of(invocation, subject, own);
  questions.assumed = *assumed;
  questions.python = subject.python;
  if (const auto found = reader.resolve(subject.python);
      own && !found && found.error().kind == Error::Kind::denied)
    return fail({Error::Kind::refused,
                 fmt::format("{} may not enter it, and so cannot start {}", subject.context.user,
                             subject.python),
                 found.error().path});
  if (!options.goal.empty() && reader.is_folder(options.goal))
    questions.source_folder = reader.tidy(options.goal);
  // The store is this machine's, so it says nothing of a --root.
  if (reader.is_live()) questions.store = read_store(invocation.store_path(), subject.unchecked);
  if (subject.context.is_shell() && invocation.reader.is_live())
    questions.add_project = [&](Machine& machine) { add_project(invocation.catalog, machine); };
  remember_credentials(subject.environment.variables);
  auto machine = survey_machine(reader, subject.environment, invocation.catalog, questions);
  if (!machine) return machine;
  subject.context.node_architecture = machine->context.node_architecture;
  machine->context = subject.context;
  append(machine->unchecked, subject.unchecked);
  if (subject.context.is_shell())
    machine->interrupted_repair = Journal(invocation.environment, invocation.root()).interrupted();
  return machine;
}

Result<Machine> Invocation::survey(SurveyOptions questions) {
  if (snapshot) return replay(*this, snapshot->machine, questions.named_files);
  return named_subject(*this).and_then(
      [&](const Subject& subject) { return survey_subject(*this, subject, std::move(questions)); });
}

}  // namespace cudamedic
