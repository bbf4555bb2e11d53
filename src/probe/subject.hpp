#pragma once

#include "catalog/catalog.hpp"
#include "formats/image_manifest.hpp"
#include "model/machine.hpp"
#include "os/environment.hpp"
#include "os/reader.hpp"

namespace cudamedic {

// What systemd and container engines give a process that names none.
inline constexpr const char* kServicePath =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

// A process that runs or would run, to be surveyed in the place of this shell.
struct Subject {
  Context context;
  Environment environment;
  std::string python;  // Empty: the first on its PATH.
  std::string folder = "/";
  Viewpoint viewpoint;
  std::vector<Unchecked> unchecked;
};

Result<Subject> process_subject(Reader& reader, int id, const Catalog& catalog);
// By name, or by the path of its kernel.json or that file's folder.
Result<Subject> kernel_subject(Reader& reader, const Environment& shell, const std::string& name);
Result<Subject> unit_subject(Reader& reader, const Environment& shell, const std::string& name);
Subject image_subject(Reader& reader, const ImageManifest& image, const std::string& path);

// The variables of a running process.
Result<Environment> environment_of(Reader& reader, const std::string& process_folder);
// Takes in what `env` sets at the start of a command, and finds the Python that the rest starts.
void follow_command(Reader& reader, Subject& subject, Strings command);

}  // namespace cudamedic
