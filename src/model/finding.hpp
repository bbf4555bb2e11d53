#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/action.hpp"
#include "util/text.hpp"

namespace cudamedic {

// An error means that something the user has, or asked for, will fail.
enum class Severity : std::uint8_t { error, warning, note };

constexpr std::string_view severity_name(Severity severity) {
  if (severity == Severity::error) return "error";
  return severity == Severity::warning ? "warning" : "note";
}

struct Fix {
  std::string summary;
  Steps commands;
};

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

struct Finding {
  std::string id;
  Severity severity = Severity::error;
  std::string message;
  Strings evidence;
  Fix fix;
  std::optional<LogBasis> log;
};

// How one finding id is weighed. data/findings.toml describes the fields.
struct FindingTraits {
  enum class Stage : std::uint8_t { installing, building, starting, running };
  enum class Stops : std::uint8_t { nothing, module, cuda, toolkit };
  enum class ApartBy : std::uint8_t { nothing, library, package, fix };

  Stage stage = Stage::running;
  Stops stops = Stops::nothing;
  bool has_subject = false;
  ApartBy apart_by = ApartBy::nothing;

  [[nodiscard]] bool is_about_building() const { return stage == Stage::building; }
  [[nodiscard]] bool stops_module() const { return stops == Stops::module; }
  [[nodiscard]] bool stops_cuda() const { return stops_module() || stops == Stops::cuda; }
  [[nodiscard]] bool hides_toolkit() const { return stops == Stops::toolkit; }
};

// The long description of one finding id.
struct FindingPage {
  std::string id, cause, text;
  Strings symptoms;
  std::string remedy;
  bool needs_log = false;  // A machine's state cannot show it.
  FindingTraits traits;
};

}  // namespace cudamedic
