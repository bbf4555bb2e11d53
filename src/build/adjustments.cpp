#include "build/preparation.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::build {
namespace {

// The name to link with, for the BLAS whose header this is.
std::string blas_library(const std::string& header) {
  if (file_name(header) == "mkl.h") return "mkl";
  const std::string prefix(before(header, "/include/"));
  auto reader = os::live_reader();
  for (const auto* name : {"openblas", "blas"}) {
    const auto file = fmt::format("lib{}.so", name);
    if (!reader.glob_all({prefix}, {"lib*/" + file, "lib/*-linux-gnu/" + file}).empty())
      return name;
  }
  return "openblas";
}

}  // namespace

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
  const auto header = blas == nullptr ? "/usr/include/cblas.h" : blas->path;
  filled = replace_all(filled, "{blas}", parent_path(header));
  if (contains(filled, "{blas_library}"))
    filled = replace_all(filled, "{blas_library}", blas_library(header));
  return replace_all(filled, "{cuda}", environment.get("CUDA_HOME"));
}

void adjust_environment(const Recipe::Adjustment& adjustment, const Machine& machine,
                        os::Environment& environment) {
  for (const auto& [name, value] : adjustment.set) {
    if (environment.get(name).empty())
      environment.assign(name, filled_in(value, machine, environment));
  }
  for (const auto& [name, value] : adjustment.add)
    environment.assign(name, std::string(trim(environment.get(name) + " " +
                                              filled_in(value, machine, environment))));
}

Strings edit_sources(const Recipe::Adjustment& adjustment, const std::string& top,
                     const std::string& within, porting::Sources& sources) {
  auto reader = os::live_reader();
  Strings made;
  for (const auto& edit : adjustment.edits) {
    for (const auto& named : reader.glob(top + within, edit.file)) {
      // A link may lead to the user's own files.
      const auto path = reader.real_path(named);
      if (!is_within(path, top) || !reader.is_file(path)) continue;
      auto& file = sources
                       .try_emplace(path.substr(top.size() + 1), path,
                                    reader.bytes(path).value_or(""), false)
                       .first->second;
      const bool only_adds = contains(edit.new_text, edit.old_text);
      if (!contains(file.text(), edit.old_text) ||
          (only_adds && contains(file.text(), edit.new_text)))
        continue;
      file.change(replace_all(file.text(), edit.old_text, edit.new_text));
      made.push_back(fmt::format(
          "{}: `{}` {}", named.substr(top.size() + within.size() + 1), single_spaced(edit.old_text),
          edit.new_text.empty() ? "goes" : "becomes `" + single_spaced(edit.new_text) + "`"));
    }
  }
  return made;
}

// Some setup.py files uninstall the installed package as they start, MinkowskiEngine's for one.
Result<void> guard_packages(const std::string& folder, os::Environment& environment) {
  for (const auto* name : {"pip", "pip3"}) {
    const auto real = os::find_program(name, environment);
    const auto script = fmt::format("#!/bin/sh\n[ \"$1\" = uninstall ] || exec {} \"$@\"\n",
                                    real.empty() ? "false" : shell_word(real));
    TRY(os::make_folders(folder));
    const auto file = TRY(os::create_file(join_path(folder, name), 0755));
    if (!os::write_all(file.get(), script)) return os::last_error(folder);
  }
  environment.assign("PATH", folder + ":" + environment.get("PATH"));
  return {};
}

}  // namespace cudamedic::build
