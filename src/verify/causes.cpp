#include "verify/causes.hpp"

#include "diagnose/diagnose.hpp"
#include "explain/explain.hpp"
#include "explain/scanner.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

std::vector<Finding> read_from_output(const Check& check, const Case& c, const Goal& goal) {
  std::string_view rest = check.output;
  const auto reading = scan_log(
      [&](std::span<char> buffer) {
        const auto count = rest.copy(buffer.data(), buffer.size());
        rest.remove_prefix(count);
        return count;
      },
      c.catalog);
  if (!reading) return {};
  auto findings = explain(rank_symptoms(*reading, c.catalog), &c.machine, goal, c.catalog).findings;
  // The fault is never in the user's code, as none has run.
  std::erase_if(findings, [](const Finding& finding) { return finding.id == "not-environment"; });
  for (auto& finding : findings) {
    std::erase_if(finding.evidence, [](const std::string& item) {
      return matches_any(item, {"line [0-9]*", "it has been mended since*"});
    });
    finding.log->line = {};
  }
  return findings;
}

bool concerns(const Finding& finding, const Check& check, const Layer& layer) {
  if (layer.kind == Layer::Kind::driver)
    return matches_any(finding.id, {"driver-*", "gpu-*", "fabric-*"}) &&
           finding.id != "driver-too-old";
  if (layer.kind == Layer::Kind::toolkit) {
    if (check.is_absent) return matches_any(finding.id, {"toolkit-missing", "cuda-home-wrong"});
    return check.needs_gpu()
               ? finding.id == "driver-too-old"
               : matches_any(finding.id, {"toolkit-mixed", "host-*", "arch-unsupported-*"});
  }
  const auto said = lower_case(finding.message);
  const auto has_word = [&](const std::string& name) {
    return any(words(said, " ,'."),
               [&](auto word) { return word == name || word == "lib" + name; });
  };
  const auto is_about_gpu = matches_any(finding.id, {"arch-*", "ptx-*", "driver-*"});
  return (check.needs_gpu() || !is_about_gpu) && !finding.id.starts_with("toolkit-") &&
         has_word(layer.package == nullptr ? layer.component : layer.package->name);
}

// Faults that only starting the program shows.
std::optional<Finding> proved_by(const Check& check, const Layer& layer, const Case& c) {
  const auto& cuda = c.machine.driver.cuda;
  if (layer.kind == Layer::Kind::driver && check.needs_gpu() && has_only_compat(c.machine)) {
    return Finding{"driver-missing",
                   Severity::error,
                   "there is only the forward-compatibility libcuda, and no driver below it",
                   {"libcuda.so.1 is " + cuda->real_path, "no nvidia kernel module is loaded"},
                   {"cuda-compat only extends an older driver: install one, or start the container "
                    "on a machine that has one, with --gpus all"}};
  }
  if (!contains(check.detail, "'s header is ")) return std::nullopt;
  return Finding{
      layer.name + "-version-mismatch",
      Severity::error,
      layer.title + "'s header and the library that loads are of different versions",
      {"the header is " + layer.library.header, "the build linked " + layer.library.path},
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

std::vector<Finding> causes_of(const Check& check, const Layer& layer, const Case& c) {
  if (const auto proved = proved_by(check, layer, c)) return {*proved};
  auto goal = c.goal;
  goal.builds = goal.builds || check.rung == "build";
  if (check.is_absent && layer.kind == Layer::Kind::library) add_once(goal.libraries, layer.name);
  const auto read = read_from_output(check, c, goal);
  auto findings = read;
  std::erase_if(findings, [](const Finding& finding) {
    return finding.log->confidence != Confidence::confirmed;
  });
  // Wrong numbers are no fault of an installation that doctor could see.
  if (findings.empty() && !contains(check.detail, "wrong numbers")) {
    const bool names_one_cause = !read.empty() && read[0].log->confidence == Confidence::likely;
    findings = diagnose(c.machine, goal, c.catalog);
    std::erase_if(findings, [&](const Finding& finding) {
      return finding.severity == Severity::note || !concerns(finding, check, layer) ||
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

std::vector<Finding> later_load_failures(const Layer& layer, const Case& c,
                                         const std::vector<Finding>& diagnosed) {
  const auto* active = first_where(c.machine.libraries, [&](const Library& library) {
    return library.name == layer.name && library.is_active &&
           parent_path(library.path) == parent_path(layer.library.path);
  });
  auto findings = diagnosed;
  std::erase_if(findings, [&](const Finding& finding) {
    if (finding.severity != Severity::error) return true;
    if (layer.package == nullptr)
      return active == nullptr || finding.id != layer.name + "-version-mismatch" ||
             !contains(finding.message, "parts");
    return !matches_any(finding.id, {"library-not-found", "framework-cpu-only"}) ||
           !finding.message.starts_with(package_text(*layer.package));
  });
  return findings;
}

std::vector<Finding> cpu_only_findings(const Layer& layer, const Case& c) {
  auto findings = check_rule("framework-cpu-only", c);
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.severity == Severity::note ||
           !finding.message.starts_with(package_text(*layer.package));
  });
  return findings;
}

}  // namespace cudamedic
