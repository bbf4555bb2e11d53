#include "formats/kernelspec.hpp"
#include "formats/unit_file.hpp"
#include "model/environment_plan.hpp"
#include "repair/persisted_variables.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::repair {
namespace {

using NewValues = std::map<std::string, std::optional<std::string>>;

void set_in_kernelspec(formats::Kernelspec& spec, const std::string& name,
                       const std::optional<std::string>& value, const Machine& machine) {
  auto& arguments = spec.arguments;
  auto* assigned =
      first_where(arguments, [&](const auto& word) { return word.starts_with(name + "="); });
  const auto old = machine.value_of(name);
  if (assigned != nullptr && value) {
    *assigned = name + "=" + *value;
  } else if (assigned != nullptr) {
    std::erase(arguments, std::string(*assigned));
  } else if (value && spec.variables.contains(name) && value->ends_with(":" + old)) {
    // Keep references to the server's variables as they are written.
    spec.variables[name].insert(
        0, replace_all(value->substr(0, value->size() - old.size()), "$", "$$"));
  } else if (value) {
    spec.variables[name] = replace_all(*value, "$", "$$");
  } else if (spec.variables.erase(name) == 0 && !has(arguments, name)) {
    // Only `env -u` can unset a variable of the server. Behind `env`, Jupyter no longer replaces a
    // bare `python` with its own interpreter.
    if (arguments[0].starts_with("python") && machine.python) arguments[0] = machine.python->path;
    if (file_name(arguments[0]) != "env") arguments.insert(arguments.begin(), "/usr/bin/env");
    arguments.insert(arguments.begin() + 1, {"-u", name});
  }
}

// `text` with `line` in place of those that start as one of `old` does.
std::string with_line(const std::string& text, const Strings& old, const std::string& line) {
  auto kept = to_strings(lines(text));
  std::erase_if(kept, [&](const std::string& row) {
    return row.empty() || any(old, [&](const auto& start) { return row.starts_with(start); });
  });
  kept.push_back(line);
  return join(kept, "\n") + "\n";
}

Result<void> persist_in_drop_in(const NewValues& values, const Context& context,
                                ChangeSet& changes) {
  static constexpr auto* kHeader =
      "# Written by `cudamedic fix`; `cudamedic undo` takes it back.\n[Service]";
  const auto own_file = parent_path(context.file) + "/cudamedic.env";
  for (const auto& [name, value] : values) {
    Strings old = {"Environment=\"" + name + "=", "UnsetEnvironment=\"" + name + "\""};
    auto line =
        value ? "Environment=" + formats::unit_word(name + "=" + replace_all(*value, "%", "%%"))
              : old[1];
    // A value from an EnvironmentFile can be overridden only by a later EnvironmentFile.
    if (value && has(context.from_files, name)) {
      old.push_back(line = "EnvironmentFile=" + replace_all(own_file, "%", "%%"));
      const auto assignment = name + "=" + formats::unit_word(*value);
      TRY(changes.edit(
          own_file, [&](const auto& text) { return with_line(text, {name + "="}, assignment); }));
    }
    TRY(changes.edit(context.file, [&](const std::string& text) {
      return with_line(text.empty() ? kHeader : text, old, line);
    }));
  }
  return {};
}

}  // namespace

Result<Strings> persist_in_context(const std::vector<Action>& actions, const Machine& machine,
                                   ChangeSet& changes) {
  const auto& context = machine.context;
  NewValues values;
  for (const auto& action : actions) {
    const auto& name = action.arguments[0];
    values[name] = value_after(
        action, values.contains(name) ? values[name].value_or("") : machine.value_of(name));
  }
  if (values.empty()) return Strings();
  if (context.kind == "kernel") {
    // Validate the file here, so that `edit` only sees text that parses.
    TRY(changes.reader().try_text(context.file).and_then(formats::read_kernelspec));
    const auto edit = [&](const std::string& text) {
      auto spec = *formats::read_kernelspec(text);
      for (const auto& [name, value] : values) set_in_kernelspec(spec, name, value, machine);
      return formats::edited_kernelspec(text, spec);
    };
    TRY(changes.edit(context.file, edit, ChangeSet::OtherNames::keep_old_text));
    return Strings{"restart the kernel for it to take effect"};
  }
  TRY(persist_in_drop_in(values, context, changes));
  return Strings{
      fmt::format("it takes effect after `{0} daemon-reload && {0} restart {1}`",
                  context.file.starts_with("/etc/") ? "sudo systemctl" : "systemctl --user",
                  shell_word(context.name))};
}

}  // namespace cudamedic::repair
