#include "environment/shell_script.hpp"
#include "repair/block_text.hpp"
#include "repair/persisted_variables.hpp"
#include "util/path.hpp"

namespace cudamedic::repair {
namespace {

using environment::Dialect;
using environment::startup_line;

bool is_in_environment(const std::string& path, os::Reader& reader) {
  if (is_in_wheel(path + "/")) return true;
  for (auto folder = normal_path(path); folder.size() > 1; folder = parent_path(folder)) {
    if (reader.is_file(folder + "/pyvenv.cfg") || reader.is_folder(folder + "/conda-meta"))
      return true;
  }
  return false;
}

BlockLine activation_line(const Action& action, Dialect dialect) {
  const auto line = startup_line(action, dialect);
  if (action.kind > Action::Kind::unset) return {line};
  const auto& name = action.arguments[0];
  if (dialect == Dialect::fish)
    return {fmt::format(R"(set -g _cudamedic_{0} "${0}"; {1})", name, line), name};
  return {fmt::format(R"(_cudamedic_{0}="${{{0}-}}"; {1})", name, line), name};
}

// A virtual environment is also deactivated just before it is activated, when nothing is saved yet.
BlockLine deactivation_line(const Action& action, Dialect dialect) {
  if (action.kind == Action::Kind::prepend)
    return {startup_line({Action::Kind::drop, action.arguments}, dialect)};
  if (action.kind == Action::Kind::drop)
    return {startup_line({Action::Kind::prepend, action.arguments}, dialect)};
  constexpr std::string_view kForFish =
      R"(if test -n "$_cudamedic_{0}"; set -gx {0} $_cudamedic_{0}; )"
      R"(else if set -q _cudamedic_{0}; set -eg {0}; end; set -e _cudamedic_{0}; or true)";
  constexpr std::string_view kForSh =
      R"(if [ -n "${{_cudamedic_{0}-}}" ]; then export {0}="$_cudamedic_{0}"; )"
      R"(elif [ -n "${{_cudamedic_{0}+set}}" ]; then unset {0}; fi; unset _cudamedic_{0})";
  return {
      fmt::format(fmt::runtime(dialect == Dialect::fish ? kForFish : kForSh), action.arguments[0])};
}

std::string with_final_block(const std::string& text, const std::vector<BlockLine>& added) {
  BlockText script(text);
  if (!script.has_block()) script.insert_block(0);
  return script.with(added);
}

// conda runs the scripts in the order of their names, and its compilers' start with a tilde.
std::string conda_script_name(const std::vector<Action>& actions, const std::string& folder,
                              const std::string& suffix, os::Reader& reader) {
  const auto usual = "zz-cudamedic" + suffix;
  const auto comes_later = [&](const std::string& path) {
    const auto text = reader.text(path);
    return file_name(path) > usual &&
           any(actions, [&](const Action& action) { return contains(text, action.arguments[0]); });
  };
  return any(reader.glob(folder, "*" + suffix), comes_later) ? "~~" + usual : usual;
}

}  // namespace

std::string environment_folder_in(const std::vector<Action>& actions, os::Reader& reader) {
  for (const auto& action : actions) {
    if (action.kind != Action::Kind::set && action.kind != Action::Kind::prepend) continue;
    for (const auto entry : words(action.arguments[1], ":")) {
      // An option may stand before the path, as in NVCC_PREPEND_FLAGS.
      auto path = "/" + std::string(after(entry, "/"));
      if (is_in_environment(path, reader)) return path;
    }
  }
  return "";
}

bool is_python_activated(const Machine& machine) {
  return machine.python &&
         any(Strings{"CONDA_PREFIX", "VIRTUAL_ENV"}, [&](const std::string& name) {
           return normal_path("/" + machine.value_of(name)) == machine.python->prefix;
         });
}

Result<std::string> persist_in_activation(const std::vector<Action>& actions, const Python& python,
                                          const std::string& shell, ChangeSet& changes) {
  auto& reader = changes.reader();
  if (shell == "csh") return fail("cudamedic writes no activation script for csh");
  const auto dialect = shell == "fish" ? Dialect::fish : Dialect::sh;
  std::vector<BlockLine> added;
  std::vector<BlockLine> reversed;
  for (const auto& action : actions) {
    added.push_back(activation_line(action, dialect));
    if (action.kind != Action::Kind::drop || python.kind == "conda")
      reversed.push_back(deactivation_line(action, dialect));
  }
  if (python.kind == "conda") {
    const auto folder = python.prefix + "/etc/conda/";
    const auto name = conda_script_name(actions, folder + "activate.d",
                                        shell == "fish" ? ".fish" : ".sh", reader);
    auto file = folder + "activate.d/" + name;
    TRY(changes.edit(file, [&](const auto& text) { return with_final_block(text, added); }));
    TRY(changes.edit(folder + "deactivate.d/" + name,
                     [&](const auto& text) { return with_final_block(text, reversed); }));
    return file;
  }
  auto file = python.prefix + (shell == "fish" ? "/bin/activate.fish" : "/bin/activate");
  if (!reader.is_file(file)) return fail(python.path + " has no activation script");
  // One block ends the script, and the other starts its `deactivate` function.
  const auto edit = [&](const std::string& text) {
    const auto start = std::min(text.find("\ndeactivate ()"), text.find("\nfunction deactivate"));
    if (start == std::string::npos) return with_final_block(text, added);
    const auto body = std::min(text.find('\n', start + 1), text.size() - 1) + 1;
    const auto closing = text.find(dialect == Dialect::fish ? "\nend" : "\n}", body - 1);
    const auto end = std::min(closing, text.size() - 1) + 1;
    BlockText function(std::string_view(text).substr(body, end - body));
    if (!function.has_block() && !reversed.empty()) function.insert_block(1);
    return text.substr(0, body) + function.with(reversed) +
           with_final_block(text.substr(end), added);
  };
  return changes.edit(file, edit).map([&] { return file; });
}

}  // namespace cudamedic::repair
