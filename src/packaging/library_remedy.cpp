// Remedies that install libraries, where the program that needs them will look.

#include "catalog/compatibility.hpp"
#include "catalog/library_names.hpp"
#include "packaging/python_packages.hpp"
#include "packaging/remedies.hpp"
#include "packaging/shell_lines.hpp"
#include "packaging/system_packages.hpp"
#include "resolve/toolkit_choice.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::packaging {
namespace {

// Gathers what several missing libraries need into one command for each installer.
class LibraryInstaller {
 public:
  explicit LibraryInstaller(const resolve::Situation& c) : c_(c), machine_(c.machine) {}

  void add(const Need& need) {
    const auto& library = *c_.catalog.component(need.name);
    const auto* user = first_where(machine_.packages, [&](const Package& package) {
      return has(need.users, package.name) && package.installer != "luarocks";
    });
    const auto cuda =
        need.cuda.known() ? need.cuda : resolve::cuda_for_library(c_, need.name, need.version);
    const auto choice = library.stands_alone()
                            ? resolve::choose_library(c_, library.name, need.version, cuda)
                            : resolve::LibraryChoice{need.version};
    const auto named = choice.is_constrained ? choice.version : choice.version.first(1);
    add_once(summaries_,
             fmt::format("install {}{} for CUDA {}", library.title,
                         library.stands_alone() && named.known() ? " " + named.text() : "", cuda));
    if (machine_.platform.jetson) return;
    if (user != nullptr && uses_conda(machine_) && !library.conda.empty() &&
        (user->installer == "conda" || cuda < Version("11"))) {
      add_conda(library, named, cuda);
    } else if (user != nullptr && !user->is_executable && cuda >= Version("11") &&
               !library.wheel.empty()) {
      add_wheel(library, choice, cuda);
      const auto folder = folder_to_expose(library, *user, cuda);
      if (!folder.empty() && !has(need.searched, folder)) add_once(folders_, folder);
      // The wheels have no names without a version.
      if (!need.link.empty() && !folder.empty())
        links_.push_back(link_line(machine_, join_path(folder, need.link),
                                   library.stands_alone()
                                       ? fmt::format("{}.{}", need.link, named[0])
                                       : soname_in(library, cuda)));
    } else {
      add_system(library, choice, cuda, need.kind == Need::Kind::headers);
    }
  }

  [[nodiscard]] Remedy remedy() const {
    if (refusal_) return *refusal_;
    Remedy remedy{
        .summary = summaries_.size() == 1 ? summaries_[0] : "install the missing libraries",
        .specs = specs_};
    if (machine_.platform.jetson)
      return {remedy.summary + ", which JetPack has", {install_system(machine_, "nvidia-jetpack")}};
    for (const auto& action : {conda_, forced_, plain_}) {
      if (action.arguments.empty()) continue;
      append(remedy.commands,
             installer_lines(machine_, {action},
                             action == forced_ ? "this replaces any installed copy of the wheels "
                                                 "that it names, and no other package"
                                               : ""));
    }
    append(remedy.commands, links_);
    if (!folders_.empty())
      remedy.commands.push_back(prepend_line("LD_LIBRARY_PATH", join(folders_, ":")));
    if (!specs_.empty() && remedy.commands.empty()) remedy.shortcut = install_line(c_, specs_);
    if (system_.empty()) return remedy;
    append(remedy.commands, add_nvidia_repository(machine_, c_.catalog, true));
    remedy.commands.emplace_back(install_system(machine_, shell_words(system_)));
    return remedy;
  }

 private:
  void add_conda(const Component& library, const Version& version, const Version& cuda) {
    // Left free, conda takes the newest CUDA's build.
    if (cuda >= Version("12")) add_once(conda_.arguments, fmt::format("cuda-version={}", cuda[0]));
    auto spec = cuda < Version("12") ? "cudatoolkit=" + cuda.text() : library.conda;
    if (library.stands_alone())
      spec = library.conda + (version.known() ? "=" + version.first(2).text() : "");
    add_once(conda_.arguments, spec);
  }

  void add_wheel(const Component& library, const resolve::LibraryChoice& choice,
                 const Version& cuda) {
    // From CUDA 13 on, the toolkit's own wheels have no suffix.
    const auto pattern =
        library.wheel +
        (contains(library.wheel, "{major}") || cuda >= Version("13") ? "" : "-cu{major}");
    const auto name = replace_all(pattern, "{major}", std::to_string(cuda[0]));
    auto version = choice.version < library.wheels_since ? choice.version.first(1) : choice.version;
    if (!library.stands_alone())
      version = library.is_numbered_as_cuda ? cuda.first(2) : version.first(1);
    auto range = series_range(version);
    // Any other version would break the pin of the framework that brought it.
    const auto pin = pin_on(machine_, name);
    if (!pin.empty() && (!library.stands_alone() || !find_version(pin, 1).differs(version, 1)))
      range = pin;

    if (library.name == "tensorrt") {
      // Only this wheel, which lists the ones that hold TensorRT, is on PyPI for every release.
      add_once(plain_.arguments,
               (version < Version("10") ? "tensorrt" : std::string(before(name, "-libs"))) + range);
    } else if (const auto bundle = pin_on(machine_, "cuda-toolkit");
               pin.empty() && !bundle.empty() && !contains(pattern, "{major}")) {
      const auto* installed = find_named(machine_.packages, name);
      if (installed != nullptr) add_once(forced_.arguments, name + "==" + installed->version);
      // cuda-toolkit pins the exact wheel, and so restores a missing or replaced one.
      add_once(plain_.arguments,
               fmt::format("cuda-toolkit[{}]{}",
                           library.name == "cublasLt" ? "cublas" : library.name, bundle));
    } else {
      const bool is_project = machine_.python && !machine_.python->uv_project.empty();
      add_once((is_project && pin.empty() ? plain_ : forced_).arguments, name + range);
    }
  }

  // torch, JAX and CuPy look inside NVIDIA's wheels by themselves. Most others leave it to the
  // loader. Returns the folder that the loader has to search, if any.
  [[nodiscard]] std::string folder_to_expose(const Component& library, const Package& user,
                                             const Version& cuda) const {
    const auto* framework = c_.catalog.component(user.framework);
    const bool finds_wheels =
        framework != nullptr && (framework->finds_wheels || !framework->preload_script.empty());
    if (finds_wheels || !is_in_wheel(user.path) || any(user.binaries, &Binary::uses_torch))
      return "";
    auto folder =
        "nvidia/" + replace_all(before(after(library.wheel, "-"), "-cu{"), "-", "_") + "/lib";
    if (cuda >= Version("13") && !contains(library.wheel, "{major}"))
      folder = fmt::format("nvidia/cu{}/lib", cuda[0]);
    folder = fmt::format("{}-packages/{}", before(user.path, "-packages"),
                         library.name == "tensorrt" ? "tensorrt_libs" : folder);
    return folder;
  }

  void add_system(const Component& library, const resolve::LibraryChoice& choice,
                  const Version& cuda, bool has_headers) {
    if (!refusal_) refusal_ = refuse_to_install(c_, cuda);
    const auto serves = [&](const Toolkit& toolkit) {
      return toolkit.can_build() && build_serves(toolkit.version, cuda);
    };
    if (!library.stands_alone() || !any(machine_.toolkits, serves))
      add_once(specs_, spec_text({"cuda", series_range(cuda.first(2))}));
    if (library.stands_alone())
      add_once(specs_, spec_text({library.name,
                                  series_range(choice.is_constrained ? choice.version
                                                                     : choice.version.first(1))}));
    if (library.stands_alone() ? !choice.version.known() : cuda.size() < 2) return;
    auto packages =
        library_packages(library, choice.is_constrained ? choice.version : choice.version.first(1),
                         cuda, has_headers, machine_.platform);
    for (const auto& name : library.stands_alone() ? packages.exact() : packages.names)
      add_once(system_, name);
  }

  const resolve::Situation& c_;
  const Machine& machine_;
  std::optional<Remedy> refusal_;
  Strings summaries_, specs_, system_, folders_;
  ShellLines links_;
  Action conda_{Action::Kind::conda_install};
  Action plain_{Action::Kind::pip_install};
  Action forced_{Action::Kind::pip_reinstall};
};

}  // namespace

Remedy library_remedy(const resolve::Situation& c, const std::vector<Need>& needs) {
  LibraryInstaller installer(c);
  for (const auto& need : needs) installer.add(need);
  return installer.remedy();
}

}  // namespace cudamedic::packaging
