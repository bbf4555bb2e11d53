#pragma once

// The request of `plan` and `install`, from specs, pip and conda files, or the project file.

#include "project/project_file.hpp"
#include "resolve/request.hpp"
#include "store/given_files.hpp"

namespace cudamedic::project {

// What the user asks `plan` or `install` for.
struct RequestOptions {
  Strings specs;
  Strings pin_files;
  Strings archives;  // Of --file.
  std::string source;
  std::string python_folder;  // Where to make a Python environment.
  bool is_runtime_only = false;
  bool is_for_system = false;
  bool saves_project = false;
};

struct InstallRequest {
  resolve::Request stack;
  store::GivenFiles files;
  std::optional<Project> project;  // Set when the request comes from the project's file.
};

// A `goal` counts as one more spec. Without specs or pin files, the request is that of the project
// which `search` found, else that of the working folder's pin files.
Result<InstallRequest> read_request(const RequestOptions& options, const std::string& goal,
                                    const ProjectSearch& search, const Machine& machine,
                                    const Catalog& catalog);

// Adds the pins of a file and of those that it includes, or of a folder's file. Refuses any other
// kind of file.
Result<void> add_pin_file(resolve::Request& request, const std::string& path,
                          const Machine& machine, const Catalog& catalog);

// Adds the pins of a folder's pin file, if it has one. Other files there that name a component
// are listed as left out.
Result<void> add_folder_pins(resolve::Request& request, const std::string& folder,
                             const Machine& machine, const Catalog& catalog);

}  // namespace cudamedic::project
