#pragma once

// What is asked of a plan.

#include <vector>

#include "catalog/catalog.hpp"
#include "formats/pins.hpp"
#include "model/machine.hpp"
#include "model/resolution.hpp"
#include "util/result.hpp"

namespace cudamedic::resolve {

// A component's version, for one CUDA release, that the source has turned out to lack.
struct Exclusion {
  std::string name;
  Version version;
  Version cuda;
};

struct Request {
  std::vector<Requirement> requirements;
  std::vector<Requirement> preferences;  // Each holds only if a stack remains.
  const DriverTable::JetPack* jetpack = nullptr;
  std::string profile;
  Strings notes;
  std::vector<LeftOut> left_out;
  std::string source;
  bool makes_environment = false;  // So the machine's own Python does not count.
  bool is_runtime_only = false;
  bool is_for_system = false;
  bool extends_default = false;  // What is in the default stack stays, as far as it fits.
  std::vector<Exclusion> excluded;

  [[nodiscard]] const Requirement* requirement(std::string_view name) const {
    return first_where(requirements, [&](const Requirement& item) { return item.name == name; });
  }
};

// Adds what a goal requires, and keeps away from the versions with which its source may not build.
void add_goal(Request& request, const Goal& goal, const Catalog& catalog);

// Adds a name with an optional version, or a profile. An unknown one fails, with the near ones.
Result<void> add_spec(Request& request, const std::string& spec, const std::string& origin,
                      const Platform& platform, const Catalog& catalog);
// Adds what a file's pins say of the stack. A pin that bears on the stack and is not honoured is
// listed as left out, as is every other package when an environment is to be made.
void add_pins(Request& request, const std::vector<formats::FileRequirement>& pins,
              const std::string& origin, const Catalog& catalog);
// Fails on a version that no release has, with the near ones.
Result<void> check_versions(const Request& request, const Catalog& catalog);

}  // namespace cudamedic::resolve
