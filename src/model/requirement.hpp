#pragma once

#include "version/version.hpp"

namespace cudamedic::inline model {

// A component and a range of its versions.
struct Requirement {
  std::string name;
  std::string versions;   // PEP 440 clauses; empty for any.
  std::string origin;     // The profile or file that asks; empty for the command line.
  Version cuda;           // Of the wanted build, as in torch==1.8.1+cu111.
  bool is_real = false;   // The version is known to exist, whatever the tables say.
  bool is_fixed = false;  // A fact that the user cannot change. `origin` then ends in a verb.
};

// "==12.4.*"; empty for an unknown version.
std::string series_range(const Version& version);

// "cuda@12.4", or with a range "torch>=2.1".
std::string spec_text(const Requirement& requirement);

// "==12.*" as "12", and ">=9.1,<10" as "9.1 or later but before 10".
std::string range_text(const std::string& versions);

// For a driver branch or a compiler, which is installed in its latest release.
bool allows_major(const std::string& versions, int major);

}  // namespace cudamedic::inline model
