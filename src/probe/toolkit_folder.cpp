#include "probe/toolkit_folder.hpp"

#include "catalog/compatibility.hpp"
#include "catalog/library_names.hpp"
#include "formats/fields.hpp"
#include "probe/owners.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::probe {
namespace {

constexpr std::size_t kLongestScript = 1U << 16U;

// The nvcc that does the work when `nvcc` is called.
std::string final_nvcc(SurveyState& context, const std::string& nvcc) {
  auto& reader = context.reader;
  auto path = reader.real_path(nvcc);
  for (int hop = 0; hop < 4 && reader.try_text(path, 2) == "#!"; ++hop) {
    const auto script = reader.text(path, kLongestScript);
    const auto parts = words(script, " \t\r\n\"'");
    const auto* next = first_where(parts, [&](std::string_view word) {
      return word.starts_with('/') && word.ends_with("/nvcc") && reader.is_file(word);
    });
    if (next == nullptr) break;
    path = reader.real_path(*next);
  }
  return path;
}

// The HPC SDK's compilers/bin/nvcc passes the work to one of the toolkits beside it.
std::string hpc_sdk_toolkit(SurveyState& context, const std::string& root) {
  if (!root.ends_with("/compilers")) return root;
  std::string newest = root;
  for (const auto& folder : context.reader.glob(parent_path(root), "cuda/[0-9]*")) {
    if (sorts_before(Version(file_name(newest)), Version(file_name(folder)))) newest = folder;
  }
  return newest;
}

std::string merge_debian_folders(const std::string& root) {
  const bool is_part = root == "/usr/lib/nvidia-cuda-toolkit" || root == "/";
  return is_part ? "/usr" : root;
}

Version read_nvcc_version(SurveyState& context, const std::string& nvcc) {
  constexpr std::string_view kBanner = "Cuda compilation tools, release ";
  const auto path = final_nvcc(context, nvcc);
  const auto file = context.reader.open(path);
  if (!file) {
    context.reader.note_problem(file.error());
    return {};
  }
  formats::FileRange range{.size = kLongestScript};
  if (const auto* object = context.files.probe(path).object) {
    range = object->elf.section(".rodata").value_or(range);
  }
  const auto banner = os::find_in_file(**file, range.offset, range.size, kBanner, 64);
  return Version(after(banner, ", V")).or_else(Version(after(banner, kBanner)));
}

Version read_header_version(SurveyState& context, const Toolkit& toolkit) {
  // The macros come within the first pages of these long files.
  for (const auto& [name, macro] :
       {std::pair{"cuda_runtime_api.h", "CUDART_VERSION"}, std::pair{"cuda.h", "CUDA_VERSION"}}) {
    const auto header = context.first_existing(toolkit.include_folders, {name});
    if (const auto number = formats::macro_number(context.reader.text(header, 1U << 16U), macro)) {
      return Version::of({*number / 1000, *number % 1000 / 10});
    }
  }
  return {};
}

Version read_stated_version(SurveyState& context, const Toolkit& toolkit) {
  auto& reader = context.reader;
  const std::string folder = toolkit.layout == "debian" ? "/usr/lib/cuda" : toolkit.path;
  const auto json = reader.text(folder + "/version.json");
  auto stated = find_version(after(after(json, "\"cuda\""), "\"version\""))
                    .or_else(find_version(reader.text(folder + "/version.txt")));
  if (stated.known() || toolkit.layout == "nvidia") return stated;
  if (toolkit.layout == "debian") {
    const auto* package = first_where(context.dpkg_records, [](const auto& record) {
      return record.name == "nvidia-cuda-toolkit";
    });
    return package == nullptr ? Version() : Version(package->version);
  }
  const Strings names = {"cuda-nvcc*", "cuda-version", "cudatoolkit", "cuda-cudart"};
  return Version(conda_package(reader, folder, names).version);
}

// host_config.h holds the test that nvcc itself applies.
void read_compiler_limits(SurveyState& context, Toolkit& toolkit) {
  const auto header = context.reader.text(
      context.first_existing(toolkit.include_folders, {"crt/host_config.h", "host_config.h"}));
  toolkit.max_gcc = Version(trim(after(header, "__GNUC__ > ")));
  for (const auto line : lines(before(header, "unsupported clang version"))) {
    const Version refused(after(line, "(__clang_major__ >= "));
    if (refused[0] > 3) toolkit.max_clang = Version::of({refused[0] - 1});
  }
  if (const auto* release = cuda_release(context.catalog, toolkit.version)) {
    toolkit.max_gcc = toolkit.max_gcc.or_else(release->gcc);
    toolkit.max_clang = toolkit.max_clang.or_else(release->clang);
  }
}

void read_outdated_declarations(SurveyState& context, Toolkit& toolkit) {
  for (const auto& clash : context.catalog.cuda().header_clashes) {
    if (!(context.loader.glibc() >= clash.glibc)) continue;
    const auto header = context.reader.text(
        context.first_existing(toolkit.include_folders, {"crt/math_functions.h"}));
    const bool is_unread_and_old = header.empty() && toolkit.version.known() &&
                                   !clash.cuda.empty() && satisfies(toolkit.version, clash.cuda);
    if (contains(header, " " + clash.function + "(double x);") || is_unread_and_old) {
      toolkit.outdated_declarations.push_back(clash.function);
    }
  }
}

std::string layout_of(os::Reader& reader, const std::string& root) {
  if (root == "/usr") return "debian";
  if (reader.is_folder(root + "/conda-meta")) return "conda";
  if (contains(root, "-packages/nvidia")) return "wheel";
  return reader.is_folder(parent_path(parent_path(root)) + "/math_libs") ? "hpc-sdk" : "nvidia";
}

void find_folders(SurveyState& context, Toolkit& toolkit) {
  auto& reader = context.reader;
  Strings bases = {toolkit.path};
  for (const auto& name : context.loader.architecture() == "aarch64"
                              ? Strings{"sbsa", "aarch64"}
                              : Strings{context.loader.architecture()}) {
    bases.push_back(toolkit.path + "/targets/" + name + "-linux");
  }
  if (toolkit.layout == "debian") bases.emplace_back("/usr/lib/cuda");
  for (const auto* pattern : {"cuda_[cr]*", "cu[bfrs]*"}) {
    if (toolkit.layout == "wheel") append(bases, reader.glob(toolkit.path, pattern));
  }
  if (toolkit.layout == "hpc-sdk") {
    bases.push_back(parent_path(parent_path(toolkit.path)) + "/math_libs/" +
                    file_name(toolkit.path));
  }
  const auto add = [&](Strings& folders, const std::string& path) {
    if (reader.is_folder(path)) add_once(folders, reader.real_path(path));
  };
  if (toolkit.layout == "debian")
    add(toolkit.library_folders, "/usr/lib/" + context.loader.triplet());
  for (const auto& base : bases) {
    add(toolkit.include_folders, base + "/include");
    add(toolkit.library_folders, base + "/lib64");
    add(toolkit.library_folders, base + "/lib");
  }
}

void find_missing_pieces(SurveyState& context, Toolkit& toolkit) {
  if (toolkit.nvcc.empty()) toolkit.missing.emplace_back("nvcc");
  // In a tree that is only part of a system, absence proves little.
  if (!toolkit.nvcc.empty() && toolkit.include_folders.empty() && !context.loader.has_c_library())
    return;
  auto folders = toolkit.include_folders;
  const Strings runtime_headers = {"cuda_runtime.h", "cuda_runtime_api.h", "cuda.h"};
  if (context.first_existing(folders, runtime_headers).empty()) {
    toolkit.missing.emplace_back("cuda_runtime.h");
  }
  // These two releases install cuBLAS outside the toolkit.
  if (satisfies(toolkit.version, ">=10.1,<11")) folders.emplace_back("/usr/include");
  for (const auto* variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
    append(folders, context.environment.entries(variable));
  }
  for (const auto* header : {"cublas_v2.h", "cusparse.h", "cusolverDn.h"}) {
    if (context.first_existing(folders, {header}).empty()) toolkit.missing.emplace_back(header);
  }
  const auto runtime = context.first_existing(toolkit.library_folders, {"libcudart.so"});
  if (runtime.empty()) toolkit.missing.emplace_back("libcudart.so");
  toolkit.runtime_version = version_in_name(context.reader.real_path(runtime));
}

}  // namespace

std::string toolkit_root_of_nvcc(SurveyState& context, const std::string& nvcc) {
  const auto path = final_nvcc(context, nvcc);
  if (path.empty()) return "";
  // A compiler cache stands in for the next nvcc on PATH.
  if (file_name(path).ends_with("cache")) {
    for (const auto& other : context.programs("nvcc")) {
      const auto real = final_nvcc(context, other);
      if (real != path) return merge_debian_folders(parent_path(parent_path(real)));
    }
  }
  return merge_debian_folders(hpc_sdk_toolkit(context, parent_path(parent_path(path))));
}

std::string toolkit_root(SurveyState& context, const std::string& home) {
  auto& reader = context.reader;
  auto real = merge_debian_folders(reader.real_path(home));
  if (real == "/usr/lib/cuda" && reader.is_file("/usr/bin/nvcc") &&
      toolkit_root_of_nvcc(context, "/usr/bin/nvcc") == "/usr") {
    return "/usr";
  }
  // A stack without nvcc has only this link to tell which part is its toolkit.
  if (const auto* part = context.machine.store.part_at(reader.real_path(real + "/version.json")))
    return context.machine.store.folder_of(*part);
  if (real.empty() || !reader.is_file(real + "/bin/nvcc")) return real;
  // A folder of links is a toolkit of its own only when its headers come from elsewhere.
  auto root = toolkit_root_of_nvcc(context, real + "/bin/nvcc");
  const auto header = reader.real_path(real + "/include/cuda.h");
  return header.empty() || is_within(header, root) ? root : real;
}

std::optional<Toolkit> inspect_toolkit(SurveyState& context, const std::string& root) {
  auto& reader = context.reader;
  if (!reader.is_folder(root)) return std::nullopt;
  Toolkit toolkit{.path = root, .layout = layout_of(reader, root)};
  if (reader.is_file(root + "/bin/nvcc")) toolkit.nvcc = root + "/bin/nvcc";
  find_folders(context, toolkit);
  if (!toolkit.nvcc.empty()) toolkit.nvcc_version = read_nvcc_version(context, toolkit.nvcc);
  toolkit.header_version = read_header_version(context, toolkit);
  const auto stated = read_stated_version(context, toolkit);
  // Shared folders hold stray libraries; one that is named for CUDA is a toolkit by its runtime.
  const bool is_dedicated = contains(lower_case(file_name(root)), "cuda");
  const auto runtime = context.first_existing(toolkit.library_folders, {"libcudart.so*"});
  const bool has_runtime = !runtime.empty() && (is_dedicated || stated.known());
  const bool is_stated = stated.known() && toolkit.layout == "nvidia";
  if (toolkit.nvcc.empty() && !toolkit.header_version.known() && !has_runtime && !is_stated) {
    return std::nullopt;
  }
  toolkit.version = toolkit.nvcc_version.or_else(stated)
                        .or_else(toolkit.header_version)
                        .or_else(version_in_name(reader.real_path(runtime)))
                        .or_else(find_version(file_name(root)))
                        .first(2);
  find_missing_pieces(context, toolkit);
  read_compiler_limits(context, toolkit);
  read_outdated_declarations(context, toolkit);
  const auto& owned = toolkit.nvcc.empty() ? reader.real_path(runtime) : toolkit.nvcc;
  toolkit.owner = owner_of(context, owned.empty() ? root : owned,
                           {"cuda-nvcc", "cuda-nvcc*", "cudatoolkit*", "cuda-cudart"});
  return toolkit;
}

}  // namespace cudamedic::probe
