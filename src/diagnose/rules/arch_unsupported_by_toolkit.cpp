#include "diagnose/rules.hpp"
#include "diagnose/toolkit_choice.hpp"

namespace cudamedic {
namespace {

std::string support_text(const Case& c, const Version& cuda, int sm) {
  const auto support = toolkit_support(c.catalog, cuda, sm);
  if (support == TargetSupport::dropped)
    return fmt::format("CUDA {} no longer compiles for sm_{}", cuda, sm);
  return support == TargetSupport::too_new ? fmt::format("CUDA {} does not know sm_{}", cuda, sm)
                                           : "";
}

// Whether the variable decides the targets, in place of the GPUs.
bool check_named_targets(const Case& c, Report& report) {
  const std::string name =
      c.builds_with_torch() || c.goal.name == "cutorch" ? "TORCH_CUDA_ARCH_LIST" : "CUDAARCHS";
  const auto value = c.machine.value_of(name);
  const bool is_torch = name.starts_with("TORCH");
  // cpp_extension takes what stands between two separators for an entry, even when that is nothing.
  const bool has_bad_separator = value.find_first_of(is_torch ? "," : ", ") != std::string::npos ||
                                 (has(split(value, "; "), "") && !c.torch_reads(""));
  Strings kept;
  Strings objections;
  for (const auto entry : words(value, "; ,")) {
    const auto target = parse_gpu_target(entry);
    auto objection = target ? support_text(c, c.toolkit->version, target->sm) : "";
    auto spelt = std::string(entry);
    if (target && contains(entry, ".") != is_torch)
      spelt = is_torch ? capability_text(target->sm) : replace_all(before(entry, "+"), ".", "");
    if (objection.empty() && !c.torch_reads(spelt))
      objection = fmt::format("{} does not know {}", package_text(*c.torch), spelt);
    if (objection.empty()) kept.push_back(spelt);
    if (objection.empty() && target && (spelt != entry || has_bad_separator))
      objection = is_torch ? "torch reads only forms such as 8.6, with one ; between them"
                           : "CMake reads only forms such as 86, with ; between them";
    if (!objection.empty()) add_once(objections, objection);
  }
  if (!objections.empty()) {
    objections.push_back(c.setting(name));
    report.add(Severity::error, name + " asks for an architecture that the build rejects",
               objections,
               {"list only what it knows" + and_correct(c, name),
                {kept.empty() ? unset_step(name) : export_step(name, join(kept, ";"))}});
  }
  return !value.empty() && value != "native";
}

// torch never asks for more than the newest architecture that it was built for itself.
int requested_target(const Case& c, const Gpu& gpu) {
  int newest = 0;
  if (c.builds_with_cpp_extension() && !c.torch->binaries.empty()) {
    for (const auto& target : c.torch->binaries[0].gpu_code.cubin)
      newest = std::max(newest, target.sm);
  }
  return newest == 0 ? gpu.sm : std::min(gpu.sm, newest);
}

Fix toolkit_for_gpu(const Case& c, const Gpu& gpu) {
  const auto fits = [&](const Version& cuda) {
    return toolkit_support(c.catalog, cuda, gpu.sm) == TargetSupport::supported;
  };
  if (const auto* best = best_toolkit(c); best != nullptr && fits(best->version))
    return use_toolkit(c, *best);
  if (fits(c.wanted_cuda())) return install_toolkit(c, c.wanted_cuda());
  if (c.torch == nullptr) return {"use a toolkit that supports this GPU"};
  auto fix = install_torch(c);
  fix.summary += ", then the toolkit of that version";
  return fix;
}

}  // namespace

void check_arch_unsupported_by_toolkit(const Case& c, Report& report) {
  if (c.toolkit == nullptr ||
      (c.goal.builds && (!c.keeps_toolkit() || check_named_targets(c, report))))
    return;
  for (const auto* gpu : c.gpus) {
    const auto objection = support_text(c, c.toolkit->version, requested_target(c, *gpu));
    // An older toolkit's PTX still runs on a newer GPU; a dropped GPU gets nothing at all.
    const bool is_dropped =
        toolkit_support(c.catalog, c.toolkit->version, gpu->sm) == TargetSupport::dropped;
    if (objection.empty() || (!c.goal.builds && !is_dropped)) continue;
    report.add(error_if(c.goal.builds),
               fmt::format("nvcc {} cannot compile for {}", c.toolkit->version, gpu_text(*gpu)),
               {objection, c.toolkit_reason(c.build)}, toolkit_for_gpu(c, *gpu), objection);
  }
}

}  // namespace cudamedic
