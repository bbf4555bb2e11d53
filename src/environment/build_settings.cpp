// The host compiler, the architectures and the job count.

#include "catalog/compatibility.hpp"
#include "diagnose/report.hpp"
#include "environment/draft.hpp"
#include "packaging/remedies.hpp"
#include "resolve/toolkit_choice.hpp"
#include "util/path.hpp"

namespace cudamedic::environment {
namespace {

void name_compiler(const Case& c, Draft& draft, const std::string& cxx, const std::string& reason) {
  if (resolve::ignores_cc(c)) {
    std::vector<LinkTree::Source> links;
    for (const auto* name : {"gcc", "g++"})
      links.push_back({"bin", parent_path(cxx), {replace_all(file_name(cxx), "g++", name)}, name});
    const auto tree = draft.link_tree(file_name(cxx), links);
    if (!tree.empty())
      draft.put_first("PATH", tree + "/bin", "this torch lets nvcc search PATH for gcc");
  }
  // torch passes on CC, CMake CUDAHOSTCXX, and a bare nvcc reads only its own flags.
  draft.set("CC", resolve::cc_beside(cxx), reason);
  draft.set("CXX", cxx, reason);
  draft.set("CUDAHOSTCXX", cxx, reason);
  draft.set("NVCC_PREPEND_FLAGS",
            std::string(trim(without_ccbin(draft.value("NVCC_PREPEND_FLAGS")) + " -ccbin " + cxx)),
            reason);
  draft.set("NVCC_APPEND_FLAGS", without_ccbin(draft.value("NVCC_APPEND_FLAGS")), reason);
  draft.unset("NVCC_CCBIN", reason);
}

bool compiles_for(const Case& c, int sm) {
  const auto support = toolkit_support(c.catalog, c.toolkit->version, sm);
  return support == TargetSupport::supported || support == TargetSupport::unknown;
}

// torch rejects a GPU that is newer than any it was built for itself.
bool torch_knows(const Case& c, int sm) {
  if (!c.builds_with_torch() || c.torch == nullptr) return true;
  if (!c.torch_reads(capability_text(sm))) return false;
  const auto* release = cuda_release(c.catalog, c.torch->cuda);
  return release == nullptr || release->targets.highest == 0 || sm <= release->targets.highest;
}

struct Targets {
  std::vector<int> numbers;
  bool needs_ptx = false;
  std::string reason;
};

Targets choose_targets(const Case& c) {
  const auto is_usable = [&](int sm) { return compiles_for(c, sm) && torch_knows(c, sm); };
  Targets targets{.reason = "the GPUs here"};
  for (const auto* gpu : c.gpus) {
    if (gpu->sm != 0 && is_usable(gpu->sm)) {
      add_once(targets.numbers, gpu->sm);
      continue;
    }
    const std::vector<int> older = {120, 90, 86, 80, 75, 70, 60};
    const auto* nearest = first_where(older, [&](int sm) { return sm < gpu->sm && is_usable(sm); });
    if (nearest == nullptr) continue;
    add_once(targets.numbers, *nearest);
    targets.needs_ptx = true;
    targets.reason = "the nearest that this toolkit knows, with PTX for the newer GPU";
  }
  std::ranges::sort(targets.numbers);
  if (!targets.numbers.empty()) return targets;
  return {resolve::common_architectures(is_usable), true,
          "no GPU is known, so the common ones that this stack supports"};
}

bool is_valid_list(const Case& c, const std::string& value, bool is_torch, bool sees_gpu) {
  static const Strings generations = {"Kepler*", "Maxwell*", "Pascal", "Volta*",    "Turing",
                                      "Ampere*", "Ada",      "Hopper", "Blackwell*"};
  return std::ranges::all_of(split(value, is_torch ? "; " : ";"), [&](std::string_view entry) {
    if (is_torch && !c.torch_reads(entry)) return false;
    const auto target = parse_gpu_target(entry);
    if (!target)
      return is_torch ? matches_any(entry, generations)
                      : entry.starts_with("all") || (entry == "native" && sees_gpu);
    return is_digit(entry[0]) && contains(entry, ".") == is_torch && compiles_for(c, target->sm) &&
           (!is_torch || torch_knows(c, target->sm));
  });
}

}  // namespace

std::string without_ccbin(const std::string& flags) {
  Strings kept;
  bool is_value = false;
  for (const auto flag : words(flags)) {
    const bool is_option = flag.starts_with("-ccbin") || flag.starts_with("--compiler-bindir");
    if (!is_option && !is_value) kept.emplace_back(flag);
    is_value = is_option && !contains(flag, "=");
  }
  return join(kept, " ");
}

Planned<void> plan_compiler(const Case& c, Draft& draft) {
  if (const auto* part = stack_part(c, "gcc")) {
    name_compiler(c, draft, c.machine.store.folder_of(*c.stack) + "/bin/g++",
                  "the stack's gcc " + part->version.text());
    return {};
  }
  const auto* best = resolve::best_compiler(c);
  const auto& own = c.build.compiler;
  if (c.machine.compilers.empty() && own.path.empty())
    draft.note("there is no C++ compiler for nvcc to call");
  if (c.build.compiler_reason == "CC" && own.kind == "gcc" &&
      resolve::compiler_conflict(c, own).empty() && resolve::known_breakage(c, own) == nullptr)
    best = &own;
  const auto* unfit = first_where(c.machine.builds, [&](const BuildPrediction& build) {
    const auto& compiler = build.compiler;
    const bool is_doubtful =
        compiler.path.empty() || resolve::known_breakage(c, compiler) != nullptr;
    return !resolve::compiler_conflict(c, compiler).empty() || (is_doubtful && best != nullptr);
  });
  if (unfit == nullptr && resolve::has_cc_of_two_words(c))
    draft.set("CC", own.path, "torch hands CC to nvcc as one word");
  if (unfit == nullptr) return {};
  const auto conflict = resolve::compiler_conflict(c, unfit->compiler);
  if (best == nullptr)
    return tl::make_unexpected(
        Finding{.id = "host-compiler-unsupported",
                .subject = diagnose::about_tool("compiler"),
                .message = {"{}, and there is only {version}", conflict, unfit->compiler.version},
                .remedy = packaging::compiler_remedy(c)});
  const auto reason =
      conflict.empty() ? fmt::format("gcc {} works with CUDA {}", best->version, c.toolkit->version)
                       : conflict.text();
  name_compiler(c, draft, resolve::cxx_beside(best->path), reason);
  return {};
}

void plan_architectures(const Case& c, Draft& draft) {
  const bool sees_gpu = c.machine.sees_gpu();
  auto targets = choose_targets(c);
  std::map<int, std::string> suffixes;
  // If the user set the architectures for torch, give CMake the same.
  const auto chosen = draft.value("TORCH_CUDA_ARCH_LIST");
  const bool keeps_choice = is_valid_list(c, chosen, true, sees_gpu);
  if (const auto code = parse_gpu_code(words(chosen, "; ")); keeps_choice && !code.cubin.empty()) {
    targets = {.reason = "as in TORCH_CUDA_ARCH_LIST"};
    for (const auto& target : code.cubin) {
      add_once(targets.numbers, target.sm);
      if (target.suffix != '\0') suffixes[target.sm] = target.suffix;
    }
  }
  Strings for_torch;
  Strings for_cmake;
  for (const int sm : targets.numbers) {
    for_torch.push_back(capability_text(sm));
    for_cmake.push_back(std::to_string(sm) + suffixes[sm]);
  }
  if (for_torch.empty()) return;
  if (!keeps_choice)
    draft.set("TORCH_CUDA_ARCH_LIST", join(for_torch, ";") + (targets.needs_ptx ? "+PTX" : ""),
              targets.reason);
  if (!is_valid_list(c, draft.value("CUDAARCHS"), false, sees_gpu))
    draft.set("CUDAARCHS", join(for_cmake, ";"), targets.reason);
  if (sees_gpu) return;
  const auto* reason = "with no GPU visible, packages would quietly build without CUDA";
  for (const auto& name : {std::string("FORCE_CUDA"), c.goal.force_cuda}) {
    if (name.starts_with('-')) draft.note(fmt::format("pass {} to its setup.py: {}", name, reason));
    if (!name.empty() && !name.starts_with('-') && draft.value(name).empty())
      draft.set(name, "1", reason);
  }
}

void plan_jobs(const Case& c, Draft& draft) {
  const auto& platform = c.machine.platform;
  const auto each = c.catalog.goals().job_memory;
  if (platform.memory.value == 0 || each == 0) return;
  const auto fitting = std::max<std::int64_t>(platform.memory.value / each, 1);
  const auto fits = [&](std::string_view count) {
    return to_integer(count) > 0 && to_integer(count) <= fitting;
  };
  auto jobs =
      std::to_string(platform.cpus.value > 0 ? std::min(fitting, platform.cpus.value) : fitting);
  if (fits(draft.value("MAX_JOBS"))) jobs = draft.value("MAX_JOBS");
  const auto reason =
      fmt::format("{} of memory and {} processors; a job takes up to {}",
                  size_text(platform.memory.value), platform.cpus.value, size_text(each));
  for (const auto* name : {"MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL"}) {
    if (!fits(draft.value(name))) draft.set(name, jobs, reason);
  }
  const auto flags =
      replace_all(replace_all(draft.value("MAKEFLAGS"), "--jobs=", "-j"), "-j ", "-j");
  const auto parts = words(flags);
  const auto* asked =
      first_where(parts, [](std::string_view flag) { return flag.starts_with("-j"); });
  // Inside a running make, its job server sets the parallelism.
  if (contains(flags, "--jobserver") ||
      (asked != nullptr && (fits(asked->substr(2)) || matches(*asked, "-j[!0-9]*"))))
    return;
  draft.set("MAKEFLAGS",
            asked == nullptr ? std::string(trim(flags + " -j" + jobs))
                             : replace_all(flags, *asked, "-j" + jobs),
            reason);
}

}  // namespace cudamedic::environment
