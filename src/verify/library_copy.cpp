#include "verify/library_copy.hpp"

#include "catalog/library_names.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::verify {
namespace {

class CopySearch {
 public:
  CopySearch(const diagnose::Case& c, const Toolkit* toolkit, const Component& family,
             const os::Environment& environment, os::Reader& reader)
      : machine_(&c.machine),
        toolkit_(toolkit),
        family_(&family),
        environment_(&environment),
        reader_(&reader) {}

  LibraryCopy run() {
    LibraryCopy copy;
    copy.path = first_library(named_library_places());
    if (copy.path.empty()) copy.path = usual_library();
    const bool is_on_a_path = !copy.path.empty();
    if (copy.path.empty()) copy.path = first_library(python_places());
    if (copy.path.empty()) return copy;
    if (is_on_a_path || shares_home_with_toolkit(copy.path)) copy.header = header_for(copy.path);
    if (!is_in_wheel(copy.path)) return copy;
    // These wheels do not all say where the others are.
    for (const auto* stem : {"libcudart", "libcublasLt", "libcublas"}) {
      for (const auto& folder : python_places()) {
        const auto companion = library_in(folder, stem);
        if (!companion.empty() && companion != copy.path) copy.companions.push_back(companion);
      }
    }
    return copy;
  }

 private:
  [[nodiscard]] Strings named_places() const {
    Strings places;
    for (const auto& name : family_->variables) {
      for (const auto& entry : environment_->entries(name))
        places.push_back(reader_->is_file(entry) ? parent_path(entry) : entry);
    }
    return places;
  }

  [[nodiscard]] Strings toolkit_places() const {
    return toolkit_ == nullptr ? Strings() : toolkit_->library_folders;
  }

  // cuBLAS is a part of its toolkit.
  [[nodiscard]] Strings named_library_places() const {
    Strings places = family_->stands_alone() ? Strings() : toolkit_places();
    for (const auto& place : named_places())
      append(places, {place, place + "/lib64", place + "/lib"});
    append(places, environment_->entries("LIBRARY_PATH"));
    return places;
  }

  // What a plain -l links. A copy on LD_LIBRARY_PATH takes its place when the program starts,
  // unless it has another soname: that one was put there to be used, so it is the one to check.
  [[nodiscard]] std::string usual_library() const {
    auto places = toolkit_places();
    append(places, machine_->ldconfig_folders);
    const auto linked = first_library(places);
    const auto loaded = first_library(environment_->entries("LD_LIBRARY_PATH"));
    if (linked.empty() || loaded.empty()) return linked + loaded;
    const bool shares_soname =
        any(reader_->glob(parent_path(loaded), family_->files[0] + ".so.*"),
            [&](const std::string& path) {
              return reader_->exists(join_path(parent_path(linked), file_name(path)));
            });
    return shares_soname && !header_for(linked).empty() ? linked : loaded;
  }

  [[nodiscard]] std::string first_library(const Strings& folders) const {
    for (const auto& folder : folders) {
      if (auto path = library_in(folder, family_->files[0]); !path.empty()) return path;
    }
    return "";
  }

  [[nodiscard]] Strings python_places() const {
    Strings places;
    if (!machine_->python) return places;
    for (const auto& site : machine_->python->search_path) {
      for (const auto* pattern : {"nvidia/*/lib", "tensorrt_libs", "tensorrt", "torch/lib"})
        append(places, reader_->glob(site, pattern));
    }
    for (const auto& prefix : {machine_->python->prefix, machine_->python->base_prefix}) {
      if (reader_->is_folder(prefix + "/conda-meta")) places.push_back(prefix + "/lib");
    }
    return places;
  }

  // The one that -l links, or else the newest, by the shortest of its names.
  [[nodiscard]] std::string library_in(const std::string& folder, const std::string& stem) const {
    auto paths = reader_->glob(reader_->tidy(folder), stem + ".so*");
    std::erase_if(paths, [&](const std::string& path) {
      return !reader_->is_file(path) || contains(reader_->real_path(path), "/stubs/") ||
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
    if (toolkit_ == nullptr) return false;
    return is_in_wheel(path) ? toolkit_->layout == "wheel"
                             : is_within(reader_->real_path(path), toolkit_->path);
  }

  [[nodiscard]] std::string header_for(const std::string& library) const {
    if (toolkit_ == nullptr) return "";
    const auto real = reader_->real_path(library);
    const auto beside = parent_path(parent_path(library)) + "/include";
    Strings places;
    if (!family_->stands_alone()) {
      // Some toolkits keep cuBLAS in the system's folders.
      const auto soname = soname_in(*family_, toolkit_->version);
      if (!reader_->exists(join_path(parent_path(library), soname))) return "";
      places = toolkit_->include_folders;
      if (has(machine_->ldconfig_folders, parent_path(library)))
        places.emplace_back("/usr/include");
    } else {
      for (const auto& name : family_->variables) {
        if (contains(name, "INCLUDE")) append(places, environment_->entries(name));
      }
      for (const auto& place : named_places()) places.push_back(place + "/include");
      for (const auto* name : {"CPATH", "CPLUS_INCLUDE_PATH"})
        append(places, environment_->entries(name));
      places.push_back(beside);
      for (const auto& known : machine_->libraries) {
        if (known.path == real && !known.header.empty())
          places.push_back(parent_path(known.header));
      }
    }
    const std::map<std::string, std::string> headers = {
        {"cublas", "cublas_v2.h"}, {"cudnn", "cudnn.h"}, {"tensorrt", "NvInfer.h"}};
    for (const auto& place : headers.contains(family_->name) ? places : Strings()) {
      const auto header = join_path(place, headers.at(family_->name));
      if (reader_->is_file(header)) return reader_->tidy(header);
    }
    return "";
  }

  const Machine* machine_;
  const Toolkit* toolkit_;
  const Component* family_;
  const os::Environment* environment_;
  os::Reader* reader_;
};

}  // namespace

LibraryCopy find_library_copy(const diagnose::Case& c, const Toolkit* toolkit,
                              const Component& family, const os::Environment& environment,
                              os::Reader& reader) {
  return CopySearch(c, toolkit, family, environment, reader).run();
}

}  // namespace cudamedic::verify
