#include "diagnose/rules.hpp"
#include "util/escape.hpp"

namespace cudamedic::diagnose {
namespace {

void report_ports(const Case& c, const SourceFolder& folder, Report& report) {
  Sentences evidence;
  for (const auto& port : folder.ports)
    evidence.push_back({"{why}: {files}", port.why, files_text(port)});
  const bool is_certain = any(folder.ports, &AppliedPort::is_certain);
  const bool is_precaution = std::ranges::all_of(folder.ports, &AppliedPort::is_optional);
  report.add(about_project(c.goal.name), is_precaution ? Severity::note : error_if(is_certain),
             {"{goal} {} with this stack as it is written", c.goal.title,
              is_certain ? "will not compile" : "may not build or import"},
             evidence,
             {"let cudamedic port a copy of it; --patch FILE saves the changes",
              {"cudamedic build " + shell_word(folder.path)}});
}

}  // namespace

void check_source_incompatible(const Case& c, Report& report) {
  if (c.goal.folder && !c.goal.folder->ports.empty()) report_ports(c, *c.goal.folder, report);
  for (const auto& breakage : c.goal.breakages) {
    const auto& name = breakage.when.name;
    const auto version = c.component_version(name);
    if (!version.known() || !satisfies(version, breakage.when.versions)) continue;
    // A checkout may already be patched, and its ports say whether it is.
    if (c.goal.folder && breakage.is_mended) continue;
    const bool is_certain = breakage.is_certain && !c.goal.folder;
    report.add(about_project(c.goal.name), error_if(is_certain),
               {"{goal} as published {} not compile with {name} {version}", c.goal.title,
                is_certain ? "does" : "may", component_title(c.catalog, name), version},
               {breakage.why, only_if(name == "cuda", c.toolkit_reason(c.build))}, breakage.remedy);
  }
}

}  // namespace cudamedic::diagnose
