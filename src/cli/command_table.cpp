#include "cli/command_table.hpp"

#include "cli/option_rules.hpp"

namespace cudamedic::cli {
namespace {

template <typename Options, typename... Rest>
std::shared_ptr<Options> new_options(Result<Exit> (* /*run*/)(const Options&, Rest...)) {
  return std::make_shared<Options>();
}

// Declares a command whose own options `Add` adds to the parser, and whose workflow is `Run`.
template <auto Run, auto Add>
Workflow declare(CLI::App& app, SharedOptions& shared) {
  const auto options = new_options(Run);
  Add(app, *options, shared);
  return [options, &shared](const commands::Host& host, commands::Reporter& reporter) {
    static_cast<commands::CommonOptions&>(*options) =
        static_cast<const commands::CommonOptions&>(shared);
    return Run(*options, host, reporter);
  };
}

template <auto Run, auto Add>
CommandEntry entry_of(std::string name, std::string summary, std::vector<Example> examples) {
  return {std::move(name), std::move(summary), declare<Run, Add>, std::move(examples)};
}

void add_text(CLI::App& app, const std::string& name, std::string& value, const std::string& form,
              const std::string& help) {
  // An unset shell variable must not quietly turn --root "$DIR" into the live machine.
  const auto is_given = [](const std::string& text) {
    return text.empty() ? "the value is empty" : std::string();
  };
  app.add_option(name, value, help)->type_name(form)->check(is_given);
}

// An option that takes one value each time that it is given.
CLI::Option* add_repeated(CLI::App& app, const std::string& name, Strings& values,
                          const std::string& form, const std::string& help) {
  return app.add_option(name, values, help)->type_name(form)->allow_extra_args(false);
}

void add_number(CLI::App& app, const std::string& name, int& value, int most,
                const std::string& form, const std::string& help) {
  app.add_option(name, value, help)->type_name(form)->check(CLI::Range(1, most).description(""));
}

std::string check_source_name(const std::string& name) {
  const Strings sources(part_source::kSources.begin(), part_source::kSources.end());
  if (has(sources, name)) return "";
  const auto meant = nearest(name, sources);
  return name + " is not one of " + join(sources, ", ") +
         (meant.empty() ? "" : "; did you mean " + meant + "?");
}

void add_consent(CLI::App& app, commands::Consent& consent) {
  app.add_flag("--dry-run", consent.is_dry_run, "Only show the changes");
  app.add_flag("-y,--yes", consent.is_given, "Make them without asking");
}

void add_goal(CLI::App& app, SharedOptions& shared) {
  add_text(app, "--for", shared.machine.goal, "GOAL",
           "build, minkowskiengine, spconv, cutorch,\nisaac-2020.2, or a source folder");
}

void add_annotations(CLI::App& app, SharedOptions& shared) {
  app.add_flag("--annotations", shared.output.is_annotations, "Print GitHub Actions annotations");
}

void add_cuda(CLI::App& app, std::string& cuda) {
  add_text(app, "--cuda", cuda, "VERSION", "Use this toolkit");
}

void add_output_file(CLI::App& app, SharedOptions& shared) {
  add_text(app, "-o,--output", shared.output.file, "FILE", "Write here instead of standard output");
}

void add_page_options(CLI::App& app, SharedOptions& shared) {
  add_goal(app, shared);
  app.add_flag("--html", shared.output.is_html, "One self-contained page")->excludes("--json");
  add_output_file(app, shared);
}

void add_request(CLI::App& app, project::RequestOptions& request, SharedOptions& shared) {
  app.add_option("spec", request.specs,
                 "cuda@12.4, cudnn@9, tensorrt, torch@2.4,\nisaac-2020.2, requirements.txt, ...")
      ->type_name("SPEC");
  add_goal(app, shared);
  add_repeated(app, "-r,--requirements", request.pin_files, "FILE",
               "Take pins from a pip or conda file");
  app.add_option("--source", request.source, "nvidia, conda-forge or pypi")
      ->type_name("SOURCE")
      ->check(check_source_name);
  add_repeated(app, "--file", request.archives, "PATH", "A tarball or deb that you downloaded");
  add_text(app, "--env", request.python_folder, "DIR", "Also make a Python environment");
  app.add_flag("--runtime-only", request.is_runtime_only,
               "No compiler, headers or static libraries");
  app.add_flag("--system", request.is_for_system, "Through apt or dnf, for the driver too");
}

void add_shared_options(CLI::App& app, SharedOptions& shared) {
  auto& machine = shared.machine;
  app.add_flag("--json", shared.output.is_json, "Print one JSON object");
  app.add_flag("--verbose", shared.output.is_verbose, "Show the details too");
  add_text(app, "--python", machine.python, "PATH", "An interpreter or its prefix");
  add_text(app, "--root", machine.root, "DIR", "Treat DIR as /, and run nothing in it");
  add_text(app, "--gpu", machine.assume.gpu, "sm_NN[,...]", "Assume these GPUs");
  add_text(app, "--driver", machine.assume.driver, "VERSION", "Assume this driver");
  add_text(app, "--target", machine.assume.target, "SNAPSHOT",
           "Assume that machine's GPUs and driver");
  add_text(app, "--prefix", machine.prefix, "DIR", "Use the store in DIR");
  app.add_flag("--strict", shared.is_strict, "Exit 1 on warnings and unchecked items too");
  add_text(app, "--from", machine.snapshot, "FILE", "Take the machine from a snapshot or a log");
  add_text(app, "--image", machine.image, "FILE", "A `docker save` or OCI archive");
  add_number(app, "--pid", machine.pid, 1 << 22, "N", "A running process");
  add_text(app, "--kernel", machine.kernel, "NAME", "A Jupyter kernel");
  add_text(app, "--unit", machine.unit, "NAME", "A systemd service");
  for (const auto* name : {"--from", "--image", "--pid", "--kernel", "--unit"})
    app.get_option(name)->group("In place of this shell");
}

// Without a command, a word is a mistyped command, and not a program.
void bare_options(CLI::App& app, commands::CommonOptions& /*options*/, SharedOptions& shared) {
  add_goal(app, shared);
}

void doctor_options(CLI::App& app, commands::CommonOptions& /*options*/, SharedOptions& shared) {
  add_text(app, "program", shared.machine.program, "PROGRAM",
           "An executable, a module or a script:\ncan it use the GPU?");
  add_goal(app, shared);
  add_annotations(app, shared);
}

void list_options(CLI::App& /*app*/, commands::CommonOptions& /*options*/,
                  SharedOptions& /*shared*/) {}

void trace_options(CLI::App& app, commands::TraceOptions& options, SharedOptions& /*shared*/) {
  app.add_option("target", options.target, "An ELF file or a Python module")
      ->type_name("PATH")
      ->required();
}

void explain_options(CLI::App& app, commands::ExplainOptions& options, SharedOptions& shared) {
  add_text(app, "log", options.log, "FILE", "A log; standard input if absent or -");
  app.add_flag("--no-host", options.ignores_machine, "Judge by the log alone");
  add_goal(app, shared);
  add_text(app, "--id", options.id, "ID", "Describe this finding");
  app.add_flag("--all", options.describes_all, "Describe every finding, in Markdown");
  add_annotations(app, shared);
  app.get_option("log")->excludes("--id")->excludes("--all");
}

void env_options(CLI::App& app, commands::EnvOptions& options, SharedOptions& shared) {
  add_goal(app, shared);
  add_cuda(app, options.cuda);
  add_text(app, "--shell,--format", options.shell, "SHELL",
           "sh, bash, zsh, fish, csh, tcsh,\ndockerfile or lmod");
}

void run_options(CLI::App& app, commands::RunCommandOptions& options, SharedOptions& shared) {
  add_goal(app, shared);
  add_cuda(app, options.cuda);
  app.add_flag("--watch-memory", options.watches_memory, "Show how its GPU memory grew");
  app.add_flag("--tune-allocator", options.tunes_allocator,
               "Set torch's allocator against\nfragmentation");
  auto* why = app.add_flag("--why", options.asks_why,
                           "Change nothing, and say why\nit does not use the GPU");
  for (const auto* other : {"--for", "--cuda", "--watch-memory", "--tune-allocator"})
    why->excludes(other);
  app.add_option("command", options.command, "The command, after --")->type_name("COMMAND");
  app.positionals_at_end();
  app.callback([&options, &shared] { append(options.command, shared.verbatim_words); });
}

void fix_options(CLI::App& app, commands::FixOptions& options, SharedOptions& shared) {
  app.add_option("id", options.ids, "Finding ids")->type_name("ID");
  add_text(app, "--program", shared.machine.program, "PROGRAM", "What `doctor PROGRAM` finds");
  add_goal(app, shared);
  add_consent(app, options.consent);
}

void apply_options(CLI::App& app, commands::ApplyOptions& options, SharedOptions& /*shared*/) {
  app.add_option("action", options.action_words, "As `fix` printed them")
      ->type_name("WORD")
      ->required();
  add_consent(app, options.consent);
}

void undo_options(CLI::App& app, commands::UndoOptions& options, SharedOptions& /*shared*/) {
  app.add_flag("--list", options.lists_history, "Show the history");
  app.add_flag("--forget", options.forgets, "Leave its changes, and close its entry");
  add_text(app, "--mirror", options.sources.mirror, "URL", "Where to get what `remove` deleted");
  app.add_option("--file", options.archives, "The same, for what came from a file")
      ->type_name("PATH");
  add_consent(app, options.consent);
}

void plan_options(CLI::App& app, commands::PlanOptions& options, SharedOptions& shared) {
  add_request(app, options.request, shared);
  // Hidden, and parsed only so that the refusal can say why.
  app.add_option("--mirror")->group("");
}

void install_options(CLI::App& app, commands::InstallOptions& options, SharedOptions& shared) {
  add_request(app, options.request, shared);
  add_text(app, "--mirror", options.sources.mirror, "URL", "In place of NVIDIA's compute folder");
  add_consent(app, options.consent);
  add_repeated(app, "--with", options.extras, "EXTRA,...", "Also profilers, debuggers or samples")
      ->delimiter(',');
  app.add_flag("--download-only", options.only_downloads, "Only fill the cache");
  app.add_flag("--offline", options.sources.is_offline, "Use only the cache");
  app.add_flag("--no-cache", options.skips_cache, "Keep no downloads");
  app.add_flag("--no-verify", options.skips_checks, "Skip the checks at the end");
  app.add_flag("--save", options.request.saves_project, "Write cudamedic.toml and its lock");
  for (const auto* other : {"--offline", "--no-cache", "--env"})
    app.get_option("--download-only")->excludes(other);
  app.get_option("--offline")->excludes("--no-cache");
  app.get_option("--save")->excludes("--runtime-only");
}

void setup_options(CLI::App& app, commands::SetupOptions& options, SharedOptions& /*shared*/) {
  add_text(app, "folder", options.folder, "DIR", "The project; by default the working folder");
  add_text(app, "--env", options.environment, "DIR", "Its environment; DIR/.venv by default");
  add_consent(app, options.consent);
  add_repeated(app, "--source", options.sources, "SOURCE,...",
               "Only these: nvidia, conda-forge, pypi")
      ->delimiter(',')
      ->check(check_source_name);
  add_text(app, "--mirror", options.downloads.mirror, "URL", "In place of NVIDIA's compute folder");
  add_repeated(app, "--extra", options.extras, "NAME,...", "Also these extras of the project")
      ->delimiter(',');
  add_repeated(app, "--without", options.without, "NAME,...", "Not these packages or folders")
      ->delimiter(',');
  app.add_flag("--save", options.saves_lock, "Write cudamedic.lock");
  app.add_flag("--download-only", options.only_downloads, "Only fill the cache");
  app.add_flag("--offline", options.downloads.is_offline, "Use only the cache")
      ->excludes("--download-only");
  app.add_flag("--dockerfile", options.prints_dockerfile, "Print the same set-up as an image");
  for (const auto* other : {"--json", "--env", "--save", "--download-only", "--offline"})
    app.get_option("--dockerfile")->excludes(other);
}

void use_options(CLI::App& app, commands::StoreOptions& options, SharedOptions& /*shared*/) {
  app.add_option("spec", options.specs, "Specs, a stack's name, or `system`")->type_name("STACK");
  add_consent(app, options.consent);
}

void remove_options(CLI::App& app, commands::StoreOptions& options, SharedOptions& /*shared*/) {
  app.add_option("spec", options.specs, "Specs, or stacks' names")->type_name("STACK")->required();
  add_consent(app, options.consent);
}

void clean_options(CLI::App& app, commands::StoreOptions& options, SharedOptions& /*shared*/) {
  add_consent(app, options.consent);
}

void build_options(CLI::App& app, commands::BuildOptions& options, SharedOptions& /*shared*/) {
  app.add_option("package", options.packages,
                 "A name on PyPI, an sdist, a git address\nwith @COMMIT, or a folder")
      ->type_name("PACKAGE")
      ->required();
  add_consent(app, options.consent);
  add_cuda(app, options.cuda);
  add_text(app, "--wheel-dir", options.wheel_folder, "DIR", "Only save the wheel, here");
  app.add_flag("-e,--editable", options.is_in_place,
               "Put the compiled files into the folder,\nand import the package from there")
      ->excludes("--wheel-dir");
  add_text(app, "--patch", options.patch_file, "FILE", "Save the ports as a diff");
  add_number(app, "-j,--jobs", options.jobs, 4096, "N", "Start with this many at once");
  add_repeated(app, "--option", options.tool_options, "TEXT",
               "For its setup.py, cmake or luarocks");
  app.add_flag("--from-source", options.is_from_source, "Do not use a published wheel");
  app.add_flag("--no-cache", options.skips_cache, "Compile everything again");
  add_repeated(app, "--find-links", options.find_links, "PLACE",
               "A page or folder with wheels to try first")
      ->excludes("--from-source");
  app.add_flag("--force", options.is_forced, "Build even if the initial checks fail");
  app.add_flag("--download-only", options.only_downloads, "Only fill the cache");
  app.add_flag("--offline", options.is_offline, "Use only the cache")->excludes("--download-only");
}

void verify_options(CLI::App& app, commands::VerificationOptions& options, SharedOptions& shared) {
  add_goal(app, shared);
  add_cuda(app, options.cuda);
  app.add_flag("--no-gpu", options.skips_gpu, "Only what needs none, for image builds");
  add_repeated(app, "--only", options.only, "LAYER,...",
               "driver, toolkit, cudnn, torch, ..., or\none check, such as cudnn.load")
      ->delimiter(',');
  add_number(app, "--timeout", options.timeout, 86400, "SECONDS", "For each check");
  add_text(app, "--junit", shared.output.junit_file, "FILE", "Also write JUnit XML");
  add_text(app, "--keep", options.keep_folder, "DIR", "Leave the programs, as a CMake project");
}

void snapshot_options(CLI::App& app, commands::SnapshotOptions& options, SharedOptions& shared) {
  app.add_flag("--anonymize", options.anonymizes,
               "Replace user, host and home names\nand GPU UUIDs");
  app.add_flag("--schema", options.prints_schema, "Print the format's JSON Schema");
  add_output_file(app, shared);
}

void diff_options(CLI::App& app, commands::DiffOptions& options, SharedOptions& shared) {
  app.add_option("snapshot", options.snapshots, "A and B; `live`, or no B, is this machine")
      ->type_name("SNAPSHOT");
  add_goal(app, shared);
}

void report_options(CLI::App& app, commands::ReportOptions& options, SharedOptions& shared) {
  add_page_options(app, shared);
  add_text(app, "--log", options.log, "FILE", "Also explain this log");
}

void fleet_options(CLI::App& app, commands::FleetOptions& options, SharedOptions& shared) {
  app.add_option("snapshot", options.snapshots, "Snapshots, or folders of them")
      ->type_name("SNAPSHOT");
  add_page_options(app, shared);
  app.add_flag("--slurm", options.uses_slurm, "Collect them through srun");
  add_text(app, "--hosts", options.hosts, "NODES",
           "Collect from gpu[001-200] through\nClusterShell, or with --slurm");
  add_text(app, "--remote", options.remote_program, "PATH", "cudamedic's path on the nodes");
  add_repeated(app, "--option", options.launcher_options, "TEXT", "For srun or clush");
  add_number(app, "--timeout", options.timeout, 86400, "SECONDS", "For each node; 30 by default");
}

Workflow declare_mcp(CLI::App& /*app*/, SharedOptions& /*shared*/) {
  return [](const commands::Host& host, commands::Reporter& /*reporter*/) {
    return commands::run_mcp(CUDAMEDIC_VERSION, host);
  };
}

}  // namespace

const std::vector<CommandGroup>& command_groups() {
  static const std::vector<CommandGroup> groups = {
      {"Main commands", {"setup", "doctor", "explain", "fix", "verify"}},
      {"Look closer", {"list", "trace"}},
      {"Build and run", {"build", "run", "env"}},
      {"Install CUDA and frameworks", {"plan", "install", "use", "remove", "clean"}},
      {"Manage repairs", {"undo", "apply"}},
      {"Share and compare", {"report", "snapshot", "diff", "fleet"}},
      {"Connect other tools", {"mcp", "completion", "man"}}};
  return groups;
}

void add_version_flag(CLI::App& app) {
  const auto version = [] {
    return "cudamedic " CUDAMEDIC_VERSION " (tables of " + Catalog().date() + ")";
  };
  app.set_version_flag("--version", version, "Print the version and the tables' date");
}

const CommandEntry& program_entry() {
  static const CommandEntry entry{"cudamedic",
                                  "Diagnose, repair and install a Linux machine's NVIDIA stack",
                                  declare<commands::run_bare, bare_options>,
                                  {{"cudamedic", "diagnose, and say what to do next"},
                                   {"cudamedic setup", "make a cloned project run"},
                                   {"cudamedic explain build.log", "the cause of a failure"}}};
  return entry;
}

const std::vector<CommandEntry>& command_entries() {
  static const std::vector<CommandEntry> entries = {
      entry_of<commands::run_setup, setup_options>(
          "setup", "Make a cloned project's environment, and prove it",
          {{"cudamedic setup"},
           {"cudamedic setup --dry-run --gpu sm_120", "what it would choose"},
           {"cudamedic setup --save", "and write a lock"}}),
      entry_of<commands::run_doctor, doctor_options>(
          "doctor", "Find what is wrong with this machine or a program",
          {{"cudamedic doctor --for build", "what compiling an extension needs"},
           {"cudamedic doctor llama-server", "can it use the GPU?"},
           {"cudamedic doctor --kernel python3", "why it fails only in Jupyter"},
           {"cudamedic doctor --image train.tar --target node.json"}}),
      entry_of<commands::run_list, list_options>(
          "list", "Everything installed, and what is active",
          {{"cudamedic list"}, {"cudamedic list --json", "for a script"}}),
      entry_of<commands::run_trace, trace_options>(
          "trace", "What the loader would load, and why",
          {{"cudamedic trace torch", "what `import torch` loads"}}),
      entry_of<commands::run_explain, explain_options>(
          "explain", "The cause behind a log, or a finding's description",
          {{"cudamedic explain build.log"},
           {"cudamedic explain", "paste the log"},
           {"cudamedic explain --id driver-too-old"}}),
      entry_of<commands::run_env, env_options>(
          "env", "Print a coherent environment for the shell",
          {{R"sh(eval "$(cudamedic env)")sh", "in bash or zsh"},
           {"cudamedic env | source", "in fish"},
           {"cudamedic env --shell dockerfile"}}),
      entry_of<commands::run_command, run_options>(
          "run", "Run a command in a fitting environment",
          {{"cudamedic run -- nvcc --version"},
           {"cudamedic run -- pip install --no-build-isolation ."},
           {"cudamedic run --why -- python train.py"},
           {"cudamedic run --watch-memory -- python train.py"}}),
      entry_of<commands::run_fix, fix_options>(
          "fix", "Repair what is broken, or the findings named",
          {{"cudamedic fix", "shows the changes, and asks"},
           {"cudamedic fix --kernel python3", "in a Jupyter kernel's file"}}),
      entry_of<commands::run_undo, undo_options>("undo", "Undo the last change",
                                                 {{"cudamedic undo"}, {"cudamedic undo --list"}}),
      entry_of<commands::run_plan, plan_options>("plan", "Choose versions that fit together",
                                                 {{"cudamedic plan torch@2.4 tensorrt"}}),
      entry_of<commands::run_install, install_options>(
          "install", "Install versions that fit together, without root",
          {{"cudamedic install cuda@12.4 cudnn@9"},
           {"cudamedic install --env .venv python@3.9 torch@1.11"},
           {"cudamedic install --system driver cuda", "through apt or dnf"}}),
      entry_of<commands::run_use, use_options>("use", "Choose the default stack, or list them",
                                               {{"cudamedic use"}, {"cudamedic use cuda@12.4"}}),
      entry_of<commands::run_remove, remove_options>("remove", "Delete parts of the store",
                                                     {{"cudamedic remove cuda@12.4"}}),
      entry_of<commands::run_clean, clean_options>("clean", "Empty the cache of downloads",
                                                   {{"cudamedic clean"}}),
      entry_of<commands::run_build, build_options>(
          "build", "Port, build and install CUDA extensions",
          {{"cudamedic build minkowskiengine"},
           {"cudamedic build ."},
           {"cudamedic build -e . --patch up.diff"},
           {"cudamedic build torch-scatter@2.1 --python ~/venv"}}),
      entry_of<commands::run_verify, verify_options>(
          "verify", "Check each layer with real work",
          {{"cudamedic verify"},
           {"cudamedic verify --no-gpu", "in an image build"},
           {"cudamedic verify --only cudnn,torch --junit results.xml"}}),
      entry_of<commands::run_snapshot, snapshot_options>(
          "snapshot", "Write this machine as JSON, to share or replay",
          {{"cudamedic snapshot > node.json"}}),
      entry_of<commands::run_diff, diff_options>("diff", "What differs between two machines",
                                                 {{"cudamedic diff good.json bad.json"}}),
      entry_of<commands::run_report, report_options>(
          "report", "Write an anonymized bug report",
          {{"cudamedic report --log build.log > report.md"},
           {"cudamedic report --html -o report.html"}}),
      entry_of<commands::run_fleet, fleet_options>(
          "fleet", "Group a cluster's nodes by their stacks",
          {{"cudamedic fleet snapshots/"},
           {"cudamedic fleet --slurm --option=--partition=gpu"},
           {"cudamedic fleet --hosts 'gpu[001-200]' --html -o fleet.html"}}),
      entry_of<commands::run_apply, apply_options>("apply",
                                                   "Make the changes that `fix` left to root", {}),
      {"mcp",
       "Serve the reading commands to a coding agent",
       declare_mcp,
       {{"cudamedic mcp"}},
       false},
      {"completion",
       "Print a shell's completions",
       declare_completion,
       {{"cudamedic completion bash > cudamedic.bash"}},
       false},
      {"man", "Print the man page", declare_man, {{"cudamedic man > cudamedic.1"}}, false},
  };
  return entries;
}

Workflow declare_command(const CommandEntry& entry, CLI::App& app, SharedOptions& shared) {
  if (entry.looks_at_machine) add_shared_options(app, shared);
  auto workflow = entry.declare(app, shared);
  // A shared option that the command does not take is hidden from its help. It is still parsed, so
  // that the refusal can say why.
  for (const auto& name : &entry == &program_entry() ? Strings() : shared_options()) {
    auto* option = app.get_option_no_throw(name);
    if (option != nullptr && !takes_option(entry.name, name)) option->group("");
  }
  return workflow;
}

}  // namespace cudamedic::cli
