#include <gmock/gmock.h>

#include "explain/explain.hpp"
#include "machines.hpp"

namespace cudamedic {
namespace {

// The signatures that are kept as causes, of a log with one symptom on each line.
Strings kept_of(std::vector<explain::Symptom> symptoms) {
  explain::LogReading reading;
  for (auto& symptom : symptoms) {
    symptom.line.number = ++reading.line_count;
    reading.matched.push_back(symptom.signature);
    reading.lines.push_back({symptom});
  }
  Strings kept;
  for (const auto& symptom : explain::rank_symptoms(reading, test_catalog()).symptoms)
    kept.push_back(symptom.signature);
  return kept;
}

explain::Symptom seen(const char* name, Rank rank, Strings causes, Facts facts = {}) {
  return {.signature = name, .rank = rank, .facts = std::move(facts), .causes = std::move(causes)};
}

TEST(SymptomRanking, AClearCauseAccountsForAVagueFailureAfterIt) {
  EXPECT_THAT(kept_of({seen("old-driver", Rank::specific, {"driver-too-old"}),
                       seen("no-device", Rank::generic, {"gpu-not-visible", "driver-missing"})}),
              testing::ElementsAre("old-driver"));
}

TEST(SymptomRanking, TwoMissingLibrariesAreTwoFailures) {
  const auto missing = [](const char* library) {
    return seen(library, Rank::specific, {"library-not-found"}, {{"library", library}});
  };
  EXPECT_THAT(
      kept_of({missing("libcudnn.so.8"), missing("libcudnn_ops.so.8"), missing("libnvinfer.so.8")}),
      testing::ElementsAre("libcudnn.so.8", "libnvinfer.so.8"));
}

TEST(SymptomRanking, AWarningCountsOnlyWhereNothingFailed) {
  const auto warning = seen("warning", Rank::warning, {"toolkit-framework-mismatch"});
  EXPECT_THAT(kept_of({warning}), testing::ElementsAre("warning"));
  EXPECT_THAT(kept_of({warning, seen("killed", Rank::specific, {"build-out-of-memory"})}),
              testing::ElementsAre("killed"));
}

}  // namespace
}  // namespace cudamedic
