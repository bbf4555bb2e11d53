// Which of a log's symptoms are causes, and which only follow from them.

#include <limits>

#include "explain/explain.hpp"

namespace cudamedic::explain {
namespace {

constexpr std::size_t kMostEvidence = 4;
constexpr std::size_t kMostUnrecognised = 5;

// The best-ranked symptom of each line.
std::vector<Symptom> best_readings(const LogReading& reading) {
  const auto is_seen = [&](const std::string& name) { return has(reading.matched, name); };
  const auto order = [](const Symptom& item) {
    return std::tuple(item.rank, item.with.empty(), item.has_reader, item.causes.size());
  };
  std::vector<Symptom> chosen;
  for (const auto& line : reading.lines) {
    const Symptom* best = nullptr;
    for (const auto& symptom : line) {
      const bool applies =
          (symptom.with.empty() || any(symptom.with, is_seen)) && !any(symptom.without, is_seen);
      if (applies && (best == nullptr || order(symptom) < order(*best))) best = &symptom;
    }
    if (best != nullptr) chosen.push_back(*best);
  }
  return chosen;
}

// Two failures may share an id: two missing tools, two stale extensions, cuDNN and TensorRT.
bool are_apart(const Symptom& kept, const Symptom& other, const Catalog& catalog) {
  const auto differ = [](const std::string& left, const std::string& right) {
    return !left.empty() && !right.empty() && left != right;
  };
  const auto product = [](const Symptom& symptom) -> std::string {
    const auto library = symptom.fact("library");
    if (contains(library, "cudnn")) return "cudnn";
    if (contains(library, "nvinfer") || contains(library, "parser")) return "tensorrt";
    return library.empty() ? "" : "cuda";
  };
  using ApartBy = FindingTraits::ApartBy;
  const auto apart_by = catalog.traits(other.causes[0]).apart_by;
  if (apart_by == ApartBy::library)
    return differ(product(kept), product(other)) && !other.signature.starts_with("tf-");
  if (apart_by == ApartBy::package) return differ(kept.fact("package"), other.fact("package"));
  return apart_by == ApartBy::remedy && !other.remedy.commands.empty() &&
         !kept.remedy.commands.empty() && other.remedy.commands != kept.remedy.commands;
}

bool accounts_for(const Symptom& kept, const Symptom& other, const Catalog& catalog) {
  const bool shares_cause =
      any(other.causes, [&](const auto& cause) { return has(kept.causes, cause); });
  if (other.rank == Rank::specific) return shares_cause && !are_apart(kept, other, catalog);
  using Stage = FindingTraits::Stage;
  const auto stage_of = [&](const Symptom& symptom) {
    return catalog.traits(symptom.causes[0]).stage;
  };
  // A generic failure after a specific one in the same stage is its consequence. So is any run-time
  // failure after CUDA failed to start, or after a kernel fault corrupted its context.
  const bool breaks_cuda = stage_of(kept) == Stage::starting || kept.causes[0] == "not-environment";
  const bool could_follow =
      stage_of(kept) == stage_of(other) || (breaks_cuda && stage_of(other) >= Stage::starting);
  return shares_cause ||
         (other.causes.size() > 1 && kept.line.number <= other.line.number && could_follow);
}

// A warning that names one of a later failure's possible causes was its cause.
void promote_warnings(std::vector<Symptom>& symptoms) {
  for (auto& warning : symptoms) {
    const auto is_consequence = [&](const Symptom& later) {
      const bool is_vague = later.rank == Rank::generic || later.rank == Rank::consequence;
      return is_vague && later.line.number > warning.line.number && later.causes.size() > 1 &&
             has(later.causes, warning.causes[0]);
    };
    if (warning.rank == Rank::warning && warning.causes.size() == 1 &&
        any(symptoms, is_consequence))
      warning.rank = Rank::generic;
  }
}

void add_support(Symptom& kept, const Symptom& other) {
  const bool says_more = other.causes == kept.causes && other.message != kept.message &&
                         !contains(kept.line.text, other.line.text);
  if (says_more && kept.evidence.size() + kept.support.size() < kMostEvidence)
    kept.support.push_back(other.line);
  if (other.causes == kept.causes) kept.facts.insert(other.facts.begin(), other.facts.end());
}

std::vector<Symptom> independent_symptoms(std::vector<Symptom> symptoms, const Catalog& catalog) {
  std::ranges::stable_sort(symptoms, {}, [](const Symptom& item) {
    return std::pair(item.rank, item.causes.size() > 1);
  });
  std::vector<Symptom> kept;
  for (auto& symptom : symptoms) {
    if (auto* root = first_where(
            kept, [&](const Symptom& item) { return accounts_for(item, symptom, catalog); })) {
      add_support(*root, symptom);
    } else {
      kept.push_back(std::move(symptom));
    }
  }
  std::ranges::stable_sort(
      kept, {}, [](const Symptom& item) { return std::pair(item.rank, item.line.number); });
  return kept;
}

}  // namespace

LogVerdict rank_symptoms(const LogReading& reading, const Catalog& catalog) {
  auto readings = best_readings(reading);
  promote_warnings(readings);
  const auto of_ranks = [&](Rank first, Rank last) {
    std::vector<Symptom> found;
    std::ranges::copy_if(readings, std::back_inserter(found), [&](const Symptom& item) {
      return item.rank >= first && item.rank <= last && !item.causes.empty();
    });
    return independent_symptoms(std::move(found), catalog);
  };
  LogVerdict verdict{.symptoms = of_ranks(Rank::specific, Rank::generic),
                     .line_count = reading.line_count,
                     .matched = reading.matched};
  for (const auto& line : reading.lines) {
    std::ranges::copy_if(line, std::back_inserter(verdict.marks), [](const Symptom& item) {
      return item.facts.contains("driver") || item.facts.contains("site") ||
             item.facts.contains("toolkit");
    });
  }
  const auto is_fatal = [](const Symptom& item) { return !contains(item.line.text, "Warning: "); };
  if (any(verdict.symptoms, is_fatal)) {
    // ldconfig only ever warns, so its complaint is a failure of its own.
    for (const auto& warning : of_ranks(Rank::warning, Rank::warning)) {
      if (warning.causes[0] == "library-not-symlink") verdict.symptoms.push_back(warning);
    }
    return verdict;
  }
  // A consequence is a last resort, and an unknown error before it may well be the cause.
  auto end = std::numeric_limits<std::uint64_t>::max();
  const auto consequences = of_ranks(Rank::consequence, Rank::consequence);
  if (verdict.symptoms.empty() && !consequences.empty()) {
    verdict.symptoms = {consequences[0]};
    end = verdict.symptoms[0].line.number;
  }
  if (verdict.symptoms.empty()) verdict.symptoms = of_ranks(Rank::warning, Rank::warning);
  if (verdict.symptoms.empty()) verdict.symptoms = of_ranks(Rank::harmless, Rank::harmless);
  for (const auto& symptom : readings) {
    const bool is_error_line = symptom.rank == Rank::unknown || symptom.rank == Rank::consequence;
    if (is_error_line && symptom.line.number < end &&
        verdict.unrecognised.size() < kMostUnrecognised)
      verdict.unrecognised.push_back(symptom.line);
  }
  return verdict;
}

bool may_be_about_building(const Symptom& symptom, const Catalog& catalog) {
  return any(symptom.causes,
             [&](const std::string& id) { return catalog.traits(id).is_about_building(); });
}

}  // namespace cudamedic::explain
