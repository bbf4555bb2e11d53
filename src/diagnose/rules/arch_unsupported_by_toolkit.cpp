
#include "diagnose/rules.hpp"
#include "util/escape.hpp"

namespace cudamedic::diagnose {
namespace {

Sentence target_conflict(const Case& c, int sm) {
  const auto support = toolkit_support(c.catalog, c.toolkit->version, sm);
  return only_if(support == TargetSupport::dropped || support == TargetSupport::too_new,
                 {"CUDA {cuda} {} {target}", c.toolkit->version,
                  support == TargetSupport::dropped ? "no longer compiles for" : "does not know",
                  fmt::format("sm_{}", sm)});
}

// Returns whether the variable, and not the installed GPUs, decides the targets.
bool check_named_targets(const Case& c, Report& report) {
  const bool is_torch = c.builds_with_torch() || c.goal.name == "cutorch";
  const std::string name = is_torch ? "TORCH_CUDA_ARCH_LIST" : "CUDAARCHS";
  const auto value = c.machine.value_of(name);
  // cpp_extension takes whatever is between two separators for an entry, even an empty one.
  const bool has_bad_separator = value.find_first_of(is_torch ? "," : ", ") != std::string::npos ||
                                 (has(split(value, "; "), "") && !c.torch_reads(""));
  Strings kept;
  Sentences conflicts;
  for (const auto entry : words(value, "; ,")) {
    const auto target = parse_gpu_target(entry);
    auto conflict = target ? target_conflict(c, target->sm) : Sentence();
    auto spelt = std::string(entry);
    if (target && contains(entry, ".") != is_torch)
      spelt = is_torch ? capability_text(target->sm) : replace_all(before(entry, "+"), ".", "");
    if (conflict.empty() && !c.torch_reads(spelt))
      conflict = {"{package} does not know {entry}", package_text(*c.torch), spelt};
    if (conflict.empty()) kept.push_back(spelt);
    if (conflict.empty() && target && (spelt != entry || has_bad_separator))
      conflict = is_torch ? "torch reads only forms such as 8.6, with one ; between them"
                          : "CMake reads only forms such as 86, with ; between them";
    if (!conflict.empty()) add_once(conflicts, conflict);
  }
  if (!conflicts.empty()) {
    conflicts.push_back(c.setting(name));
    report.add(about_variable(name), Severity::error,
               {"{variable} asks for an architecture that the build rejects", name}, conflicts,
               {"list only supported architectures" + and_correct(c.machine, name),
                {kept.empty() ? packaging::unset_line(name)
                              : packaging::export_line(name, join(kept, ";"))}});
  }
  return !value.empty() && value != "native";
}

// A warning, since setup.py is not run, and may not reach the lines that name them.
void check_fixed_targets(const Case& c, const SourceFolder& folder, Report& report) {
  Sentences conflicts;
  for (const int sm : folder.architectures) {
    if (auto conflict = target_conflict(c, sm); !conflict.empty()) conflicts.push_back(conflict);
  }
  if (conflicts.empty()) return;
  report.add(about_project(c.goal.name), Severity::warning,
             {"the setup.py of {goal} names an architecture that nvcc rejects", c.goal.title},
             conflicts,
             {"let cudamedic build it, for your GPUs alone",
              {"cudamedic build " + shell_word(folder.path)}},
             "setup.py");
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

Remedy toolkit_for_gpu(const Case& c, const Gpu& gpu) {
  if (c.torch == nullptr ||
      toolkit_support(c.catalog, resolve::cuda_to_install(c), gpu.sm) == TargetSupport::supported)
    return meet(suitable_toolkit());
  return {.needs = {cuda_build_of("torch"), suitable_toolkit()}};
}

}  // namespace

void check_arch_unsupported_by_toolkit(const Case& c, Report& report) {
  if (c.toolkit == nullptr || (c.goal.builds && !c.keeps_toolkit())) return;
  if (c.goal.folder) check_fixed_targets(c, *c.goal.folder, report);
  if (c.goal.builds && check_named_targets(c, report)) return;
  for (const auto* gpu : c.gpus) {
    const int sm = requested_target(c, *gpu);
    const auto conflict = target_conflict(c, sm);
    // An older toolkit's PTX still runs on a newer GPU; a dropped GPU gets nothing at all.
    const bool is_dropped =
        toolkit_support(c.catalog, c.toolkit->version, gpu->sm) == TargetSupport::dropped;
    if (conflict.empty() || (!c.goal.builds && !is_dropped)) continue;
    report.add(about_toolkit(), error_if(c.goal.builds),
               {"nvcc {nvcc} cannot compile for {gpu}", c.toolkit->version, gpu_text(*gpu)},
               {conflict, c.toolkit_reason(c.build)}, toolkit_for_gpu(c, *gpu), std::to_string(sm));
  }
}

}  // namespace cudamedic::diagnose
