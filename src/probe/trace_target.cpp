#include "probe/trace_target.hpp"

#include <fmt/format.h>

#include "catalog/library_names.hpp"
#include "probe/framework_build.hpp"
#include "probe/gpu_code_file.hpp"
#include "probe/imports.hpp"
#include "probe/owners.hpp"
#include "probe/packages.hpp"
#include "probe/probes.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::probe {
namespace {

TracedTarget finish_tracing(SurveyState& context, const loader::Process& process,
                            TracedTarget target) {
  // Only a failure is worth the search for copies that lie off the path.
  const auto is_lost = [&](const LoadedLibrary& library) {
    return library.fails() && library_of_file(context.catalog, library.name) != nullptr;
  };
  if (any(process.trace().libraries, is_lost)) {
    if (context.machine.toolkits.empty()) probe_toolkits(context);
    probe_libraries(context);
  }
  target.trace = finished_trace(context, process);
  return target;
}

TracedTarget finish_python_tracing(SurveyState& context, const loader::Process& process,
                                   TracedTarget target) {
  if (context.machine.python) target.interpreter = context.machine.python->path;
  target = finish_tracing(context, process, std::move(target));
  if (context.files.probe(target.interpreter).object == nullptr) {
    // Whatever starts the real interpreter, that one will have these.
    std::erase_if(target.trace.undefined, [](const auto& undefined) {
      return undefined.symbol.starts_with("Py") || undefined.symbol.starts_with("_Py");
    });
  }
  return target;
}

TracedTarget trace_framework(SurveyState& context, const InstalledFramework& installed) {
  probe_toolkits(context);
  auto process = context.interpreter();
  const auto file =
      import_framework(context, process, *installed.framework, installed.site, installed.package);
  return finish_python_tracing(context, process,
                               {.path = file.empty() ? installed.package.path : file,
                                .gpu_code = framework_gpu_code(context, *installed.framework,
                                                               installed.site, installed.package)});
}

TracedTarget trace_extensions(SurveyState& context, const Strings& paths) {
  auto process = context.interpreter();
  TracedTarget target{.path = paths.front()};
  bool has_torch = false;
  for (const auto& path : paths) {
    const auto* object = context.files.probe(path).object;
    if (object == nullptr) continue;
    if (!has_torch && uses_torch(*object)) {
      if (const auto torch = find_framework(context, "torch")) {
        import_framework(context, process, *torch->framework, torch->site, torch->package);
      }
      has_torch = true;
    }
    const auto* owner = distribution_of(context, path);
    auto attempt = process;
    import_extension(context, attempt, path, owner == nullptr ? Strings() : owner->shared_objects);
    // Packages ship optional modules for codecs and the like that most machines lack.
    const auto is_outside_need = [&](const LoadedLibrary& library) {
      return library.fails() && is_unrelated_library(context.catalog, library.name);
    };
    if (paths.size() > 1 && any(attempt.trace().libraries, is_outside_need)) {
      target.skipped.push_back(path);
      continue;
    }
    process = std::move(attempt);
    const auto code = read_gpu_code(context.reader, *object);
    append(target.gpu_code.cubin, code.cubin);
    append(target.gpu_code.ptx, code.ptx);
  }
  return finish_python_tracing(context, process, std::move(target));
}

Result<TracedTarget> trace_file(SurveyState& context, const std::string& given,
                                const std::string& python) {
  const auto probe = context.files.probe(given);
  if (probe.object == nullptr) return fail(fmt::format("{}: {}", given, probe.defect));
  if (formats::architecture_name(probe.object->elf.machine).empty()) {
    return fail(fmt::format("{}: built for a processor that CUDA does not run on", given));
  }
  const auto path = context.reader.tidy(given);
  const bool is_extension =
      is_python_module(*probe.object, path) ||
      (contains(path, "-packages/") && !contains(path, "/torch/") && uses_torch(*probe.object));
  if (is_extension || !python.empty()) {
    TRY(probe_python(context, python));
    probe_distributions(context);
  }
  if (is_extension) return trace_extensions(context, {path});
  auto process = context.start_process(context.reader.absolute(given));
  open_run_time_libraries(context, process);
  return finish_tracing(context, process,
                        {.path = path, .gpu_code = read_gpu_code(context.reader, *probe.object)});
}

// The compiled module of that dotted name, or all the compiled modules of that package.
Strings module_files(SurveyState& context, const std::string& module) {
  const auto relative = "/" + replace_all(module, ".", "/");
  for (const auto& distribution : context.distributions) {
    const bool is_whole = distribution.name == normal_distribution_name(module);
    Strings files;
    for (const auto& path : distribution.shared_objects) {
      const auto is_below = [&](const std::string& folder) {
        const auto stem = parent_path(folder) + relative;
        return path.starts_with(stem + ".") || path.starts_with(stem + "/");
      };
      if (!path.ends_with(".so") || !(is_whole || any(distribution.folders, is_below))) continue;
      const auto* object = context.files.get(path);
      const bool is_named = file_name(path).starts_with(file_name(relative) + ".");
      if (object != nullptr && (is_named || is_python_module(*object, path) || uses_torch(*object)))
        files.push_back(path);
    }
    if (!files.empty()) return files;
  }
  return {};
}

Result<TracedTarget> trace_name(SurveyState& context, const std::string& name,
                                const std::string& python) {
  TRY(probe_python(context, python));
  probe_distributions(context);
  for (const auto& framework : context.catalog.components()) {
    const bool is_named =
        name == framework.name || name == framework.folder || name == framework.folder + "._C";
    if (!is_named || framework.loads.empty()) continue;
    if (const auto installed = find_framework(context, framework.name))
      return trace_framework(context, *installed);
  }
  if (const auto files = module_files(context, name); !files.empty())
    return trace_extensions(context, files);
  auto path = context.which(name);
  if (path.empty()) path = context.start_process("").locate(name).path;
  if (!path.empty()) return trace_file(context, path, "");
  const auto& chosen = context.machine.python;
  return fail(fmt::format("{}: not a file, a program, a library or a compiled module{}", name,
                          chosen ? " of " + chosen->path : ""));
}

}  // namespace

Result<TracedTarget> trace_target(os::Reader& reader, const os::Environment& environment,
                                  const Catalog& catalog, const std::string& target,
                                  const std::string& python) {
  const bool is_path = contains(target, "/") || reader.is_file(target);
  const auto identity =
      formats::read_elf_identity(is_path ? reader.try_text(target, 64).value_or("") : "");
  SurveyState context(reader, environment, catalog,
                      identity ? formats::architecture_name(identity->machine) : "");
  context.lists_every_copy = true;
  return is_path ? trace_file(context, target, python) : trace_name(context, target, python);
}

}  // namespace cudamedic::probe
