#include "catalog/compatibility.hpp"
#include "catalog/library_names.hpp"
#include "packaging/plan_commands.hpp"
#include "packaging/system_packages.hpp"
#include "util/escape.hpp"

namespace cudamedic::packaging {
namespace {

constexpr const char* kKeepGraphicsPin = "/etc/apt/preferences.d/cudamedic-keep-graphics";

class SystemPlanner {
 public:
  SystemPlanner(const Resolution& stack, const resolve::Request& request, const Machine& machine,
                const Catalog& catalog, std::string base)
      : stack_(stack),
        request_(request),
        machine_(machine),
        catalog_(catalog),
        base_(std::move(base)),
        distribution_(packaged_for(catalog, machine.platform)),
        uses_apt_(machine.platform.family == "debian") {}

  Result<SystemPlan> run() {
    const auto& platform = machine_.platform;
    if (platform.jetson) {
      if (stack_.component("cuda")->version.differs(platform.jetson->cuda, 2))
        return fail(Error::Kind::refused,
                    "JetPack's packages have CUDA {}; for another, leave out --system",
                    platform.jetson->cuda);
      run_as_root({"apt-get", "update"});
      install({request_.is_runtime_only ? "nvidia-jetpack-runtime" : "nvidia-jetpack"});
      return plan_;
    }
    if (distribution_ == nullptr)
      return fail(Error::Kind::refused,
                  "NVIDIA has no repository for {} that cudamedic knows; `install` "
                  "without --system works on any distribution",
                  platform.name);
    const auto* driver = stack_.component("driver");
    if (driver != nullptr && !machine_.driver.runfile_trace.empty())
      return fail(Error::Kind::refused,
                  "the present driver is from a .run file, and packages would mix with it; first "
                  "run `sudo nvidia-uninstall`");

    const bool has_only_driver = std::ranges::all_of(
        request_.requirements, [](const Requirement& item) { return item.name == "driver"; });
    const bool takes_driver_from_nvidia = driver != nullptr && !is_ubuntu();
    if (!has_only_driver || takes_driver_from_nvidia) add_repositories(takes_driver_from_nvidia);
    if (has_only_driver && driver == nullptr) return plan_;
    // NVIDIA's own pin would have apt mix its driver with the distribution's.
    if (keeps_graphics_ || (driver != nullptr && is_ubuntu() &&
                            has_repository(machine_, "cuda", distribution_->repository)))
      write_as_root(kKeepGraphicsPin, {"Package: *nvidia* libxnvctrl* dkms",
                                       "Pin: release o=NVIDIA", "Pin-Priority: 50"});
    Strings packages;

    for (const auto& item :
         has_only_driver ? std::vector<ResolvedComponent>() : stack_.components) {
      if (item.provider == ResolvedComponent::Provider::system) append(packages, packages_of(item));
    }
    if (uses_apt_) run_as_root({"apt-get", "update"});
    if (driver != nullptr) add_driver(driver->version[0]);
    if (!packages.empty()) install(packages);
    if (!locked_.empty()) lock_versions(locked_);
    if (driver == nullptr && !machine_.has_driver() && !machine_.gpus.empty() && !platform.is_wsl &&
        platform.container.empty())
      plan_.notes.emplace_back(
          "the GPU has no driver, and this installs none; add driver to the specs for that");
    if (const auto* gcc = stack_.component("gcc");
        gcc != nullptr && gcc->provider == ResolvedComponent::Provider::store && !has_only_driver)
      plan_.notes.push_back(fmt::format(
          "`cudamedic install gcc@{}` gets a compiler that this toolkit accepts", gcc->version));
    return plan_;
  }

 private:
  [[nodiscard]] bool is_ubuntu() const { return is_ubuntu_like(machine_.platform); }

  [[nodiscard]] std::string as_root_line(const Strings& arguments) const {
    return (machine_.platform.is_superuser ? "" : "sudo ") + shell_words(arguments);
  }

  void run_as_root(const Strings& arguments) {
    plan_.commands.push_back({as_root_line(arguments)});
  }

  void write_as_root(const std::string& path, const Strings& rows) {
    plan_.commands.push_back(
        {fmt::format("printf '%s\\n' {} | {}", shell_words(rows), as_root_line({"tee", path}))});
    plan_.undo_commands.push_back(as_root_line({"rm", "-f", path}));
  }

  [[nodiscard]] std::string install_line(const Strings& options, const Strings& packages) const {
    Strings command = {uses_apt_ ? "apt-get" : "dnf", "install",
                       uses_apt_ ? "--yes" : "--assumeyes"};
    append(command, options);
    append(command, packages);
    return as_root_line(command);
  }

  void install(const Strings& packages) {
    const Strings options = {"--no-remove", "--no-install-recommends", "--allow-downgrades"};
    plan_.commands.push_back({install_line(uses_apt_ ? options : Strings(), packages)});
  }

  // Only a new driver may push other packages out.
  void install_driver_packages(const Strings& packages) {
    plan_.commands.push_back(
        {install_line(uses_apt_ ? Strings{"--no-remove", "--allow-downgrades"} : Strings(),
                      packages),
         install_line({uses_apt_ ? "--allow-downgrades" : "--allowerasing"}, packages), packages});
  }

  void lock_versions(const Strings& patterns) {
    install({"dnf-command(versionlock)"});
    Strings command = {"dnf", "versionlock", "add"};
    append(command, patterns);
    run_as_root(command);
    command[2] = "delete";
    plan_.undo_commands.push_back(as_root_line(command));
  }

  void download_as_root(const std::string& url, const std::string& path) {
    run_as_root({"/usr/lib/apt/apt-helper", "download-file", url, path});
  }

  void add_repositories(bool takes_driver) {
    const auto is_older = [&](const std::string& name, const char* version) {
      const auto* item = stack_.component(name);
      return item != nullptr && item->provider == ResolvedComponent::Provider::system &&
             item->version < Version(version);
    };
    const bool has_libraries =
        is_older("cudnn", "999") || is_older("tensorrt", "999") || is_older("nccl", "999");
    const auto repository = repository_name(machine_.platform, *distribution_, has_libraries);
    const auto url = repository_url(base_, "cuda", repository, machine_.platform);
    if (!uses_apt_) {
      if (has_repository(machine_, "cuda", repository)) return;
      const auto file = "/etc/yum.repos.d/cuda-" + repository + ".repo";
      run_as_root({"curl", "-fsSL", "-o", file, url + "cuda-" + repository + ".repo"});
      plan_.undo_commands.push_back(as_root_line({"rm", "-f", file}));
      point_at_mirror(file);
      return;
    }
    if (!has_repository(machine_, "cuda", repository)) {
      const std::string keyring = kKeyringPackage;
      plan_.packages.emplace_back("cuda-keyring");
      download_as_root(url + keyring, "/var/cache/apt/archives/" + keyring);
      run_as_root({"dpkg", "--force-confmiss", "--install", "/var/cache/apt/archives/" + keyring});
      point_at_mirror(fmt::format("/etc/apt/sources.list.d/cuda-{}-{}.list", repository,
                                  server_architecture(machine_.platform.architecture)));
      keeps_graphics_ = !takes_driver;
    }
    if ((is_older("cudnn", "8.0.5") || is_older("tensorrt", "8") || is_older("nccl", "2.8.4")) &&
        !has_repository(machine_, "machine-learning", repository)) {
      const auto older = repository_url(base_, "machine-learning", repository, machine_.platform);
      const std::string key = "/usr/share/keyrings/nvidia-machine-learning.asc";
      download_as_root(older + catalog_.sources().keys.back().file, key);
      write_as_root("/etc/apt/sources.list.d/cudamedic-machine-learning.list",
                    {fmt::format("deb [signed-by={}] {} /", key, older)});
    }
  }

  void point_at_mirror(const std::string& file) {
    const auto& usual = catalog_.sources().base;
    if (base_ != usual)
      run_as_root(
          {"sed", "-i", fmt::format("s|{}|{}|", usual, replace_all(base_, "&", "\\&")), file});
  }

  Strings packages_of(const ResolvedComponent& item) {
    const auto cuda = stack_.component("cuda")->version;
    if (item.name == "cuda") {
      auto name = toolkit_package(cuda, request_.is_runtime_only);
      plan_.packages.push_back(name);
      return {cuda.size() > 2 ? fmt::format("{}{}{}*", name, uses_apt_ ? '=' : '-', cuda) : name};
    }
    const auto packages = library_packages(*catalog_.component(item.name), item.version, cuda,
                                           !request_.is_runtime_only, machine_.platform);
    if (packages.names.empty()) return {};
    if (uses_apt_)
      write_as_root("/etc/apt/preferences.d/cudamedic-" + item.name,
                    {"Package: " + join(packages.pinned, " "), "Pin: version " + packages.version,
                     "Pin-Priority: 1001"});
    if (!uses_apt_) append(locked_, packages.names);
    append(plan_.packages, packages.names);
    return packages.exact();
  }

  void add_driver(int branch) {
    const auto& platform = machine_.platform;
    const auto driver = resolve::driver_of_branch(branch, machine_, catalog_);
    const auto names = driver_package_names(driver, platform, catalog_);
    const bool is_secure = platform.secure_boot.value_or(false);
    const auto& kernel = platform.kernel;
    // What is known without asking the package manager, which may lack the repository yet.
    plan_.removals = resolve::driver_packages(machine_);
    if (const auto present = machine_.driver.version(); present.known())
      plan_.notes.push_back(fmt::format(
          "this {} driver {}", branch < present[0] ? "goes back from" : "replaces", present));
    if (is_ubuntu()) {
      // Canonical signs these, so there is nothing to compile or to enrol. The second follows the
      // kernel's updates, and both go first or the driver would bring DKMS.
      const auto name = fmt::format("{}{}", branch, driver.is_open ? "-open" : "");
      const auto flavour = after(after(kernel, "-"), "-");
      const bool is_stock = matches(kernel, "[0-9]*.0-[0-9]*-[a-z]*");
      install_driver_packages(is_stock
                                  ? Strings{fmt::format("linux-modules-nvidia-{}-{}", name, kernel),
                                            fmt::format("linux-modules-nvidia-{}-{}{}", name,
                                                        flavour, hardware_enablement())}
                                  : Strings{"linux-headers-" + kernel});
      install_driver_packages(names);
      if (is_secure && !is_stock) enrol("/var/lib/shim-signed/mok/MOK.der");
    } else {
      uses_apt_ ? prepare_debian_driver(names) : prepare_rpm_driver(driver);
      install_driver_packages({names.back()});
      if (is_secure) enrol(distribution_->signing_key);
    }
    plan_.afterwards.push_back(as_root_line({"reboot"}));
    plan_.notes.emplace_back("`undo` leaves a driver in place, since the display may depend on it");
  }

  // An LTS release's later kernels have packages of their own.
  [[nodiscard]] std::string hardware_enablement() const {
    const auto& platform = machine_.platform;
    const bool is_later = platform.kernel.ends_with("-generic") &&
                          Version(platform.kernel).first(2) > distribution_->kernel;
    return is_later ? "-hwe-" + platform.release : "";
  }

  void prepare_debian_driver(const Strings& names) {
    // An earlier install of only the toolkit has pinned NVIDIA's driver and dkms away.
    run_as_root({"rm", "-f", kKeepGraphicsPin});
    Strings first = {"linux-headers-" + machine_.platform.kernel};
    first.insert(first.end(), names.begin(), names.end() - 1);
    install_driver_packages(first);
  }

  void prepare_rpm_driver(const resolve::DriverChoice& driver) {
    auto first = distribution_->prepare;
    for (const auto& name : distribution_->headers)
      first.push_back(replace_all(name, "{kernel}", machine_.platform.kernel));
    install(first);
    if (distribution_->has_modules) {
      run_as_root({"dnf", "module", "reset", "--assumeyes", "nvidia-driver"});
      run_as_root({"dnf", "module", "enable", "--assumeyes", driver_stream(driver)});
    } else {
      lock_versions({fmt::format("*nvidia*{}*", driver.branch)});
    }
  }

  void enrol(const std::string& key) {
    plan_.afterwards.push_back(as_root_line({"mokutil", "--import", key}));
    plan_.notes.emplace_back(
        "Secure Boot loads the module only once its key is enrolled: mokutil asks for a password, "
        "and at the next start you choose Enroll MOK and type it again");
  }

  const Resolution& stack_;
  const resolve::Request& request_;
  const Machine& machine_;
  const Catalog& catalog_;
  std::string base_;
  const SystemTable::Distribution* distribution_;
  bool uses_apt_;
  bool keeps_graphics_ = false;
  Strings locked_;
  SystemPlan plan_;
};

}  // namespace

Result<SystemPlan> plan_system_install(const Resolution& plan, const resolve::Request& request,
                                       const Machine& machine, const Catalog& catalog,
                                       const std::string& base) {
  return SystemPlanner(plan, request, machine, catalog, base).run();
}

}  // namespace cudamedic::packaging
