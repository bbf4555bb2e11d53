#include "diagnose/diagnose.hpp"

#include <array>

#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {
namespace {

struct Rule {
  std::string_view id;
  void (*check)(const Case&, Report&);
};

// From the GPU up. A rule comes after those that data/findings.toml says can explain it.
constexpr std::array kRules = {
    Rule{"repair-interrupted", check_repair_interrupted},
    Rule{"gpu-hardware-fault", check_gpu_hardware_fault},
    Rule{"driver-gpu-unsupported", check_driver_gpu_unsupported},
    Rule{"driver-missing", check_driver_missing},
    Rule{"driver-module-build-failed", check_driver_module_build_failed},
    Rule{"driver-blocked-by-secure-boot", check_driver_blocked_by_secure_boot},
    Rule{"driver-not-loaded", check_driver_not_loaded},
    Rule{"driver-stub-loaded", check_driver_stub_loaded},
    Rule{"driver-compat-unsupported", check_driver_compat_unsupported},
    Rule{"driver-version-mismatch", check_driver_version_mismatch},
    Rule{"gpu-not-visible", check_gpu_not_visible},
    Rule{"driver-uvm-unavailable", check_driver_uvm_unavailable},
    Rule{"fabric-manager-unavailable", check_fabric_manager_unavailable},
    Rule{"toolkit-missing", check_toolkit_missing},
    Rule{"cuda-home-wrong", check_cuda_home_wrong},
    Rule{"toolkit-too-old", check_toolkit_too_old},
    Rule{"toolkit-not-on-path", check_toolkit_not_on_path},
    Rule{"requirement-unmet", check_requirement_unmet},
    Rule{"toolkit-framework-mismatch", check_toolkit_framework_mismatch},
    Rule{"toolkit-mixed", check_toolkit_mixed},
    Rule{"driver-too-old", check_driver_too_old},
    Rule{"cuda-path-hardcoded", check_cuda_path_hardcoded},
    Rule{"host-compiler-unsupported", check_host_compiler_unsupported},
    Rule{"host-headers-unsupported", check_host_headers_unsupported},
    Rule{"arch-unsupported-by-toolkit", check_arch_unsupported_by_toolkit},
    Rule{"arch-list-undetected", check_arch_list_undetected},
    Rule{"build-dependency-missing", check_build_dependency_missing},
    Rule{"build-isolation", check_build_isolation},
    Rule{"build-out-of-memory", check_build_out_of_memory},
    Rule{"source-incompatible", check_source_incompatible},
    Rule{"cudnn-not-found-by-build", check_cudnn_not_found_by_build},
    Rule{"tensorrt-not-found-by-build", check_tensorrt_not_found_by_build},
    Rule{"framework-cpu-only", check_framework_cpu_only},
    Rule{"package-conflict", check_package_conflict},
    Rule{"library-not-found", check_library_not_found},
    Rule{"cudnn-version-mismatch", check_cudnn_version_mismatch},
    Rule{"tensorrt-version-mismatch", check_tensorrt_version_mismatch},
    Rule{"library-shadowed", check_library_shadowed},
    Rule{"library-not-symlink", check_library_not_symlink},
    Rule{"libstdcxx-too-old", check_libstdcxx_too_old},
    Rule{"extension-abi-mismatch", check_extension_abi_mismatch},
    Rule{"arch-not-in-binary", check_arch_not_in_binary},
    Rule{"ptx-too-new", check_ptx_too_new},
    Rule{"shared-memory-too-small", check_shared_memory_too_small},
    Rule{"container-runtime-missing", check_container_runtime_missing},
    Rule{"system-package-conflict", check_system_package_conflict},
    Rule{"repository-key-invalid", check_repository_key_invalid},
};

std::vector<Finding> run_rule(const Rule& rule, const Case& c) {
  Report report(rule.id);
  rule.check(c, report);
  return report.findings();
}

}  // namespace

std::string fix_command(const Finding& finding, const resolve::Situation& c) {
  const auto actions = finding.remedy.actions();
  const auto is_refused = [&](const Action& action) {
    return action.changes_packages() &&
           !packaging::reason_not_to_install(c.machine, action).empty();
  };
  const auto& context = c.machine.context;
  const bool can_change = context.is_shell() || !context.file.empty();
  if (finding.severity == Severity::note || actions.empty() || any(actions, is_refused) ||
      !can_change)
    return "";
  Strings arguments = {"fix", finding.id};
  const auto goal = c.goal.name.empty() && c.goal.builds ? "build" : c.goal.name;
  if (!goal.empty()) append(arguments, {"--for", goal});
  if (!context.is_shell()) append(arguments, {"--" + context.kind, context.name});
  return packaging::cudamedic_line(c.machine, arguments);
}

std::vector<Finding> diagnose(const Machine& machine, const Goal& goal, const Catalog& catalog) {
  const Case c(machine, goal, catalog);
  std::vector<Finding> findings;
  for (const auto& rule : kRules) {
    const auto explains = [&](const Finding& earlier) {
      return earlier.severity == Severity::error &&
             has(catalog.traits(rule.id).explained_by, earlier.id);
    };
    if (!any(findings, explains)) append(findings, run_rule(rule, c));
  }
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  packaging::resolve_remedies(findings, c);
  for (auto& finding : findings) {
    if (auto command = fix_command(finding, c); !command.empty())
      finding.remedy.shortcut = std::move(command);
  }
  return findings;
}

std::vector<Finding> check_rule(std::string_view id, const Case& c) {
  const auto* rule = find_by(kRules, &Rule::id, id);
  auto findings = rule == nullptr ? std::vector<Finding>() : run_rule(*rule, c);
  packaging::resolve_remedies(findings, c);
  return findings;
}

}  // namespace cudamedic::diagnose
