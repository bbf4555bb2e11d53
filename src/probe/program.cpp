// One program: what its name stands for, and which of the machine's packages it uses.

#include "os/nvml.hpp"
#include "probe/contexts.hpp"
#include "probe/describe.hpp"
#include "probe/python_code.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

using Kind = Program::Kind;

const Distribution* distribution_for(const SurveyState& survey, const std::string& module) {
  const auto* provider = first_where(survey.distributions, [&](const Distribution& item) {
    return any(item.folders,
               [&](const auto& path) { return before(file_name(path), ".") == module; });
  });
  const auto* named = find_named(survey.distributions, normal_distribution_name(module));
  return named == nullptr ? provider : named;
}

// Adds what these distributions require. For them, an installed framework counts even as an extra.
void add_requirements(SurveyState& survey, Strings& names) {
  const auto imported = names.size();
  for (std::size_t at = 0; at < names.size(); ++at) {
    const auto* distribution = find_named(survey.distributions, names[at]);
    if (distribution == nullptr) continue;
    for (const auto& requirement : requirements_of(survey.reader, *distribution)) {
      if (!requirement.is_for_extra() ||
          (at < imported && survey.catalog.base_component(requirement.name) != nullptr))
        add_once(names, requirement.name);
    }
  }
}

// Whether Python finds it although no distribution lists it: in its standard library, compiled into
// the interpreter, or loose on its path.
bool is_importable(SurveyState& survey, const std::string& module) {
  static const auto built_in = words(
      "array atexit binascii builtins cmath errno faulthandler fcntl gc grp itertools marshal math "
      "posix pwd pyexpat select spwd sys syslog time unicodedata xxsubtype zlib");
  const auto& python = survey.machine.python;
  if (!python || !python->has_standard_library || module.starts_with('_') || has(built_in, module))
    return true;
  auto folders = python->search_path;
  for (const auto* below : {"lib*/python{}", "lib*/python{}/lib-dynload"})
    append(folders, survey.reader.glob(python->base_prefix,
                                       fmt::format(fmt::runtime(below), python->version.first(2))));
  return !survey.reader.glob_all(folders, {module, module + ".*"}).empty();
}

// What the reading of a program's code leaves open.
struct OpenImports {
  Strings absent;           // Modules that it needs, and that Python would not find.
  bool has_hidden = false;  // It may import what its code does not name.
};

// The distributions that its own code imports, or that it was seen to load.
Result<OpenImports> find_imports(SurveyState& survey, Program& program) {
  PythonCode code;
  if (program.kind == Kind::script) code = read_script(survey, program.path);
  if (program.kind == Kind::module) {
    const auto* own = distribution_for(survey, program.name);
    if (own == nullptr) own = distribution_for(survey, std::string(before(program.name, ".")));
    const auto& python = survey.machine.python;
    if (own == nullptr)
      return fail("{}: not a file, a program on PATH or a module{}", program.name,
                  python ? " of " + python->path : "");
    program.path = describe_distribution(survey, *own).path;
    program.imports = {own->name};
    const auto own_code = read_package_code(survey, *own);
    code = {.calls = own_code.calls, .imports_by_name = own_code.imports_by_name};
  }
  OpenImports open{.has_hidden = code.imports_by_name || !code.is_whole};
  program.calls = code.calls;
  for (const auto& module : code.imports) {
    const auto* distribution = distribution_for(survey, module);
    const auto* component = find_by(survey.catalog.components(), &Component::folder, module);
    if (distribution != nullptr) add_once(program.imports, distribution->name);
    if (distribution != nullptr || !has(code.certain_imports, module)) continue;
    if (component != nullptr) {
      program.missing_imports.push_back(component->name);
    } else if (!is_importable(survey, module)) {
      open.absent.push_back(module);
    }
  }
  for (const auto& library : program.observed) {
    const auto* owner = is_in_wheel(library.path) ? distribution_of(survey, library.path) : nullptr;
    if (owner != nullptr) add_once(program.imports, owner->name);
  }
  // An editable install may be found by a hook, and not by a path.
  if (!open.absent.empty() &&
      !survey.reader.glob_all(survey.site_folders, {"*editable*.py"}).empty())
    open.has_hidden = true;
  return open;
}

// Some packages reach the driver from Python, which leaves no trace in a binary.
bool has_python_for_cuda(SurveyState& survey, const Distribution& distribution) {
  const auto record = survey.reader.optional_text(distribution.metadata_folder + "/RECORD");
  return any(lines(record), [](std::string_view line) {
    return matches(formats::record_path(line), "*cuda*.py");
  });
}

void keep_used_packages(SurveyState& survey, Program& program) {
  auto used = program.imports;
  if (!program.has_ended) add_requirements(survey, used);
  auto& packages = survey.machine.packages;
  const auto is_used = [&](const Package& package) {
    const auto* component = survey.catalog.component(package.framework);
    return has(used, package.name) ||
           (component != nullptr && any(used, [&](const std::string& name) {
              return matches_any(name, component->distributions);
            }));
  };
  for (const auto& package : packages) {
    if (is_used(package) && any(package.binaries, &Binary::uses_torch)) add_once(used, "torch");
  }
  // NVIDIA's wheels stay, for what they hold and what pins them.
  std::erase_if(packages, [&](const Package& package) {
    return !is_used(package) && !(package.binaries.empty() && package.framework.empty() &&
                                  matches_any(package.name, {"nvidia-*", "cuda-*", "jax-cuda*"}));
  });
  for (auto& package : packages) package.is_dependency &= !has(program.imports, package.name);
  if (any(packages, [](const Package& package) { return !package.accelerator.empty(); })) return;
  for (const auto& name : used) {
    const auto* distribution = find_named(survey.distributions, name);
    if (distribution != nullptr && !probe_package_thoroughly(survey, *distribution) &&
        !program.has_ended && has(program.imports, name) &&
        has_python_for_cuda(survey, *distribution))
      add_once(program.other_routes, "the Python code of " + name);
  }
}

Result<void> add_python_program(SurveyState& survey, Program& program) {
  const auto open = TRY(find_imports(survey, program));
  const bool has_cuda_packages = any(survey.machine.packages, &Package::uses_cuda);
  keep_used_packages(survey, program);
  const bool reaches_none = !any(
      survey.machine.packages, [](const Package& package) { return !package.accelerator.empty(); });
  if (reaches_none && !open.has_hidden) append(program.missing_imports, open.absent);
  // A server such as uvicorn imports what its arguments name.
  const auto imports_by_name = [&](const std::string& name) {
    return read_package_code(survey, *find_named(survey.distributions, name)).imports_by_name;
  };
  const bool may_reach_more = open.has_hidden
                                  ? has_cuda_packages || !open.absent.empty()
                                  : reaches_none && has_cuda_packages && !program.has_ended &&
                                        any(program.imports, imports_by_name);
  if (reaches_none && may_reach_more)
    program.other_routes.emplace_back(
        "what it imports as it runs, which `cudamedic run --why` shows");
  return {};
}

// Such as slurmd and sshd. Rust's library alone imports execvp and setuid, and Go's setresuid.
// execl takes a fixed command line, such as a debugger's.
bool starts_users_programs(SurveyState& survey, const std::string& path) {
  const auto imports = survey.files.probe(path).object->symbols.imports();
  return any(imports, [](const auto& symbol) { return symbol.name.starts_with("execv"); }) &&
         (has_named(imports, "initgroups") || has_named(imports, "setresuid"));
}

void add_executable(SurveyState& survey, Program& program) {
  auto package = describe_executable(survey, program);
  auto& machine = survey.machine;
  if (program.is_named || package.uses_cuda()) {
    machine.packages.clear();
    machine.python.reset();
    if (package.installer == "conda")
      machine.python = {.kind = "conda",
                        .prefix = parent_path(parent_path(survey.reader.real_path(program.path)))};
  } else if (any(machine.packages, &Package::uses_cuda) ||
             starts_users_programs(survey, program.path)) {
    // It has no CUDA itself, but may well start a program that has.
    program.kind = Kind::launcher;
  }
  machine.packages.push_back(std::move(package));
}

// No file shows whether nvidia-uvm has survived a suspend.
void try_cuda_after_suspend(SurveyState& survey) {
  constexpr int kUnknownError = 999;
  auto& machine = survey.machine;
  const auto& driver = machine.driver;
  if (machine.kernel.suspends == 0 || !has(machine.kernel.loaded_modules, "nvidia_uvm") ||
      !survey.reader.is_live() || driver.is_assumed || !driver.cuda || !driver.works())
    return;
  const auto status =
      os::try_starting_cuda(driver.cuda->path, kAnswerLimit * (1 + machine.gpus.size()));
  if (!status) return survey.note_unchecked("the NVIDIA driver", status.error().message);
  machine.kernel.is_cuda_wedged = *status == kUnknownError;
}

// The interpreter that a script's first lines name; empty for `env`'s choice. Nothing if it is no
// Python script. pip goes through sh when the path is too long for the first line.
std::optional<std::string> interpreter_of(SurveyState& survey, const std::string& path) {
  const auto start = survey.reader.optional_text(path, 512);
  const auto line = before(start, "\n");
  if (after(start, "\n").starts_with("'''exec'")) return parent_path(survey.reader.real_path(path));
  if (!line.starts_with("#!") || !contains(line, "python")) return std::nullopt;
  const std::string first(words(line.substr(2)).at(0));
  return is_python_name(first) && survey.reader.is_file(first) ? first : "";
}

}  // namespace

Result<void> identify_program(SurveyState& survey, Program& program, std::string& python) {
  if (program.kind != Kind::unknown) return {};
  auto& reader = survey.reader;
  const auto& name = program.name;
  const bool is_path = contains(name, "/") || name.ends_with(".py") || reader.is_file(name);
  if (is_path && reader.is_folder(name))
    return fail("{}: it is a folder; for a project, use --for {}", name, name);
  if (const auto file = is_path ? reader.open(name) : nullptr; !file)
    return fail("{}: {}", name, file.error().message);
  program.path = is_path ? reader.tidy(name) : survey.which(name);
  const auto probe = survey.files.probe(program.path);
  const auto interpreter = interpreter_of(survey, program.path);
  if (program.path.empty() || (interpreter && !is_path && !python.empty())) {
    program.kind = Kind::module;
  } else if (is_python_name(program.path)) {
    program.kind = Kind::environment;
    if (python.empty()) python = program.path;
  } else if (name.ends_with(".py") || interpreter) {
    program.kind = Kind::script;
    if (python.empty() && !name.ends_with(".py")) python = interpreter.value_or("");
  } else if (is_launcher(reader, program.path)) {
    program.kind = Kind::launcher;
  } else if (probe.object == nullptr) {
    return fail("{}: not a program or a Python script: {}", name, probe.defect);
  } else {
    program.kind = Kind::executable;
    const auto unit = file_name(program.path) + ".service";
    if (program.is_named && !program.has_ended &&
        !survey.first_existing({"/etc/systemd/system", "/usr/lib/systemd/system"}, {unit}).empty())
      program.service = file_name(program.path);
  }
  return {};
}

Result<void> probe_program(SurveyState& survey) {
  auto& program = survey.machine.program;
  if (!program) return {};
  if (program->kind == Kind::launcher && !program->has_ended &&
      distribution_for(survey, program->name) != nullptr)
    program->kind = Kind::module;
  if (program->kind == Kind::executable) {
    add_executable(survey, *program);
  } else if (program->kind == Kind::script || program->kind == Kind::module || program->has_ended) {
    TRY(add_python_program(survey, *program));
  }
  if (program->has_ended) apply_observed_loads(survey, *program);
  if (program->uses_gpu != true) try_cuda_after_suspend(survey);
  return {};
}

}  // namespace cudamedic::probe
