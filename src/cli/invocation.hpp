#pragma once

#include <optional>
#include <string>

#include "catalog/catalog.hpp"
#include "cli/options.hpp"
#include "model/environment_plan.hpp"
#include "model/machine.hpp"
#include "os/environment.hpp"
#include "os/reader.hpp"
#include "output/terminal.hpp"
#include "probe/subject.hpp"
#include "probe/survey.hpp"

namespace cudamedic {

// What every command works with.
struct Invocation {
  Options options;
  Environment environment;
  Catalog catalog;
  Reader reader;
  Terminal out;
  Terminal side;                     // Standard error.
  std::string verbatim;              // JSON or Markdown, printed as it is.
  std::string failure;               // Why a command that gives its usual output has failed.
  std::optional<Snapshot> snapshot;  // Of --from.
  std::optional<Subject> image;      // Of --image, whose files `reader` then reads.

  // The machine that the options name.
  Result<Machine> survey(SurveyOptions questions = {});
  // Takes on the plan's variables.
  void take_on(const EnvironmentPlan& plan);
  // The same, and surveys again.
  Result<Machine> enter(const EnvironmentPlan& plan);
  // Writes a file that the user has named; - is standard output.
  Result<void> deliver(const std::string& path, const std::string& text);
  // The store's folder: --prefix, or the user's own.
  [[nodiscard]] std::string store_path() const;
  // With --json, what is meant for a person goes to standard error.
  Terminal& display() { return options.json ? side : out; }
  // Whether this run could be given leave to change something.
  [[nodiscard]] bool may_change() const;
  // Prints what has been written, and asks. Fails where nobody can answer.
  Result<bool> consent();
  // Forgets what has been read, once files have changed.
  void survey_again();
  // Empty for the whole machine.
  [[nodiscard]] std::string root() const { return reader.tree().outside_path(""); }
  // Prints what has been written so far. False when that failed.
  bool flush();
  // What --for names, else `usual`.
  Result<Goal> goal(const Platform& platform, const std::string& usual = "");
  // What --cuda names; unknown without it.
  [[nodiscard]] Result<Version> named_cuda() const;
  // Whether these findings earn exit code 1.
  [[nodiscard]] bool fails_on(const std::vector<Finding>& findings) const;
};

Result<Invocation> open_invocation(const Options& options);

}  // namespace cudamedic
