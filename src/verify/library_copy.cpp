#include "catalog/library_names.hpp"
#include "util/path.hpp"
#include "verify/suites.hpp"

namespace cudamedic::verify {
namespace {

struct CopySearch {
  const Machine& machine;
  const Toolkit* toolkit;
  const Component& component;
  const os::Environment& environment;
  os::Reader& reader;

  [[nodiscard]] LibraryCopy run() const {
    LibraryCopy copy;
    copy.path = first_library(named_library_places());
    if (copy.path.empty()) copy.path = usual_library();
    const bool is_on_a_path = !copy.path.empty();
    if (copy.path.empty()) copy.path = first_library(python_places());
    if (copy.path.empty()) return copy;
    if (is_on_a_path || shares_home_with_toolkit(copy.path)) copy.header = header_for(copy.path);
    if (!is_in_wheel(copy.path)) return copy;
    // Not all of NVIDIA's wheels have a RUNPATH to the others.
    for (const auto* stem : {"libcudart", "libcublasLt", "libcublas"}) {
      for (const auto& folder : python_places()) {
        const auto companion = library_in(folder, stem);
        if (!companion.empty() && companion != copy.path) copy.companions.push_back(companion);
      }
    }
    return copy;
  }

  [[nodiscard]] Strings named_places() const {
    Strings places;
    for (const auto& name : component.variables) {
      for (const auto& entry : environment.entries(name))
        places.push_back(reader.is_file(entry) ? parent_path(entry) : entry);
    }
    return places;
  }

  [[nodiscard]] Strings toolkit_places() const {
    return toolkit == nullptr ? Strings() : toolkit->library_folders;
  }

  // cuBLAS is a part of its toolkit.
  [[nodiscard]] Strings named_library_places() const {
    Strings places = component.stands_alone() ? Strings() : toolkit_places();
    for (const auto& place : named_places())
      append(places, {place, place + "/lib64", place + "/lib"});
    append(places, environment.entries("LIBRARY_PATH"));
    return places;
  }

  // The library that a plain -l links. A copy on LD_LIBRARY_PATH replaces it at run time. If that
  // copy has another soname, the user evidently wants it, so it is checked instead.
  [[nodiscard]] std::string usual_library() const {
    auto places = toolkit_places();
    append(places, machine.ldconfig_folders);
    const auto linked = first_library(places);
    const auto loaded = first_library(environment.entries("LD_LIBRARY_PATH"));
    if (linked.empty() || loaded.empty()) return linked + loaded;
    const auto is_beside_linked = [&](const std::string& path) {
      return reader.exists(join_path(parent_path(linked), file_name(path)));
    };
    const bool shares_soname =
        any(reader.glob(parent_path(loaded), component.files[0] + ".so.*"), is_beside_linked);
    return shares_soname && !header_for(linked).empty() ? linked : loaded;
  }

  [[nodiscard]] std::string first_library(const Strings& folders) const {
    for (const auto& folder : folders) {
      if (auto path = library_in(folder, component.files[0]); !path.empty()) return path;
    }
    return "";
  }

  [[nodiscard]] Strings python_places() const {
    Strings places;
    if (!machine.python) return places;
    for (const auto& site : machine.python->search_path) {
      for (const auto* pattern : {"nvidia/*/lib", "tensorrt_libs", "tensorrt", "torch/lib"})
        append(places, reader.glob(site, pattern));
    }
    for (const auto& prefix : {machine.python->prefix, machine.python->base_prefix}) {
      if (reader.is_folder(prefix + "/conda-meta")) places.push_back(prefix + "/lib");
    }
    return places;
  }

  // The one that -l links, or else the newest, by the shortest of its names.
  [[nodiscard]] std::string library_in(const std::string& folder, const std::string& stem) const {
    auto paths = reader.glob(reader.tidy(folder), stem + ".so*");
    std::erase_if(paths, [&](const std::string& path) {
      return !reader.is_file(path) || contains(reader.real_path(path), "/stubs/") ||
             !(path.ends_with(".so") || is_digit(path.back()));
    });
    const auto merit = [](const std::string& path) {
      return std::tuple(path.ends_with(".so"), version_in_name(file_name(path))[0],
                        -static_cast<int>(path.size()));
    };
    return paths.empty() ? "" : std::ranges::max(paths, {}, merit);
  }

  // A Python environment's libraries may be for another CUDA than a toolkit from elsewhere.
  [[nodiscard]] bool shares_home_with_toolkit(const std::string& path) const {
    if (toolkit == nullptr) return false;
    return is_in_wheel(path) ? toolkit->layout == "wheel"
                             : is_within(reader.real_path(path), toolkit->path);
  }

  [[nodiscard]] std::string header_for(const std::string& library) const {
    if (toolkit == nullptr) return "";
    Strings places;
    if (!component.stands_alone()) {
      // Some toolkits keep cuBLAS in the system's folders.
      const auto soname = soname_in(component, toolkit->version);
      if (!reader.exists(join_path(parent_path(library), soname))) return "";
      places = toolkit->include_folders;
      if (has(machine.ldconfig_folders, parent_path(library))) places.emplace_back("/usr/include");
    } else {
      for (const auto& name : component.variables) {
        if (contains(name, "INCLUDE")) append(places, environment.entries(name));
      }
      for (const auto& place : named_places()) places.push_back(place + "/include");
      for (const auto* name : {"CPATH", "CPLUS_INCLUDE_PATH"})
        append(places, environment.entries(name));
      places.push_back(parent_path(parent_path(library)) + "/include");
      const auto real = reader.real_path(library);
      for (const auto& known : machine.libraries) {
        if (known.path == real && !known.header.empty())
          places.push_back(parent_path(known.header));
      }
    }
    const std::map<std::string, std::string> headers = {
        {"cublas", "cublas_v2.h"}, {"cudnn", "cudnn.h"}, {"tensorrt", "NvInfer.h"}};
    for (const auto& place : headers.contains(component.name) ? places : Strings()) {
      const auto header = join_path(place, headers.at(component.name));
      if (reader.is_file(header)) return reader.tidy(header);
    }
    return "";
  }
};

}  // namespace

LibraryCopy find_library_copy(const Case& c, const Toolkit* toolkit, const Component& component,
                              const os::Environment& environment, os::Reader& reader) {
  return CopySearch{c.machine, toolkit, component, environment, reader}.run();
}

}  // namespace cudamedic::verify
