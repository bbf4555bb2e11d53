// `build`, when no published wheel will do.

#include <fmt/format.h>

#include "build/adjustments.hpp"
#include "build/build_tools.hpp"
#include "build/compile.hpp"
#include "build/replacement.hpp"
#include "build/source_tree.hpp"
#include "cli/build.hpp"
#include "cli/build_check.hpp"
#include "cli/explain.hpp"
#include "diagnose/case.hpp"
#include "os/files.hpp"
#include "os/standard_streams.hpp"
#include "os/writer.hpp"
#include "output/explanation_text.hpp"
#include "output/progress.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

class SourceBuild {
 public:
  explicit SourceBuild(BuildRun& run) : run_(&run), invocation_(run.invocation) {}

  Result<Exit> run() {
    const auto& downloads = run_->downloads;
    // A doomed build is not worth a download.
    auto exit = run_->target.kind == BuildTarget::Kind::index && !run_->options().download_only
                    ? check_before_fetching(*run_)
                    : Exit::done;
    if (exit != Exit::done) return exit;
    const auto folder = fetch_source(run_->target, run_->machine, invocation_->catalog, downloads);
    if (!folder) return fail(folder.error());
    auto source = read_source(*run_, *folder);
    if (!source) return fail(source.error());
    source_ = std::move(*source);
    if (run_->options().download_only) {
      if (downloads.pip == nullptr) return Exit::done;
      return download_requirements(build_tools(run_->machine),
                                   Reader(live_tree(), "/").text(*folder + "/PKG-INFO"), downloads)
          .map([] { return Exit::done; });
    }
    exit = check_source(*run_, source_);
    if (exit != Exit::done) return exit;
    run_->target.recipe = source_.recipe;
    run_->outcome.route = "source";
    const auto home =
        fmt::format("{}/work/{}-{:08x}", downloads.folder, safe_name(),
                    stable_hash(run_->machine.python ? run_->machine.python->prefix : "") >> 32U);
    const auto lock = make_folders(home).and_then([&] { return Writer("").lock(home + "/lock"); });
    if (!lock) return fail(lock.error());
    return build_in(home);
  }

 private:
  [[nodiscard]] std::string safe_name() const {
    auto name = source_.recipe == nullptr ? run_->target.name : source_.recipe->name;
    std::ranges::replace_if(name, [](char c) { return !is_word_character(c); }, '-');
    return name;
  }

  [[nodiscard]] Strings build_tools(const Machine& machine) const {
    const auto* pip = run_->downloads.pip;
    return source_.kind.is_python() && pip != nullptr
               ? missing_build_tools(source_.kind, source_.recipe, source_.goal, machine, *pip)
               : Strings();
  }

  [[nodiscard]] Version version_of(const std::string& component) const {
    const auto* pip = run_->downloads.pip;
    return Case(source_.machine, source_.goal, invocation_->catalog)
        .component_version(component)
        .or_else(pip == nullptr ? Version() : pip->version_of(component));
  }

  // Objects are kept only while nothing that they depend on has changed.
  [[nodiscard]] std::string stamp(const Compilation& compilation) const {
    auto text =
        fmt::format("{:x} {}\n", source_.listing.fingerprint, shell_words(compilation.options));
    if (const auto* torch = source_.machine.framework("torch"))
      text += fmt::format("{} {} {}\n", torch->path, torch->version, torch->installed);
    for (const auto* name : {"cuda", "gcc", "python", "numpy"})
      text += version_of(name).text() + " ";
    for (const auto& [name, value] : compilation.environment.variables) {
      if (matches_any(name, {"CUDA*", "TORCH*", "NVCC*", "C?", "CXX*", "*[CPD]FLAGS", "*_CUDA*"}))
        text += fmt::format("\n{}={}", name, value);
    }
    return text;
  }

  Result<void> prepare_copy(const std::string& home, const Compilation& compilation,
                            const Adjustments& adjustments) {
    const auto wanted = stamp(compilation);
    const bool goes_on = Reader(live_tree(), "/").text(home + "/stamp") == wanted;
    if (goes_on) run_->say("note", "going on with what an earlier run compiled");
    Result<void> result;
    if (!goes_on) {
      result = remove_tree(home + "/stamp")
                   .and_then([&] { return remove_tree(compilation.output); })
                   .and_then(
                       [&] { return copy_source(source_.top, source_.listing, home + "/source"); });
    }
    for (const auto* adjustment : adjustments) {
      const auto edits = result.and_then(
          [&] { return edit_copy(*adjustment, home + "/source" + source_.within); });
      if (!edits) return fail(edits.error());
      if (edits->empty() && adjustment->set.empty() && adjustment->add.empty() &&
          adjustment->options.empty())
        continue;
      run_->outcome.adjustments.push_back(adjustment->why);
      run_->say("Adjust", adjustment->why);
      for (const auto& edit : *edits) run_->say("", edit);
    }
    if (source_.kind.is_python())
      result = result.and_then([&] { return remove_tree(compilation.output); });
    return result.and_then([&] { return save_file(home + "/stamp", wanted); });
  }

  Result<Compilation> prepare(const std::string& home) {
    Compilation compilation{source_.kind,        "", home + "/output",
                            home + "/build.log", {}, invocation_->environment};
    auto& environment = compilation.environment;
    const auto adjustments = needed_adjustments(
        source_.recipe, [&](const std::string& name) { return version_of(name); });
    for (const auto* adjustment : adjustments) {
      for (const auto& option : adjustment->options)
        compilation.options.push_back(filled_in(option, source_.machine, environment));
    }
    append(compilation.options, run_->options().build_options);
    const auto jobs =
        run_->options().jobs > 0
            ? run_->options().jobs
            : to_integer(environment.get("MAX_JOBS"))
                  .value_or(std::max<std::int64_t>(source_.machine.platform.cpus.value, 1));
    set_jobs(environment, jobs);
    // A build calls its own Python's ninja and cmake, whether or not that environment is active.
    if (source_.kind.is_python())
      environment.assign("PATH",
                         environment.get("PATH") + ":" + parent_path(source_.machine.python->path));
    if (source_.uses_cuda) environment.assign("FORCE_CUDA", "1");
    // The copy of a submodule shares the user's repository, whose index git would refresh.
    environment.assign("GIT_OPTIONAL_LOCKS", "0");
    if (source_.uses_cuda) {
      run_->say("Toolkit",
                fmt::format("CUDA {} with gcc {}, for {}; {} jobs", version_of("cuda"),
                            version_of("gcc"), environment.get("TORCH_CUDA_ARCH_LIST"), jobs));
    }
    const auto tools = build_tools(source_.machine);
    if (!tools.empty()) run_->say("Tools", join(tools, " ") + ", for this build alone");
    return supply_build_tools(tools, home + "/tools", run_->downloads, environment)
        .and_then([&] {
          return adjust_environment(adjustments, home + "/guards", source_.machine, environment);
        })
        .and_then([&] { return prepare_copy(home, compilation, adjustments); })
        .map([&] {
          compilation.folder = source_.inner(home + "/source" + source_.within);
          return compilation;
        });
  }

  Result<Exit> build_in(const std::string& home) {
    if (source_.kind.is_python() && !source_.machine.python)
      return fail("there is no Python to build for");
    auto compilation = prepare(home);
    if (!compilation) return fail(compilation.error());
    if (source_.kind.tool == ProjectKind::Tool::luarocks) {
      const auto line = keep_torch_libraries(run_->own_environment, run_->keep_folder() + "-torch");
      if (!line) return fail(line.error());
      run_->restoring_line = *line;
    }
    run_->outcome.log = compilation->log;
    run_->say("Log", compilation->log);
    BuildDisplay display(errors_go_to_terminal() && run_->own_environment.get("TERM") != "dumb");
    compilation->show = [&](const BuildProgress& progress) {
      write_all(STDERR_FILENO, display.frame(progress));
    };
    compilation->say = [&](const std::string& text) {
      write_all(STDERR_FILENO, display.clearing());
      run_->say("note", text);
    };
    const auto compiled = compile(*compilation, source_.machine, invocation_->catalog);
    write_all(STDERR_FILENO, display.clearing());
    if (!compiled) return fail(compiled.error());
    if (!*compiled) return report_failure(compiled->error());
    return keep_product(home, **compiled);
  }

  Result<Exit> report_failure(const BuildFailure& failure) {
    auto explanation = explain_here(*invocation_, failure.verdict);
    if (!explanation) return fail(explanation.error());
    auto& out = invocation_->display();
    out.blank_line();
    out.paragraph("The build failed. ", "What was installed is as it was.", 0, Tone::bad);
    if (failure.was_killed) {
      return run_->refuse({{"build-out-of-memory",
                            Severity::error,
                            "it was killed, even with one job",
                            {"that is how the kernel ends what exhausts its memory"},
                            {"add memory or swap, or ask the scheduler for more"}}});
    }
    // Warnings, such as that of a missing GPU, are seen to already.
    std::erase_if(explanation->findings,
                  [](const Finding& finding) { return finding.severity != Severity::error; });
    run_->outcome.findings = explanation->findings;
    if (!explanation->findings.empty() || !explanation->unrecognised.empty()) {
      render_explanation(out, *explanation);
    } else {
      for (const auto& line : failure.last_lines) out.row("", line, 2);
    }
    return Exit::found_error;
  }

  Result<Exit> keep_product(const std::string& home, const std::string& made) {
    const bool is_folder = source_.kind.tool == ProjectKind::Tool::cmake;
    const auto& product = run_->outcome.product =
        is_folder ? made : join_path(home, file_name(made));
    // Lua Torch keeps its kernels outside the rock.
    const bool needs_gpu_code = source_.uses_cuda &&
                                source_.kind.tool != ProjectKind::Tool::luarocks &&
                                !run_->options().forces;
    const auto check = (is_folder ? Result<void>() : rename_path(made, product)).and_then([&] {
      return check_product(product, home, needs_gpu_code, source_.machine, invocation_->environment,
                           invocation_->catalog);
    });
    if (!check) return fail(check.error());
    run_->check = *check;
    if (check->fault) {
      run_->say("Built", product + ", which is not installed");
      // Its objects are at fault, so a second try must not keep them.
      std::ignore = remove_tree(home + "/stamp");
      return run_->refuse({*check->fault});
    }
    return Exit::done;
  }

  BuildRun* run_;
  Invocation* invocation_;
  BuildSource source_;
};

}  // namespace

Result<Exit> build_from_source(BuildRun& run) { return SourceBuild(run).run(); }

}  // namespace cudamedic
