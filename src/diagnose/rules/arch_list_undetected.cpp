#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_arch_list_undetected(const Case& c, Report& report) {
  const std::string name = "TORCH_CUDA_ARCH_LIST";
  const auto value = c.machine.value_of(name);
  if (!c.builds_with_torch() || c.torch == nullptr || !c.torch->uses_cuda() || !c.gpus.empty())
    return;
  if (!value.empty() && value != "native") return;
  const auto cuda = c.keeps_toolkit() ? c.toolkit->version : c.torch->cuda;
  const auto is_usable = [&](int sm) {
    return toolkit_support(c.catalog, cuda, sm) == TargetSupport::supported &&
           c.torch_reads(capability_text(sm));
  };
  Strings targets;
  for (const int sm : resolve::common_architectures(is_usable))
    targets.push_back(capability_text(sm));
  if (targets.empty()) targets.emplace_back("8.0");
  // torch's CMake files fall back on a long list of common GPUs.
  report.add(
      about_variable(name), error_if(!c.builds_with_cmake()),
      {"there is no GPU to take the architecture from, and {variable} does not give one", name},
      {c.builds_with_cmake()
           ? "CMake then compiles for every common GPU"
           : "torch's build then stops with \"IndexError: list index out of range\""},
      {"name the GPUs that the result will run on; each adds to the build time",
       {packaging::export_line(name, join(targets, ";") + "+PTX")}});
}

}  // namespace cudamedic::diagnose
