#include "explain/subject.hpp"

#include <fmt/format.h>

#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

std::string plain_name(const std::string& text) { return replace_all(lower_case(text), "-", "_"); }

Strings subjects_of(const Case& c) {
  Strings names;
  for (const auto& package : c.machine.packages) names.push_back(package.name);
  for (const auto& framework : c.catalog.frameworks().frameworks) names.push_back(framework.name);
  for (const auto& tool : c.catalog.goals().tools) names.emplace_back(before(tool.name, "-"));
  for (const auto& family : c.catalog.libraries().families) names.push_back(family.name);
  for (auto& name : names) name = plain_name(name);
  return names;
}

bool names_same_package(const Finding& finding, const Symptom& symptom, const Case& c) {
  const auto said = plain_name(finding.id == "build-dependency-missing"
                                   ? symptom.message
                                   : symptom.line.text + " " + symptom.signature);
  const auto message = plain_name(finding.message);
  const auto subjects = subjects_of(c);
  const auto subject = std::ranges::min(
      subjects, {}, [&](const auto& name) { return std::pair(message.find(name), name.size()); });
  if (contains(message, subject) && contains(said, subject)) return true;
  // A Python exception that names nobody may come from any package.
  const bool names_another = any(subjects, [&](const auto& name) { return contains(said, name); });
  return !names_another && contains(symptom.line.text, "Error") &&
         !symptom.facts.contains("package") && !symptom.facts.contains("importer") &&
         !c.catalog.traits(finding.id).is_about_building();
}

}  // namespace

bool shares_subject(const Finding& finding, const Symptom& symptom, const Case& c) {
  const auto told = plain_name(finding.message + " " + join(finding.evidence, " "));
  const auto target = parse_gpu_target(symptom.fact("arch"));
  if (target && finding.id.starts_with("arch-") &&
      !contains(told, fmt::format("sm_{}", target->sm)))
    return false;
  if (!c.catalog.traits(finding.id).has_subject) return true;
  if (finding.id == "extension-abi-mismatch" && symptom.facts.contains("package"))
    return has(words(told, " /."), plain_name(symptom.fact("package")));
  for (const auto* name : {"library", "symbol", "owner"}) {
    const auto fact = plain_name(file_name(symptom.fact(name)));
    if (!fact.empty() && fact != "torch" && contains(told, fact)) return true;
  }
  if (matches(finding.id, "library-not-*") && symptom.facts.contains("library")) return false;
  return names_same_package(finding, symptom, c);
}

}  // namespace cudamedic
