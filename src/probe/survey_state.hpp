#pragma once

#include <chrono>

#include "catalog/catalog.hpp"
#include "formats/fatbin.hpp"
#include "formats/package_records.hpp"
#include "loader/process.hpp"
#include "model/machine.hpp"
#include "os/reading_job.hpp"

namespace cudamedic::probe {

using FatbinTargets = Result<std::vector<formats::FatbinTarget>>;

// "x86_64" and so on; empty unless it is an ELF file for a processor that CUDA runs on.
std::string architecture_of_file(os::Reader& reader, const std::string& path);

// How long a driver or a program may take to answer.
inline constexpr std::chrono::seconds kAnswerLimit(4);

// Something installed on Python's search path, with or without metadata.
struct Distribution {
  std::string name;
  std::string version;
  std::string site;
  std::string metadata_folder;
  Strings folders;         // Its top-level packages and modules.
  Strings shared_objects;  // Absolute paths.

  [[nodiscard]] bool provides_folder(const std::string& folder) const;
};

// What a survey has found so far. `machine` is its result.
struct SurveyFacts {
  Machine machine;
  bool lists_every_copy = false;
  bool is_for_planning = false;
  std::vector<formats::DpkgRecord> dpkg_records;
  Strings site_folders;
  std::vector<Distribution> distributions;
};

// What the probes of one survey share.
struct SurveyState : SurveyFacts {
  // `architecture` is for tracing one file, whose architecture may not be the machine's.
  SurveyState(os::Reader& source, const os::Environment& variables, const Catalog& tables,
              const std::string& architecture = "");

  // The programs called `name` on PATH, in order; a name with a slash is used as a path.
  Strings programs(const std::string& name);
  // The first of them; empty when there is none.
  std::string which(const std::string& name);
  // The first of `names` below any of `folders` that exists; empty when none does.
  std::string first_existing(const Strings& folders, const Strings& names);
  // The entries of these variables, which are lists like PATH.
  [[nodiscard]] Strings entries_of(const Strings& variables) const;
  // The chosen Python's search path; empty when there is no Python.
  [[nodiscard]] Strings python_path() const;
  // Whether this is the file name of a library in the catalog, such as libcudart.so.12.
  [[nodiscard]] bool is_stack_library(std::string_view name) const;

  // A process of `program`, which lists the shadowed copies of the stack's libraries.
  loader::Process start_process(const std::string& program);
  // The chosen Python before any import; an empty process when there is no Python.
  const loader::Process& interpreter();
  // For when one package has been read. Linux may map a whole megabyte for each byte touched.
  void drop_package_pages();
  void note_unchecked(const std::string& what, const std::string& reason);

  // Runs `probe` in the background, on a copy of what is known so far. Only its result comes back.
  template <typename Probe, typename Value = std::invoke_result_t<Probe, SurveyState&>>
  os::ReadingJob<Value> start_aside(Probe probe) {
    // The catalog is copied because it fills in its tables as they are asked for.
    return {reader,
            [probe, &variables = environment, tables = catalog, architecture = loader.architecture,
             known = static_cast<const SurveyFacts&>(*this)](os::Reader& source) mutable {
              SurveyState aside(source, variables, tables, architecture);
              static_cast<SurveyFacts&>(aside) = std::move(known);
              return probe(aside);
            }};
  }

  os::Reader& reader;
  const os::Environment& environment;
  const Catalog& catalog;
  loader::ObjectFiles files;
  loader::SystemLoader loader;
  std::map<std::string, Strings> library_strings;                        // By real path.
  std::map<std::string, std::shared_future<FatbinTargets>> gpu_code;     // The same.
  std::map<std::string, os::ReadingJob<std::vector<EditedFile>>> edits;  // By package.
  std::optional<os::ReadingJob<Machine>> system_software;

 private:
  std::optional<loader::Process> interpreter_;
};

}  // namespace cudamedic::probe
