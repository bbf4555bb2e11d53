
#include "output/findings_text.hpp"
#include "output/machine_text.hpp"
#include "util/host_ranges.hpp"
#include "util/path.hpp"

namespace cudamedic::output {

std::pair<std::string, std::string> difference_sides(const Difference& difference) {
  const auto& [layer, name, was, is, explains] = difference;
  const auto beyond = [](const std::string& list, const std::string& other) {
    auto entries = to_strings(words(list, ":"));
    const auto count = entries.size();
    std::erase_if(entries, [&](const std::string& entry) { return has(words(other, ":"), entry); });
    return entries.size() < count ? join(entries, ":") : list;
  };
  if (layer == "Environment" && name.ends_with("PATH") && was.size() + is.size() > 100 &&
      !was.empty() && !is.empty()) {
    const auto lost = beyond(was, is);
    const auto gained = beyond(is, was);
    const auto side = [](const std::string& own) {
      return own.empty() ? "only the entries that both have" : "also " + own;
    };
    if ((lost != was || gained != is) && !(lost + gained).empty())
      return {side(lost), side(gained)};
  }
  const auto* const nothing = layer == "Environment" ? "not set" : "none";
  return {was.empty() ? nothing : was, is.empty() ? nothing : is};
}

void render_differences(Terminal& out, const std::vector<Difference>& differences,
                        const std::string& before, const std::string& after) {
  const auto indent = std::max(before.size(), after.size()) + 4;
  for (const auto& difference : differences) {
    const auto [was, is] = difference_sides(difference);
    const bool explains = !difference.explains.empty();
    out.paragraph(difference.name + (explains ? " " : ""),
                  explains ? "(bears on " + join_as_prose(difference.explains) + ")" : "", 4,
                  explains ? Tone::doubtful : Tone::strong);
    out.row("  " + before, was, indent);
    out.row("  " + after, is, indent);
  }
}

void render_comparison(Terminal& out, const Comparison& comparison) {
  const auto count = comparison.differences.size();
  if (count == 0) {
    out.heading("Their stacks do not differ.", "", Tone::good);
  } else {
    const auto more = comparison.new_findings.size();
    out.heading(fmt::format("{}; B has {} that A lacks.", counted(count, "difference"),
                            counted(more, "finding")));
  }
  out.row("A", comparison.before, 3, Tone::strong);
  out.row("B", comparison.after, 3, Tone::strong);
  if (count > 0) out.blank_line();
  render_differences(out, comparison.differences, "A", "B");
  if (!comparison.new_findings.empty()) {
    out.blank_line();
    out.heading("Only in B:");
  }
  for (const auto& finding : comparison.new_findings) render_finding(out, finding);
  if (!comparison.gone_findings.empty()) out.blank_line();
  for (const auto& finding : comparison.gone_findings)
    out.paragraph("Only in A: ",
                  fmt::format("{}[{}]: {}", severity_name(finding.severity), finding.id,
                              finding.message.text()),
                  4, Tone::strong);
}

std::vector<FleetRemark> folded_remarks(const std::vector<FleetRemark>& remarks) {
  std::map<std::string, Strings> hosts;
  for (const auto& remark : remarks) hosts[remark.reason].push_back(remark.host);
  std::vector<FleetRemark> folded;
  for (auto& [reason, names] : hosts) {
    sort_hosts(names);
    folded.push_back({fold_hosts(names), reason});
  }
  return folded;
}

void render_fleet(Terminal& out, const Fleet& fleet) {
  std::size_t count = 0;
  for (const auto& group : fleet.groups) count += group.hosts.size();
  out.heading(fmt::format("{} in {}, {} skipped.", counted(count, "host"),
                          counted(fleet.groups.size(), "group"), fleet.skipped.size()));
  for (const auto& group : fleet.groups) {
    out.blank_line();
    out.paragraph(counted(group.hosts.size(), "host") + ": ", group.range, 2, Tone::strong);
    for (const auto& fact : group.stack.facts) {
      if (&group == fleet.groups.data() && fact.is_version && fact.layer != "Packages")
        out.row("  " + fact.name.substr(0, 40), fact.value, 24);
    }
    render_differences(out, group.differences, "most", "here");
    for (const auto& finding : group.stack.findings) render_finding(out, finding);
  }
  if (!fleet.notes.empty() || !fleet.skipped.empty()) out.blank_line();
  for (const auto& [host, reason] : folded_remarks(fleet.notes))
    out.remark("note: ", fmt::format("{}: {}", host, reason));
  for (const auto& [host, reason] : folded_remarks(fleet.skipped))
    out.remark("skipped: ", fmt::format("{}: {}", host, reason));
}

void render_context(Terminal& out, const Context& context) {
  if (context.kind == "sudo") {
    out.row("Surveyed",
            fmt::format("as root, in the environment that sudo gives it, which is not {}'s",
                        context.name),
            10, Tone::doubtful);
  } else if (context.is_log()) {
    out.row("Surveyed", "a log; what it does not show is unknown, and was not checked", 10,
            Tone::doubtful);
  } else if (!context.kind.empty()) {
    out.row("Surveyed",
            fmt::format("{} {}{}, with {}", context.kind, context.name,
                        context.user.empty() ? "" : ", as " + context.user, context.basis),
            10, Tone::strong);
  }
}

void render_files(Terminal& out, std::string_view label, const Strings& paths) {
  constexpr std::size_t kMostNamed = 12;
  std::map<std::string, Strings> by_folder;
  for (const auto& path : paths) add_once(by_folder[parent_path(path)], file_name(path));
  Strings rows;
  for (const auto& [folder, names] : by_folder)
    rows.push_back(join(names, ", ") + " from " + folder);
  if (paths.size() > kMostNamed && !out.is_verbose())
    rows = {fmt::format("{} libraries of the stack, from {}; --verbose lists them", paths.size(),
                        counted(rows.size(), "folder"))};
  out.rows(label, rows, 10, Tone::strong);
}

void render_mapped(Terminal& out, const Context& context) {
  if (context.kind != "process") return;
  if (context.mapped.empty())
    out.row("Mapped", "no library of the stack, so far", 10, Tone::strong);
  render_files(out, "Mapped", context.mapped);
  if (any(context.mapped, [](const std::string& path) { return path.ends_with("(deleted)"); }))
    out.row("", "A deleted file was replaced after it started; restart it to get the new one.", 10);
}

}  // namespace cudamedic::output
