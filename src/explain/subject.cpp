#include "explain/subject.hpp"

#include <fmt/format.h>

#include "util/path.hpp"

namespace cudamedic::explain {
namespace {

std::string plain_name(const std::string& text) { return replace_all(lower_case(text), "-", "_"); }

bool has_fact_containing(const Finding& finding, const std::string& part) {
  return any(finding.facts(),
             [&](const Fact& fact) { return contains(plain_name(fact.value), part); });
}

Strings known_subjects(const diagnose::Case& c) {
  Strings names;
  for (const auto& package : c.machine.packages) names.push_back(plain_name(package.name));
  for (const auto& tool : c.catalog.goals().tools) names.emplace_back(before(tool.name, "-"));
  for (const auto& component : c.catalog.components()) {
    if (!component.folder.empty() || !component.files.empty()) names.push_back(component.name);
  }
  return names;
}

bool names_same_subject(const Finding& finding, const Symptom& symptom, const diagnose::Case& c) {
  const auto& subject = finding.subject;
  const bool is_tool = subject.kind == Subject::Kind::tool;
  // A log names a missing tool in many ways, and its signature in one.
  const auto said =
      plain_name(is_tool ? symptom.message : symptom.line.text + " " + symptom.signature);
  for (const auto& name :
       {is_tool ? std::string(before(subject.name, "-")) : plain_name(subject.name),
        subject.component}) {
    if (!name.empty() && contains(said, name)) return true;
  }
  // A Python exception that names nobody may come from any package.
  const bool names_another =
      any(known_subjects(c), [&](const auto& name) { return contains(said, name); });
  return !names_another && contains(symptom.line.text, "Error") &&
         !symptom.facts.contains("package") && !symptom.facts.contains("importer") &&
         !c.catalog.traits(finding.id).is_about_building();
}

}  // namespace

bool shares_subject(const Finding& finding, const Symptom& symptom, const diagnose::Case& c) {
  const auto target = parse_gpu_target(symptom.fact("arch"));
  if (target && finding.id.starts_with("arch-") &&
      !finding.mentions(fmt::format("sm_{}", target->sm)))
    return false;
  const auto& traits = c.catalog.traits(finding.id);
  if (!traits.has_subject) return true;
  if (traits.apart_by == FindingTraits::ApartBy::package && symptom.facts.contains("package")) {
    const auto module = plain_name(symptom.fact("package"));
    return plain_name(finding.subject.name) == module ||
           has_fact_containing(finding, "/" + module + "/") ||
           has_fact_containing(finding, "/" + module + ".");
  }
  for (const auto* name : {"library", "symbol", "owner"}) {
    const auto fact = plain_name(file_name(symptom.fact(name)));
    if (!fact.empty() && fact != "torch" && has_fact_containing(finding, fact)) return true;
  }
  if (finding.id.starts_with("library-not-") && symptom.facts.contains("library")) return false;
  return names_same_subject(finding, symptom, c);
}

}  // namespace cudamedic::explain
