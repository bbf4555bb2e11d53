#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/replay.hpp"
#include "cli/subjects.hpp"
#include "fleet/differences.hpp"
#include "fleet/stack_facts.hpp"
#include "os/files.hpp"
#include "output/comparison_text.hpp"
#include "output/json_output.hpp"
#include "records/privacy.hpp"

namespace cudamedic {
namespace {

struct Side {
  std::string name;
  Examined stack;
};

// `is_shell` asks for this shell even where the options name another context.
Result<Side> read_side(Invocation& invocation, const std::string& name, bool is_shell) {
  const bool is_live = name == "." || (matches_any(name, {"live", "here"}) && !path_exists(name));
  auto machine = is_live ? Result<Machine>() : load_snapshot(name).and_then([&](Snapshot snapshot) {
    return replay(invocation, std::move(snapshot.machine));
  });
  if (is_live)
    machine =
        is_shell ? survey_subject(invocation, shell_subject(invocation)) : invocation.survey();
  const auto goal =
      machine.and_then([&](const Machine& found) { return invocation.goal(found.platform); });
  if (!goal) return fail(goal.error());
  if (goal->folder && !is_live) return fail("--for: a snapshot cannot answer for a folder");
  // A snapshot's are hidden already, and would differ from the same ones here.
  hide_credentials(*machine);
  const auto& context = machine->context;
  const auto own = context.is_shell() ? "this shell" : context.kind + " " + context.name;
  return Side{fmt::format("{} ({})", is_live ? own : name,
                          machine->hostname.empty() ? "no host name" : machine->hostname),
              examine(*machine, *goal, invocation.catalog)};
}

}  // namespace

Result<Exit> run_diff(Invocation& invocation) {
  const auto& options = invocation.options;
  auto names = options.arguments;
  const bool is_against_shell = names.empty() && options.names_context();
  if (names.size() > 2 || (names.empty() && !is_against_shell))
    return fail("diff: name two snapshots, or one to compare this machine with");
  names.resize(2, ".");
  const auto before = read_side(invocation, names[0], is_against_shell);
  const auto after =
      before.and_then([&](const Side&) { return read_side(invocation, names[1], false); });
  if (!after) return fail(after.error());
  auto comparison = compare_stacks(before->stack, after->stack);
  comparison.before = before->name;
  comparison.after = after->name;
  if (options.json) {
    invocation.verbatim = comparison_json(comparison);
  } else {
    render_comparison(invocation.out, comparison);
  }
  return invocation.fails_on(comparison.new_findings) ? Exit::found_error : Exit::done;
}

}  // namespace cudamedic
