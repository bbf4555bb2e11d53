#include "build/preparation.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "os/reader.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::build {

Adjustments needed_adjustments(const Recipe* recipe,
                               const std::function<Version(const std::string&)>& version_of) {
  Adjustments needed;
  if (recipe == nullptr) return needed;
  for (const auto& adjustment : recipe->adjustments) {
    const auto holds = [&](const Requirement& requirement) {
      const auto version = version_of(requirement.name);
      return version.known() && satisfies(version, requirement.versions);
    };
    if (std::ranges::all_of(adjustment.when, holds)) needed.push_back(&adjustment);
  }
  return needed;
}

std::string filled_in(const std::string& text, const Machine& machine,
                      const os::Environment& environment) {
  const auto archs = environment.get("CUDAARCHS");
  Strings generations;
  for (const auto arch : words(archs, ";"))
    add_once(generations, std::to_string(Version(arch)[0] / 10 * 10));
  const auto* blas = machine.build_tool("blas");
  auto filled =
      replace_all(replace_all(text, "{archs}", archs), "{generations}", join(generations, ";"));
  filled =
      replace_all(filled, "{blas}", blas == nullptr ? "/usr/include" : parent_path(blas->path));
  return replace_all(filled, "{cuda}", environment.get("CUDA_HOME"));
}

Result<void> adjust_environment(const Adjustments& adjustments, const std::string& guards,
                                const Machine& machine, os::Environment& environment) {
  const auto filled = [&](const std::string& value) {
    return filled_in(value, machine, environment);
  };
  for (const auto* adjustment : adjustments) {
    for (const auto& [name, value] : adjustment->set) {
      if (environment.get(name).empty()) environment.assign(name, filled(value));
    }
    for (const auto& [name, value] : adjustment->add)
      environment.assign(name, std::string(trim(environment.get(name) + " " + filled(value))));
  }
  // Some setup.py files uninstall the installed package as they start, MinkowskiEngine's for one.
  for (const auto* name : {"pip", "pip3"}) {
    const auto real = os::find_program(name, environment);
    const auto script = fmt::format("#!/bin/sh\n[ \"$1\" = uninstall ] || exec {} \"$@\"\n",
                                    real.empty() ? "false" : shell_word(real));
    TRY(os::make_folders(guards));
    const auto file = TRY(os::create_file(join_path(guards, name), 0755));
    if (!os::write_all(file.get(), script)) return os::last_error(guards);
  }
  environment.assign("PATH", guards + ":" + environment.get("PATH"));
  return {};
}

Result<Strings> edit_copy(const Recipe::Adjustment& adjustment, const std::string& copy) {
  Strings made;
  for (const auto& edit : adjustment.edits) {
    auto reader = os::live_reader();
    for (const auto& path : reader.glob(copy, edit.file)) {
      // A linked folder may be the user's own.
      if (!is_within(reader.real_path(parent_path(path)), reader.real_path(copy))) continue;
      const auto text = reader.bytes(path).value_or("");
      const bool only_adds = contains(edit.new_text, edit.old_text);
      if (!contains(text, edit.old_text) || (only_adds && contains(text, edit.new_text))) continue;
      TRY(os::save_file(path, replace_all(text, edit.old_text, edit.new_text)));
      made.push_back(fmt::format(
          "{}: `{}` {}", path.substr(copy.size() + 1), single_spaced(edit.old_text),
          edit.new_text.empty() ? "goes" : "becomes `" + single_spaced(edit.new_text) + "`"));
    }
  }
  return made;
}

}  // namespace cudamedic::build
