

#include "catalog/compatibility.hpp"
#include "output/changes_text.hpp"
#include "util/escape.hpp"

namespace cudamedic::output {
namespace {

constexpr std::size_t kComponentWidth = 24;

std::string cost_text(const PartCost& cost) {
  const auto& part = cost.part;
  if (cost.is_installed) return "in the store already";
  if (part.source == part_source::kFile) return "from " + part.archives.at(0).path;
  if (part.archives.empty()) return "from PyPI, whose sizes pip shows; 0.3 to 3 GiB is usual";
  const auto source = part.source == part_source::kNvidia ? "NVIDIA" : part.source;
  if (has_with(part.archives, &Artifact::size, 0))
    return fmt::format("from {}, which does not state its size", source);
  if (cost.download == 0) return "from the cache";
  return fmt::format("{} from {}, in {}", size_text(cost.download), source,
                     counted(part.archives.size(), "file"));
}

}  // namespace

void render_stack_plan(Terminal& out, const Resolution& plan, const Catalog& catalog,
                       const Strings& flags) {
  if (plan.components.empty()) {
    out.paragraph("error: ", "no stack meets this request", 2, Tone::bad);
    for (const auto& reason : plan.reasons)
      out.row(&reason == plan.reasons.data() ? "  because" : "  and", reason, 11);
    if (!plan.nearest_change.empty()) out.row("  nearest", plan.nearest_change, 11);
    if (!plan.nearest_specs.empty())
      out.command("cudamedic plan " + shell_words(plan.nearest_specs) + (flags.empty() ? "" : " ") +
                      shell_words(flags),
                  11);
  }
  for (const auto& item : plan.components)
    out.row(fmt::format("{} {}", component_title(catalog, item.name), item.version), item.why,
            kComponentWidth, Tone::strong);
  if (!plan.commands.empty()) out.blank_line();
  for (const auto& command : plan.commands) out.command(command, 2);
  if (!plan.assumptions.empty() || !plan.notes.empty() || !plan.left_out.empty()) out.blank_line();
  for (const auto& assumption : plan.assumptions) out.remark("assumed: ", assumption);
  for (const auto& note : plan.notes) out.remark("note: ", note);
  render_left_out(out, plan.left_out);
}

void render_left_out(Terminal& out, const std::vector<LeftOut>& left_out) {
  std::map<std::string, Strings> by_reason;
  for (const auto& [name, reason] : left_out) by_reason[reason].push_back(name);
  for (const auto& [reason, names] : by_reason)
    out.remark("left out: ", fmt::format("{} ({})", join(names, ", "), reason));
}

void render_costs(Terminal& out, const std::vector<PartCost>& costs, const Catalog& catalog) {
  out.blank_line();
  std::int64_t total = 0;
  for (const auto& cost : costs) {
    const auto* component = catalog.planned_component(cost.part.name);
    out.row(fmt::format("{} {}", component->title, cost.part.version), cost_text(cost),
            kComponentWidth, Tone::strong);
    if (!cost.is_installed) out.row("  licence", component->licence, 11);
    total += cost.download;
  }
  if (total > 0)
    out.paragraph("", size_text(total) + " to download. Going ahead accepts the licences.", 0);
}

void render_system_plan(Terminal& out, const SystemPlan& plan) {
  out.blank_line();
  out.paragraph("As root, ", "through the package manager, so that undo is best effort:", 2,
                Tone::strong);
  for (const auto& command : plan.lines()) out.command(command, 2);
  if (!plan.removals.empty())
    out.paragraph("This removes ", join_as_prose(plan.removals) + ".", 2, Tone::bad);
  if (!plan.afterwards.empty()) out.paragraph("Then, ", "yourself:", 2, Tone::strong);
  for (const auto& command : plan.afterwards) out.command(command, 2);
  for (const auto& note : plan.notes) out.remark("note: ", note);
}

std::string stack_text(const Store& store, const Stack& stack, const Catalog& catalog) {
  Strings members;
  for (const auto& part : store.parts_of(stack)) {
    members.push_back(fmt::format("{} {}{}", component_title(catalog, part.name),
                                  part.version.first(3),
                                  part.selection.is_runtime_only ? " runtime" : ""));
    if (!part.selection.extras.empty())
      members.back() += " with " + join_as_prose(part.selection.extras);
  }
  return join(members, ", ") +
         (store.part_of(stack, "cuda") == nullptr ? " for CUDA " + stack.cuda.text() : "");
}

void render_stacks(Terminal& out, const Store& store, const Catalog& catalog) {
  Strings rows;
  for (const auto& stack : store.stacks) {
    std::int64_t size = 0;
    for (const auto& part : store.parts_of(stack)) size += part.size;
    rows.push_back(fmt::format("{}{}: {} ({})", stack.name,
                               stack.name == store.default_stack ? " (default)" : "",
                               stack_text(store, stack, catalog), size_text(size)));
  }
  out.rows("Stacks", rows, 10, Tone::strong);
}

}  // namespace cudamedic::output
