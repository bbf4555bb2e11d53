// The checks that cuDNN and TensorRT have in common.

#include "diagnose/development_files.hpp"

#include "catalog/compatibility.hpp"
#include "catalog/library_names.hpp"
#include "diagnose/remedies.hpp"
#include "packaging/shell_lines.hpp"
#include "util/path.hpp"

namespace cudamedic::diagnose {
namespace {

Version wanted_version(const Case& c, const std::string& name) {
  const auto* requirement = c.goal.requirement(name);
  if (requirement != nullptr) return find_version(requirement->versions, 1);
  return name == "cudnn" && c.torch != nullptr ? c.torch->cudnn : Version();
}

Remedy install_headers(const Case& c, const std::string& name, const Version& version) {
  return meet(
      {Need::Kind::headers, name, version, c.keeps_toolkit() ? c.toolkit->version : Version()});
}

void check_parts(const Case& c, Report& report, const Component& component, const LoadTrace& trace,
                 const Package* user) {
  const LoadedLibrary* first = nullptr;
  for (const auto& part : trace.libraries) {
    if (!part.loads() || library_of_file(c.catalog, part.name) != &component) continue;
    if (first == nullptr) first = &part;
    // Two major versions have different sonames, and live side by side.
    if (part.version.differs(first->version, 1) || !part.version.differs(first->version, 3))
      continue;
    const auto suspicion = [](const LoadedLibrary& one, const LoadedLibrary& other) {
      return std::pair(one.via == via::kLibraryPath, one.version < other.version);
    };
    const auto& stray = suspicion(part, *first) > suspicion(*first, part) ? part : *first;
    const auto is_hidden_whole = [&](const Library& other) {
      return other.soname == first->name && !other.via.empty() &&
             other.library_version == part.version;
    };
    // library-shadowed reports an old copy that hides a whole newer one.
    if (user == nullptr && first->version < part.version &&
        any(c.machine.libraries, is_hidden_whole))
      return;
    const bool is_one_folder = parent_path(part.real_path) == parent_path(first->real_path);
    report.add(user == nullptr ? about_library(component.name) : about(*user),
               error_if(user != nullptr || has(c.goal.libraries, component.name) ||
                        !any(c.machine.packages, &Package::uses_cuda)),
               {"{user} would load parts of {library} {version} and {other_part} together",
                user == nullptr ? "programs" : package_text(*user), component.title, first->version,
                part.version},
               {{"{path} is {version}", first->real_path, first->version},
                {"{path} is {version}", part.real_path, part.version},
                only_if(!is_one_folder, c.loader_reason(stray.path, stray.via))},
               is_one_folder ? meet(library_for(user, component.name, first->version))
                             : stop_loading(c, stray.path, stray.via),
               component.name);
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
  const auto* component = library_named(c.catalog, name);
  if (component == nullptr || buildable_library(c, name) != nullptr) return false;
  Sentences evidence;
  auto remedy = install_headers(c, name, wanted_version(c, name));
  for (const auto& library : c.machine.libraries) {
    if (library.name != name) continue;
    if (!library.unreadable.empty()) {
      evidence.push_back({"this user cannot read {paths}", join_as_prose(library.unreadable)});
      remedy = grant_read_access(c, library.unreadable);
    } else if (library.header.empty()) {
      evidence.push_back({"{path} has no header with it", library.path});
    } else if (library.soname.empty() && !library.library_version.known()) {
      evidence.push_back({"{path} has no library with it", library.header});
    } else {
      const auto link = join_path(parent_path(library.path), component->files[0] + ".so");
      evidence.push_back({"the linker needs {path}, which does not exist", link});
      remedy = {"add the link", {packaging::link_line(c.machine, link, file_name(library.path))}};
    }
  }
  const auto* state =
      evidence.empty() ? "is not installed" : "is not installed in a form to build with";
  if (evidence.empty())
    evidence.push_back({"no {header} is in the toolkits, the system's folders or the environment",
                        component->headers[1]});
  report.add(about_library(name), severity,
             {"the build needs {library}, which {}", component->title, state}, evidence, remedy);
  return true;
}

void report_split_versions(const Case& c, Report& report, const std::string& name) {
  for (const auto& library : c.machine.libraries) {
    if (library.name != name || !library.header_version.differs(library.library_version, 3))
      continue;
    const bool is_used =
        c.goal.builds &&
        (has(c.goal.libraries, name) ||
         (c.build.needs_cudnn && c.build.cudnn_header.version == library.header_version));
    report.add(about_library(name),
               error_if(is_used && library.header_version.differs(library.library_version, 2)),
               {"the {library} header is {header_version}, but the library with it is {version}",
                component_title(c.catalog, name), library.header_version, library.library_version},
               {library.header, library.path}, install_headers(c, name, library.library_version),
               "header");
  }
}

void report_mixed_parts(const Case& c, Report& report, const std::string& name) {
  const auto* component = library_named(c.catalog, name);
  if (component == nullptr) return;
  for (const auto& package : c.machine.packages) {
    for (const auto& binary : package.binaries)
      check_parts(c, report, *component, binary.trace, &package);
  }
  for (const auto& library : c.machine.libraries)
    check_parts(c, report, *component, library.trace, nullptr);
}

}  // namespace cudamedic::diagnose
