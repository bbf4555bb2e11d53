#include "explain/explain.hpp"

#include <fmt/format.h>

#include "explain/origin.hpp"
#include "explain/weighing.hpp"
#include "util/ranges.hpp"

namespace cudamedic::explain {
namespace {

Severity severity_from_log(const Symptom& symptom, const std::string& cause) {
  if (cause == "not-environment" || symptom.rank == Rank::harmless) return Severity::note;
  return symptom.rank == Rank::warning ? Severity::warning : Severity::error;
}

Sentence quote_line(const LogLine& line) { return {"line {line}: {text}", line.number, line.text}; }

Finding with_basis(Finding finding, const Symptom& symptom, Confidence confidence) {
  Sentences evidence = {quote_line(symptom.line)};
  evidence.insert(evidence.end(), symptom.evidence.begin(), symptom.evidence.end());
  for (const auto& line : symptom.support) evidence.push_back(quote_line(line));
  append(evidence, std::move(finding.evidence));
  finding.evidence = std::move(evidence);
  finding.severity = std::min(finding.severity, severity_from_log(symptom, finding.id));
  finding.log = {.confidence = confidence,
                 .line = symptom.line,
                 .signature = symptom.signature,
                 .facts = symptom.facts,
                 .symptom = symptom.message};
  return finding;
}

Finding candidate(const Symptom& symptom, const std::string& cause, bool is_alone,
                  const Catalog& catalog) {
  const auto* page = catalog.page(cause);
  if (page == nullptr) throw DataError("no finding is called " + cause);
  const bool has_own_remedy = cause == symptom.causes[0] && !symptom.remedy.summary.empty();
  Finding finding{.id = cause,
                  .severity = Severity::note,
                  .message = is_alone && cause == symptom.causes[0] && !symptom.message.empty()
                                 ? symptom.message
                                 : page->cause,
                  .remedy = has_own_remedy ? symptom.remedy : Remedy{single_spaced(page->remedy)}};
  finding =
      with_basis(std::move(finding), symptom, is_alone ? Confidence::likely : Confidence::possible);
  if (is_alone) return finding;
  const std::string doctor =
      may_be_about_building(symptom, catalog) ? "cudamedic doctor --for build" : "cudamedic doctor";
  finding.log->separate = symptom.separate.empty() ? doctor : symptom.separate;
  return finding;
}

std::vector<Finding> candidates(const Symptom& symptom, const Strings& causes,
                                const Catalog& catalog) {
  std::vector<Finding> findings;
  findings.reserve(causes.size());
  for (const auto& cause : causes)
    findings.push_back(candidate(symptom, cause, causes.size() == 1, catalog));
  return findings;
}

std::vector<Finding> weigh(const Symptom& symptom, const diagnose::Case& c) {
  // A torch that is not the installed one can only be the isolated build's own.
  const bool is_isolated = has(symptom.causes, "build-isolation") && c.torch != nullptr &&
                           Version(symptom.fact("torch_cuda")).differs(c.torch->cuda, 2);
  if (is_isolated) return candidates(symptom, {"build-isolation"}, c.catalog);
  auto findings = confirmations(symptom, c);
  for (auto& finding : findings)
    finding = with_basis(std::move(finding), symptom, Confidence::confirmed);
  if (!findings.empty()) return findings;
  auto causes = symptom.causes;
  std::erase_if(causes,
                [&](const auto& cause) { return !counter_evidence(cause, symptom, c).empty(); });
  findings = candidates(symptom, causes.empty() ? Strings{symptom.causes[0]} : causes, c.catalog);
  for (auto& finding : findings) {
    if (causes.empty())
      finding.evidence.push_back(
          {"it has been fixed since, or the log is from another machine: here {counter_evidence}",
           counter_evidence(finding.id, symptom, c)});
    add_machine_hints(finding, symptom, c);
  }
  const auto likely = std::ranges::find(
      findings, Confidence::likely, [](const Finding& finding) { return finding.log->confidence; });
  if (likely != findings.end()) std::rotate(findings.begin(), likely, likely + 1);
  return findings;
}

}  // namespace

void shorten_quotes(Explanation& explanation) {
  for (auto& line : explanation.unrecognised) line.text = line.excerpt;
  for (auto& finding : explanation.findings) {
    auto& line = finding.log->line;
    line.text = line.excerpt;
    finding.evidence.at(0) = quote_line(line);
  }
}

Explanation explain(const LogVerdict& verdict, const Machine* machine, const Goal& goal,
                    const Catalog& catalog) {
  Explanation explanation{.unrecognised = verdict.unrecognised,
                          .lines = verdict.line_count,
                          .matched = verdict.matched,
                          .is_truncated = verdict.is_truncated};
  std::optional<diagnose::Case> here;
  if (machine != nullptr) explanation.elsewhere = sign_of_elsewhere(verdict, *machine);
  if (machine != nullptr && explanation.elsewhere.empty()) here.emplace(*machine, goal, catalog);
  auto& findings = explanation.findings;
  for (const auto& symptom : verdict.symptoms) {
    for (auto& finding :
         here ? weigh(symptom, *here) : candidates(symptom, symptom.causes, catalog)) {
      const auto is_same = [&](const Finding& other) { return other.is_same_as(finding); };
      if (!any(findings, is_same)) findings.push_back(std::move(finding));
    }
  }
  return explanation;
}

}  // namespace cudamedic::explain
