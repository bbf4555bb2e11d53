#include "diagnose/report.hpp"

namespace cudamedic::diagnose {

void Report::add(Subject subject, Severity severity, Sentence message, Sentences evidence,
                 Remedy remedy, const std::string& cause) {
  std::erase_if(evidence, [](const Sentence& line) { return line.empty(); });
  std::erase(remedy.commands, "");
  Finding finding{id_, std::move(subject), severity, std::move(message), std::move(evidence)};
  finding.remedy = std::move(remedy);
  const auto earlier = std::ranges::find(causes_, cause);
  if (cause.empty() || earlier == causes_.end()) {
    findings_.push_back(std::move(finding));
    causes_.push_back(cause);
    return;
  }
  auto& kept = findings_[static_cast<std::size_t>(earlier - causes_.begin())];
  if (severity < kept.severity) kept = std::move(finding);
}

}  // namespace cudamedic::diagnose
