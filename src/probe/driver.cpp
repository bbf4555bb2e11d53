// The driver's version in the kernel, and the libcuda that programs get.

#include "probe/library_version.hpp"
#include "probe/owners.hpp"
#include "probe/probes.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::probe {
namespace {

// Every driver since 2007 is numbered in the hundreds; Tegra's and WSL's libcuda are "1.1".
constexpr int kLowestDriverBranch = 100;

DriverLibrary::Kind driver_library_kind(SurveyState& context, const DriverLibrary& library) {
  constexpr std::uint32_t kStubLibraryError = 34;
  const auto either = library.path + ":" + library.real_path;
  if (contains(either, "/stubs/") ||
      function_constant(context, library.real_path, "cuInit") == kStubLibraryError) {
    return DriverLibrary::Kind::stub;
  }
  const auto folder = parent_path(library.real_path);
  if (folder.ends_with("compat") || contains(folder, "/compat/"))
    return DriverLibrary::Kind::compat;
  if (contains(either, "/usr/lib/wsl/")) return DriverLibrary::Kind::wsl;
  return context.machine.platform.jetson ? DriverLibrary::Kind::tegra : DriverLibrary::Kind::driver;
}

DriverLibrary describe_driver_library(SurveyState& context, const std::string& path,
                                      const std::string& rule) {
  DriverLibrary library{.path = path, .real_path = context.reader.real_path(path), .via = rule};
  library.kind = driver_library_kind(context, library);
  const auto version = library_version(context, library.real_path);
  if (version[0] >= kLowestDriverBranch && library.kind != DriverLibrary::Kind::stub) {
    library.version = version;
  }
  if (library.kind == DriverLibrary::Kind::driver &&
      library.version.differs(context.machine.driver.kernel_version, 3)) {
    if (const auto owner = owner_of(context, library.real_path, {}); owner.is_system())
      library.package = owner.package;
  }
  return library;
}

void find_other_copies(SurveyState& context, const LoadedLibrary& pick) {
  auto& driver = context.machine.driver;
  Strings seen = {pick.loads() ? pick.real_path : ""};
  const auto add = [&](const std::string& path, const std::string& rule) {
    const auto real = context.reader.real_path(path);
    if (has(seen, real) || !context.reader.is_file(real)) return;
    seen.push_back(real);
    driver.other_cuda.push_back(describe_driver_library(context, path, rule));
  };
  for (const auto& other : pick.others) {
    if (other.defect.empty()) add(other.path, other.via);
  }
  auto folders = context.loader.default_folders();
  for (const auto* pattern : {"usr/lib/wsl/lib", "usr/lib/nvidia*", "usr/lib/*64-linux-gnu/tegra",
                              "usr/lib/*64-linux-gnu/nvidia", "usr/lib/*64-linux-gnu/nvidia/*",
                              "usr/local/nvidia/lib64", "opt/nvidia/l4t-gpu-libs/*"}) {
    append(folders, context.reader.glob("/", pattern));
  }
  for (const auto& folder : folders) {
    // On some systems /usr/lib holds the 32-bit driver.
    for (const auto& path : context.reader.glob(folder, "libcuda.so.*")) {
      if (context.files.probe(path).outcome != loader::ProbeOutcome::foreign) add(path, "");
    }
  }
}

void read_kernel_version(SurveyState& context) {
  auto& driver = context.machine.driver;
  const auto banner = context.reader.text("/proc/driver/nvidia/version");
  const auto first_line = before(banner, "\n");
  // gVisor passes on `params`, and not `version`.
  driver.is_loaded = context.reader.exists("/proc/driver/nvidia/version") ||
                     context.reader.exists("/proc/driver/nvidia/params") ||
                     has(context.machine.kernel.loaded_modules, "nvidia");
  if (!banner.empty())
    driver.flavour = contains(first_line, "Open Kernel") ? "open" : "proprietary";
  // Jetson's module is numbered apart from the desktop drivers.
  if (context.machine.platform.jetson) return;
  driver.kernel_version = find_version(after(first_line, "Module"))
                              .or_else(Version(context.reader.text("/sys/module/nvidia/version")));
}

}  // namespace

void probe_driver(SurveyState& context) {
  auto& machine = context.machine;
  auto& driver = machine.driver;
  read_kernel_version(context);
  const auto cuda = context.interpreter().locate("libcuda.so.1");
  if (cuda.loads()) driver.cuda = describe_driver_library(context, cuda.path, cuda.via);
  if (!cuda.defect.empty()) {
    context.note_unchecked(cuda.real_path, cuda.defect);
    driver.defect = cuda.real_path + ": " + cuda.defect;
  }
  find_other_copies(context, cuda);
  if (const auto nvml = context.interpreter().locate("libnvidia-ml.so.1"); nvml.loads()) {
    driver.nvml = describe_driver_library(context, nvml.path, nvml.via);
  }
  if (driver.cuda) driver.library_version = driver.cuda->version;
  for (const auto& other : driver.other_cuda) {
    if (other.kind != DriverLibrary::Kind::driver || machine.platform.is_wsl) continue;
    driver.library_version = driver.library_version.or_else(other.version);
  }
  // On these the GPU is reached without nvidia.ko.
  const bool has_wsl_gpu = machine.kernel.node("/dev/dxg") != nullptr &&
                           (context.reader.exists("/usr/lib/wsl/lib/libcuda.so.1") ||
                            (driver.cuda && !machine.platform.container.empty()));
  if (has_wsl_gpu || machine.platform.jetson) driver.is_loaded = true;
  for (const auto& path :
       context.reader.glob("/usr/local/cuda/compat", "libcuda.so.[1-9][0-9][0-9].*"))
    driver.compat_version = Version(after(file_name(path), ".so."));
  driver.runfile_trace = context.first_existing({"/usr/bin"}, {"nvidia-uninstall"});
}

}  // namespace cudamedic::probe
