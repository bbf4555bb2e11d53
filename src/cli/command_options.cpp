#include "cli/command_options.hpp"

#include "util/ranges.hpp"

namespace cudamedic {
namespace {

void add_text_option(CLI::App& app, const std::string& name, std::string& value,
                     const std::string& form, const std::string& help) {
  // An unset shell variable must not quietly turn --root "$DIR" into the live machine.
  const auto is_given = [](const std::string& text) {
    return text.empty() ? "the value is empty" : std::string();
  };
  app.add_option(name, value, help)->type_name(form)->check(is_given);
}

std::string is_source(const std::string& name) {
  const Strings sources(part_source::kSources.begin(), part_source::kSources.end());
  if (has(sources, name)) return "";
  const auto meant = nearest(name, sources);
  return name + " is not one of " + join(sources, ", ") +
         (meant.empty() ? "" : "; did you mean " + meant + "?");
}

void add_machine_options(CLI::App& app, Options& options) {
  app.add_flag("--json", options.json, "Print one JSON object");
  add_text_option(app, "--python", options.python, "PATH", "An interpreter or its prefix");
  add_text_option(app, "--root", options.root, "DIR", "Treat DIR as /, and run nothing in it");
  add_text_option(app, "--gpu", options.gpu, "sm_NN[,...]", "Assume these GPUs");
  add_text_option(app, "--driver", options.driver, "VERSION", "Assume this driver");
  add_text_option(app, "--target", options.target_snapshot, "SNAPSHOT",
                  "Assume that machine's GPUs and driver");
  add_text_option(app, "--prefix", options.prefix, "DIR", "Use the store in DIR");
  app.add_flag("--strict", options.strict, "Exit 1 on warnings and unchecked items too");
}

// Every command takes these, so that those that refuse them can say why.
void add_subject_options(CLI::App& app, Options& options) {
  add_text_option(app, "--from", options.from, "SNAPSHOT", "Use it in place of this machine");
  add_text_option(app, "--image", options.image, "FILE", "A `docker save` or OCI archive");
  app.add_option("--pid", options.pid, "A running process")
      ->type_name("N")
      ->check(CLI::Range(1, 1 << 22).description(""));
  add_text_option(app, "--kernel", options.kernel, "NAME", "A Jupyter kernel");
  add_text_option(app, "--unit", options.unit, "NAME", "A systemd service");
  for (const auto* name : {"--from", "--image", "--pid", "--kernel", "--unit"})
    app.get_option(name)->group("In place of this shell");
}

void add_consent_options(CLI::App& app, Options& options) {
  app.add_flag("--dry-run", options.dry_run, "Only show the changes");
  app.add_flag("-y,--yes", options.yes, "Make them without asking");
}

void add_environment_options(CLI::App& app, Options& options) {
  add_goal_option(app, options);
  add_text_option(app, "--cuda", options.cuda, "VERSION", "Use this toolkit");
}

void add_output_option(CLI::App& app, Options& options) {
  add_text_option(app, "-o,--output", options.output_file, "FILE", "In place of standard output");
}

void add_page_options(CLI::App& app, Options& options) {
  add_goal_option(app, options);
  app.add_flag("--html", options.html, "One self-contained page")->excludes("--json");
  add_output_option(app, options);
}

}  // namespace

void add_version_flag(CLI::App& app) {
  const auto version = [] {
    return "cudamedic " CUDAMEDIC_VERSION " (tables of " + Catalog().date() + ")";
  };
  app.set_version_flag("--version", version, "Print the version and the tables' date");
}

void add_common_options(CLI::App& app, Options& options) {
  add_machine_options(app, options);
  add_subject_options(app, options);
}

void add_goal_option(CLI::App& app, Options& options) {
  add_text_option(app, "--for", options.goal, "GOAL",
                  "build, minkowskiengine, spconv, cutorch,\nisaac-2020.2, or a source folder");
}

void add_clean_options(CLI::App& app, Options& options) { add_consent_options(app, options); }

void add_plan_options(CLI::App& app, Options& options) {
  app.add_option("spec", options.arguments,
                 "cuda@12.4, cudnn@9, tensorrt, torch@2.4,\nisaac-2020.2, requirements.txt, ...")
      ->type_name("SPEC");
  add_goal_option(app, options);
  app.add_option("-r,--requirements", options.pin_files, "Take pins from a pip or conda file")
      ->type_name("FILE")
      ->allow_extra_args(false);
  app.add_option("--source", options.source, "nvidia, conda-forge or pypi")
      ->type_name("SOURCE")
      ->check(is_source);
  add_text_option(app, "--mirror", options.mirror, "URL", "In place of NVIDIA's compute folder");
  app.add_option("--file", options.files, "A tarball or deb that you downloaded")
      ->type_name("PATH")
      ->allow_extra_args(false);
  add_text_option(app, "--env", options.environment_folder, "DIR",
                  "Also make a Python environment");
  app.add_flag("--runtime-only", options.runtime_only, "No compiler, headers or static libraries");
  app.add_flag("--system", options.system, "Through apt or dnf, for the driver too");
}

void add_install_options(CLI::App& app, Options& options) {
  add_plan_options(app, options);
  add_consent_options(app, options);
  app.add_option("--with", options.extras, "Also profilers, debuggers or samples")
      ->type_name("EXTRA,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_flag("--download-only", options.download_only, "Only fill the cache");
  app.add_flag("--offline", options.offline, "Use only the cache");
  app.add_flag("--no-cache", options.no_cache, "Keep no downloads");
  app.add_flag("--no-verify", options.no_verify, "Skip the checks at the end");
  app.add_flag("--save", options.saves, "Write cudamedic.toml and its lock");
  for (const auto* other : {"--offline", "--no-cache", "--env"})
    app.get_option("--download-only")->excludes(other);
  app.get_option("--offline")->excludes("--no-cache");
  app.get_option("--save")->excludes("--runtime-only");
}

void add_build_options(CLI::App& app, Options& options) {
  app.add_option("package", options.target,
                 "A name on PyPI, an sdist, a git address\nwith @COMMIT, or a folder")
      ->type_name("PACKAGE")
      ->required();
  add_consent_options(app, options);
  add_text_option(app, "--cuda", options.cuda, "VERSION", "Use this toolkit");
  add_text_option(app, "--wheel-dir", options.wheel_folder, "DIR", "Only save the wheel, here");
  app.add_option("-j,--jobs", options.jobs, "Start with this many at once")
      ->type_name("N")
      ->check(CLI::Range(1, 4096).description(""));
  app.add_option("--option", options.build_options, "For its setup.py, cmake or luarocks")
      ->type_name("TEXT")
      ->allow_extra_args(false);
  app.add_flag("--from-source", options.from_source, "Take no published wheel");
  app.add_flag("--force", options.forces, "Build in spite of the first checks");
  app.add_flag("--download-only", options.download_only, "Only fill the cache");
  app.add_flag("--offline", options.offline, "Use only the cache")->excludes("--download-only");
}

void add_verify_options(CLI::App& app, Options& options) {
  add_environment_options(app, options);
  app.add_flag("--no-gpu", options.no_gpu, "Only what needs none, for image builds");
  app.add_option("--only", options.only,
                 "driver, toolkit, cudnn, torch, ..., or\none check, such as cudnn.load")
      ->type_name("LAYER,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--timeout", options.timeout, "For each check")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 86400).description(""));
  add_text_option(app, "--junit", options.junit_file, "FILE", "Also write JUnit XML");
  add_text_option(app, "--keep", options.keep_folder, "DIR",
                  "Leave the programs, as a CMake project");
}

void add_fleet_options(CLI::App& app, Options& options) {
  app.add_option("snapshot", options.arguments, "Snapshots, or folders of them")
      ->type_name("SNAPSHOT");
  add_page_options(app, options);
  app.add_flag("--slurm", options.slurm, "Collect them through srun");
  add_text_option(app, "--hosts", options.hosts, "NODES",
                  "Collect from gpu[001-200] through\nClusterShell, or with --slurm");
  add_text_option(app, "--remote", options.remote_program, "PATH", "cudamedic's path on the nodes");
  app.add_option("--option", options.engine_options, "For srun or clush")
      ->type_name("TEXT")
      ->allow_extra_args(false);
  app.add_option("--timeout", options.timeout, "For each node; 30 by default")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 86400).description(""));
}

void add_trace_options(CLI::App& app, Options& options) {
  app.add_option("target", options.target, "An ELF file or a Python module")
      ->type_name("PATH")
      ->required();
}

void add_explain_options(CLI::App& app, Options& options) {
  add_text_option(app, "log", options.log, "FILE", "A log; standard input if absent or -");
  app.add_flag("--no-host", options.no_host, "Judge by the log alone");
  add_goal_option(app, options);
  add_text_option(app, "--id", options.id, "ID", "Describe this finding");
  app.add_flag("--all", options.all_pages, "Describe every finding, in Markdown");
  app.get_option("log")->excludes("--id")->excludes("--all");
}

void add_env_options(CLI::App& app, Options& options) {
  add_environment_options(app, options);
  add_text_option(app, "--shell,--format", options.shell, "SHELL",
                  "sh, bash, zsh, fish, csh, tcsh,\ndockerfile or lmod");
}

void add_run_options(CLI::App& app, Options& options) {
  add_environment_options(app, options);
  app.add_flag("--watch-memory", options.watches_memory, "Show how its GPU memory grew");
  app.add_flag("--tune-allocator", options.tunes_allocator,
               "Set torch's allocator against\nfragmentation");
  app.add_option("command", options.arguments, "The command, after --")->type_name("COMMAND");
  app.positionals_at_end();
}

void add_fix_options(CLI::App& app, Options& options) {
  app.add_option("id", options.arguments, "Finding ids")->type_name("ID");
  add_goal_option(app, options);
  add_consent_options(app, options);
}

void add_undo_options(CLI::App& app, Options& options) {
  app.add_flag("--list", options.lists_history, "Show the history");
  app.add_flag("--forget", options.forgets, "Leave its changes, and close its entry");
  add_text_option(app, "--mirror", options.mirror, "URL", "Where to get what `remove` deleted");
  app.add_option("--file", options.files, "The same, for what came from a file")->type_name("PATH");
  add_consent_options(app, options);
}

void add_snapshot_options(CLI::App& app, Options& options) {
  app.add_flag("--anonymize", options.anonymizes,
               "Replace user, host and home names\nand GPU UUIDs");
  app.add_flag("--schema", options.prints_schema, "Print the format's JSON Schema");
  add_output_option(app, options);
}

void add_diff_options(CLI::App& app, Options& options) {
  app.add_option("snapshot", options.arguments, "A and B; `live`, or no B, is this machine")
      ->type_name("SNAPSHOT");
  add_goal_option(app, options);
}

void add_report_options(CLI::App& app, Options& options) {
  add_page_options(app, options);
  add_text_option(app, "--log", options.log, "FILE", "Also explain this log");
}

void add_use_options(CLI::App& app, Options& options) {
  app.add_option("spec", options.arguments, "Specs, a stack's name, or `system`")
      ->type_name("STACK");
  add_consent_options(app, options);
}

void add_remove_options(CLI::App& app, Options& options) {
  app.add_option("spec", options.arguments, "Specs, or stacks' names")
      ->type_name("STACK")
      ->required();
  add_consent_options(app, options);
}

void add_apply_options(CLI::App& app, Options& options) {
  app.add_option("action", options.arguments, "As `fix` printed them")
      ->type_name("WORD")
      ->required();
  add_consent_options(app, options);
}

void add_completion_options(CLI::App& app, Options& options) {
  add_text_option(app, "shell", options.shell, "DIALECT", "bash, zsh or fish");
  app.get_option("shell")->required();
}

}  // namespace cudamedic
