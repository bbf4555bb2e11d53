#include "probe/survey_state.hpp"

#include "catalog/library_names.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

// From the tree's own binaries, since it may not be this machine's.
std::string tree_architecture(os::Reader& reader) {
  const auto architecture_of = [&](const std::string& path) {
    const auto identity = formats::read_elf_identity(reader.try_text(path, 64).value_or(""));
    return identity ? formats::architecture_name(identity->machine) : "";
  };
  for (const auto* pattern :
       {"bin/sh", "usr/bin/env", "usr/bin/python3", "usr/lib64/libc*.so*",
        "usr/lib/*-linux-gnu/libc*.so*", "usr/lib/*-linux-gnu/*/libcuda.so*"}) {
    for (const auto& path : reader.glob("/", pattern)) {
      if (auto name = architecture_of(path); !name.empty()) return name;
    }
  }
  const bool is_arm =
      reader.exists("/etc/nv_tegra_release") ||
      (reader.exists("/usr/lib/aarch64-linux-gnu") && !reader.exists("/usr/lib/x86_64-linux-gnu"));
  return is_arm ? "aarch64" : "x86_64";
}

}  // namespace

SurveyState::SurveyState(os::Reader& source, const os::Environment& variables,
                         const Catalog& tables, const std::string& architecture)
    : reader(source),
      environment(variables),
      catalog(tables),
      files(source),
      loader(source, files, variables,
             architecture.empty() ? tree_architecture(source) : architecture) {}

Strings SurveyState::programs(const std::string& name) {
  Strings found;
  for (const auto& folder : contains(name, "/") ? Strings{""} : environment.entries("PATH")) {
    const auto path = join_path(folder, name);
    // What a stranger's checkout holds must not become the Python or the compiler that we ask.
    if (!name.empty() && !names_working_folder(folder) && reader.is_program(path))
      found.push_back(reader.tidy(path));
  }
  return found;
}

std::string SurveyState::which(const std::string& name) {
  const auto found = programs(name);
  return found.empty() ? "" : found[0];
}

std::string SurveyState::first_existing(const Strings& folders, const Strings& names) {
  for (const auto& folder : folders) {
    for (const auto& name : names) {
      for (const auto& path : reader.glob(folder, name)) {
        if (reader.exists(path)) return path;
      }
    }
  }
  return "";
}

loader::Process SurveyState::start_process(const std::string& program) {
  return {loader, program, [this](std::string_view name) {
            return lists_every_copy || name.starts_with("libstdc++") ||
                   library_of_file(catalog, name) != nullptr;
          }};
}

const loader::Process& SurveyState::interpreter() {
  if (!interpreter_) interpreter_ = start_process(machine.python ? machine.python->real_path : "");
  return *interpreter_;
}

void SurveyState::note_unchecked(const std::string& what, const std::string& reason) {
  reader.note_problem({.message = reason, .path = what});
}

}  // namespace cudamedic::probe
