#include "diagnose/diagnose.hpp"

#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {
namespace {

struct Rule {
  std::string id;
  void (*check)(const Case&, Report&);
};

#define RULE_ENTRY(name) Rule{replace_all(#name, "_", "-"), check_##name},
const std::vector<Rule>& rules() {
  static const std::vector<Rule> all = {CUDAMEDIC_RULES(RULE_ENTRY)};
  return all;
}

std::vector<Finding> run_rule(const Rule& rule, const Case& c) {
  Report report(rule.id);
  rule.check(c, report);
  return report.findings();
}

}  // namespace

std::string fix_command(const Finding& finding, const resolve::Situation& c) {
  const auto actions = finding.remedy.actions();
  const auto is_refused = [&](const Action& action) {
    return action.changes_packages() &&
           !packaging::reason_not_to_install(c.machine, action).empty();
  };
  const auto& context = c.machine.context;
  const bool can_change = context.is_shell() || !context.file.empty();
  if (finding.severity == Severity::note || actions.empty() || any(actions, is_refused) ||
      !can_change)
    return "";
  // Given the id, `fix` would relink /usr/local/cuda for every user, which the remedy does not
  // show.
  const auto sets_home = [](const Action& action) {
    return action.kind == Action::Kind::set && action.arguments[0] == "CUDA_HOME";
  };
  const bool would_relink =
      any(actions, sets_home) && !c.machine.default_link_target.empty() &&
      (c.build.home.path.empty() || normal_path(c.build.home.path) == "/usr/local/cuda");
  if (would_relink && finding.severity != Severity::error) return "";
  auto arguments = would_relink ? Strings{"fix"} : Strings{"fix", finding.id};
  const auto goal = c.goal.name.empty() && c.goal.builds ? "build" : c.goal.name;
  if (!goal.empty()) append(arguments, {"--for", goal});
  if (!context.is_shell()) append(arguments, {"--" + context.kind, context.name});
  return packaging::cudamedic_line(c.machine, arguments);
}

std::vector<Finding> diagnose(const Machine& machine, const Goal& goal, const Catalog& catalog) {
  const Case c(machine, goal, catalog);
  std::vector<Finding> findings;
  for (const auto& rule : rules()) {
    const auto explains = [&](const Finding& earlier) {
      return earlier.severity == Severity::error &&
             has(catalog.traits(rule.id).explained_by, earlier.id);
    };
    if (!any(findings, explains)) append(findings, run_rule(rule, c));
  }
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  packaging::resolve_remedies(findings, c);
  for (auto& finding : findings) {
    if (auto command = fix_command(finding, c); !command.empty())
      finding.remedy.shortcut = std::move(command);
  }
  return findings;
}

std::vector<Finding> check_rule(std::string_view id, const Case& c) {
  const auto* rule = find_by(rules(), &Rule::id, id);
  auto findings = rule == nullptr ? std::vector<Finding>() : run_rule(*rule, c);
  packaging::resolve_remedies(findings, c);
  return findings;
}

}  // namespace cudamedic::diagnose
