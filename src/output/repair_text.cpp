
#include <ranges>

#include "environment/environment.hpp"
#include "output/changes_text.hpp"
#include "output/findings_text.hpp"

namespace cudamedic::output {
namespace {

constexpr std::size_t kVerbWidth = 11;

std::string variable_text(const Action& action) {
  const auto& given = action.arguments;
  if (action.kind == Action::Kind::unset) return "unset " + given[0];
  if (action.kind == Action::Kind::set) return given[0] + "=" + given[1];
  return fmt::format("{} {} {}", given[0], action.kind == Action::Kind::prepend ? "gains" : "loses",
                     given[1]);
}

std::string changes_summary(const EnvironmentPlan& plan) {
  if (!plan.stack.empty()) return fmt::format("using the stack {}; see --verbose", plan.stack);
  const auto home = plan.values.find("CUDA_HOME");
  const bool sets_home = home != plan.values.end() && home->second;
  const auto others = plan.values.size() - (sets_home ? 1 : 0);
  Strings changed;
  if (sets_home) changed.push_back("CUDA_HOME=" + home->second.value_or(""));
  if (others > 2) changed.push_back(fmt::format("{} {}", others, sets_home ? "more" : "variables"));
  for (const auto& [name, value] : plan.values) {
    if (others <= 2 && !(sets_home && name == "CUDA_HOME")) changed.push_back(name);
  }
  return fmt::format("changed {}; see --verbose", join_as_prose(changed));
}

// Edits only add and remove whole lines, so lines that both texts have are not shown.
void render_edit(Terminal& out, const std::string& old_text, const std::string& new_text) {
  const auto old_lines = lines(old_text);
  const auto new_lines = lines(new_text);
  if (!old_lines.empty() && std::ranges::is_permutation(old_lines, new_lines))
    out.row("", "only cudamedic's block is rewritten, in its correct position", kVerbWidth);
  for (const auto line : old_lines) {
    if (!has(new_lines, line)) out.paragraph("         - ", line, kVerbWidth + 2, Tone::bad);
  }
  for (const auto line : new_lines) {
    if (!has(old_lines, line)) out.paragraph("         + ", line, kVerbWidth + 2, Tone::good);
  }
}

void render_change(Terminal& out, const Change& change) {
  const auto row = [&](std::string_view verb, const std::string& text) {
    out.row(fmt::format("  {}", verb), text, kVerbWidth, Tone::strong);
  };
  const auto& after = change.after;
  if (change.kind == Change::Kind::move) {
    row("move", change.path + " to " + change.new_path);
  } else if (change.kind == Change::Kind::mode) {
    row("chmod",
        fmt::format("{} from {:03o} to {:03o}", change.path, change.before.mode, after.mode));
  } else if (after.kind == FileNode::Kind::absent) {
    row("remove", change.path);
  } else if (after.kind == FileNode::Kind::link) {
    row("link", change.path + " to " + after.content +
                    (change.before.content.empty() ? "" : ", not " + change.before.content));
  } else {
    row(change.before.kind == FileNode::Kind::absent ? "create" : "edit", change.path);
    // The store's records are not meant for people, so their contents are not shown.
    if (!change.path.ends_with(".json") || change.path.ends_with("/kernel.json"))
      render_edit(out, change.before.content, after.content);
  }
}

void render_commands(Terminal& out, bool refreshes_cache, const Strings& commands) {
  if (refreshes_cache)
    out.row("  refresh", "the loader's cache, with ldconfig -X", kVerbWidth, Tone::strong);
  if (!commands.empty())
    out.row("  run", "an installer, whose work can be undone only as far as it allows", kVerbWidth,
            Tone::strong);
  for (const auto& command : commands) out.command(command, kVerbWidth);
}

}  // namespace

void render_environment(Terminal& out, const EnvironmentPlan& plan) {
  if (!out.is_verbose() && !plan.changes.empty())
    out.paragraph("cudamedic: ", changes_summary(plan), 2, Tone::faint);
  for (std::size_t index = 0; out.is_verbose() && index < plan.changes.size(); ++index) {
    const auto& [action, reason] = plan.changes[index];
    out.paragraph("cudamedic: ", variable_text(action), kVerbWidth + 2, Tone::faint);
    if (index + 1 == plan.changes.size() || plan.changes[index + 1].reason != reason)
      out.row("  because", reason, kVerbWidth);
  }
  for (const auto& note : plan.notes)
    out.paragraph("cudamedic: note: ", note, kVerbWidth, Tone::doubtful);
}

void render_refusal(Terminal& out, const Finding& refusal) {
  const auto& remedy = refusal.remedy;
  out.paragraph("cudamedic: no environment fits: ", refusal.message.text(), 4, Tone::bad);
  out.row("  fix", remedy.summary, kVerbWidth);
  for (const auto& line : environment::refusal_lines(remedy)) out.command(line, kVerbWidth);
  out.row("  or", "add --for run, if nothing is to be compiled", kVerbWidth);
}

void render_repair_plan(Terminal& out, const RepairPlan& plan) {
  if (plan.empty()) return;
  out.blank_line();
  out.paragraph(plan.ids.empty() ? "Changes:" : "Changes, for ",
                plan.ids.empty() ? "" : join_as_prose(plan.ids) + ":", 2, Tone::strong);
  for (const auto& change : plan.changes) render_change(out, change);
  Strings commands;
  for (const auto& step : plan.delegated) commands.push_back(step.text);
  render_commands(out, plan.refreshes_cache, commands);
  if (!plan.side_effects.empty())
    out.row("  note", join(plan.side_effects, "; "), kVerbWidth, Tone::strong);
}

void render_repair_outcome(Terminal& out, const RepairPlan& plan, const RepairOutcome& outcome) {
  out.blank_line();
  const auto* summary =
      outcome.is_applied ? "Done. `cudamedic undo` takes it back." : "Nothing was changed.";
  if (plan.empty())
    out.heading(outcome.remaining.empty() ? "Nothing to fix." : "Nothing was changed.");
  if (!plan.empty()) out.paragraph("", summary, 0);
  if (!outcome.cured.empty())
    out.row("Cured", join_as_prose(outcome.cured), kVerbWidth, Tone::good);
  for (const auto& note : plan.notes) out.row("Note", note, kVerbWidth, Tone::doubtful);
  if (!outcome.remaining.empty()) out.heading("Remaining:");
  for (const auto& finding : outcome.remaining) {
    render_title(out, finding);
    const bool is_in_plan = !outcome.is_applied && !plan.empty() && has(plan.ids, finding.id);
    if (!is_in_plan || out.is_verbose()) render_details(out, finding);
  }
  if (outcome.privileged_command.empty()) return;
  out.blank_line();
  out.heading("Some changes need root. ", "This makes just those:");
  out.command(outcome.privileged_command, 2);
}

void render_undoing(Terminal& out, const JournalEntry& entry, const Strings& commands) {
  const auto* which =
      entry.state == JournalEntry::State::pending ? "the interrupted change" : "the change";
  out.paragraph("Taking back ", fmt::format("{} of {}, for {}:", which, entry.time, entry.title), 2,
                Tone::strong);
  for (const auto& made : std::views::reverse(entry.changes)) {
    auto change = made;
    std::swap(change.before, change.after);
    if (change.kind == Change::Kind::move) std::swap(change.path, change.new_path);
    render_change(out, change);
  }
  render_commands(out, entry.refreshes_cache, commands);
}

void render_history(Terminal& out, const std::vector<JournalEntry>& entries) {
  if (entries.empty()) out.paragraph("", "No repairs have been made here.", 0);
  for (const auto& entry : std::views::reverse(entries)) {
    out.paragraph(
        fmt::format("{:>3}  {}  {:<11}", entry.number, entry.time, state_name(entry.state)),
        entry.title, 37);
  }
}

}  // namespace cudamedic::output
