#include "verify/extensions.hpp"

#include "build/product_check.hpp"
#include "catalog/library_names.hpp"
#include "util/path.hpp"
#include "verify/outcome.hpp"

namespace cudamedic::verify {
namespace {

constexpr const char* kAllExtensions = "extensions";
constexpr std::array kExtensionSteps = {"import", "trace", "code"};

std::vector<build::BuiltExtension> extensions_of(const Machine& machine) {
  return machine.python ? build::built_extensions(*machine.python)
                        : std::vector<build::BuiltExtension>();
}

Check extension_check(const build::BuiltExtension& extension, const std::string& step) {
  return {.suite = extension.name, .step = step, .title = extension.name};
}

void fail_for(Check& check, Finding finding, const build::BuiltExtension& extension) {
  check.status = Check::Status::failed;
  check.detail = finding.message.text();
  finding.subject = {Subject::Kind::package, extension.name};
  finding.evidence.push_back(
      {"`cudamedic build` installed {package} {version}", extension.name, extension.version});
  finding.remedy = {"build it again with `cudamedic build`, for this environment and these GPUs"};
  check.findings = {std::move(finding)};
}

// A package may open a library before the module that needs it, or do without an optional module.
std::optional<Finding> missing_library(const build::ProductCheck& traced, const Check& imported,
                                       const Strings& mapped, const Catalog& catalog) {
  for (const auto& [library, module] : traced.missing_libraries) {
    if (any(mapped,
            [&, &name = library](const std::string& file) { return file.starts_with(name); }) ||
        (!imported.has_failed() && is_unrelated_library(catalog, library)))
      continue;
    return Finding{
        .id = "library-not-found",
        .message = {"{module} needs {library}, which the loader does not find", module, library}};
  }
  return std::nullopt;
}

Check check_of_code(const build::BuiltExtension& extension, const GpuCode& code,
                    const Machine& machine, const Catalog& catalog) {
  auto check = extension_check(extension, "code");
  Strings gpus;
  for (const auto* gpu : machine.visible_gpus()) {
    if (gpu->sm != 0) add_once(gpus, fmt::format("sm_{}", gpu->sm));
  }
  if (code.empty()) {
    fail_for(check, {.id = "framework-cpu-only", .message = "its files no longer hold GPU code"},
             extension);
  } else if (const auto fault = build::code_fault(code, machine, catalog)) {
    fail_for(check, *fault, extension);
  } else if (gpus.empty()) {
    check.lacks_gpu = true;
    check.detail = "there is no GPU";
  } else {
    check.status = Check::Status::passed;
    check.detail = "holds code that runs on " + join_as_prose(gpus);
  }
  return check;
}

}  // namespace

Strings extension_check_names(const Machine& machine) {
  Strings names = {kAllExtensions};
  for (const auto& extension : extensions_of(machine)) {
    names.push_back(extension.name);
    for (const auto* step : kExtensionSteps) names.push_back(extension_check(extension, step).id());
  }
  return names;
}

ExtensionChecks::ExtensionChecks(const Case& c, os::Environment environment, Strings only)
    : c_(c), environment_(std::move(environment)), only_(std::move(only)) {
  for (const auto& extension : extensions_of(c.machine)) {
    const auto is_named = [&](const char* step) {
      return is_wanted(extension_check(extension, step));
    };
    if (any(kExtensionSteps, is_named))
      entries_.push_back({extension, extension_check(extension, "import")});
  }
}

bool ExtensionChecks::is_wanted(const Check& check) const {
  return only_.empty() || has(only_, kAllExtensions) || has(only_, check.suite) ||
         has(only_, check.id());
}

std::vector<std::pair<Check*, Strings>> ExtensionChecks::imports(const std::string& folder) {
  std::vector<std::pair<Check*, Strings>> all;
  for (auto& entry : entries_) {
    const auto& record = entry.extension.record;
    if (!record) continue;
    Strings command = {c_.machine.python->path, "-B", folder + "/python/check_extension.py",
                       "--no-gpu"};
    append(command, record->modules);
    all.emplace_back(&entry.imported, std::move(command));
  }
  return all;
}

void ExtensionChecks::record(Check& imported, const os::ProcessResult& end) {
  record_program(imported, end);
  auto* entry =
      first_where(entries_, [&](const Entry& item) { return &item.imported == &imported; });
  for (const auto path : values_in(end.output, "mapped")) entry->mapped.push_back(file_name(path));
}

std::vector<Check> ExtensionChecks::checks_of(const Entry& entry, const Machine& machine) const {
  const auto& extension = entry.extension;
  auto imported = entry.imported;
  if (!extension.record) {
    imported.detail = extension.record.error().message;
    return {imported};
  }
  // Some packages look for their GPU as they are imported, and an image build has none.
  if (imported.has_failed() && !machine.sees_gpu() && build::shows_missing_gpu(imported.output)) {
    imported = extension_check(extension, "import");
    imported.lacks_gpu = true;
    imported.detail = "there is no GPU";
  }
  const auto& files = extension.record->files;
  const auto traced = build::check_files(files, machine, environment_, c_.catalog);
  auto trace = extension_check(extension, "trace");
  trace.status = Check::Status::passed;
  trace.detail = fmt::format("the libraries and symbols of {} resolve",
                             counted(files.size(), "compiled file"));
  if (const auto fault =
          traced.fault ? traced.fault : missing_library(traced, imported, entry.mapped, c_.catalog))
    fail_for(trace, *fault, extension);
  if (imported.has_failed())
    imported.findings =
        trace.has_failed()
            ? trace.findings
            : causes_of(imported, {.name = extension.name, .component = extension.name}, c_);

  std::vector<Check> checks = {imported};
  if (!files.empty()) checks.push_back(trace);
  // Files that cannot be read say nothing of their code.
  if (extension.record->has_gpu_code && !(traced.fault && traced.gpu_code.empty()))
    checks.push_back(check_of_code(extension, traced.gpu_code, machine, c_.catalog));
  return checks;
}

std::vector<Check> ExtensionChecks::finish(const std::vector<StartedGpu>& started) {
  if (entries_.empty() && has(only_, kAllExtensions))
    return {{.suite = kAllExtensions,
             .step = "import",
             .title = "Extensions",
             .detail = "`cudamedic build` has installed none",
             .is_absent = true}};
  // In a sandbox, only the driver can tell which GPUs there are.
  auto machine = c_.machine;
  for (const auto& gpu : started) {
    if (!any(machine.visible_gpus(), [&](const Gpu* known) { return known->sm == gpu.sm; }))
      machine.gpus.push_back({.name = gpu.name, .sm = gpu.sm});
  }
  std::vector<Check> checks;
  for (const auto& entry : entries_) append(checks, checks_of(entry, machine));
  std::erase_if(checks, [&](const Check& check) { return !is_wanted(check); });
  return checks;
}

}  // namespace cudamedic::verify
