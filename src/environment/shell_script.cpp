#include "environment/shell_script.hpp"

namespace cudamedic::environment {
namespace {

bool is_control(char letter) {
  return static_cast<unsigned char>(letter) < ' ' || letter == '\x7f';
}

// Escapes every control character, except a newline in sh, which has no portable escape.
std::string quoted_control(char letter, Dialect dialect) {
  const unsigned code = static_cast<unsigned char>(letter);
  if (dialect == Dialect::fish) return fmt::format("'\\x{:02x}'", code);
  if (dialect == Dialect::csh) return fmt::format("$'\\{:03o}'", code);
  if (dialect == Dialect::lmod) return fmt::format("\\{:03}", code);
  return letter == '\n' ? "\n" : fmt::format(R"x('"$(printf '\{:03o}')"')x", code);
}

std::string quoted_letter(char letter, Dialect dialect) {
  const std::string plain(1, letter);
  if (is_control(letter)) return quoted_control(letter, dialect);
  if (dialect == Dialect::sh) return letter == '\'' ? R"('\'')" : plain;
  std::string_view special = dialect == Dialect::dockerfile ? "\"\\$" : "\"\\";
  if (dialect == Dialect::fish) special = "'\\";
  // Quotes do not stop csh's history expansion, and `eval` may split at the spaces inside them.
  if (dialect == Dialect::csh) special = " !\"#$&'()*;<>?[\\]^`{|}~";
  return contains(special, plain) ? "\\" + plain : plain;
}

std::string quoted_value(std::string_view value, Dialect dialect) {
  std::string text;
  for (const char letter : value) text += quoted_letter(letter, dialect);
  if (dialect == Dialect::csh && !value.empty()) return text;
  return dialect >= Dialect::dockerfile ? '"' + text + '"' : "'" + text + "'";
}

std::string assignment(const std::string& name, const std::optional<std::string>& value,
                       Dialect dialect) {
  const auto text = quoted_value(value.value_or(""), dialect);
  switch (dialect) {
    case Dialect::sh:
      return value ? fmt::format("export {}={};", name, text) : fmt::format("unset {};", name);
    case Dialect::fish:
      return value ? fmt::format("set -gx {} {};", name, text)
                   : fmt::format("not set -q {0}; or set -e {0};", name);
    case Dialect::csh:
      return value ? fmt::format("setenv {} {};", name, text) : fmt::format("unsetenv {};", name);
    case Dialect::dockerfile:
      return fmt::format("ENV {}={}", name, text);
    case Dialect::lmod:
      return value ? fmt::format("setenv(\"{}\", {})", name, text)
                   : fmt::format("unsetenv(\"{}\")", name);
  }
  return "";
}

// These use only shell built-ins: a start-up file may have aliases, and no PATH yet.
std::string sh_list_line(const Action& action) {
  const auto& name = action.arguments[0];
  const auto entry = quoted_value(action.arguments[1], Dialect::sh);
  if (action.kind == Action::Kind::prepend)
    return fmt::format(
        R"(case "${{{0}-}}:" in {1}:*) ;; *) export {0}={1}"${{{0}:+:${0}}}" ;; esac)", name,
        entry);
  return fmt::format(
      R"(_cudamedic=":${{{0}-}}:"; while case $_cudamedic in *:{1}:*) ;; *) ! : ;; esac; do )"
      R"(_cudamedic=${{_cudamedic%%:{1}:*}}:${{_cudamedic#*:{1}:}}; done; _cudamedic=${{_cudamedic#:}}; export {0}="${{_cudamedic%:}}")",
      name, entry);
}

std::string fish_list_line(const Action& action) {
  const auto& name = action.arguments[0];
  std::string entries;
  for (const auto entry : split(action.arguments[1], ":"))
    entries += " " + quoted_value(entry, Dialect::fish);
  return fmt::format(
      "for _cudamedic in{1}; while contains -- $_cudamedic ${0}; set -e {0}[(contains -i -- "
      "$_cudamedic ${0})]; end; end{2}",
      name, entries,
      action.kind == Action::Kind::prepend ? fmt::format("; set -gx {0}{1} ${0}", name, entries)
                                           : "");
}

std::string dockerfile_line(const Action& action, const EnvironmentPlan& plan) {
  const auto& name = action.arguments[0];
  if (action.kind != Action::Kind::prepend)
    return assignment(name, plan.values.at(name), Dialect::dockerfile);
  return fmt::format("ENV {0}={1}${{{0}:+:${0}}}", name,
                     quoted_value(action.arguments[1], Dialect::dockerfile));
}

std::string modulefile_line(const Action& action) {
  const auto& name = action.arguments[0];
  if (action.kind <= Action::Kind::unset)
    return assignment(name, value_after(action, ""), Dialect::lmod);
  return fmt::format("{}_path(\"{}\", {})",
                     action.kind == Action::Kind::prepend ? "prepend" : "remove", name,
                     quoted_value(action.arguments[1], Dialect::lmod));
}

}  // namespace

std::optional<Dialect> dialect_named(std::string_view name) {
  if (has(Strings{"sh", "bash", "zsh", "dash", "ksh"}, name)) return Dialect::sh;
  if (name == "csh" || name == "tcsh") return Dialect::csh;
  if (name == "fish") return Dialect::fish;
  if (name == "dockerfile") return Dialect::dockerfile;
  return name == "lmod" ? std::optional(Dialect::lmod) : std::nullopt;
}

Result<std::string> environment_script(const EnvironmentPlan& plan, Dialect dialect) {
  std::string script;
  if (dialect < Dialect::dockerfile) {
    for (const auto& [name, value] : plan.values) script += assignment(name, value, dialect) + "\n";
    return script;
  }
  Strings whole;
  for (const auto& [action, reason] : plan.changes) {
    const auto& name = action.arguments[0];
    if (dialect == Dialect::lmod) {
      script += modulefile_line(action) + "\n";
    } else if (std::ranges::any_of(plan.values.at(name).value_or(""), is_control)) {
      return fail("a Dockerfile cannot hold the control character in " + name);
    } else if (!has(whole, name)) {
      // Docker cannot take an entry out of a list, so then it gets the whole value.
      script += dockerfile_line(action, plan) + "\n";
      if (action.kind != Action::Kind::prepend) whole.push_back(name);
    }
  }
  return script;
}

std::string startup_line(const Action& action, Dialect dialect) {
  const auto& name = action.arguments[0];
  if (action.kind <= Action::Kind::unset)
    return std::string(trim(assignment(name, value_after(action, ""), dialect), ";"));
  if (dialect == Dialect::sh) return sh_list_line(action);
  if (dialect == Dialect::fish) return fish_list_line(action);
  // csh cannot quote within a command's substitution, so it hands the work to sh.
  const auto script =
      quoted_value(fmt::format(R"({}; printf %s "${}")", sh_list_line(action), name), dialect);
  return fmt::format(
      "setenv _cudamedic_sh {}; setenv {} \"`printenv _cudamedic_sh | /bin/sh`\"; unsetenv "
      "_cudamedic_sh",
      script, name);
}

}  // namespace cudamedic::environment
