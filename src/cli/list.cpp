#include "cli/commands.hpp"
#include "output/json_output.hpp"
#include "output/machine_text.hpp"

namespace cudamedic {

Result<Exit> run_list(Invocation& invocation) {
  const auto machine = invocation.survey();
  if (!machine) return fail(machine.error());
  if (invocation.options.json) {
    invocation.verbatim = list_json(*machine);
  } else {
    render_inventory(invocation.out, *machine, invocation.catalog);
    render_unchecked(invocation.out, *machine);
  }
  return invocation.options.strict && !machine->unchecked.empty() ? Exit::found_error : Exit::done;
}

}  // namespace cudamedic
