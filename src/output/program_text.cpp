#include "output/machine_text.hpp"
#include "util/escape.hpp"

namespace cudamedic::output {

void render_verdict(Terminal& out, const Machine& machine,
                    const std::optional<ProgramVerdict>& verdict) {
  if (!verdict || !machine.program) return;
  out.blank_line();
  out.paragraph("", verdict->text, 0);
  if (machine.program->service.empty() || !machine.context.is_shell()) return;
  out.remark("note: ", "a service of this name has its own variables and groups:");
  out.command("cudamedic doctor --unit " + shell_word(machine.program->service), 2);
}

void render_observed(Terminal& out, const Machine& machine) {
  constexpr std::size_t kHeadWidth = 10;
  if (!machine.program) return;
  const auto& observed = machine.program->observed;
  Strings loaded;
  Strings missed;
  for (const auto& library : observed) {
    const auto is_found = [&](const LoadedLibrary& other) {
      return other.name == library.name && other.loads();
    };
    if (library.loads()) add_once(loaded, library.path);
    if (!any(observed, is_found))
      add_once(missed, library.name + (library.is_optional ? " (optional)" : ""));
  }
  if (loaded.empty()) out.row("Loaded", "no library of the stack", kHeadWidth, Tone::strong);
  render_files(out, "Loaded", loaded);
  if (!missed.empty()) out.row("Not found", join(missed, ", "), kHeadWidth, Tone::strong);
}

}  // namespace cudamedic::output
