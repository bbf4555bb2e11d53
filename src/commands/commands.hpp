#pragma once

// The workflow behind each command, with its options. A workflow sends all of its output to its
// Reporter. An Error from it means bad usage or unreadable input, unless its kind is `denied`,
// `unavailable` or `refused`.

#include "commands/surveyor.hpp"
#include "project/request.hpp"

namespace cudamedic::commands {

enum class Exit : std::uint8_t { done = 0, found_error = 1, bad_input = 2, unfinished = 3 };

inline Exit exit_for(bool has_failed) { return has_failed ? Exit::found_error : Exit::done; }

// Whether there is an error among the findings, or with `is_strict` a warning.
inline bool fails_on(const std::vector<Finding>& findings, bool is_strict) {
  const auto least = is_strict ? Severity::warning : Severity::error;
  return any(findings, [&](const Finding& finding) { return finding.severity <= least; });
}

// For `map_error`: appends `text` to the error's message.
inline auto with_suffix(const std::string& text) {
  return [text](Error error) {
    error.message += text;
    return error;
  };
}

// The options that several commands share. A command reads only those that apply to it.
struct CommonOptions {
  MachineOptions machine;
  bool is_strict = false;
};
Result<Exit> run_doctor(const CommonOptions& options, const Host& host, Reporter& reporter);
// Without a command: `doctor`, and what to do in the working folder.
Result<Exit> run_bare(const CommonOptions& options, const Host& host, Reporter& reporter);
Result<Exit> run_list(const CommonOptions& options, const Host& host, Reporter& reporter);

// Serves until its input ends. Its output is the protocol's, and does not go through a Reporter.
Result<Exit> run_mcp(const std::string& version, const Host& host);

struct TraceOptions : CommonOptions {
  std::string target;
};
Result<Exit> run_trace(const TraceOptions& options, const Host& host, Reporter& reporter);

struct ExplainOptions : CommonOptions {
  std::string log;  // Empty or "-" for standard input.
  bool ignores_machine = false;
  std::string id;  // Of a finding to describe, in place of reading a log.
  bool describes_all = false;
};
Result<Exit> run_explain(const ExplainOptions& options, const Host& host, Reporter& reporter);

struct EnvOptions : CommonOptions {
  std::string cuda;
  std::string shell;
};
Result<Exit> run_env(const EnvOptions& options, const Host& host, Reporter& reporter);

struct RunCommandOptions : CommonOptions {
  std::string cuda;
  Strings command;
  bool watches_memory = false;
  bool tunes_allocator = false;
  bool asks_why = false;
};
// The returned Exit is the command's own status.
Result<Exit> run_command(const RunCommandOptions& options, const Host& host, Reporter& reporter);

struct FixOptions : CommonOptions {
  Consent consent;
  Strings ids;
};
Result<Exit> run_fix(const FixOptions& options, const Host& host, Reporter& reporter);

struct ApplyOptions : CommonOptions {
  Consent consent;
  Strings action_words;
};
Result<Exit> run_apply(const ApplyOptions& options, const Host& host, Reporter& reporter);

struct UndoOptions : CommonOptions {
  Consent consent;
  SourceOptions sources;  // For parts that `remove` deleted.
  Strings archives;       // The same, for parts that came from --file.
  bool lists_history = false;
  bool forgets = false;
};
Result<Exit> run_undo(const UndoOptions& options, const Host& host, Reporter& reporter);

struct PlanOptions : CommonOptions {
  project::RequestOptions request;
};
Result<Exit> run_plan(const PlanOptions& options, const Host& host, Reporter& reporter);

struct InstallOptions : PlanOptions {
  Consent consent;
  SourceOptions sources;
  Strings extras;
  bool only_downloads = false;
  bool skips_cache = false;
  bool skips_checks = false;
};
Result<Exit> run_install(const InstallOptions& options, const Host& host, Reporter& reporter);

struct StoreOptions : CommonOptions {
  Consent consent;
  Strings specs;  // `clean` takes none.
};
Result<Exit> run_use(const StoreOptions& options, const Host& host, Reporter& reporter);
Result<Exit> run_remove(const StoreOptions& options, const Host& host, Reporter& reporter);
Result<Exit> run_clean(const StoreOptions& options, const Host& host, Reporter& reporter);

struct BuildOptions : CommonOptions {
  Consent consent;
  Strings packages;
  std::string cuda;
  std::string wheel_folder;
  std::string patch_file;
  Strings tool_options;  // For setup.py, cmake or luarocks.
  Strings find_links;
  int jobs = 0;
  bool is_in_place = false;
  bool is_from_source = false;
  bool skips_cache = false;
  bool is_forced = false;
  bool only_downloads = false;
  bool is_offline = false;
};
Result<Exit> run_build(const BuildOptions& options, const Host& host, Reporter& reporter);

struct SetupOptions : CommonOptions {
  Consent consent;
  std::string folder;
  std::string environment;
  Strings sources;
  SourceOptions downloads;
  Strings extras;
  Strings without;
  bool saves_lock = false;
  bool only_downloads = false;
  bool prints_dockerfile = false;
};

Result<Exit> run_setup(const SetupOptions& options, const Host& host, Reporter& reporter);

struct VerificationOptions : CommonOptions {
  std::string cuda;
  bool skips_gpu = false;
  Strings only;
  int timeout = 0;
  std::string keep_folder;
};
Result<Exit> run_verify(const VerificationOptions& options, const Host& host, Reporter& reporter);

struct SnapshotOptions : CommonOptions {
  bool anonymizes = false;
  bool prints_schema = false;
};
Result<Exit> run_snapshot(const SnapshotOptions& options, const Host& host, Reporter& reporter);

struct DiffOptions : CommonOptions {
  Strings snapshots;
};
Result<Exit> run_diff(const DiffOptions& options, const Host& host, Reporter& reporter);
// Whether `diff` takes this argument for the live machine, and not for a snapshot's file.
bool names_live_machine(const std::string& argument);

struct ReportOptions : CommonOptions {
  std::string log;
};
Result<Exit> run_report(const ReportOptions& options, const Host& host, Reporter& reporter);

struct FleetOptions : CommonOptions {
  Strings snapshots;
  bool uses_slurm = false;
  std::string hosts;
  std::string remote_program;
  Strings launcher_options;  // For srun or clush.
  int timeout = 30;
};
Result<Exit> run_fleet(const FleetOptions& options, const Host& host, Reporter& reporter);

}  // namespace cudamedic::commands
