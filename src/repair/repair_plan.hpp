#pragma once

#include "catalog/catalog.hpp"
#include "model/machine.hpp"
#include "model/repair.hpp"
#include "os/environment.hpp"
#include "os/reader.hpp"
#include "os/writer.hpp"

namespace cudamedic::repair {

// The repairs for the findings with these ids. With no ids, for those that show something broken.
RepairPlan plan_repairs(const Machine& machine, const std::vector<Finding>& findings,
                        const Strings& ids, const Catalog& catalog,
                        const os::Environment& environment, os::Reader& reader,
                        const os::Writer& writer);

// The same for actions that were chosen already.
Result<RepairPlan> plan_actions(const std::vector<Action>& actions, const Machine& machine,
                                const os::Environment& environment, os::Reader& reader,
                                const os::Writer& writer);

}  // namespace cudamedic::repair
