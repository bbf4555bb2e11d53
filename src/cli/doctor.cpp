#include "cli/commands.hpp"
#include "cli/diagnosis.hpp"
#include "output/comparison_text.hpp"
#include "output/findings_text.hpp"
#include "output/json_output.hpp"
#include "output/machine_text.hpp"

namespace cudamedic {

Result<Exit> run_doctor(Invocation& invocation) {
  const auto diagnosis = diagnose_subject(invocation);
  if (!diagnosis) return fail(diagnosis.error());
  const auto& [machine, goal, findings, from_shell] = *diagnosis;

  auto& out = invocation.out;
  if (invocation.options.json) {
    invocation.verbatim = doctor_json(machine, goal.name, findings, from_shell);
  } else {
    render_summary(out, machine, invocation.catalog);
    if (invocation.options.names_context()) {
      out.blank_line();
      out.paragraph(from_shell.empty() ? "It does not differ from this shell."
                                       : "How it differs from this shell:",
                    "", 0, Tone::strong);
      render_differences(out, from_shell, "shell", machine.context.kind);
    }
    for (const auto& finding : findings) render_finding(out, finding);
    render_unchecked(out, machine);
    render_tally(out, findings, machine.unchecked.size());
  }
  const bool is_unsure = invocation.options.strict && !machine.unchecked.empty();
  return is_unsure || invocation.fails_on(findings) ? Exit::found_error : Exit::done;
}

}  // namespace cudamedic
