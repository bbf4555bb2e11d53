#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_host_headers_unsupported(const Case& c, Report& report) {
  if (!c.keeps_toolkit() || c.toolkit->outdated_declarations.empty() ||
      c.build.compiler.has_own_sysroot)
    return;
  report.add(
      about_toolkit(), Severity::error,
      {"the headers of glibc {glibc} are too new for CUDA {cuda}", c.machine.platform.glibc,
       c.toolkit->version},
      {{"glibc declares {functions} noexcept, and the toolkit's crt/math_functions.h does not",
        join_as_prose(c.toolkit->outdated_declarations)}},
      meet(suitable_compiler(),
           "move to a newer toolkit, or use conda-forge's compiler, which brings older glibc "
           "headers (another system gcc does not help): "));
}

}  // namespace cudamedic::diagnose
