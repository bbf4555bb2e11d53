#pragma once

// The links that make unpacked files usable.

#include "model/environment_plan.hpp"
#include "model/store.hpp"
#include "os/reader.hpp"

namespace cudamedic::store {

// Maps each link's relative path to its target.
using Links = std::map<std::string, std::string>;

// Does for the part unpacked in `folder` what its installer would have done. It will be moved to
// `home`.
Result<void> finish_part(const Part& part, const std::string& folder, const std::string& home);

// Makes the stack's folder, whose parts are all in place.
Result<void> link_stack(const Store& store, const Stack& stack, const std::vector<Part>& members);

// nvcc looks for its parts from where it was called, and some builds of it do so through targets/.
void add_toolkit_links(const std::string& architecture, Links& links);

// Creates each of the plan's link trees that is missing or out of date.
Result<void> create_link_trees(const EnvironmentPlan& plan, os::Reader& reader);

}  // namespace cudamedic::store
