#pragma once

#include "explain/symptom.hpp"

namespace cudamedic::explain {

// What a log shows without looking at a machine.
struct LogVerdict {
  std::vector<Symptom> symptoms;  // Independent of each other, best first.
  std::vector<LogLine> unrecognised;
  std::vector<Symptom> marks;  // The lines that show where the log was made.
  std::uint64_t line_count = 0;
  Strings matched;
  bool is_truncated = false;
};

LogVerdict rank_symptoms(const LogReading& reading, const Catalog& catalog);

// Whether any of its possible causes is about compiling, as opposed to running.
bool may_be_about_building(const Symptom& symptom, const Catalog& catalog);

}  // namespace cudamedic::explain
