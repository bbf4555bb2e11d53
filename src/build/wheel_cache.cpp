#include "build/wheel_cache.hpp"

#include "os/command.hpp"
#include "os/files.hpp"
#include "os/identity.hpp"
#include "os/reader.hpp"
#include "os/sha256.hpp"
#include "porting/expression.hpp"
#include "util/path.hpp"

namespace cudamedic::build {
namespace {

// A larger file is data, and is known by its size and time.
constexpr std::int64_t kLargestHashed = 64 << 20;

bool is_build_variable(const std::string& name, std::string_view build_code) {
  // These say where Python and the toolkit are, for which their versions stand, or how to run.
  static const Pieces neutral = words(
      "PATH LD_LIBRARY_PATH PYTHONPATH HOME PWD USER TMPDIR _ CONDA_PREFIX VIRTUAL_ENV CUDA_HOME "
      "CUDA_PATH CUDA_ROOT CUDA_BIN_PATH CUDACXX CUDA_TOOLKIT_ROOT_DIR CUDAToolkit_ROOT MAX_JOBS "
      "NVCC_THREADS CMAKE_BUILD_PARALLEL_LEVEL MAKEFLAGS CUDA_VISIBLE_DEVICES");
  if (has(neutral, name) || name.starts_with("CUDAMEDIC_")) return false;
  return matches_any(
             name, {"CUDA*", "TORCH*", "NVCC*", "CC", "CXX*", "*[CPD]FLAGS", "*_CUDA*", "CMAKE_*",
                    "SKBUILD_*", "SETUPTOOLS_SCM_*", "CPATH", "*_INCLUDE_PATH", "LIBRARY_PATH"}) ||
         (is_plain_text(name, "") &&
          porting::Expression(R"(["'{($])" + name + R"(\b)").occurs_in(build_code));
}

Result<std::string> content_digest(os::Reader& reader, const std::string& top,
                                   const std::string& name) {
  const auto found = reader.find(join_path(top, name));
  if (!found) return "";
  const auto& status = found->status;
  if (status.kind == os::FileStatus::Kind::file)
    return std::cmp_less_equal(status.size, kLargestHashed)
               ? os::sha256_of_file(found->path)
               : fmt::format("{} {}", status.size, status.written);
  if (is_within(found->path, top)) return found->path.substr(top.size());
  // A link leads out of the source, to a folder that may hold data or more source.
  std::string stamps;
  for (const auto& [path, file] : porting::read_sources(reader, found->path, ""))
    stamps += path + file.text();
  return os::sha256_of(stamps);
}

}  // namespace

std::string toolchain_text(const Machine& machine, const BuildPrediction& build, const Pip* pip,
                           const os::Environment& environment, std::string_view build_code) {
  auto text = fmt::format("{} glibc {} {} {}\n", machine.platform.architecture,
                          machine.platform.glibc, build.compiler.kind, build.compiler.version);
  if (const auto* toolkit = machine.toolkit(build.toolkit))
    text += fmt::format("CUDA {} {}\n", toolkit->nvcc_version, toolkit->runtime_version);
  if (contains(lower_case(build_code), "cudnn") || build.needs_cudnn)
    text += fmt::format("cuDNN {}\n", build.cudnn_header.version);
  if (const auto* torch = machine.framework("torch")) {
    // Two builds of one version can differ in their C++ ABI.
    text += fmt::format("torch {} {} {}\n", torch->version, torch->cuda,
                        os::file_size(torch->path + "/lib/libc10.so"));
  }
  if (pip != nullptr) {
    // The interpreter's name tells a free-threaded one.
    text +=
        fmt::format("{} {}\n", file_name(pip->python().real_path), pip->python().version.first(2));
    const porting::Expression imports(R"(^\s*(?:import|from) (\w+))");
    Strings imported;
    for (const auto& match : imports.find_all(build_code))
      add_once(imported, lower_case(porting::expanded("\\1", match, build_code)));
    for (const auto& name : imported) {
      const auto version = pip->version_of(name);
      // These do the packing, and leave no trace in the compiled code.
      if (version.known() && !has(words("setuptools wheel ninja packaging pip psutil"), name))
        text += fmt::format("{} {}\n", name, version);
    }
  }
  for (const auto& [name, value] : environment.variables) {
    if (is_build_variable(name, build_code)) text += fmt::format("{}={}\n", name, value);
  }
  const bool is_for_this_processor = contains(build_code, "=native") || contains(text, "=native");
  return is_for_this_processor ? text + os::machine_identity() : text;
}

Result<std::string> cache_key(const std::string& settings, const std::string& top,
                              const SourceListing& listing, const porting::Sources& sources,
                              const Catalog& catalog, const os::Environment& environment) {
  auto reader = os::live_reader();
  auto text = settings;
  // The wheel's version may come from a tag.
  if (matches_any(porting::build_files_code(sources) + reader.text(top + "/pyproject.toml"),
                  {"*setuptools?scm*", "*describe*", "*versioneer*", "*-vcs*"}) &&
      os::path_exists(top + "/.git"))
    text += os::run_captured({"git", "-C", top, "describe", "--tags", "--always"}, environment)
                .value_or(os::ProcessResult())
                .output;
  for (const auto& name : listing.files) {
    if (!name.ends_with('/') && !has(split(name, "/"), ".git"))
      text += fmt::format("{} {}\n", name, TRY(content_digest(reader, top, name)));
  }
  for (const auto& [path, file] : sources) text += file.is_changed() ? file.text() : "";
  for (const auto& port : catalog.ports()) {
    for (const auto& edit : port.edits) text += edit.pattern + edit.replacement;
    text += port.uses + port.unless + port.error + join(port.includes, "") + port.definitions;
  }
  return os::sha256_of(text).substr(0, 32);
}

std::optional<CachedWheel> find_cached_wheel(const std::string& entry) {
  CachedWheel wheel;
  for (const auto& name : os::names_in(entry)) {
    const auto path = join_path(entry, name);
    if (name.ends_with(".whl")) wheel.path = path;
    if (name.ends_with(".log"))
      wheel.failures.push_back(os::live_reader().bytes(path).value_or(""));
  }
  return wheel.path.empty() ? std::nullopt : std::optional(wheel);
}

Result<std::string> cache_wheel(const CachedWheel& wheel, const std::string& entry) {
  TRY(os::make_folders(entry));
  // Another build may be installing the wheel of this name.
  for (const auto& name : os::names_in(entry)) {
    if (name != file_name(wheel.path)) TRY(os::remove_tree(join_path(entry, name)));
  }
  for (std::size_t number = 0; number < wheel.failures.size(); ++number)
    TRY(os::save_file(fmt::format("{}/{:03}.log", entry, number), wheel.failures[number]));
  // The wheel comes last, so an entry that has one is whole.
  auto path = join_path(entry, file_name(wheel.path));
  return os::rename_path(wheel.path, path).map([&] { return path; });
}

}  // namespace cudamedic::build
