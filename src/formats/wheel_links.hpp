#pragma once

// The names of wheels, and the pages that list them.

#include "util/text.hpp"
#include "version/version.hpp"

namespace cudamedic::formats {

// NAME-VERSION[+LABEL][-BUILD]-PYTHON-ABI-PLATFORM.whl, by PEP 427.
struct WheelName {
  std::string distribution;  // Normalised.
  std::string version;       // Without the label.
  std::string label;         // In lower case, such as "pt24cu121".
  Strings pythons, abis, platforms;
};

std::optional<WheelName> read_wheel_name(std::string_view file);

// A link on a page of a Python index, or on one that pip takes as --find-links.
struct PackageLink {
  std::string file;     // The name of what it leads to.
  std::string address;  // As written, less its fragment.
  std::string sha256;
  std::string requires_python;
  std::string uploaded;  // As 2024-01-31; empty when the index does not say.
};

// From HTML, or from PEP 691's JSON. Yanked files are left out.
std::vector<PackageLink> read_package_links(std::string_view page);

// The version in the name of a wheel or a source archive of that package; else empty.
std::string version_in_file_name(std::string_view file, std::string_view package);

// The address that a link on `page` leads to. A page that is not an HTML file counts as a folder.
std::string absolute_link(std::string_view page, std::string_view link);

}  // namespace cudamedic::formats
