#include "diagnose/diagnose.hpp"

#include <array>

#include "diagnose/rules.hpp"

namespace cudamedic {
namespace {

struct Rule {
  std::string_view id;
  void (*check)(const Case&, Report&);
  // An error with one of these ids accounts for whatever this rule would find.
  std::string_view explained_by;
};

constexpr std::array kRules = {
    Rule{"repair-interrupted", check_repair_interrupted, ""},
    Rule{"gpu-hardware-fault", check_gpu_hardware_fault, ""},
    Rule{"driver-gpu-unsupported", check_driver_gpu_unsupported, ""},
    Rule{"driver-missing", check_driver_missing, "gpu-hardware-fault"},
    Rule{"driver-module-build-failed", check_driver_module_build_failed, "driver-gpu-unsupported"},
    Rule{"driver-blocked-by-secure-boot", check_driver_blocked_by_secure_boot,
         "driver-gpu-unsupported driver-module-build-failed"},
    Rule{"driver-not-loaded", check_driver_not_loaded,
         "gpu-hardware-fault driver-gpu-unsupported driver-missing driver-module-build-failed "
         "driver-blocked-by-secure-boot"},
    Rule{"driver-stub-loaded", check_driver_stub_loaded, "driver-missing"},
    Rule{"driver-compat-unsupported", check_driver_compat_unsupported, "driver-missing"},
    Rule{"driver-version-mismatch", check_driver_version_mismatch, ""},
    Rule{"gpu-not-visible", check_gpu_not_visible, "driver-missing driver-not-loaded"},
    Rule{"driver-uvm-unavailable", check_driver_uvm_unavailable,
         "driver-missing driver-version-mismatch gpu-not-visible"},
    Rule{"fabric-manager-unavailable", check_fabric_manager_unavailable, "driver-version-mismatch"},
    Rule{"toolkit-missing", check_toolkit_missing, ""},
    Rule{"cuda-home-wrong", check_cuda_home_wrong, "toolkit-missing"},
    Rule{"toolkit-too-old", check_toolkit_too_old, "toolkit-missing cuda-home-wrong"},
    Rule{"toolkit-not-on-path", check_toolkit_not_on_path,
         "toolkit-missing cuda-home-wrong toolkit-too-old"},
    Rule{"requirement-unmet", check_requirement_unmet, ""},
    Rule{"toolkit-framework-mismatch", check_toolkit_framework_mismatch,
         "toolkit-missing cuda-home-wrong toolkit-too-old"},
    Rule{"toolkit-mixed", check_toolkit_mixed,
         "cuda-home-wrong toolkit-too-old toolkit-framework-mismatch"},
    Rule{"driver-too-old", check_driver_too_old,
         "driver-version-mismatch driver-compat-unsupported"},
    Rule{"cuda-path-hardcoded", check_cuda_path_hardcoded, "toolkit-missing"},
    Rule{"host-compiler-unsupported", check_host_compiler_unsupported, ""},
    Rule{"host-headers-unsupported", check_host_headers_unsupported, ""},
    Rule{"arch-unsupported-by-toolkit", check_arch_unsupported_by_toolkit, ""},
    Rule{"arch-list-undetected", check_arch_list_undetected, "gpu-not-visible"},
    Rule{"build-dependency-missing", check_build_dependency_missing, ""},
    Rule{"build-isolation", check_build_isolation, ""},
    Rule{"build-out-of-memory", check_build_out_of_memory, ""},
    Rule{"source-incompatible", check_source_incompatible,
         "toolkit-too-old toolkit-framework-mismatch"},
    Rule{"cudnn-not-found-by-build", check_cudnn_not_found_by_build, ""},
    Rule{"tensorrt-not-found-by-build", check_tensorrt_not_found_by_build, ""},
    Rule{"framework-cpu-only", check_framework_cpu_only, ""},
    Rule{"package-conflict", check_package_conflict, ""},
    Rule{"library-not-found", check_library_not_found, ""},
    Rule{"cudnn-version-mismatch", check_cudnn_version_mismatch, ""},
    Rule{"tensorrt-version-mismatch", check_tensorrt_version_mismatch, ""},
    Rule{"library-shadowed", check_library_shadowed, ""},
    Rule{"library-not-symlink", check_library_not_symlink, ""},
    Rule{"libstdcxx-too-old", check_libstdcxx_too_old, ""},
    Rule{"extension-abi-mismatch", check_extension_abi_mismatch, ""},
    Rule{"arch-not-in-binary", check_arch_not_in_binary, ""},
    Rule{"ptx-too-new", check_ptx_too_new, "driver-too-old driver-version-mismatch"},
    Rule{"shared-memory-too-small", check_shared_memory_too_small, ""},
    Rule{"container-runtime-missing", check_container_runtime_missing, "driver-missing"},
    Rule{"system-package-conflict", check_system_package_conflict, ""},
    Rule{"repository-key-invalid", check_repository_key_invalid, ""},
};

}  // namespace

std::vector<Finding> diagnose(const Machine& machine, const Goal& goal, const Catalog& catalog) {
  const Case c(machine, goal, catalog);
  std::vector<Finding> findings;
  for (const auto& rule : kRules) {
    const auto explains = [&](const Finding& finding) {
      return finding.severity == Severity::error && has(words(rule.explained_by), finding.id);
    };
    if (any(findings, explains)) continue;
    Report report(rule.id);
    rule.check(c, report);
    append(findings, report.findings());
  }
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return findings;
}

std::vector<Finding> check_rule(std::string_view id, const Case& c) {
  Report report(id);
  const auto* rule = first_where(kRules, [&](const Rule& item) { return item.id == id; });
  if (rule != nullptr) rule->check(c, report);
  return report.findings();
}

}  // namespace cudamedic
