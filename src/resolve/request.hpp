#pragma once

// What is asked of a plan.

#include "catalog/catalog.hpp"
#include "formats/pins.hpp"
#include "model/machine.hpp"
#include "model/resolution.hpp"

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
    return find_named(requirements, name);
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
              const Catalog& catalog);

// Fails on a version that no release has, with the near ones.
Result<void> check_versions(const Request& request, const Catalog& catalog);

// The newest stack that meets the request on this machine, or the reasons why there is none.
Resolution resolve_stack(const Request& request, const Machine& machine, const Catalog& catalog);

// Fails unless the lock holds what `needs` asks for, in versions that meet it, and nothing else.
Result<void> hold_to_needs(const Lock& lock, const Request& needs, const Platform& platform,
                           const Catalog& catalog);

// The pins that pip would take with `python`. If that is unknown, or would take none, those of the
// newest Python that takes the most packages: old projects name only the Pythons of their day.
std::vector<formats::FileRequirement> pins_that_apply(
    const std::vector<formats::FileRequirement>& pins, const Version& python,
    std::string_view architecture);

}  // namespace cudamedic::resolve
