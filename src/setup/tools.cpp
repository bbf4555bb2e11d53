#include "setup/tools.hpp"

#include <sys/stat.h>

#include "os/command.hpp"
#include "os/files.hpp"
#include "setup/conda.hpp"
#include "store/package_source.hpp"
#include "store/unpacker.hpp"
#include "util/path.hpp"

namespace cudamedic::setup {
namespace {

// The first that can lift the date limit for a single package.
constexpr const char* kOldestUv = "0.10";

Result<std::string> take_program(const std::string& archive, const std::string& name,
                                 const std::string& tools, const Context& context) {
  const auto unpacked = context.scratch + "/" + name;
  TRY(store::unpack_tree(archive, store::kPlainTree, unpacked));
  const auto files = os::files_below(unpacked);
  const auto* program = first_where(files, [&](const std::string& path) {
    return matches_any(path, {"*/bin/" + name, "*/scripts/" + name});
  });
  if (program == nullptr)
    return fail(Error::Kind::refused, "{} does not hold {}", file_name(archive), name);
  auto path = join_path(tools, name);
  TRY(os::copy_file_to(*program, path + ".new"));
  chmod((path + ".new").c_str(), 0755);
  TRY(os::rename_path(path + ".new", path));
  return path;
}

}  // namespace

std::string find_uv(const std::string& tools, const os::Environment& environment) {
  for (const auto& name : {std::string("uv"), tools + "/uv"}) {
    auto path = os::find_program(name, environment);
    const auto answer =
        path.empty() ? fail("") : os::run_captured({path, "--version"}, environment);
    if (answer && find_version(answer->output) >= Version(kOldestUv)) return path;
  }
  return "";
}

std::string find_conda(const std::string& tools, const os::Environment& environment) {
  const auto own = store::conda_program(environment);
  return own.empty() ? os::find_program(tools + "/micromamba", environment) : own;
}

Result<std::string> fetch_uv(const std::string& tools, const Context& context) {
  const auto folder = context.downloads.wheels();
  if (context.sources.allows(part_source::kPypi)) {
    const auto wheel = TRY(
        PackageIndex(context)
            .wheel("uv", fmt::format(">={}", kOldestUv), Version("3.12"))
            .map_error([](Error error) {
              if (error.kind == Error::Kind::absent)
                error = {Error::Kind::unavailable,
                         fmt::format(
                             "setup needs uv {} or later, and the index has none; put one on PATH",
                             kOldestUv)};
              return error;
            }));
    return take_program(TRY(fetch_file(wheel, folder, context)), "uv", tools, context);
  }
  const auto names = os::names_in(folder);
  const auto* cached =
      first_where(names, [](const std::string& name) { return matches(name, "uv-*.conda"); });
  if (cached != nullptr) return take_program(join_path(folder, *cached), "uv", tools, context);
  const auto packages = TRY(Conda({}, context).solve({fmt::format("uv>={}", kOldestUv)}));
  const auto* uv = find_named(packages, "uv");
  return take_program(TRY(fetch_file({file_name(uv->url), uv->url, uv->sha256}, folder, context)),
                      "uv", tools, context);
}

Result<std::string> fetch_micromamba(const std::string& tools, const Context& context) {
  const auto& names = context.catalog.package_names();
  const auto found = names.micromamba.find(context.machine.platform.architecture);
  if (found == names.micromamba.end())
    return fail(Error::Kind::unavailable, "setup needs micromamba, mamba or conda on PATH");
  const auto& [file, sha256] = found->second;
  const auto mirror = context.environment.get("CONDA_CHANNEL_ALIAS");
  const auto channel =
      mirror.empty() ? names.conda_forge : std::string(trim(mirror, "/")) + "/conda-forge";
  const auto archive = TRY(fetch_file({file_name(file), channel + "/" + file, sha256},
                                      context.downloads.folder + "/conda", context));
  return take_program(archive, "micromamba", tools, context);
}

std::vector<Interpreter> find_interpreters(const os::Environment& environment) {
  auto reader = os::live_reader();
  const auto either = [&](const char* name, const std::string& usual) {
    return environment.get(name).empty() ? usual : environment.get(name);
  };
  const auto home = environment.get("HOME");
  auto folders = environment.entries("PATH");
  append(folders, reader.glob(either("PYENV_ROOT", home + "/.pyenv"), "versions/3.*/bin"));
  append(folders,
         reader.glob(either("UV_PYTHON_INSTALL_DIR",
                            either("XDG_DATA_HOME", home + "/.local/share") + "/uv/python"),
                     "cpython-3.*/bin"));
  folders.emplace_back("/usr/bin");
  std::vector<Interpreter> found;
  for (const auto& folder : folders) {
    for (const auto& path : folder.starts_with('/')
                                ? reader.glob_all({folder}, {"python3.[0-9]", "python3.[0-9][0-9]"})
                                : Strings()) {
      const auto real = reader.real_path(path);
      const auto prefix = parent_path(parent_path(real));
      const auto name = file_name(path);
      // A shim has no library beside it, and a named conda environment may be deleted any day.
      if (!reader.is_program(real) || reader.glob(prefix, "lib*/" + name + "/os.py").empty() ||
          contains(prefix, "/envs/") || contains(prefix, ".cudamedic/") ||
          has_with(found, &Interpreter::path, real))
        continue;
      found.push_back({real, Version(name.substr(6)),
                       !reader.glob(prefix, "include/" + name + "*/Python.h").empty(),
                       !reader.glob(prefix, "lib*/" + name + "/lib-dynload/_tkinter*").empty()});
    }
  }
  return found;
}

}  // namespace cudamedic::setup
