#pragma once

#include <map>

#include "model/remedy.hpp"
#include "model/sentence.hpp"

namespace cudamedic::inline model {

// An error means that something the user has, or asked for, will fail.
enum class Severity : std::uint8_t { error, warning, note };

constexpr std::string_view severity_name(Severity severity) {
  if (severity == Severity::error) return "error";
  return severity == Severity::warning ? "warning" : "note";
}

enum class Confidence : std::uint8_t { confirmed, likely, possible };

constexpr std::string_view confidence_name(Confidence confidence) {
  if (confidence == Confidence::confirmed) return "confirmed";
  return confidence == Confidence::likely ? "likely" : "possible";
}

using Facts = std::map<std::string, std::string>;

struct LogLine {
  std::uint64_t number = 0;
  std::string text;
  std::string excerpt;  // As little of it as shows what it was recognised by.
};

// What a finding from a log rests on.
struct LogBasis {
  Confidence confidence = Confidence::likely;
  LogLine line;
  std::string signature;
  Facts facts;
  std::string symptom;   // What the line shows, whatever its cause.
  std::string separate;  // The command that decides among possible causes.
};

// What a finding is about.
struct Subject {
  enum class Kind : std::uint8_t {
    machine,
    gpu,
    driver,
    toolkit,
    library,
    package,
    tool,
    variable,
    project
  };

  Kind kind = Kind::machine;
  std::string name;
  std::string component;  // In the catalog; empty when it is none of those.

  bool operator==(const Subject&) const = default;
};

struct Finding {
  std::string id;
  Subject subject;
  Severity severity = Severity::error;
  Sentence message;
  Sentences evidence;
  Remedy remedy;
  std::optional<LogBasis> log;

  // Those of its message and its evidence.
  [[nodiscard]] std::vector<Fact> facts() const;
  // Whether a fact is this name, version or path, or lists it.
  [[nodiscard]] bool mentions(std::string_view value) const;
  [[nodiscard]] bool is_problem() const { return severity != Severity::note; }
  [[nodiscard]] bool is_same_as(const Finding& other) const {
    return id == other.id && subject == other.subject && message == other.message;
  }
};

// How the commands treat one finding id. data/findings.toml describes the fields.
struct FindingTraits {
  enum class Stage : std::uint8_t { installing, building, starting, running };
  enum class Stops : std::uint8_t { nothing, module, cuda, kernels, toolkit, nvcc, build };
  enum class ApartBy : std::uint8_t { nothing, library, package, remedy };
  enum class Repair : std::uint8_t { errors, warnings, when_named };

  std::string layer = "Frameworks";
  Strings explained_by;
  Stage stage = Stage::running;
  Stops stops = Stops::nothing;
  ApartBy apart_by = ApartBy::nothing;
  Repair repair = Repair::errors;
  bool runs_installer = false;
  bool has_subject = false;
  bool hides_gpu = false;
  bool blames_files = false;
  bool shown_by_versions = false;

  [[nodiscard]] bool is_about_building() const { return stage == Stage::building; }
  [[nodiscard]] bool stops_module() const { return stops == Stops::module; }
  [[nodiscard]] bool stops_cuda() const { return stops_module() || stops == Stops::cuda; }
  [[nodiscard]] bool hides_toolkit() const { return stops == Stops::toolkit; }
  [[nodiscard]] bool needs_gpu() const { return stops_cuda() || stops == Stops::kernels; }
};

// The long description of one finding id.
struct FindingPage {
  std::string id, cause, text;
  Strings symptoms;
  std::string remedy;
  bool needs_log = false;  // A machine's state cannot show it.
  FindingTraits traits;
};

// What a log shows of a failure, whether or not its cause is known.
struct LogFailure {
  Strings steps;  // The one that failed, and then those that it was a part of.
  std::string package;
  std::optional<LogLine> first_error;
  Remedy next;  // What would tell more.
};

// The answer to `cudamedic explain`.
struct Explanation {
  std::vector<Finding> findings;
  std::vector<LogLine> unrecognised;  // The first error lines, unless a cause was found.
  std::string elsewhere;              // What shows that the log is not from the surveyed machine.
  std::uint64_t lines = 0;
  Strings matched;            // Every signature that matched, whether or not it counted.
  bool is_truncated = false;  // The log's compressed data ends early.
  LogFailure failure;
  std::vector<LogLine> cured;  // Errors that later lines show to be over.
};

}  // namespace cudamedic::inline model
