#include "verify/verify.hpp"

#include "diagnose/diagnose.hpp"
#include "os/files.hpp"
#include "os/interruption.hpp"
#include "os/job_pool.hpp"
#include "util/path.hpp"
#include "verify/extensions.hpp"
#include "verify/outcome.hpp"
#include "verify/programs.hpp"

namespace cudamedic::verify {
namespace {

// `PYTHONPATH=$PYTHONPATH:...` leaves an empty entry, which means the working folder. That may be a
// cloned project, whose files must not run in place of a module, a library or a compiler.
os::Environment without_working_folder(os::Environment environment) {
  for (const std::string name : {"PYTHONPATH", "LD_LIBRARY_PATH", "PATH"}) {
    auto entries = environment.entries(name);
    if (name == "PATH") std::erase_if(entries, names_working_folder);
    if (environment.has(name)) environment.assign(name, join(entries, ":"));
  }
  return environment;
}

constexpr std::string_view kNoDeviceStatus = "100";  // CUDA_ERROR_NO_DEVICE
enum class GpuState : std::uint8_t { usable, absent, disabled, broken_driver };
constexpr std::array kGpuStateTexts = {"", "there is no GPU", "--no-gpu was given",
                                       "the driver does not work"};

// Runs the checks: the driver's first, then in parallel all that need no GPU, then the rest one at
// a time, since a GPU may admit only one process.
class Verifier {
 public:
  Verifier(const Case& c, const os::Environment& environment, os::Reader& reader,
           const VerifyOptions& options, std::string folder)
      : c_(c),
        reader_(reader),
        options_(options),
        folder_(std::move(folder)),
        suites_(find_suites(c, environment, reader, folder_)),
        extensions_(c, without_working_folder(environment), options.only),
        diagnosed_(diagnose::diagnose(c.machine, c.goal, c.catalog)),
        pool_(without_working_folder(environment),
              static_cast<std::size_t>(
                  std::clamp<std::int64_t>(c.machine.platform.cpus.value, 2, 6))) {
    for (const auto& suite : suites_) {
      for (const auto& step : suite.steps)
        result_.checks.push_back({.suite = suite.name, .step = step, .title = suite.title});
    }
  }

  // Returns zero, or the signal that interrupted it.
  int run() {
    check_driver();
    if (const int signal = pool_.finish()) return signal;
    for (auto& suite : suites_) {
      if (suite.kind == Suite::Kind::toolkit) build_toolkit(suite);
      if (suite.kind == Suite::Kind::framework && prepare(suite)) load(suite);
    }
    for (const auto& [check, command] : extensions_.imports(folder_))
      enqueue(*check, command, 180,
              [this, imported = check](const auto& end) { extensions_.record(*imported, end); });
    for (auto& suite : suites_) {
      if (const int signal = pool_.finish()) return signal;
      if (suite.kind != Suite::Kind::driver && is_wanted(at(suite, "run"))) run_on_gpu(suite);
    }
    return pool_.finish();
  }

  Verification result() {
    for (const auto& suite : suites_) explain_suite(suite);
    // A check that ran only as a prerequisite is reported only if it failed.
    std::erase_if(result_.checks, [&](const Check& check) {
      return !is_wanted(check) && !(check.has_failed() && !check.is_absent);
    });
    append(result_.checks, extensions_.finish(result_.gpus));
    check_requirements();
    return std::move(result_);
  }

 private:
  Check& at(const Suite& suite, const std::string& step) {
    return *first_where(result_.checks, [&](const Check& check) {
      return check.suite == suite.name && check.step == step;
    });
  }

  [[nodiscard]] bool is_wanted(const Check& check) const {
    const auto& only = options_.only;
    return only.empty() || has(only, check.suite) || has(only, check.id());
  }

  bool is_wanted(const Suite& suite) {
    return any(suite.steps, [&](const std::string& step) { return is_wanted(at(suite, step)); });
  }

  // Returns whether the suite is selected and installed. Fills in the checks of an absent one.
  bool prepare(const Suite& suite) {
    if (suite.absence.empty() || !is_wanted(suite)) return is_wanted(suite);
    for (const auto& step : suite.steps) {
      auto& check = at(suite, step);
      check.is_absent = true;
      check.detail = suite.absence;
      if (suite.is_needed && step == suite.steps[0]) check.status = Check::Status::failed;
    }
    return false;
  }

  // Queues a step's program. `then` gets its check, with the result already recorded.
  void start(const Suite& suite, const std::string& step, int default_limit,
             std::function<void(Check&, const os::ProcessResult&)> then = {}) {
    auto& check = at(suite, step);
    auto command = suite.command;
    if (step == "load") command.emplace_back("--no-gpu");
    enqueue(check, command, default_limit, [&check, then = std::move(then)](const auto& end) {
      record_program(check, end);
      if (then) then(check, end);
    });
  }

  void enqueue(const Check& check, Strings command, int default_limit,
               std::function<void(const os::ProcessResult&)> then) {
    if (options_.announce) options_.announce(check);
    const std::chrono::seconds limit(options_.timeout > 0 ? options_.timeout : default_limit);
    pool_.add({std::move(command), limit, [this, then = std::move(then)](os::ProcessResult end) {
                 for (const auto& [link, target] : links_)
                   end.output = replace_all(end.output, link, target);
                 then(end);
               }});
  }

  void check_driver() {
    auto& suite = suites_[0];
    const bool is_used = options_.uses_gpu && any(result_.checks, [&](const Check& check) {
                           return check.needs_gpu() && is_wanted(check);
                         });
    at(suite, "run").lacks_gpu = true;
    if (!is_used && !is_wanted(suite)) return;
    start(suite, "load", 20, [this, &suite, is_used](Check& check, const os::ProcessResult& end) {
      const auto& cuda = c_.machine.driver.cuda;
      if (!cuda && !values_in(end.output, "unloadable").empty()) {
        if (!is_used || !c_.machine.sees_gpu()) check.status = Check::Status::skipped;
        check.detail = "the loader finds no libcuda.so.1";
        check.is_absent = !check.has_failed();
      }
      if (cuda && cuda->kind == DriverLibrary::Kind::stub) {
        check.status = Check::Status::failed;
        check.detail = "libcuda.so.1 is the toolkit's stub";
      }
      if (check.has_failed() && options_.uses_gpu) gpu_ = GpuState::broken_driver;
      if (check.has_passed() && is_used) start_gpus(suite);
    });
  }

  void start_gpus(const Suite& suite) {
    // Without persistence mode, each GPU takes seconds to wake.
    const auto limit = 30 + 10 * static_cast<int>(c_.machine.gpus.size());
    start(suite, "run", limit, [this](Check& check, const os::ProcessResult& end) {
      for (const auto line : values_in(end.output, "gpu")) {
        const auto rest = after(line, " ");
        result_.gpus.push_back({std::string(after(rest, " ")),
                                parse_gpu_target(before(line, " ")).value_or(GpuTarget()).sm,
                                to_integer(before(rest, " ")).value_or(0)});
      }

      exclude_busy_gpus(values_in(end.output, "busy"));
      check.lacks_gpu = check.has_failed() && !c_.machine.sees_gpu() &&
                        !has_only_compat(c_.machine) &&
                        has(values_in(end.output, "status"), kNoDeviceStatus);
      if (check.lacks_gpu) check.status = Check::Status::skipped;
      if (!check.lacks_gpu) gpu_ = check.has_passed() ? GpuState::usable : GpuState::broken_driver;
    });
  }

  // On a shared node, others' jobs hold some of the GPUs.
  void exclude_busy_gpus(const Pieces& busy) {
    if (busy.empty()) return;
    const auto listed = c_.machine.value_of("CUDA_VISIBLE_DEVICES");
    const auto names = to_strings(words(listed, ","));
    Strings kept;
    for (std::size_t gpu = 0; gpu < result_.gpus.size(); ++gpu) {
      if (!has(busy, std::to_string(gpu)))
        kept.push_back(gpu < names.size() ? names[gpu] : std::to_string(gpu));
    }
    pool_.environment().assign("CUDA_VISIBLE_DEVICES", join(kept, ","));
  }

  [[nodiscard]] std::vector<int> architectures() const {
    std::vector<int> sms;
    for (const auto& gpu : result_.gpus) add_once(sms, gpu.sm);
    for (const auto* gpu : c_.gpus) {
      if (result_.gpus.empty() || gpu->is_assumed) add_once(sms, gpu->sm);
    }
    std::erase(sms, 0);
    return sms;
  }

  void compile(Suite& suite, std::function<void()> then) {
    const auto command = compile_command(c_, suite, architectures(), folder_);
    for (const auto& [link, target] : command.links) {
      std::ignore = os::make_folders(parent_path(link));
      std::ignore = os::make_link(link, target);
      links_[link] = target;
    }
    Strings names;
    for (const int sm : architectures()) names.push_back(fmt::format("sm_{}", sm));
    const auto success = suite.kind == Suite::Kind::toolkit
                             ? fmt::format("nvcc {} of {} compiles and links for {}",
                                           suite.toolkit->version, suite.toolkit->path,
                                           names.empty() ? "its default GPU" : join_as_prose(names))
                             : "compiles and links with " + reader_.real_path(suite.library.path);
    auto& check = at(suite, "build");
    enqueue(check, command.arguments, 180,
            [&check, &suite, success, product = command.product,
             then = std::move(then)](const auto& end) {
              record_compiler(check, end, success);
              if (check.has_passed() && !os::path_exists(product)) record_program(check, end);
              if (check.has_passed()) suite.command = {product};
              then();
            });
  }

  void build_toolkit(Suite& toolkit) {
    const auto build_libraries = [this, &toolkit] {
      for (auto& suite : suites_) {
        if (suite.kind == Suite::Kind::library && prepare(suite))
          build_library(suite, at(toolkit, "build").has_failed());
      }
    };
    if (prepare(toolkit)) return compile(toolkit, build_libraries);
    build_libraries();
  }

  void build_library(Suite& suite, bool is_toolkit_broken) {
    if (suite.steps[0] != "build") return load(suite);
    auto& check = at(suite, "build");
    if (suite.library.header.empty()) check.detail = "there is no header for this toolkit";
    if (is_toolkit_broken) check.detail = "the toolkit does not work";
    if (suite.toolkit == nullptr) check.detail = suites_[1].absence;
    if (suite.library.header.empty() || is_toolkit_broken || suite.toolkit == nullptr)
      return load(suite);
    compile(suite, [this, &suite] { load(suite); });
  }

  void load(const Suite& suite) {
    start(suite, "load", 180, [this, &suite](Check& check, const os::ProcessResult& end) {
      if (!check.has_passed()) return;
      check.detail = (suite.package == nullptr ? "loads " : "imports ") + check.detail;
      if (suite.package != nullptr)
        compare_with_trace(check, end.output, *suite.package, c_.catalog, reader_);
      if (suite.package != nullptr && suite.package->accelerator == "cpu")
        check.detail += "; it is a CPU-only build";
      if (check.has_passed()) check.findings = later_load_failures(suite, c_, diagnosed_);
      if (check.findings.empty()) return;
      check.status = Check::Status::failed;
      check.detail += ", but " + check.findings[0].message.text();
    });
  }

  void run_on_gpu(const Suite& suite) {
    auto& check = at(suite, "run");
    if (check.is_absent) return;
    const auto& below = at(suite, suite.steps[suite.steps.size() - 2]);
    const auto* package = suite.package;
    if (gpu_ != GpuState::usable) {
      check.lacks_gpu = true;
    } else if (!below.has_passed()) {
      check.detail = below.id() + " did not pass";
    } else if (package != nullptr && !package->accelerator.empty() && !package->uses_cuda()) {
      check.detail = "it is built without CUDA";
      check.findings = cpu_only_findings(suite, c_);
      if (suite.is_needed || !check.findings.empty()) check.status = Check::Status::failed;
    } else if (suite.name == "nccl" && result_.gpus.size() > 1 &&
               any(result_.gpus, [](const StartedGpu& gpu) { return contains(gpu.name, "MIG"); })) {
      check.detail = "NCCL does not join MIG instances";
    } else if (suite.name == "tensorrt" && !at(suite, "build").has_passed()) {
      check.detail = "building an engine needs TensorRT's headers or its Python bindings";
    } else {
      // A library without code for this GPU has the driver compile its PTX, for minutes.
      start(suite, "run", 600);
    }
  }

  void explain_suite(const Suite& suite) {
    for (const auto& step : suite.steps) {
      auto& check = at(suite, step);
      const bool is_hidden_gpu = check.lacks_gpu && suite.kind == Suite::Kind::driver &&
                                 gpu_ == GpuState::absent && !c_.machine.gpus.empty();
      if (check.lacks_gpu) check.detail = kGpuStateTexts.at(static_cast<std::size_t>(gpu_));
      if ((check.has_failed() || is_hidden_gpu) && check.findings.empty())
        check.findings = causes_of(check, suite, c_);
    }
  }

  void check_requirements() {
    if (!options_.only.empty() || (c_.goal.requirements.empty() && !c_.machine.project)) return;
    Check check{"goal", "versions", "Versions", Check::Status::passed,
                "what is installed has the versions asked for"};
    for (const auto& finding : diagnose::check_rule("requirement-unmet", c_)) {
      if (finding.severity != Severity::error) continue;
      check.status = Check::Status::failed;
      check.detail = finding.message.text();
      check.findings.push_back(finding);
    }
    result_.checks.push_back(std::move(check));
  }

  const Case& c_;
  os::Reader& reader_;
  const VerifyOptions& options_;
  std::string folder_;
  std::vector<Suite> suites_;
  ExtensionChecks extensions_;
  std::vector<Finding> diagnosed_;
  os::JobPool pool_;
  Verification result_;
  GpuState gpu_ = options_.uses_gpu ? GpuState::absent : GpuState::disabled;
  std::map<std::string, std::string> links_;
};

}  // namespace

Result<Verification> verify_stack(const Case& c, const os::Environment& environment,
                                  os::Reader& reader, const VerifyOptions& options) {
  int signal = 0;
  {
    const os::TemporaryFolder folder(place_for_programs(environment));
    if (const auto written = folder.path().and_then(write_programs); !written)
      return fail({Error::Kind::unavailable, written.error().message, written.error().path});
    auto own = environment;
    own.variables["DIGITS_FILE"] = *folder.path() + "/digits.txt";
    own.variables["TMPDIR"] = own.variables["CUPY_CACHE_DIR"] = *folder.path();

    own.variables.erase("PYTHONSAFEPATH");
    Verifier verifier(c, own, reader, options, *folder.path());
    signal = verifier.run();
    if (signal == 0) return verifier.result();
  }
  os::die_by(signal);
  return fail(Error::Kind::unavailable, "interrupted");
}

}  // namespace cudamedic::verify
