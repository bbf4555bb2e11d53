#pragma once

// One rule for each finding id, in the file of that name under rules/.

#include <fmt/format.h>

#include "catalog/compatibility.hpp"
#include "catalog/library_names.hpp"
#include "diagnose/case.hpp"
#include "diagnose/needs.hpp"
#include "diagnose/remedies.hpp"
#include "diagnose/report.hpp"
#include "model/variable_origins.hpp"
#include "packaging/installer_lines.hpp"
#include "packaging/python_packages.hpp"
#include "packaging/remedies.hpp"
#include "packaging/shell_lines.hpp"
#include "packaging/system_packages.hpp"
#include "resolve/toolkit_choice.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::diagnose {

void check_arch_list_undetected(const Case& c, Report& report);
void check_arch_not_in_binary(const Case& c, Report& report);
void check_arch_unsupported_by_toolkit(const Case& c, Report& report);
void check_build_dependency_missing(const Case& c, Report& report);
void check_build_isolation(const Case& c, Report& report);
void check_build_out_of_memory(const Case& c, Report& report);
void check_container_runtime_missing(const Case& c, Report& report);
void check_cuda_home_wrong(const Case& c, Report& report);
void check_cuda_path_hardcoded(const Case& c, Report& report);
void check_cudnn_not_found_by_build(const Case& c, Report& report);
void check_cudnn_version_mismatch(const Case& c, Report& report);
void check_driver_blocked_by_secure_boot(const Case& c, Report& report);
void check_driver_compat_unsupported(const Case& c, Report& report);
void check_driver_gpu_unsupported(const Case& c, Report& report);
void check_driver_missing(const Case& c, Report& report);
void check_driver_module_build_failed(const Case& c, Report& report);
void check_driver_not_loaded(const Case& c, Report& report);
void check_driver_stub_loaded(const Case& c, Report& report);
void check_driver_too_old(const Case& c, Report& report);
void check_driver_uvm_unavailable(const Case& c, Report& report);
void check_driver_version_mismatch(const Case& c, Report& report);
void check_extension_abi_mismatch(const Case& c, Report& report);
void check_fabric_manager_unavailable(const Case& c, Report& report);
void check_framework_cpu_only(const Case& c, Report& report);
void check_gpu_hardware_fault(const Case& c, Report& report);
void check_gpu_not_visible(const Case& c, Report& report);
void check_host_compiler_unsupported(const Case& c, Report& report);
void check_host_headers_unsupported(const Case& c, Report& report);
void check_library_not_found(const Case& c, Report& report);
void check_library_not_symlink(const Case& c, Report& report);
void check_library_shadowed(const Case& c, Report& report);
void check_libstdcxx_too_old(const Case& c, Report& report);
void check_package_conflict(const Case& c, Report& report);
void check_ptx_too_new(const Case& c, Report& report);
void check_repair_interrupted(const Case& c, Report& report);
void check_repository_key_invalid(const Case& c, Report& report);
void check_requirement_unmet(const Case& c, Report& report);
void check_shared_memory_too_small(const Case& c, Report& report);
void check_source_incompatible(const Case& c, Report& report);
void check_system_package_conflict(const Case& c, Report& report);
void check_tensorrt_not_found_by_build(const Case& c, Report& report);
void check_tensorrt_version_mismatch(const Case& c, Report& report);
void check_toolkit_framework_mismatch(const Case& c, Report& report);
void check_toolkit_missing(const Case& c, Report& report);
void check_toolkit_mixed(const Case& c, Report& report);
void check_toolkit_not_on_path(const Case& c, Report& report);
void check_toolkit_too_old(const Case& c, Report& report);

}  // namespace cudamedic::diagnose
