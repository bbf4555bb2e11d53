#include "resolve/framework_commands.hpp"

#include <fmt/format.h>

#include "catalog/publishers.hpp"
#include "diagnose/advice.hpp"
#include "util/escape.hpp"

namespace cudamedic {
namespace {

// The three come from one index, or pip replaces torch for the sake of a companion.
Strings torch_arguments(const Solution& solution, const Option& torch, bool is_arm) {
  const auto cuda = torch.built_with();
  const auto tag = cuda_tag(cuda);
  const bool is_on_pypi =
      torch.release->is_default && !is_arm &&
      !any(solution, [](const Option& option) { return option.release->needs_torch_index; });
  Strings arguments;
  for (const auto& option : solution) {
    if (option.name.starts_with("torch"))
      arguments.push_back(fmt::format("{}=={}", option.name, option.version));
  }
  if (!is_on_pypi) arguments[0] += "+" + tag;
  if (!torch.release->numpy.empty()) arguments.push_back("numpy" + torch.release->numpy);
  if (is_on_pypi) return arguments;
  // Before 2.0 the index lacks torch's own dependencies, and before 1.10 it is only a page of
  // links.
  if (torch.version < Version("1.10")) {
    append(arguments, {"-f", torch_index("torch_stable.html")});
  } else {
    append(arguments,
           {torch.version < Version("2") ? "--extra-index-url" : "--index-url", torch_index(tag)});
  }
  return arguments;
}

}  // namespace

void add_framework_commands(const Solution& solution, const Request& request,
                            const Machine& machine, const Catalog& catalog, StackPlan& plan) {
  const auto cuda = chosen(solution, "cuda")->version;
  const bool uses_conda_forge = request.source == part_source::kCondaForge;
  for (const auto& option : solution) {
    const auto* component = catalog.sources().component(option.name);
    if (!component->is_framework || option.is_installed) continue;
    if (uses_conda_forge && !component->conda.empty()) {
      for (const auto name : words(component->conda))
        plan.conda_packages.push_back(fmt::format("{}={}", name, option.version));
      if (!component->conda_build.empty())
        plan.conda_packages.back() += "=" + component->conda_build;
    } else if (option.name == "torch") {
      plan.pip_calls.push_back(
          torch_arguments(solution, option, machine.platform.architecture == "aarch64"));
    } else if (!option.release->pip.empty()) {
      plan.pip_calls.push_back(
          to_strings(words(replace_all(option.release->pip, "{version}", option.version.text()))));
    }
  }
  // The command is for this machine's Python only if that is the planned one.
  const auto* python = plan.piece("python");
  const bool is_here = python != nullptr && python->provider == Piece::Provider::machine;
  const Goal goal;
  const Case c(machine, goal, catalog);
  if (!plan.conda_packages.empty()) {
    plan.conda_packages.push_back(fmt::format("cuda-version={}", cuda[0]));
    plan.commands.push_back(is_here && uses_conda(c)
                                ? conda_install(c, shell_words(plan.conda_packages)).text
                                : fmt::format("conda create -n cuda-{} -c conda-forge python={} {}",
                                              cuda,
                                              python == nullptr ? "3" : python->version.text(),
                                              shell_words(plan.conda_packages)));
  }
  for (const auto& arguments : plan.pip_calls) {
    plan.commands.push_back(is_here ? pip(c, "install", shell_words(arguments)).text
                                    : "pip install " + shell_words(arguments));
  }
}

}  // namespace cudamedic
