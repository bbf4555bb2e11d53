#include "repair/context_variables.hpp"

#include <fmt/format.h>

#include "formats/kernelspec.hpp"
#include "formats/unit_file.hpp"
#include "model/environment_plan.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::repair {
namespace {

using NewValues = std::map<std::string, std::optional<std::string>>;

Result<void> persist_in_kernelspec(const NewValues& values, const Machine& machine,
                                   os::Reader& reader, ChangeSet& changes) {
  // Every version that is edited was parsed here or written below.
  TRY(reader.try_text(machine.context.file).and_then(formats::read_kernelspec));
  return changes.edit(
      machine.context.file,
      [&](const std::string& text) {
        auto spec = *formats::read_kernelspec(text);
        auto& arguments = spec.arguments;
        for (const auto& [name, value] : values) {
          const auto start = name + "=";
          auto* assigned = first_where(
              arguments, [&](const std::string& word) { return word.starts_with(start); });
          const auto old = machine.value_of(name);
          if (assigned != nullptr && value) {
            *assigned = name + "=" + *value;
          } else if (assigned != nullptr) {
            std::erase(arguments, std::string(*assigned));
          } else if (value && spec.variables.contains(name) && value->ends_with(":" + old)) {
            // What it says of its server's variables stays as written.
            spec.variables[name].insert(
                0, replace_all(value->substr(0, value->size() - old.size()), "$", "$$"));
          } else if (value) {
            spec.variables[name] = replace_all(*value, "$", "$$");
          } else if (spec.variables.erase(name) == 0 && !has(arguments, name)) {
            // A kernelspec cannot unset what its server has, and behind `env` Jupyter no longer
            // takes a bare `python` for its own.
            if (arguments[0].starts_with("python") && machine.python)
              arguments[0] = machine.python->path;
            if (file_name(arguments[0]) != "env")
              arguments.insert(arguments.begin(), "/usr/bin/env");
            arguments.insert(arguments.begin() + 1, {"-u", name});
          }
        }
        return formats::edited_kernelspec(text, spec);
      },
      ChangeSet::OtherNames::keep_old_text);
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
  const auto own_file = parent_path(context.file) + "/cudamedic.env";
  for (const auto& entry : values) {
    const auto& name = entry.first;
    const auto& value = entry.second;
    Strings old = {"Environment=\"" + name + "=", "UnsetEnvironment=\"" + name + "\""};
    auto line =
        value ? "Environment=" + formats::unit_word(name + "=" + replace_all(*value, "%", "%%"))
              : old[1];
    // Only a later file outranks a file.
    if (value && has(context.from_files, name)) {
      old.push_back(line = "EnvironmentFile=" + replace_all(own_file, "%", "%%"));
      auto edited = changes.edit(own_file, [&](const std::string& text) {
        return with_line(text, {name + "="}, name + "=" + formats::unit_word(*value));
      });
      if (!edited) return edited;
    }
    auto edited = changes.edit(context.file, [&](const std::string& text) {
      return with_line(
          text.empty() ? "# Written by `cudamedic fix`; `cudamedic undo` takes it back.\n[Service]"
                       : text,
          old, line);
    });
    if (!edited) return edited;
  }
  return {};
}

}  // namespace

Result<Strings> persist_in_context(const std::vector<Action>& actions, const Machine& machine,
                                   os::Reader& reader, ChangeSet& changes) {
  const auto& context = machine.context;
  NewValues values;
  for (const auto& action : actions) {
    const auto& name = action.arguments[0];
    values[name] = value_after(
        action, values.contains(name) ? values[name].value_or("") : machine.value_of(name));
  }
  if (values.empty()) return Strings();
  if (context.kind == "kernel")
    return persist_in_kernelspec(values, machine, reader, changes).map([] {
      return Strings{"restart the kernel for it to take effect"};
    });
  const auto* const systemctl =
      context.file.starts_with("/etc/") ? "sudo systemctl" : "systemctl --user";
  return persist_in_drop_in(values, context, changes).map([&] {
    return Strings{fmt::format("it takes effect after `{0} daemon-reload && {0} restart {1}`",
                               systemctl, shell_word(context.name))};
  });
}

}  // namespace cudamedic::repair
