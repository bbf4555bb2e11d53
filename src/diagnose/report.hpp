#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/finding.hpp"
#include "util/ranges.hpp"

namespace cudamedic {

constexpr Severity error_if(bool will_fail) {
  return will_fail ? Severity::error : Severity::warning;
}

// The findings of one rule.
class Report {
 public:
  explicit Report(std::string_view id) : id_(id) {}

  // One cause gives one finding: of several with the same `cause`, the gravest stays.
  void add(Severity severity, std::string message, Strings evidence, Fix fix,
           const std::string& cause = "") {
    std::erase(evidence, "");
    std::erase(fix.commands, "");
    Finding finding{id_, severity, std::move(message), std::move(evidence), std::move(fix)};
    const auto earlier = std::ranges::find(causes_, cause);
    if (cause.empty() || earlier == causes_.end()) {
      findings_.push_back(std::move(finding));
      causes_.push_back(cause);
      return;
    }
    auto& kept = findings_[static_cast<std::size_t>(earlier - causes_.begin())];
    if (severity < kept.severity) kept = std::move(finding);
  }

  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }

 private:
  std::string id_;
  std::vector<Finding> findings_;
  Strings causes_;
};

}  // namespace cudamedic
