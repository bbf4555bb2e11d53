#include "explain/machine_evidence.hpp"

#include "catalog/library_names.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/missing_libraries.hpp"
#include "diagnose/remedies.hpp"
#include "packaging/remedies.hpp"
#include "packaging/shell_lines.hpp"
#include "resolve/toolkit_choice.hpp"
#include "util/path.hpp"

namespace cudamedic::explain {
namespace {

using diagnose::Case;

std::string plain_name(const std::string& text) { return replace_all(lower_case(text), "-", "_"); }

bool has_fact_containing(const Finding& finding, const std::string& part) {
  return any(finding.facts(),
             [&](const Fact& fact) { return contains(plain_name(fact.value), part); });
}

Strings known_subjects(const Case& c) {
  Strings names;
  for (const auto& package : c.machine.packages) names.push_back(plain_name(package.name));
  for (const auto& tool : c.catalog.goals().tools) names.emplace_back(before(tool.name, "-"));
  for (const auto& component : c.catalog.components()) {
    if (!component.folder.empty() || !component.files.empty()) names.push_back(component.name);
  }
  return names;
}

bool names_same_subject(const Finding& finding, const Symptom& symptom, const Case& c) {
  const auto& subject = finding.subject;
  if (subject.kind == Subject::Kind::tool) {
    const auto missing = plain_name(symptom.fact("header") + " " + symptom.fact("package") + " " +
                                    symptom.fact("library"));
    return has(symptom.tools, subject.name) || contains(missing, before(subject.name, "-"));
  }
  const auto said = plain_name(symptom.line.text + " " + symptom.signature);
  for (const auto& name : {plain_name(subject.name), subject.component}) {
    if (!name.empty() && contains(said, name)) return true;
  }
  // A Python exception that names no package may come from any of them.
  const bool names_another =
      any(known_subjects(c), [&](const auto& name) { return contains(said, name); });
  return !names_another && contains(symptom.line.text, "Error") &&
         !symptom.facts.contains("package") && !symptom.facts.contains("importer") &&
         !c.catalog.traits(finding.id).is_about_building();
}

// Whether a finding with the right id is also about the log's package, file or GPU.
bool shares_subject(const Finding& finding, const Symptom& symptom, const Case& c) {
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

// The kernel, the installer and NVML know nothing of libcuda or CUDA_VISIBLE_DEVICES.
bool is_below_cuda(const Symptom& symptom) {
  return matches_any(lower_case(symptom.line.text),
                     {"*nvml*", "*nvidia-smi*", "*nvrm*", "*modprobe*", "*nouveau*",
                      "*kernel module*", "*no devices were found*"});
}

// Whether a fault that the signature does not list would print the same words.
bool has_same_symptom(const Finding& finding, const Symptom& symptom, const Catalog& catalog) {
  const auto& cause = symptom.causes[0];
  if (finding.severity != Severity::error) return false;
  const auto& said = catalog.traits(cause);
  const auto& found = catalog.traits(finding.id);
  if (said.hides_toolkit()) return found.hides_toolkit() && is_vague(symptom);
  // "Not loaded" only repeats that the module failed, and this line says why.
  if (is_below_cuda(symptom) && !is_vague(symptom) && finding.id == "driver-not-loaded")
    return false;
  if (is_below_cuda(symptom)) return said.stops_module() && found.stops_module();
  return said.stops_cuda() && found.stops_cuda() && (is_vague(symptom) || said.hides_gpu);
}

Goal implied_goal(const Symptom& symptom, const Case& c) {
  auto goal = c.goal;
  goal.builds = goal.builds || may_be_about_building(symptom, c.catalog);
  for (const auto* name : {"cudnn", "tensorrt"}) {
    if (!has(symptom.causes, std::string(name) + "-not-found-by-build")) continue;
    add_once(goal.libraries, name);
    if (!goal.system && contains(symptom.line.text, "Caffe2"))
      goal.system = BuildSystem::torch_cmake;
  }
  return goal;
}

const NamedFile* named_library(const Symptom& symptom, const Case& c) {
  return c.machine.named_file(file_name(symptom.fact("library")));
}

// A library that no installed package asks for, but the log's program did.
std::vector<Finding> confirm_missing_library(const Symptom& symptom, const Case& c) {
  const auto* file = named_library(symptom, c);
  if (symptom.causes[0] != "library-not-found" || file == nullptr || file->loading.loads() ||
      !contains(file->name, ".so."))
    return {};
  const auto* component = library_of_file(c.catalog, file->name);
  if (component == nullptr || component->is_driver()) return {};
  diagnose::Report report("library-not-found");
  const auto* user = first_where(c.machine.packages, [&](const Package& package) {
    return contains(symptom.line.text, package.name);
  });
  diagnose::report_missing_libraries(
      c, report, Severity::note,
      user == nullptr ? diagnose::about_machine() : diagnose::about(*user),
      user == nullptr ? "the program" : package_text(*user), {&file->loading});
  auto findings = report.findings();
  packaging::resolve_remedies(findings, c);
  return findings;
}

std::string driver_counter_evidence(const std::string& cause, const Case& c) {
  const auto& machine = c.machine;
  const auto& driver = machine.driver;
  const auto& traits = c.catalog.traits(cause);
  if (driver.is_assumed) return traits.stops_module() ? "a working driver is assumed" : "";
  if (machine.gpus.empty()) return "";
  if (driver.is_loaded && traits.stops_module() && traits.layer == "Driver" &&
      (cause != "driver-missing" || driver.cuda))
    return "the driver is installed and loaded";
  if (cause == "driver-blocked-by-secure-boot" && machine.platform.secure_boot == false)
    return "Secure Boot is off";
  if (cause == "driver-blocked-by-secure-boot" && c.trusts_module())
    return "the key that signed the module is enrolled";
  const bool has_other_driver = any(driver.other_cuda, [&](const DriverLibrary& copy) {
    return copy.version.differs(driver.kernel_version, 3);
  });
  if (cause == "driver-version-mismatch" && driver.kernel_version == driver.library_version &&
      !has_other_driver)
    return fmt::format("the kernel module and the libraries are both {}", driver.kernel_version);
  if (cause == "fabric-manager-unavailable" && machine.kernel.fabric_manager.switches == 0 &&
      (machine.platform.is_wsl || (c.manages_kernel_module() && !machine.platform.is_virtual)))
    return "there is no NVSwitch";
  if (cause == "driver-uvm-unavailable" && (machine.platform.is_wsl || machine.platform.jetson))
    return "this system does not use nvidia-uvm";
  return "";
}

}  // namespace

bool is_vague(const Symptom& symptom) {
  return symptom.causes.size() > 1 || symptom.rank != Rank::specific;
}

std::vector<Finding> confirmations(const Symptom& symptom, const Case& c) {
  const auto goal = implied_goal(symptom, c);
  auto findings = diagnose::diagnose(c.machine, goal, c.catalog);
  const auto is_named = [&](const Finding& finding) { return finding.id == symptom.causes[0]; };
  // doctor omits a fault that a more serious one explains, but this is the one that the user saw.
  if (!is_vague(symptom) && !c.catalog.traits(symptom.causes[0]).stops_cuda() &&
      !any(findings, is_named))
    findings = diagnose::check_rule(symptom.causes[0], Case(c.machine, goal, c.catalog));
  std::erase_if(findings, [&](const Finding& finding) {
    // What has yet to fail is in no log, and a CDI file concerns only a container engine.
    if (finding.subject == diagnose::about_next_boot() ||
        (finding.subject == diagnose::about_tool("CDI") &&
         !has(symptom.causes, "container-runtime-missing")))
      return true;
    if (!has(symptom.causes, finding.id)) return !has_same_symptom(finding, symptom, c.catalog);
    if (is_below_cuda(symptom) &&
        finding.subject == diagnose::about_variable("CUDA_VISIBLE_DEVICES"))
      return true;
    // These two are only notes while nothing needs them, and the log shows that something does.
    const bool counts =
        finding.is_problem() || finding.id == "driver-missing" || finding.id == "library-not-found";
    return !counts || !shares_subject(finding, symptom, c);
  });
  for (auto& finding : findings) {
    // `fix` cannot be asked for a goal that only this log implies.
    if (goal.libraries != c.goal.libraries && !finding.remedy.actions().empty())
      finding.remedy.shortcut.clear();
    if (finding.id != "driver-missing" || finding.is_problem() || c.machine.platform.is_wsl)
      continue;
    finding.message = "there is no NVIDIA GPU or driver here";
    finding.remedy = {c.machine.platform.container.empty()
                          ? "run the program on a machine that has one, or choose its CPU mode"
                          : "start the container on a machine that has one, with --gpus all"};
  }
  return findings.empty() ? confirm_missing_library(symptom, c) : findings;
}

std::string counter_evidence(const std::string& cause, const Symptom& symptom, const Case& c) {
  const auto* header = c.machine.named_file(symptom.fact("header"));
  const auto* toolkit = first_where(c.machine.toolkits, [&](const Toolkit& item) {
    const auto holds_header = [&](const std::string& folder) {
      return has(header->paths, join_path(folder, header->name));
    };
    return item.can_build() && (header == nullptr || any(item.include_folders, holds_header));
  });
  if (cause == "toolkit-missing" && toolkit != nullptr)
    return fmt::format("CUDA {} is installed at {}", toolkit->version, toolkit->path);
  if (cause == "toolkit-not-on-path" && toolkit == nullptr)
    return "no suitable toolkit is installed";
  return driver_counter_evidence(cause, c);
}

void add_machine_hints(Finding& finding, const Symptom& symptom, const Case& c) {
  const auto* library = named_library(symptom, c);
  if (const auto* header = c.machine.named_file(symptom.fact("header"));
      header != nullptr && !header->paths.empty())
    finding.evidence.push_back({"this machine has {path}", header->paths[0]});
  if (finding.id == "library-not-found" && library != nullptr && library->loading.loads()) {
    const auto& path = library->loading.path;
    finding.evidence.push_back(
        {"this shell finds {path} through {via}, so the program had another environment", path,
         library->loading.via});
    finding.remedy = {
        "set the path where the program is started: its service, notebook kernel or job script",
        {packaging::prepend_line("LD_LIBRARY_PATH", parent_path(path))}};
  } else if (finding.id == "toolkit-not-on-path" && resolve::best_toolkit(c) != nullptr) {
    finding.evidence.emplace_back(
        "this shell finds a toolkit, so the build had another environment, as under sudo");
    finding.remedy = packaging::use_toolkit(c, *resolve::best_toolkit(c));
  } else if (const auto* framework = c.machine.framework(symptom.framework);
             framework != nullptr && finding.id == symptom.causes[0]) {
    finding.remedy =
        packaging::resolve_remedy(meet(diagnose::cuda_build_of(framework->framework)), c);
  } else if (finding.id == "driver-uvm-unavailable" && c.machine.kernel.suspends > 0) {
    finding.evidence.emplace_back(
        "this machine has been suspended since it booted, which often breaks nvidia-uvm");
    finding.log->confidence = Confidence::likely;
  }
}

std::vector<Finding> related_findings(const LogVerdict& verdict, const Case& c) {
  constexpr std::size_t kMostRelated = 3;
  auto said = plain_name(verdict.failure.first_error.value_or(LogLine()).text);
  for (const auto& line : verdict.unrecognised) said += plain_name(line.text) + " ";
  for (const auto& mark : verdict.marks) said += plain_name(mark.fact("module")) + " ";
  const bool is_about_cuda = matches_any(said, {"*cuda*", "*gpu*", "*nvidia*"});
  auto goal = c.goal;
  goal.builds = goal.builds || (has(verdict.matched, "build-mentions-cuda") &&
                                has(verdict.matched, "build-failed"));
  auto findings = diagnose::diagnose(c.machine, goal, c.catalog);
  std::erase_if(findings, [&](const Finding& finding) {
    const auto& traits = c.catalog.traits(finding.id);
    const bool is_named = any(
        Strings{finding.subject.name, finding.subject.component},
        [&](const std::string& name) { return !name.empty() && contains(said, plain_name(name)); });
    return finding.severity != Severity::error ||
           !(is_named || traits.is_about_building() || (is_about_cuda && traits.needs_gpu()));
  });
  if (findings.size() > kMostRelated) findings.resize(kMostRelated);
  return findings;
}

}  // namespace cudamedic::explain
