#pragma once

// The request of `plan` and `install`, from specs, pip and conda files, or the project file.

#include "project/dependencies.hpp"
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

// Adds what the files say of the stack.
void add_dependencies(resolve::Request& request, const Dependencies& found, const Machine& machine,
                      const Catalog& catalog);
// The same for a dependency file, or for those of a folder.
Result<void> add_pin_file(resolve::Request& request, const std::string& path,
                          const Machine& machine, const Catalog& catalog);
// An empty `folder` is the working folder, which need have no such file.
Result<void> add_folder_pins(resolve::Request& request, const std::string& folder,
                             const Machine& machine, const Catalog& catalog);

// The folder's .venv, if it has one; else empty.
std::string environment_in(os::Reader& reader, const std::string& folder);

}  // namespace cudamedic::project
