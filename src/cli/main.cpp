#include <algorithm>

#include "cli/command_line.hpp"
#include "verify/programs.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): only when memory runs out before or after the command.
int main(int count, char** arguments) {
  if (count > 1 && arguments[1] == cudamedic::verify::kProbeCommand)
    return cudamedic::verify::run_built_in({arguments + 2, arguments + count});
  return static_cast<int>(
      cudamedic::cli::run_command_line({arguments + std::min(count, 1), arguments + count}));
}
