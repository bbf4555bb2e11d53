#include "verify/causes.hpp"

#include "catalog/compatibility.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/report.hpp"
#include "explain/explain.hpp"
#include "explain/scanner.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::verify {
namespace {

std::vector<Finding> read_from_output(const Check& check, const diagnose::Case& c,
                                      const Goal& goal) {
  std::string_view rest = check.output;
  const auto reading = explain::scan_log(
      [&](std::span<char> buffer) {
        const auto count = rest.copy(buffer.data(), buffer.size());
        rest.remove_prefix(count);
        return count;
      },
      c.catalog);
  if (!reading) return {};
  auto findings =
      explain::explain(explain::rank_symptoms(*reading, c.catalog), &c.machine, goal, c.catalog)
          .findings;
  // The fault is never in the user's code, as none has run.
  std::erase_if(findings, [](const Finding& finding) { return finding.id == "not-environment"; });
  for (auto& finding : findings) {
    std::erase_if(finding.evidence, [](const Sentence& item) {
      return item.has_fact("line") || item.has_fact("counter_evidence");
    });
    finding.log->line = {};
  }
  return findings;
}

bool concerns(const Finding& finding, const Check& check, const Suite& suite,
              const Catalog& catalog) {
  const auto& traits = catalog.traits(finding.id);
  if (suite.kind == Suite::Kind::driver) return traits.stops_cuda();
  if (suite.kind == Suite::Kind::toolkit) {
    if (check.is_absent) return traits.hides_toolkit();
    return check.needs_gpu()
               ? traits.stops == FindingTraits::Stops::kernels && traits.layer == "Driver"
               : traits.stops == FindingTraits::Stops::nvcc;
  }
  const bool is_about_it =
      finding.subject.component == suite.component ||
      (suite.package == nullptr && finding.mentions(component_title(catalog, suite.component)));
  return is_about_it && (check.needs_gpu() || !traits.needs_gpu()) && traits.layer != "Toolkit";
}

// Faults that only starting the program shows.
std::optional<Finding> proved_by(const Check& check, const Suite& suite, const diagnose::Case& c) {
  const auto& cuda = c.machine.driver.cuda;
  if (suite.kind == Suite::Kind::driver && check.needs_gpu() && has_only_compat(c.machine)) {
    return Finding{
        "driver-missing",
        diagnose::about_driver(),
        Severity::error,
        "there is only the forward-compatibility libcuda, and no driver below it",
        {{"libcuda.so.1 is {path}", cuda->real_path}, "no nvidia kernel module is loaded"},
        {"cuda-compat only extends an older driver: install one, or start the container "
         "on a machine that has one, with --gpus all"}};
  }
  if (check.fault != "header-mismatch") return std::nullopt;
  return Finding{
      suite.name + "-version-mismatch",
      diagnose::about_library(suite.name),
      Severity::error,
      {"{library}'s header and the library that loads are of different versions", suite.title},
      {{"the header is {path}", suite.library.header},
       {"the build linked {path}", suite.library.path}},
      {"take both from one copy; see what CPATH, LD_LIBRARY_PATH and the library's own "
       "variables name",
       {"cudamedic list"}}};
}

}  // namespace

bool has_only_compat(const Machine& machine) {
  const auto& driver = machine.driver;
  return machine.gpus.empty() && !driver.is_loaded && driver.cuda &&
         driver.cuda->kind == DriverLibrary::Kind::compat;
}

std::vector<Finding> causes_of(const Check& check, const Suite& suite, const diagnose::Case& c) {
  if (const auto proved = proved_by(check, suite, c)) return {*proved};
  auto goal = c.goal;
  goal.builds = goal.builds || check.step == "build";
  if (check.is_absent && suite.kind == Suite::Kind::library) add_once(goal.libraries, suite.name);
  const auto read = read_from_output(check, c, goal);
  auto findings = read;
  std::erase_if(findings, [](const Finding& finding) {
    return finding.log->confidence != Confidence::confirmed;
  });
  // Wrong numbers are no fault of an installation that doctor could see.
  if (findings.empty() && check.fault != "wrong-numbers") {
    const bool names_one_cause = !read.empty() && read[0].log->confidence == Confidence::likely;
    findings = diagnose::diagnose(c.machine, goal, c.catalog);
    std::erase_if(findings, [&](const Finding& finding) {
      return finding.severity == Severity::note || !concerns(finding, check, suite, c.catalog) ||
             (names_one_cause && finding.id != read[0].id);
    });
  }
  if (findings.empty()) {
    findings = read;
    // It has just loaded a real one.
    std::erase_if(findings, [&](const Finding& finding) {
      return check.needs_gpu() && matches_any(finding.id, {"driver-missing", "driver-stub-loaded"});
    });
    findings.resize(std::min<std::size_t>(findings.size(), 2));
  }
  if (!check.has_failed())
    std::erase_if(findings, [](const auto& finding) { return finding.severity == Severity::note; });
  for (auto& finding : findings) {
    const bool is_guess = finding.log && finding.log->confidence == Confidence::possible;
    if (check.has_failed()) finding.severity = is_guess ? Severity::warning : Severity::error;
  }
  return findings;
}

std::vector<Finding> later_load_failures(const Suite& suite, const diagnose::Case& c,
                                         const std::vector<Finding>& diagnosed) {
  const auto* active = first_where(c.machine.libraries, [&](const Library& library) {
    return library.name == suite.name && library.is_active &&
           parent_path(library.path) == parent_path(suite.library.path);
  });
  auto findings = diagnosed;
  std::erase_if(findings, [&](const Finding& finding) {
    if (finding.severity != Severity::error) return true;
    if (suite.package == nullptr)
      return active == nullptr || finding.id != suite.name + "-version-mismatch" ||
             !finding.message.has_fact("other_part");
    return !matches_any(finding.id, {"library-not-found", "framework-cpu-only"}) ||
           finding.subject != diagnose::about(*suite.package);
  });
  return findings;
}

std::vector<Finding> cpu_only_findings(const Suite& suite, const diagnose::Case& c) {
  auto findings = diagnose::check_rule("framework-cpu-only", c);
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.severity == Severity::note || finding.subject != diagnose::about(*suite.package);
  });
  return findings;
}

}  // namespace cudamedic::verify
