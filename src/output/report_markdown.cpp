#include "diagnose/load_failures.hpp"
#include "output/findings_text.hpp"
#include "output/machine_text.hpp"
#include "output/pages.hpp"

namespace cudamedic::output {
namespace {

// Wide enough that a path stays in one piece, for searching.
constexpr std::size_t kReportWidth = 240;

std::string torch_section(const BugReport& report) {
  const auto& machine = report.machine;
  const auto* torch = machine.framework("torch");
  if (torch == nullptr) return "";
  Terminal out(false, "", Detail::full, kReportWidth);
  const auto row = [&](std::string_view label, const std::string& value) {
    out.row(label, value.empty() || value == "None" ? "N/A" : value, 30);
  };
  const auto detail = [&](const std::string& name) {
    return machine.details.contains(name) ? machine.details.at(name) : "";
  };
  const bool is_sound = torch->uses_cuda() && machine.has_driver() &&
                        !machine.visible_gpus().empty() &&
                        !has_with(report.stack.findings, &Finding::severity, Severity::error);
  row("PyTorch version",
      detail("torch version").empty() ? torch->version : detail("torch version"));
  row("Git commit", detail("torch git_version"));
  row("Is debug build", detail("torch debug"));
  row("CUDA used to build PyTorch", torch->cuda.text());
  row("ROCM used to build PyTorch", detail("torch hip"));
  row("XPU used to build PyTorch", detail("torch xpu"));
  row("Is CUDA available",
      is_sound ? "expected (not started)" : "doubtful (not started); see the findings");
  row("Is XNNPACK available", detail("torch XNNPACK"));
  if (!torch->binaries.empty()) row("GPU code", join(torch->binaries[0].gpu_code.names(), " "));
  row("CUDA_MODULE_LOADING", machine.value_of("CUDA_MODULE_LOADING"));
  row("Caching allocator config",
      machine.value_of("PYTORCH_CUDA_ALLOC_CONF") + " " + machine.value_of("PYTORCH_ALLOC_CONF"));
  return out.take_text();
}

// All text from the machine goes in such a code block, whose fence that text cannot close.
std::string fenced(std::string_view text) {
  std::string fence = "```";
  while (contains(text, fence)) fence += fence;
  return fmt::format("{0}text\n{1}\n{0}\n", fence, trim(text, "\n"));
}

}  // namespace

std::vector<ReportSection> inventory_sections(const BugReport& report, const Catalog& catalog) {
  Terminal out(false, "", Detail::full, kReportWidth);
  render_inventory(out, report.machine, catalog);
  for (const auto& tool : report.machine.build_tools)
    out.row("Tool", fmt::format("{} {} {}", tool.name, tool.version.text(), tool.path), 10);
  render_unchecked(out, report.machine);
  std::vector<ReportSection> sections = {{"What is installed", out.take_text()},
                                         {"PyTorch", torch_section(report)}};
  for (const auto& [name, value] : report.machine.details) {
    if (!name.starts_with("torch ")) out.row(name.substr(0, 80), value, 36);
  }
  sections.push_back({"Processor and related packages", out.take_text()});
  std::erase_if(sections, [](const ReportSection& section) { return section.text.empty(); });
  return sections;
}

std::vector<ReportSection> loader_sections(const Machine& machine, const Catalog& catalog) {
  const auto failures = diagnose::find_load_failures(machine, catalog);
  std::vector<ReportSection> sections;
  for (const auto& package : machine.packages) {
    for (const auto& binary : package.binaries) {
      const TracedTarget target{
          .path = binary.path, .trace = binary.trace, .gpu_code = binary.gpu_code};
      const bool fails = any(failures, [&](const diagnose::LoadFailure& failure) {
        return failure.binary == &binary;
      });
      if (!fails &&
          (!target.loads() || package.framework.empty() || &binary != package.binaries.data()))
        continue;
      Terminal out(false, "", Detail::full, kReportWidth);
      render_trace(out, target);
      sections.push_back(
          {fmt::format("What {} loads{}", package.name, fails ? ", and fails to" : ""),
           out.take_text(), fails});
    }
  }
  return sections;
}

std::string report_markdown(const BugReport& report, const Catalog& catalog) {
  Terminal out(false, "", Detail::full, 120);
  render_summary(out, report.machine, catalog);
  for (const auto& finding : report.stack.findings) render_finding(out, finding);
  auto text = fmt::format(
      "## cudamedic report\n\n**{}.** Names, addresses, GPU UUIDs and credentials are "
      "replaced.\n\n{}",
      findings_tally(report.stack.findings), fenced(out.take_text()));
  if (report.log) {
    render_explanation(out, *report.log);
    text += "\n### The log\n\n" + fenced(out.take_text());
  }
  auto sections = inventory_sections(report, catalog);
  for (const auto& section : loader_sections(report.machine, catalog)) {
    if (section.is_load_failure) sections.push_back({"What fails to load", section.text});
  }
  for (const auto& section : sections)
    text += fmt::format("\n<details><summary>{}</summary>\n\n{}\n</details>\n", section.title,
                        fenced(section.text));
  return text;
}

}  // namespace cudamedic::output
