// The checks that cuDNN and TensorRT have in common.

#include "diagnose/development_files.hpp"

#include <fmt/format.h>

#include "catalog/library_names.hpp"
#include "diagnose/advice.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

Version wanted_version(const Case& c, const std::string& name) {
  const auto* rule = c.goal.requirement(name);
  if (rule != nullptr) return find_version(rule->versions, 1);
  return name == "cudnn" && c.torch != nullptr ? c.torch->cudnn : Version();
}

Fix install_development_files(const Case& c, const LibraryFamily& family, const Version& version) {
  auto fix = install_library(c, family, nullptr,
                             c.keeps_toolkit() ? c.toolkit->version : c.wanted_cuda(), version);
  if (fix.commands.empty() || c.machine.platform.jetson || fix.commands[0].text.empty()) return fix;
  std::string package = family.name == "tensorrt"
                            ? "libnvinfer-dev"
                            : fmt::format("libcudnn{}-dev", version.known() ? version[0] : 8);
  if (family.name == "cudnn" &&
      (version >= Version("9") || (!version.known() && c.wanted_cuda() >= Version("12")))) {
    package = fmt::format("libcudnn9-dev-cuda-{}", c.wanted_cuda()[0]);
  }
  if (c.machine.platform.family != "debian") package = replace_all(package, "-dev", "-devel");
  fix.commands = {install_system(c, pinned_package(c, package, version))};
  return fix;
}

void check_parts(const Case& c, Report& report, const LibraryFamily& family, const LoadTrace& trace,
                 const Package* user) {
  const LoadedLibrary* first = nullptr;
  for (const auto& part : trace.libraries) {
    if (!part.loads() || family_of_file(c.catalog, part.name) != &family) continue;
    if (first == nullptr) first = &part;
    // Two major versions have different sonames, and live side by side.
    if (part.version.differs(first->version, 1) || !part.version.differs(first->version, 3))
      continue;
    const auto strangeness = [](const LoadedLibrary& one, const LoadedLibrary& other) {
      return std::pair(one.via == via::kLibraryPath, one.version < other.version);
    };
    const auto& stray = strangeness(part, *first) > strangeness(*first, part) ? part : *first;
    const auto is_hidden_whole = [&](const Library& other) {
      return other.soname == first->name && !other.via.empty() &&
             other.library_version == part.version;
    };
    // An old copy that hides a whole newer one is library-shadowed's business.
    if (user == nullptr && first->version < part.version &&
        any(c.machine.libraries, is_hidden_whole))
      return;
    const bool is_one_folder = parent_path(part.real_path) == parent_path(first->real_path);
    report.add(error_if(user != nullptr || has(c.goal.libraries, family.name) ||
                        !any(c.machine.packages, &Package::uses_cuda)),
               fmt::format("{} would load parts of {} {} and {} together",
                           user == nullptr ? "programs" : package_text(*user), family.title,
                           first->version, part.version),
               {fmt::format("{} is {}", first->real_path, first->version),
                fmt::format("{} is {}", part.real_path, part.version),
                is_one_folder ? "" : c.loader_reason(stray.path, stray.via)},
               is_one_folder
                   ? install_library(c, family, user,
                                     user == nullptr ? c.wanted_cuda() : user->cuda, first->version)
                   : stop_loading(c, stray.path, stray.via),
               family.name);
    return;
  }
}

}  // namespace

const Library* buildable_library(const Case& c, const std::string& name) {
  const auto wanted = wanted_version(c, name);
  const Library* best = nullptr;
  for (const auto& library : c.machine.libraries) {
    if (library.name != name || library.header.empty() || !library.is_linkable ||
        !library.unreadable.empty())
      continue;
    if (best == nullptr ||
        (best->version().differs(wanted, 2) && !library.version().differs(wanted, 1)))
      best = &library;
  }
  return best;
}

bool report_unusable_library(const Case& c, Report& report, const std::string& name,
                             Severity severity) {
  const auto* family = family_named(c.catalog, name);
  if (family == nullptr || buildable_library(c, name) != nullptr) return false;
  Strings evidence;
  auto fix = install_development_files(c, *family, wanted_version(c, name));
  for (const auto& library : c.machine.libraries) {
    if (library.name != name) continue;
    if (!library.unreadable.empty()) {
      evidence.push_back("this user cannot read " + join_as_prose(library.unreadable));

      fix = let_everyone_read(c, library.unreadable);
    } else if (library.header.empty()) {
      evidence.push_back(library.path + " has no header with it");
    } else if (library.soname.empty() && !library.library_version.known()) {
      evidence.push_back(library.header + " has no library with it");
    } else {
      const auto link = join_path(parent_path(library.path), family->files[0] + ".so");
      evidence.push_back("the linker needs " + link + ", which does not exist");
      fix = {"add the link", {link_step(c, link, file_name(library.path))}};
    }
  }
  const auto* state =
      evidence.empty() ? "is not installed" : "is not installed in a form to build with";
  if (evidence.empty())
    evidence.push_back(fmt::format(
        "no {} is in the toolkits, the system's folders or the environment", family->headers[1]));
  report.add(severity, fmt::format("the build needs {}, which {}", family->title, state), evidence,
             fix);
  return true;
}

void report_split_versions(const Case& c, Report& report, const std::string& name) {
  const auto* family = family_named(c.catalog, name);
  for (const auto& library : c.machine.libraries) {
    if (family == nullptr || library.name != name ||
        !library.header_version.differs(library.library_version, 3))
      continue;
    const bool is_used =
        c.goal.builds &&
        (has(c.goal.libraries, name) ||
         (c.build.needs_cudnn && c.build.cudnn_header.version == library.header_version));
    report.add(error_if(is_used && library.header_version.differs(library.library_version, 2)),
               fmt::format("the {} header is {}, but the library with it is {}", family->title,
                           library.header_version, library.library_version),
               {library.header, library.path},
               install_development_files(c, *family, library.library_version), "header");
  }
}

void report_mixed_parts(const Case& c, Report& report, const std::string& name) {
  const auto* family = family_named(c.catalog, name);
  if (family == nullptr) return;
  for (const auto& package : c.machine.packages) {
    for (const auto& binary : package.binaries)
      check_parts(c, report, *family, binary.trace, &package);
  }
  for (const auto& library : c.machine.libraries)
    check_parts(c, report, *family, library.trace, nullptr);
}

}  // namespace cudamedic
