#include "store/python_environment.hpp"

#include "os/command.hpp"
#include "os/files.hpp"
#include "util/path.hpp"

namespace cudamedic::store {
namespace {

constexpr const char* kUnfinishedMark = "/.cudamedic-unfinished";

// An interpreter of that version which can make an environment with pip; empty when there is none.
std::string local_python(const Version& version, const os::Environment& environment) {
  for (const auto& name : {"python" + version.first(2).text(), std::string("python3")}) {
    const auto answer = os::run_captured(
        {name, "-I", "-c", "import ensurepip, platform, venv; print(platform.python_version())"},
        environment);
    if (answer && Version(answer->output).starts_with(version)) return name;
  }
  return "";
}

Result<Strings> creating_command(const std::string& folder, const Resolution& plan,
                                 const SourceContext& context) {
  const auto& version = plan.component("python")->version;
  const auto python = plan.conda_packages.empty() ? local_python(version, context.environment) : "";
  if (!python.empty()) return Strings{python, "-I", "-m", "venv", folder};
  const auto conda = conda_program(context.environment);
  const auto uv = os::find_program("uv", context.environment);
  if (conda.empty() && (uv.empty() || !plan.conda_packages.empty()))
    return fail(Error::Kind::unavailable,
                "an environment needs python{} with venv, or else micromamba, mamba, "
                "conda or uv, on PATH",
                version.first(2));
  Strings command = {uv, "venv", "--seed", "--no-project", "--python", version.text(), folder};
  if (!conda.empty()) {
    command = {conda, "create", "--yes", "--quiet", "--prefix", folder, "--override-channels"};
    append(command, {"--channel", "conda-forge", "python=" + version.text(), "pip"});
    append(command, plan.conda_packages);
  }
  if (context.is_offline) command.emplace_back("--offline");
  return command;
}

// The part's own bindings are sure to match it. Without those, PyPI has them from 8.6 on.
Result<Strings> tensorrt_bindings(const std::string& folder, const Resolution& plan,
                                  const std::string& tensorrt) {
  const auto python = plan.component("python")->version.first(2);
  const auto& version = plan.component("tensorrt")->version;
  for (const auto& name : os::names_in(tensorrt + "/python")) {
    const auto path = join_path(tensorrt + "/python", name);
    if (matches(name, fmt::format("tensorrt-*-cp{}{}-*.whl", python[0], python[1])))
      return Strings{"--no-deps", path};
    if (name == "python" + python.text())
      return os::save_file(fmt::format("{}/lib/{}/site-packages/tensorrt.pth", folder, name),
                           path + "\n")
          .map([] { return Strings(); });
  }
  if (version >= Version("10"))
    return Strings{fmt::format("tensorrt-cu{}=={}.*", plan.component("cuda")->version[0], version)};
  if (version >= Version("8.6")) return Strings{fmt::format("tensorrt=={}.*", version)};
  return fail(Error::Kind::refused,
              "TensorRT {} has no bindings for Python {}; {}/python shows for which it has",
              version, python, tensorrt);
}

Result<void> fill_environment(const std::string& folder, const Resolution& plan,
                              const std::string& tensorrt, const SourceContext& context,
                              bool uses_caches) {
  auto environment = context.environment;
  environment.assign("CONDA_OVERRIDE_CUDA", plan.component("cuda")->version.first(2).text());
  // These variables would make pip install outside the new environment.
  for (const auto* name : {"PIP_USER", "PIP_TARGET", "PIP_PREFIX", "PIP_REQUIRE_VIRTUALENV"})
    environment.assign(name, std::nullopt);
  auto calls = plan.pip_calls;
  const auto mark = folder + kUnfinishedMark;
  if (!os::path_exists(mark)) {
    const auto command = TRY(creating_command(folder, plan, context));
    TRY(os::run_shown(command, environment));
    TRY(os::save_file(mark, ""));
  } else if (!os::path_exists(folder + "/lib/python" +
                              plan.component("python")->version.first(2).text())) {
    return fail({.message = "this unfinished environment is for another Python; delete it first",
                 .path = folder});
  }
  if (!tensorrt.empty()) calls.push_back(TRY(tensorrt_bindings(folder, plan, tensorrt)));
  for (const auto& arguments : calls) {
    Strings command = {folder + "/bin/python", "-I", "-m", "pip", "install"};
    command.emplace_back("--disable-pip-version-check");
    if (context.is_offline) command.emplace_back("--no-index");
    if (!uses_caches) command.emplace_back("--no-cache-dir");
    append(command, arguments);
    if (!arguments.empty()) TRY(os::run_shown(command, environment));
  }
  return {};
}

}  // namespace

Result<void> check_environment_folder(const std::string& folder) {
  const bool is_free =
      os::names_in(folder).empty() && (!os::path_exists(folder) || os::folder_exists(folder));
  if (is_free || os::path_exists(folder + kUnfinishedMark)) return {};
  return fail(
      {.message = "--env makes a fresh environment, and this is not empty", .path = folder});
}

Result<void> make_environment(const std::string& folder, const Resolution& plan,
                              const std::string& tensorrt, const SourceContext& context,
                              bool uses_caches) {
  const bool is_new = !os::path_exists(folder);
  const bool is_empty = os::names_in(folder).empty();
  TRY(check_environment_folder(folder));
  TRY(os::make_folders(parent_path(folder)));
  auto result = fill_environment(folder, plan, tensorrt, context, uses_caches);
  if (result) return os::remove_tree(folder + kUnfinishedMark);
  // Delete only what this run has created.
  for (const auto& name : is_empty ? os::names_in(folder) : Strings())
    std::ignore = os::remove_tree(join_path(folder, name));
  if (is_new) std::ignore = os::remove_tree(folder);
  return result;
}

}  // namespace cudamedic::store
