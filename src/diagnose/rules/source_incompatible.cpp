#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_source_incompatible(const Case& c, Report& report) {
  for (const auto& breakage : c.goal.breakages) {
    const auto& name = breakage.when.name;
    const auto version = c.component_version(name);
    if (!version.known() || !satisfies(version, breakage.when.versions)) continue;
    // A checkout may already be patched.
    const bool is_certain = breakage.is_certain && !c.goal.folder;
    report.add(about_project(c.goal.name), error_if(is_certain),
               {"{goal} as published {} not compile with {name} {version}", c.goal.title,
                is_certain ? "does" : "may", component_title(c.catalog, name), version},
               {breakage.why, only_if(name == "cuda", c.toolkit_reason(c.build))}, breakage.remedy);
  }
}

}  // namespace cudamedic::diagnose
