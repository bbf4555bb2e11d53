// How `setup` fills the environment, and the cache.

#include "commands/setup.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "setup/activation.hpp"
#include "setup/conda.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

// conda's packages are an environment of their own, which never changes. Empty when there are none.
std::string conda_folder(const SetupInput& input, const SetupPlan& plan) {
  Strings files;
  for (const auto& package : plan.conda_packages) files.push_back(file_name(package.url));
  return files.empty() ? ""
                       : fmt::format("{}/conda-{:08x}", input.folder.workshop(),
                                     stable_hash(join(files, " ")) >> 32U);
}

Result<void> make_conda_folder(const SetupInput& input, const SetupPlan& plan, Reporter& reporter) {
  const auto folder = conda_folder(input, plan);
  if (folder.empty() || os::path_exists(folder + "/.complete")) return {};
  TimedStep step(fmt::format("Installing {} conda packages", plan.conda_packages.size()), reporter);
  TRY(os::remove_tree(folder));
  TRY(setup::install_conda_packages(plan.conda_packages, folder, input.context));
  TRY(os::save_file(folder + "/.complete", ""));
  step.end();
  return {};
}

Result<void> save_or_remove(const std::string& path, const std::string& text) {
  if (text.empty()) return os::remove_tree(path);
  return os::live_reader().optional_text(path) == text ? Result<void>() : os::save_file(path, text);
}

// The files that put conda's packages and the project's own code on Python's path.
std::map<std::string, std::string> path_files(const SetupInput& input, const SetupPlan& plan,
                                              const std::string& environment) {
  const auto sites = setup::site_folders(environment);
  if (sites.empty()) return {};
  const auto conda = conda_folder(input, plan);
  const auto& top = input.project.root.folder;
  const auto& files = input.project.code.files;
  const bool has_src =
      any(files, [](const std::string& path) { return matches(path, "src/*/__init__.py"); }) &&
      !has(files, "src/__init__.py");
  // One that is installed from a src/ folder has done this itself.
  const bool is_on_path = contains(top, "\n") || (has_src && input.project.root.is_installable);
  return {{sites[0] + "/cudamedic-conda.pth",
           conda.empty() ? "" : fmt::format("{}/lib/python{}/site-packages\n", conda, plan.python)},
          {fmt::format("{}/cudamedic-project-{:08x}.pth", sites[0], stable_hash(top) >> 32U),
           is_on_path ? "" : top + "\n" + (has_src ? top + "/src\n" : "")}};
}

std::string without_cuda_tag(const std::string& name) {
  return std::string(before(before(name, "-cu1"), "-cuda1"));
}

// Leaves only one package's files in a folder that several have written.
Result<void> unmix_folders(const SetupInput& input, const SetupPlan& plan,
                           const setup::Packages& fresh, const std::string& environment) {
  for (auto [folder, names] : input.host.catalog.package_names().shared_folders) {
    std::erase_if(names, [&](const auto& name) { return !has_named(plan.packages, name); });
    if (names.size() < 2 || !any(names, [&](const auto& name) { return has_named(fresh, name); }))
      continue;
    std::ranges::stable_partition(
        names, [&](const auto& name) { return has_named(input.project.all.pins, name); });
    TRY(setup::run_uv_pip("uninstall", environment, {names[0]}, input.context));
    TRY(os::remove_tree(join_path(setup::site_folders(environment).at(0), folder)));
    TRY(setup::install_packages({*find_named(plan.packages, names[0])}, environment,
                                input.context));
  }
  return {};
}

Result<void> install_wheels(const SetupInput& input, const SetupPlan& plan,
                            const std::string& environment, Reporter& reporter) {
  const auto present = packages_in_place(plan, environment);
  auto fresh = plan.packages;
  std::erase_if(fresh, [&](const PinnedPackage& package) { return has(present, package.name); });
  if (fresh.empty()) return {};
  TimedStep step("Installing " + counted(fresh.size(), "package"), reporter);
  // Builds for two CUDAs write the same files, so the old one has to go first.
  Strings rivals;
  for (const auto& [name, package] :
       setup::installed_packages({setup::site_folders(environment).at(0)})) {
    const auto stem = without_cuda_tag(name);
    if (!has_named(plan.packages, name) &&
        any(fresh, [&](const auto& other) { return without_cuda_tag(other.name) == stem; }))
      rivals.push_back(name);
  }
  if (!rivals.empty()) TRY(setup::run_uv_pip("uninstall", environment, rivals, input.context));
  TRY(setup::install_packages(fresh, environment, input.context));
  TRY(unmix_folders(input, plan, fresh, environment));
  step.end();
  return {};
}

// In an activated environment without pip, `pip install` would go to another Python's.
Result<void> add_pip(const SetupInput& input, const SetupPlan& plan,
                     const std::string& environment) {
  auto reader = os::live_reader();
  if (reader.exists(environment + "/bin/pip")) return {};
  const auto prefix = parent_path(parent_path(reader.real_path(environment + "/bin/python")));
  const auto wheels = reader.glob_all(
      {prefix}, {fmt::format("lib*/python{}/ensurepip/_bundled/pip-*.whl", plan.python),
                 "share/python-wheels/pip-*.whl"});
  return wheels.empty() ? Result<void>()
                        : setup::run_uv_pip("install", environment,
                                            {"--no-deps", "--offline", wheels[0]}, input.context);
}

Result<void> stage_environment(const SetupInput& input, const SetupPlan& plan, bool is_kept) {
  const auto& folder = input.folder;
  const auto conda = conda_folder(input, plan);
  auto python = conda.empty() ? plan.interpreter : conda + "/bin/python";
  if (python.empty()) python = plan.python.text();
  auto start = python;
  for (const auto& site : is_kept ? setup::site_folders(folder.path()) : Strings())
    start += join(os::names_in(site), " ");
  // What an earlier plan has put there, and this one does not want, would stay for good.
  for (const auto& package : plan.packages) start += package.name + package.version;
  const auto create = [&] {
    return setup::create_environment(folder.next(), python, file_name(input.project.root.folder),
                                     input.context);
  };
  return folder.stage(os::sha256_of(start), is_kept ? std::function<Result<void>()>() : create);
}

struct BuiltSources {
  Strings faults;
  std::vector<PendingFiles> pending;
};

Result<BuiltSources> install_sources(const SetupInput& input, SetupPlan& plan,
                                     const std::string& environment, Reporter& reporter) {
  BuiltSources built;
  for (auto& source : plan.sources) {
    if (is_built(source, plan, environment)) continue;
    TimedStep step("Building " + (source.location == "." ? "the project" : source.title()),
                   reporter);
    const auto result = TRY(install_source(input, source, plan, environment, reporter));
    if (result.pending) built.pending.push_back(*result.pending);
    if (!result.fault.empty()) {
      source.route = "failed";
      built.faults.push_back(fmt::format(
          "{}: {}", source.location == "." ? source.name : source.title(), result.fault));
    }
    step.end(result.fault.empty() ? "done" : "failed");
  }
  return built;
}

Result<void> write_settings(const SetupInput& input, const SetupPlan& plan,
                            const std::string& environment) {
  for (const auto& [path, text] : path_files(input, plan, environment))
    TRY(save_or_remove(path, text));
  return setup::write_activation(environment, activation_actions(input, plan, environment));
}

// Puts the new environment in place, with the compiled files that belong in the checkout.
Result<void> switch_environment(const SetupInput& input, const std::vector<PendingFiles>& pending,
                                const Strings& litter, Reporter& reporter) {
  const auto& folder = input.folder;
  const auto id = fmt::format("{}-{}", std::time(nullptr), getpid());
  JournalEntry entry{.title = "setup " + input.project.root.folder};
  for (const auto& files : pending) {
    append(entry.undo_commands, files.install.undo_commands);
    TRY(os::make_folders(parent_path(folder.next() + files.stamp_file)));
    TRY(os::save_file(folder.next() + files.stamp_file, files.stamp));
  }
  for (const auto& path : litter)
    entry.undo_commands.push_back(shell_words({"rm", "-rf", "--", path}));
  append(entry.undo_commands, folder.undo_commands(id));
  ChangeRunner changes("", {.is_given = true}, input.host, reporter, input.options.downloads);
  TRY(changes.lock());
  return changes.delegate(entry, {}, [&]() -> Result<void> {
    TRY(folder.exchange(id));
    for (const auto& files : pending) TRY(build::place_files(files.install));
    return {};
  });
}

// What setuptools leaves in the folders that it builds in.
Strings build_litter(const SetupPlan& plan) {
  Strings folders;
  for (const auto& source : plan.sources) {
    if (source.is_local()) folders.push_back(source.folder);
  }
  return os::live_reader().glob_all(folders, {"*.egg-info", "src/*.egg-info"});
}

}  // namespace

TimedStep::TimedStep(const std::string& title, Reporter& reporter) : reporter_(reporter) {
  reporter.message(title + "...");
}

void TimedStep::end(const std::string& result) {
  const auto seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  reporter_.status("", fmt::format("{} in {:.0f} s", result, std::max(seconds, 1.0)));
}

Strings packages_in_place(const SetupPlan& plan, const std::string& environment) {
  const auto sites = setup::site_folders(environment);
  if (sites.empty() || !contains(sites[0], fmt::format("/python{}/", plan.python))) return {};
  const auto installed = setup::installed_packages({sites[0]});
  Strings names;
  for (const auto& package : plan.packages) {
    const auto found = installed.find(package.name);
    if (found != installed.end() &&
        satisfies(std::string_view(found->second.version), "==" + package.version) &&
        after(found->second.version, "+") == after(package.version, "+"))
      names.push_back(package.name);
  }
  return names;
}

std::vector<Action> activation_actions(const SetupInput& input, const SetupPlan& plan,
                                       const std::string& environment) {
  using Kind = Action::Kind;
  std::vector<Action> actions;
  const auto& final_path = input.folder.path();
  if (const auto conda = conda_folder(input, plan); !conda.empty() && os::path_exists(conda))
    actions.push_back({Kind::prepend, {"PATH", final_path + "/bin:" + conda + "/bin"}});
  Strings libraries;
  if (const auto toolkit = toolkit_folder(input, plan);
      !toolkit.empty() && os::path_exists(toolkit)) {
    if (plan.compiles_cuda())
      append(actions,
             {{Kind::set, {"CUDA_HOME", toolkit}}, {Kind::prepend, {"PATH", toolkit + "/bin"}}});
    // torch loads its own libraries first, and its extensions then use those.
    if (!plan.compiles_cuda() || plan.component("torch") == nullptr)
      libraries.push_back(toolkit + "/lib64");
  }
  const auto sites = plan.needs_library_path ? setup::site_folders(environment) : Strings();
  for (const auto& folder : os::live_reader().glob_all(sites, {"nvidia/*/lib"}))
    libraries.push_back(replace_all(folder, environment, final_path));
  if (!libraries.empty())
    actions.push_back({Kind::prepend, {"LD_LIBRARY_PATH", join(libraries, ":")}});
  for (const auto& folder : os::live_reader().glob_all(sites, {"nvidia/cuda_nvcc"})) {
    const auto placed = replace_all(folder, environment, final_path);
    actions.push_back({Kind::prepend, {"PATH", placed + "/bin"}});
    if (!contains(placed, " ") && !input.host.environment.has("XLA_FLAGS"))
      actions.push_back({Kind::set, {"XLA_FLAGS", "--xla_gpu_cuda_data_dir=" + placed}});
  }
  return actions;
}

os::Environment activated(const SetupInput& input, const SetupPlan& plan,
                          const std::string& environment, os::Environment variables) {
  variables = with_actions(std::move(variables), activation_actions(input, plan, environment));
  variables.assign("PATH", environment + "/bin:" + variables.get("PATH"));
  variables.assign(input.folder.is_conda() ? "CONDA_PREFIX" : "VIRTUAL_ENV", environment);
  variables.assign("PYTHONHOME", std::nullopt);
  return variables;
}

Result<SetupInstallation> install_setup(const SetupInput& input, SetupPlan& plan, bool protects,
                                        Reporter& reporter) {
  const auto& folder = input.folder;
  const bool is_kept = folder.python() == plan.python;
  TRY(make_conda_folder(input, plan, reporter));
  if (!plan.compiles_cuda() || plan.compiles_at_run_time) TRY(get_toolkit(input, plan, reporter));
  const auto is_there = [&](PlannedSource& source) {
    return is_built(source, plan, folder.path());
  };
  if (is_kept && packages_in_place(plan, folder.path()).size() == plan.packages.size() &&
      std::ranges::all_of(plan.sources, is_there) &&
      std::ranges::all_of(path_files(input, plan, folder.path()), [](const auto& file) {
        return os::live_reader().optional_text(file.first) == file.second;
      }))
    return SetupInstallation();
  TRY(stage_environment(input, plan, is_kept));
  const auto next = folder.next();
  TRY(folder.change([&] { return install_wheels(input, plan, next, reporter); }));
  TRY(write_settings(input, plan, next));
  const auto litter_before = build_litter(plan);
  const auto built = TRY(install_sources(input, plan, next, reporter));
  if (protects && !built.faults.empty()) return SetupInstallation{built.faults, false};
  TRY(folder.change([&] { return add_pip(input, plan, next); }));
  TRY(write_settings(input, plan, next));
  auto litter = build_litter(plan);
  std::erase_if(litter, [&](const std::string& path) { return has(litter_before, path); });
  TRY(switch_environment(input, built.pending, litter, reporter));
  return SetupInstallation{built.faults, true, true};
}

Result<SetupInstallation> amend_setup(const SetupInput& input, SetupPlan& plan,
                                      Reporter& reporter) {
  const auto& path = input.folder.path();
  TRY(make_conda_folder(input, plan, reporter));
  TRY(install_wheels(input, plan, path, reporter));
  const auto built = TRY(install_sources(input, plan, path, reporter));
  for (const auto& files : built.pending) {
    TRY(build::place_files(files.install));
    TRY(os::save_file(path + files.stamp_file, files.stamp));
  }
  TRY(write_settings(input, plan, path));
  return SetupInstallation{built.faults, true, true};
}

Result<void> download_setup(const SetupInput& input, SetupPlan& plan, Reporter& reporter) {
  const auto& context = input.context;
  TRY(get_toolkit(input, plan, reporter));
  TimedStep step("Downloading", reporter);
  TRY(setup::install_conda_packages(plan.conda_packages, "", context));
  auto packages = plan.packages;
  setup::SolverMemory memory(context);
  const setup::PythonChoice pythons(input.project, {}, context);
  for (const auto& source : plan.sources) {
    if (!source.archive.empty() && source.location.empty())
      packages.push_back({.url = source.archive});
    // An offline run asks for a repository by its commit.
    if (source.location.starts_with("git+"))
      TRY(setup::read_direct_source({.name = source.name, .location = source.location}, context));
    if (!context.sources.allows(part_source::kPypi) ||
        (source.needs_environment && !source.is_extension))
      continue;
    auto tools = formats::read_requirements_text(join(source.build_requirements, "\n") +
                                                 (source.is_extension ? "\nninja" : ""))
                     .pins;
    std::erase_if(tools, [&](const formats::FileRequirement& pin) {
      return source.is_extension && has_named(plan.packages, pin.name);
    });
    if (os::path_exists(source.folder + "/setup.py") || tools.empty())
      append(tools, {{"setuptools"}, {"wheel"}});
    if (has_named(tools, "hatchling")) tools.push_back({"editables"});
    auto request = TRY(pythons.empty_request(plan.python));
    request.requirements = tools;
    setup::PackageSolver solver(request, memory, context);
    append(packages, *TRY(solver.solve()));
  }
  for (const auto& package : packages) {
    const auto address =
        package.url.starts_with("file://") ? percent_decoded(package.url.substr(7)) : package.url;
    TRY(setup::fetch_file({file_name(percent_decoded(before(before(package.url, "#"), "?"))),
                           address, package.hashes.empty() ? "" : package.hashes[0]},
                          context.downloads.wheels(), context));
  }
  step.end();
  return {};
}

}  // namespace cudamedic::commands
