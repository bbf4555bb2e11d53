#include "probe/survey_state.hpp"

#include "catalog/library_names.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

// From the tree's own binaries, since it may not be this machine's.
std::string tree_architecture(os::Reader& reader) {
  for (const auto* pattern :
       {"bin/sh", "usr/bin/env", "usr/bin/python3", "usr/lib64/libc*.so*",
        "usr/lib/*-linux-gnu/libc*.so*", "usr/lib/*-linux-gnu/*/libcuda.so*"}) {
    for (const auto& path : reader.glob("/", pattern)) {
      if (auto name = architecture_of_file(reader, path); !name.empty()) return name;
    }
  }
  const bool is_arm =
      reader.exists("/etc/nv_tegra_release") ||
      (reader.exists("/usr/lib/aarch64-linux-gnu") && !reader.exists("/usr/lib/x86_64-linux-gnu"));
  return is_arm ? "aarch64" : "x86_64";
}

}  // namespace

std::string architecture_of_file(os::Reader& reader, const std::string& path) {
  const auto identity = formats::read_elf_identity(reader.optional_text(path, 64));
  return identity ? formats::architecture_name(identity->machine) : "";
}

bool Distribution::provides_folder(const std::string& folder) const {
  return any(folders, [&](const std::string& path) { return file_name(path) == folder; });
}

SurveyState::SurveyState(os::Reader& source, const os::Environment& variables,
                         const Catalog& tables, const std::string& architecture)
    : reader(source),
      environment(variables),
      catalog(tables),
      files(source),
      loader(files, variables, architecture.empty() ? tree_architecture(source) : architecture) {}

Strings SurveyState::programs(const std::string& name) {
  Strings found;
  for (const auto& folder : contains(name, "/") ? Strings{""} : environment.entries("PATH")) {
    const auto path = join_path(folder, name);
    // Skip the working folder: a program in an untrusted checkout must never be chosen and run.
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

Strings SurveyState::entries_of(const Strings& variables) const {
  Strings entries;
  for (const auto& name : variables) append(entries, environment.entries(name));
  return entries;
}

Strings SurveyState::python_path() const {
  return machine.python ? machine.python->search_path : Strings();
}

bool SurveyState::is_stack_library(std::string_view name) const {
  return library_of_file(catalog, name) != nullptr;
}

loader::Process SurveyState::start_process(const std::string& program) {
  return {loader, program, [this](std::string_view name) {
            return lists_every_copy || name.starts_with("libstdc++") || is_stack_library(name);
          }};
}

const loader::Process& SurveyState::interpreter() {
  if (!interpreter_) interpreter_ = start_process(machine.python ? machine.python->real_path : "");
  return *interpreter_;
}

void SurveyState::drop_package_pages() {
  // Every extension's symbols are looked up in torch.
  files.drop_new_pages(
      [](const loader::ObjectFile& object) { return is_torch_library(object.elf.soname); });
}

void SurveyState::note_unchecked(const std::string& what, const std::string& reason) {
  reader.note_problem({.message = reason, .path = what});
}

}  // namespace cudamedic::probe
