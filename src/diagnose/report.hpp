#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/component.hpp"
#include "model/finding.hpp"
#include "model/machine.hpp"

namespace cudamedic {

constexpr Severity error_if(bool will_fail) {
  return will_fail ? Severity::error : Severity::warning;
}

inline FindingSubject about_machine() { return {}; }
inline FindingSubject about_driver() { return {FindingSubject::Kind::driver, "driver", "driver"}; }
inline FindingSubject about_toolkit() { return {FindingSubject::Kind::toolkit, "cuda", "cuda"}; }
inline FindingSubject about_project(const std::string& part) {
  return {FindingSubject::Kind::project, part};
}
inline FindingSubject about_variable(const std::string& name) {
  return {FindingSubject::Kind::variable, name};
}
inline FindingSubject about_tool(const std::string& name) {
  return {FindingSubject::Kind::tool, name};
}
inline FindingSubject about_library(const std::string& name) {
  return {FindingSubject::Kind::library, name, name};
}
inline FindingSubject about(const Gpu& gpu) { return {FindingSubject::Kind::gpu, gpu.name}; }
inline FindingSubject about(const Package& package) {
  return {FindingSubject::Kind::package, package.name, package.framework};
}

// The findings of one rule.
class Report {
 public:
  explicit Report(std::string_view id) : id_(id) {}

  // One cause gives one finding: of several with the same `cause`, the most severe stays.
  void add(FindingSubject subject, Severity severity, Sentence message, Sentences evidence,
           Remedy remedy, const std::string& cause = "");

  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }

 private:
  std::string id_;
  std::vector<Finding> findings_;
  Strings causes_;
};

}  // namespace cudamedic
