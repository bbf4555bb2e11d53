// `setup --dockerfile`.

#include "output/setup_text.hpp"
#include "util/escape.hpp"

namespace cudamedic::output {
namespace {

std::string run_line(const Strings& command) { return "RUN " + shell_words(command) + "\n"; }

// Each line is one quoted word, so that nothing in it is read by Docker or the shell.
std::string writing(const Strings& text, const std::string& path) {
  std::string line = "RUN printf '%s\\n'";
  for (const auto& item : text) line += " \\\n    " + shell_word(item);
  return line + " \\\n    > " + path + "\n";
}

std::string conda_steps(const SetupPlan& plan) {
  Strings list = {"@EXPLICIT"};
  for (const auto& package : plan.conda_packages)
    list.push_back(package.url + "#" + package.sha256);
  return "COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/\n" +
         writing(list, "/tmp/conda.txt") +
         "RUN micromamba create --yes --prefix /opt/conda --file /tmp/conda.txt\nENV "
         "PATH=/opt/conda/bin:$PATH\n";
}

std::string wheel_steps(const SetupPlan& plan) {
  Strings list;
  for (const auto& index : plan.indexes) list.push_back("--extra-index-url " + index);
  for (const auto& package : plan.packages) {
    if (package.location.starts_with('.')) continue;
    list.push_back(package.name +
                   (package.location.empty() ? "==" + package.version : " @ " + package.location));
    for (const auto& hash : package.hashes) list.back() += " --hash=sha256:" + hash;
  }
  if (plan.packages.empty()) return "";
  return writing(list, "/tmp/requirements.txt") +
         "RUN uv pip install --no-deps --index-strategy unsafe-best-match -r "
         "/tmp/requirements.txt\n";
}

std::string source_step(const PlannedSource& source, const Strings& target) {
  Strings command = source.is_extension ? Strings{"cudamedic", "build", "--yes"}
                                        : Strings{"uv", "pip", "install", "--no-deps"};
  if (source.is_extension) append(command, target);
  if (!source.is_extension && source.needs_environment)
    command.emplace_back("--no-build-isolation");
  if (source.is_in_place && source.is_local()) command.emplace_back("-e");
  command.push_back(source.location.empty()
                        ? source.name + (source.version.empty() ? "" : "==" + source.version)
                        : source.location);
  return run_line(command);
}

}  // namespace

std::string setup_dockerfile(const SetupPlan& plan, const Strings& target, const Strings& sources) {
  const bool needs_us = plan.compiles_cuda() || plan.toolkit.known();
  auto text = fmt::format(
      "# Build it in the project's folder, with .venv* in .dockerignore:\n#   docker build -t "
      "project{} -f THIS_FILE .\n",
      needs_us ? " --build-context cudamedic=FOLDER_WITH_CUDAMEDIC" : "");
  text +=
      fmt::format("FROM python:{}-{}\n", plan.python, plan.python[1] < 7 ? "bullseye" : "bookworm");
  text +=
      "SHELL [\"/bin/bash\", \"-c\"]\nENV NVIDIA_VISIBLE_DEVICES=all "
      "NVIDIA_DRIVER_CAPABILITIES=compute,utility UV_NO_CACHE=1 UV_NO_CONFIG=1\n";
  if (has_named(plan.packages, "opencv-python"))
    text +=
        "RUN apt-get update && apt-get install --yes --no-install-recommends libgl1 libglib2.0-0\n";
  text += "COPY --from=ghcr.io/astral-sh/uv:latest /uv /usr/local/bin/\n";
  if (needs_us) text += "COPY --from=cudamedic cudamedic /usr/local/bin/\n";
  if (!plan.conda_packages.empty()) text += conda_steps(plan);
  text +=
      "RUN uv venv --python python3 --system-site-packages /opt/venv\nENV VIRTUAL_ENV=/opt/venv "
      "PATH=/opt/venv/bin:$PATH\n";
  text += wheel_steps(plan);
  Strings libraries;
  if (plan.toolkit.known()) {
    Strings command = {
        "cudamedic",  "install",  "--yes",     "--no-verify",
        "--no-cache", "--prefix", "/opt/cuda", "cuda@" + plan.toolkit.first(2).text()};
    if (!plan.compiles_cuda()) append(command, {"cudnn", "--runtime-only"});
    if (!plan.parts.empty() && !sources.empty())
      append(command, {"--source", plan.parts[0].source});
    append(command, target);
    text += run_line(command) +
            "ENV CUDAMEDIC_PREFIX=/opt/cuda CUDA_HOME=/opt/cuda PATH=$PATH:/opt/cuda/bin\n";
    if (!plan.compiles_cuda()) libraries.emplace_back("/opt/cuda/lib64");
  }
  if (plan.needs_library_path)
    libraries.push_back(
        fmt::format("/opt/venv/lib/python{}/site-packages/nvidia/*/lib", plan.python));
  if (!libraries.empty())
    text += "RUN ls -d " + join(libraries, " ") + " > /etc/ld.so.conf.d/project.conf && ldconfig\n";
  for (const auto& source : plan.sources)
    text += source.is_local() ? "" : source_step(source, target);
  text += "WORKDIR /workspace\nCOPY . .\nENV PYTHONPATH=/workspace\n";
  for (const auto& package : plan.packages) {
    if (package.location.starts_with('.'))
      text += run_line({"uv", "pip", "install", "--no-deps", package.location});
  }
  for (const auto& source : plan.sources)
    text += source.is_local() ? source_step(source, target) : "";
  return text;
}

}  // namespace cudamedic::output
