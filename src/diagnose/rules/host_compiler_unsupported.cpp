#include "diagnose/compiler_fit.hpp"
#include "diagnose/rules.hpp"

namespace cudamedic {

void check_host_compiler_unsupported(const Case& c, Report& report) {
  if (!c.keeps_toolkit()) return;
  const auto& compiler = c.build.compiler;
  const auto& reason = c.build.compiler_reason;
  const auto source = c.machine.variable(reason) != nullptr && reason != "PATH"
                          ? c.setting(reason)
                          : "nvcc calls " + compiler.path;
  const auto objection = compiler_objection(c, compiler);
  if (!objection.empty()) {
    const bool is_forced =
        contains(c.machine.value_of("NVCC_PREPEND_FLAGS") + c.machine.value_of("NVCC_APPEND_FLAGS"),
                 "allow-unsupported-compiler");
    const bool is_ignored = c.machine.variable("NVCC_CCBIN") != nullptr &&
                            c.toolkit->version < c.catalog.cuda().ccbin_variable_since;
    report.add(
        error_if(!is_forced),
        fmt::format("nvcc {} does not accept {} {}", c.toolkit->version, compiler.kind,
                    compiler.version),
        {objection, source, is_ignored ? "this nvcc does not read NVCC_CCBIN" : "",
         ignores_cc(c) ? "this torch does not hand CC to nvcc" : "",
         is_forced
             ? "-allow-unsupported-compiler silences the check, but the newer headers often fail"
             : ""},
        choose_compiler(c));
  } else if (const auto* broken = known_breakage(c, compiler)) {
    report.add(error_if(!broken->torch.empty()),
               broken->torch.empty()
                   ? fmt::format("nvcc {} is known to fail with gcc {}", c.toolkit->version,
                                 compiler.version)
                   : fmt::format("{} does not build with gcc {} and CUDA {}",
                                 package_text(*c.torch), compiler.version, c.toolkit->version),
               {broken->why, source}, choose_compiler(c));
  }
}

}  // namespace cudamedic
