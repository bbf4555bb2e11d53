
#include "formats/kernelspec.hpp"
#include "probe/contexts.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

struct JupyterServer {
  os::Environment environment;
  std::string python;
  std::string basis;
};

bool is_server_command(const Strings& command) {
  for (std::size_t at = 0; at < std::min<std::size_t>(command.size(), 3); ++at) {
    if (matches_any(file_name(command[at]), {"jupyter-lab", "jupyter-labhub", "jupyter-notebook",
                                             "jupyter-server", "jupyterhub-singleuser"}) ||
        (at > 0 && command[at - 1] == "-m" &&
         matches_any(command[at], {"jupyterlab", "notebook", "jupyter_server"})))
      return true;
  }
  return false;
}

std::string python_behind(os::Reader& reader, const os::Environment& environment,
                          const Strings& command) {
  ProbeContext probed{.environment = environment};
  follow_command(reader, probed, command);
  return reader.is_file(probed.python) ? probed.python : "";
}

// A kernel inherits from the server that starts it: this user's last one, else one from this shell.
JupyterServer find_server(os::Reader& reader, const os::Environment& shell) {
  JupyterServer server{shell, python_behind(reader, shell, {"jupyter"}),
                       "this shell's, since no Jupyter server of yours is running"};
  std::int64_t latest = 0;
  const auto owner_of = [&](const std::string& folder) {
    return formats::field(reader.optional_text(folder + "/status"), "Uid");
  };
  for (const auto& folder : reader.glob("/proc", "[0-9]*")) {
    const auto line = reader.optional_text(folder + "/cmdline", 4096);
    const auto command = to_strings(words(line, {"\0", 1}));
    const auto id = to_integer(file_name(folder)).value_or(0);
    if (!is_server_command(command) || id < latest || owner_of(folder) != owner_of("/proc/self"))
      continue;
    if (auto environment = environment_of(reader, folder)) {
      latest = id;
      environment->is_superuser = shell.is_superuser;
      server = {*environment, python_behind(reader, *environment, command),
                fmt::format("those of the Jupyter server, process {}", id)};
    }
  }
  return server;
}

// In jupyter_core's order, which puts an environment before the user, and the system after.
Strings kernel_folders(os::Reader& reader, const JupyterServer& server) {
  const auto& environment = server.environment;
  auto data = environment.get("XDG_DATA_HOME");
  if (data.empty()) data = environment.get("HOME") + "/.local/share";
  const auto own =
      environment.has("JUPYTER_DATA_DIR") ? environment.get("JUPYTER_DATA_DIR") : data + "/jupyter";
  const auto python =
      server.python.empty() ? python_behind(reader, environment, {"python3"}) : server.python;
  const auto prefix = parent_path(parent_path(python));
  const bool is_environment =
      reader.exists(prefix + "/pyvenv.cfg") ||
      (environment.get("CONDA_PREFIX") == prefix && environment.get("CONDA_DEFAULT_ENV") != "base");
  auto folders = environment.entries("JUPYTER_PATH");
  if (is_environment) folders.push_back(prefix + "/share/jupyter");
  folders.push_back(own);
  if (!python.empty() && prefix != "/usr") add_once(folders, prefix + "/share/jupyter");
  append(folders, {"/usr/local/share/jupyter", "/usr/share/jupyter"});
  return folders;
}

Result<std::string> find_kernelspec(os::Reader& reader, const JupyterServer& server,
                                    const std::string& name) {
  if (contains(name, "/") || name == "kernel.json")
    return reader.tidy(reader.is_folder(name) ? name + "/kernel.json" : name);
  Strings names;
  for (const auto& folder : kernel_folders(reader, server)) {
    for (const auto& path : reader.glob(folder, "kernels/*/kernel.json")) {
      add_once(names, lower_case(file_name(parent_path(path))));
      if (has(names, lower_case(name))) return path;
    }
  }
  return fail("--kernel {}: there is no such kernel{}", name,
              names.empty() ? "" : "; there are " + join_as_prose(names));
}

}  // namespace

Result<ProbeContext> kernel_context(os::Reader& reader, const os::Environment& shell,
                                    const std::string& name) {
  const auto server = find_server(reader, shell);
  const auto path = TRY(find_kernelspec(reader, server, name));
  const auto text = reader.whole_text(path, 1U << 20U);
  auto spec = text.and_then(formats::read_kernelspec);
  if (!spec) return fail({.message = spec.error().message, .path = path});

  ProbeContext probed{.context = {.kind = "kernel",
                                  .name = file_name(parent_path(path)),
                                  .basis = "its own variables and " + server.basis,
                                  .file = path},
                      .environment = server.environment,
                      .folder = reader.absolute("")};
  for (const auto& [variable, value] : spec->variables) {
    probed.environment.assign(variable,
                              formats::expand_template(value, server.environment.variables));
    const auto line = std::ranges::count(before(*text, "\"" + variable + "\""), '\n') + 1;
    probed.environment.origins[variable] = {path, static_cast<int>(line)};
  }
  // Jupyter replaces a bare `python` with its own interpreter.
  const bool is_servers =
      matches_any(spec->arguments[0], {"python", "python3"}) ||
      (!server.python.empty() && spec->arguments[0] == file_name(reader.real_path(server.python)));
  if (is_servers) spec->arguments[0] = server.python.empty() ? "python3" : server.python;
  follow_command(reader, probed, spec->arguments);
  if (!probed.python.empty() && !reader.is_file(probed.python))
    return fail(
        {Error::Kind::invalid, "it starts " + probed.python + ", which is not there", path});
  return probed;
}

}  // namespace cudamedic::probe
