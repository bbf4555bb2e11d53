// Advice that goes through pip, uv or conda.

#include <fmt/format.h>

#include "catalog/publishers.hpp"
#include "diagnose/advice.hpp"
#include "diagnose/companions.hpp"
#include "util/escape.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

const FrameworkTable::TorchIndex* fitting_torch_index(const Case& c) {
  const auto driver = c.machine.driver.effective_version();
  const auto* release = release_of_driver(c.catalog, driver);
  const FrameworkTable::TorchIndex* best = nullptr;
  for (const auto& index : c.catalog.frameworks().torch_indexes) {
    const auto is_outside = [&](const Gpu* gpu) {
      return gpu->sm != 0 && !index.targets.holds(gpu->sm);
    };
    if (is_driver_too_old(c.catalog, driver, index.cuda) || any(c.gpus, is_outside)) continue;
    // A build needs a torch of its toolkit's major version, and one that the source works with.
    const auto merit = [&](const Version& cuda) {
      return std::tuple(!c.breaks_goal(cuda), c.goal.builds && c.toolkit != nullptr &&
                                                  !cuda.differs(c.toolkit->version, 1));
    };
    if (best != nullptr && merit(index.cuda) != merit(best->cuda)) {
      if (merit(index.cuda) > merit(best->cuda)) best = &index;
      continue;
    }
    // Past the driver's own CUDA, only for the sake of an index that still gets new releases.
    const bool is_ahead = release != nullptr && index.cuda > release->version;
    if (best == nullptr || !is_ahead || best->newest.known()) best = &index;
  }
  return best;
}

std::string wheel_requirement(const Case& c, const LibraryFamily& family, const Version& cuda,
                              const Version& version) {
  // From CUDA 13 on, the toolkit's own wheels have no suffix.
  const bool has_suffix = family.keeps_wheel_suffix || cuda < Version("13");
  auto name = has_suffix ? fmt::format("{}-cu{}", family.wheel, cuda[0]) : family.wheel;
  // Another version would break the pin of the framework that brought it.
  for (const auto& package : c.machine.packages) {
    const auto* pin = first_where(package.dependencies,
                                  [&](const Dependency& item) { return item.name == name; });
    if (pin == nullptr || package.is_hidden) continue;
    if (!family.stands_alone() ||
        (version.size() < 2 && !find_version(pin->specifiers).differs(version, 1)))
      return shell_word(name + pin->specifiers);
  }
  if (!family.stands_alone() || !version.known()) return name;
  // cuDNN's wheels start at 8.5, which serves what was built with an earlier 8.
  const bool predates_wheels = family.name == "cudnn" && version < Version("8.5");
  return shell_word(fmt::format("{}=={}.*", name, version.first(predates_wheels ? 1 : 3)));
}

std::string system_package(const LibraryFamily& family, const Version& cuda,
                           const Version& version) {
  auto name = replace_all(replace_all(family.system, "X", std::to_string(cuda[0])), "Y",
                          std::to_string(cuda[1]));
  name = replace_all(name, "N", std::to_string(version[0]));
  if (family.name == "cudnn" && version >= Version("9")) name += fmt::format("-cuda-{}", cuda[0]);
  return name;
}

// --force-reinstall alone would also move every dependency to its newest version, so the packages
// are forced without them, and a plain install then adds only what they lack.
Steps force_install(const Case& c, const std::string& arguments, const std::string& replaced) {
  return {pip(c, "install", "--force-reinstall --no-deps " + arguments).with_side_effect(replaced),
          pip(c, "install", arguments)
              .with_side_effect("other packages change only where the new requirements demand it")};
}

// "this replaces torch 2.4.0; X is compiled against it, and has to be built again"
std::string torch_replacement_text(const Case& c) {
  Strings replaced;
  Strings extensions;
  for (const auto& package : c.machine.packages) {
    if (matches_any(package.framework, {"torch", "torchvision", "torchaudio"})) {
      replaced.push_back(package_text(package));
    } else if (any(package.binaries, &Binary::uses_torch)) {
      extensions.push_back(package.name);
    }
  }
  return "this replaces " + join_as_prose(replaced) +
         (extensions.empty() ? ""
                             : ", and what is compiled against it has to be built again: " +
                                   join(extensions, ", "));
}

}  // namespace

bool uses_conda(const Case& c) { return c.machine.python && c.machine.python->kind == "conda"; }

Step pip(const Case& c, const std::string& verb, const std::string& arguments) {
  const auto& python = c.machine.python;
  const auto path = shell_word(python ? python->path : "python3");
  const bool is_uv = python && python->kind == "uv";
  return {is_uv ? fmt::format("uv pip {} --python {} {}", verb, path, arguments)
                : fmt::format("{} -m pip {} {}", path, verb, arguments),
          {{Action::Kind::pip, {verb, arguments}}}};
}

Step conda_install(const Case& c, const std::string& packages) {
  const auto prefix = c.machine.python ? shell_word(c.machine.python->prefix) : "\"$CONDA_PREFIX\"";
  return {fmt::format("conda install -p {} -c conda-forge {}", prefix, packages),
          {{Action::Kind::conda, {packages}}}};
}

std::string pinned_package(const Case& c, const std::string& name, const Version& version) {
  if (version.size() < 2) return name;
  return shell_word(
      fmt::format("{}{}{}*", name, c.machine.platform.family == "debian" ? '=' : '-', version));
}

Fix install_torch(const Case& c) {
  if (const auto& jetson = c.machine.platform.jetson) {
    return {fmt::format(
        "install the torch that NVIDIA builds for JetPack {}, since generic wheels do not use "
        "Jetson's GPU; see "
        "https://docs.nvidia.com/deeplearning/frameworks/install-pytorch-jetson-platform/",
        jetson->jetpack)};
  }
  const auto* index = fitting_torch_index(c);
  if (index == nullptr)
    return {
        "no published torch suits this driver and GPU; update the driver, or build torch from "
        "source"};
  const auto summary = fmt::format("install torch for CUDA {}", index->cuda);
  if (c.torch != nullptr && c.torch->installer == "conda") {
    return {summary,
            {conda_install(c, "pytorch-gpu cuda-version=" + index->cuda.text())
                 .with_side_effect(torch_replacement_text(c))}};
  }
  std::string names = "torch";
  for (const std::string companion : {"torchvision", "torchaudio"}) {
    if (c.machine.framework(companion) != nullptr) names += " " + companion;
  }
  const auto arguments = names + " --index-url " + torch_index(cuda_tag(index->cuda));
  if (c.torch == nullptr) return {summary, {pip(c, "install", arguments)}};
  return {summary, force_install(c, arguments, torch_replacement_text(c))};
}

Fix install_companion(const Case& c, const Package& package) {
  if (c.machine.platform.jetson) return rebuild(c, package);
  const std::string summary = "install the release that goes with this torch";
  const auto replaced = "this replaces " + package_text(package) + ", and torch stays";
  if (c.torch->installer == "conda")
    return {summary,
            {pip(c, "uninstall", package.framework).with_side_effect(replaced),
             conda_install(c, package.framework)}};
  const auto& cuda = c.torch->cuda;
  return {summary,
          {pip(c, "install",
               fmt::format("--force-reinstall --no-deps {} --index-url {}",
                           shell_word(fitting_companion(c, package.framework)),
                           torch_index(cuda.known() ? cuda_tag(cuda) : "cpu")))
               .with_side_effect(replaced)}};
}

Fix reinstall(const Case& c, const Package& package) {
  const std::string summary = "install it again, with any dependency that it lacks";
  const auto replaced = "this replaces the files of " + package_text(package);
  if (package.installer == "conda") {
    const auto name = package.name == "torch" ? "pytorch" : package.name;
    return {summary,
            {conda_install(c, "--force-reinstall " + shell_word(name)).with_side_effect(replaced)}};
  }
  // An index may have another build, or someone else's package, under the same name.
  if (!is_from_index(package) || c.machine.platform.jetson)
    return {"install it again from where it came, since no index is known to have this build"};
  auto arguments = shell_word(package.name + "==" + package.version);
  if (contains(package.version, "+"))
    arguments += " --index-url " + shell_word(torch_index(after(package.version, "+")));
  return {summary, force_install(c, arguments, replaced)};
}

Steps replace_packages(const Case& c, const Strings& names, const std::string& requirement) {
  return {pip(c, "uninstall", shell_words(names))
              .with_side_effect("this removes " + join_as_prose(names) + ", and no other package"),
          pip(c, "install", requirement)};
}

Fix install_library(const Case& c, const LibraryFamily& family, const Package* user,
                    const Version& cuda, const Version& version) {
  const auto what = family.stands_alone() && version.known()
                        ? fmt::format("{} {}", family.title, version)
                        : family.title;
  const auto summary =
      cuda.known() ? fmt::format("install {} for CUDA {}", what, cuda) : "install " + what;
  if (c.machine.platform.jetson)
    return {summary + ", which comes with JetPack", {install_system(c, "nvidia-jetpack")}};
  const bool is_python = user != nullptr && user->installer != "luarocks";
  if (is_python && uses_conda(c) && !family.conda.empty() &&
      (user->installer == "conda" || cuda < Version("11"))) {
    auto name = family.stands_alone() && version.known()
                    ? family.conda + "=" + version.first(2).text()
                    : family.conda;
    if (!family.stands_alone() && cuda < Version("12")) name = "cudatoolkit=" + cuda.text();
    // Left free, conda takes the newest CUDA's build.
    const auto pin = cuda >= Version("12") ? fmt::format("cuda-version={} ", cuda[0]) : "";
    return {summary, {conda_install(c, pin + name)}};
  }
  if (is_python && cuda >= Version("11") && !family.wheel.empty()) {
    const auto requirement = wheel_requirement(c, family, cuda, version);
    // TensorRT's wheel is only a list of the wheels that hold it.
    if (family.name == "tensorrt") return {summary, {pip(c, "install", requirement)}};
    return {summary,
            {pip(c, "install", "--force-reinstall --no-deps " + requirement)
                 .with_side_effect("this replaces any installed copy of the wheels that it names, "
                                   "and no other package")}};
  }
  if (!family.stands_alone() && cuda.size() < 2) return {summary};
  const auto spec = version.known() ? family.name + "@" + version.first(3).text() : family.name;
  return {
      summary + " from NVIDIA's repository" +
          (family.stands_alone() ? ", or without root by `cudamedic install " + spec + "`" : ""),
      {install_system(c, pinned_package(c, system_package(family, cuda, version),
                                        family.stands_alone() ? version : Version()))}};
}

Fix rebuild(const Case& c, const Package& package) {
  if (package.installer == "luarocks")
    return {"build it again", {"luarocks install " + shell_word(package.name)}};
  if (package.installer == "conda") {
    return {"let conda pick a build that fits",
            {conda_install(c, "--force-reinstall " + shell_word(package.name))
                 .with_side_effect("this replaces " + package_text(package))}};
  }
  const auto python = c.machine.python ? " --python " + shell_word(c.machine.python->path) : "";
  const auto build = [&](const std::string& target) {
    return Steps{"cudamedic build " + shell_word(target) + python};
  };
  const auto& file = package.binaries.empty() ? package.path : package.binaries[0].path;
  if (!is_in_wheel(file)) {
    // An editable install has its library among its sources, where a wheel would not replace it.
    return {"in its source folder, move the old objects away and build it again",
            {"mv build build.old",
             Step(pip(c, "install",
                      "--force-reinstall --no-deps --no-build-isolation --no-cache-dir -e .")
                      .text)
                 .with_side_effect("this replaces " + package_text(package) +
                                   ", and no other package")}};
  }
  if (!package.source.empty())
    return {"build it again from where it came, in this environment", build(package.source)};
  return {"build it again in this environment; if it came from a checkout, name that folder",
          build(package.name +
                (Version(package.version).known() ? "==" + Version(package.version).text() : ""))};
}

}  // namespace cudamedic
