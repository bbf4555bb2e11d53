#include "output/setup_text.hpp"

#include "catalog/compatibility.hpp"
#include "output/changes_text.hpp"
#include "util/path.hpp"

namespace cudamedic::output {
namespace {

constexpr std::size_t kSetupLabelWidth = 13;

std::string wheels_text(const SetupPlan& plan, const Strings& installed) {
  std::int64_t size = 0;
  std::size_t count = 0;
  std::size_t unsized = 0;
  for (const auto& package : plan.packages) {
    if (has(installed, package.name)) continue;
    ++count;
    size += package.size;
    unsized += package.size == 0 ? 1 : 0;
  }
  if (count == 0) return counted(plan.packages.size(), "wheel") + ", all installed already";
  auto text = counted(count, "wheel");
  if (unsized < count) text += fmt::format(", {} to download unless uv has them", size_text(size));
  if (unsized > 0) text += fmt::format("; the size of {} is not stated", unsized);
  if (!plan.date.empty()) text += "; what is unpinned is as of " + plan.date;
  return text;
}

void render_sources(Terminal& out, const SetupPlan& plan) {
  Strings compiled;
  Strings built;
  for (const auto& source : plan.sources) {
    auto title = source.location == "." ? "the project itself" : source.title();
    if (!source.location.empty() && !source.is_local())
      title += " from " + std::string(before(after(public_url(source.location), "://"), "@"));
    if (source.cuda_files > 0)
      title +=
          fmt::format(" ({})", counted(static_cast<std::size_t>(source.cuda_files), "CUDA file"));
    (source.is_extension ? compiled : built).push_back(title);
  }
  if (!built.empty()) out.row("From source", join(built, ", "), kSetupLabelWidth, Tone::strong);
  if (!compiled.empty())
    out.row("Extensions", join(compiled, ", "), kSetupLabelWidth, Tone::strong);
}

void render_changes(Terminal& out, const SetupPlan& plan) {
  if (!plan.changed_pins.empty() || !plan.added.empty() || !plan.left_out.empty() ||
      !plan.notes.empty())
    out.blank_line();
  Strings reasons;
  for (const auto& pin : plan.changed_pins) add_once(reasons, pin.reason);
  for (const auto& reason : reasons) {
    Strings changes;
    for (const auto& pin : plan.changed_pins) {
      if (pin.reason == reason)
        changes.push_back(fmt::format("{} {} to {}", pin.name, pin.wanted, pin.chosen));
    }
    out.remark("changed: ", fmt::format("{} ({})", join(changes, ", "), reason));
  }
  Strings added;
  for (const auto& [name, reason] : plan.added)
    added.push_back(fmt::format("{} ({})", name, reason));
  if (!added.empty()) out.remark("added: ", join(added, ", "));
  render_left_out(out, plan.left_out);
  for (const auto& note : plan.notes) out.remark("note: ", note);
}

}  // namespace

void render_setup_plan(Terminal& out, const SetupOutcome& outcome, const Strings& installed,
                       const Catalog& catalog) {
  const auto& plan = outcome.plan;
  const auto row = [&](std::string_view label, const std::string& text) {
    out.row(label, text, kSetupLabelWidth, Tone::strong);
  };
  row("Read", plan.files.empty() ? "the imports of its code" : join(plan.files, ", "));
  for (const auto& item : plan.stack) {
    const auto build = item.cuda.known() && catalog.component(item.name)->follows.empty()
                           ? " for CUDA " + item.cuda.text()
                           : "";
    row(component_title(catalog, item.name),
        fmt::format("{}{}{}{}", item.version, build, item.why.empty() ? "" : ": ", item.why));
  }
  if (!plan.packages.empty()) row("Packages", wheels_text(plan, installed));
  std::int64_t size = 0;
  for (const auto& package : plan.conda_packages) size += package.size;
  if (!plan.conda_packages.empty())
    row("conda", fmt::format("{}, {} to download unless it has them",
                             counted(plan.conda_packages.size(), "package"), size_text(size)));
  render_sources(out, plan);
  row("Environment", outcome.environment);
  render_changes(out, plan);
}

void render_setup_checks(Terminal& out, const std::vector<Check>& checks) {
  constexpr std::size_t kWidth = 31;
  Strings idle;
  out.blank_line();
  for (const auto& check : checks) {
    if (check.lacks_gpu) idle.push_back(check.id());
    if (check.lacks_gpu || (check.is_absent && !check.has_failed())) continue;
    const auto usual = check.has_failed() ? Tone::bad : Tone::doubtful;
    out.rows(fmt::format("{:9}{}", check.status_name(), check.id()),
             to_strings(split(check.detail, "\n")), kWidth,
             check.has_passed() ? Tone::good : usual);
  }
  if (!idle.empty())
    out.row("skipped", join(idle, ", ") + ": there is no GPU to run on", 9, Tone::doubtful);
}

}  // namespace cudamedic::output
