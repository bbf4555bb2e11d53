#pragma once

// The driver branch and the module flavour that suit a machine.

#include <optional>

#include "resolve/request.hpp"

namespace cudamedic {

// The last branch that supports all of these; unknown while the newest does.
Version last_driver_for(const std::vector<Gpu>& gpus, const Catalog& catalog);

// Why the machine's driver cannot drive the visible GPUs; empty when it can.
std::string driver_objection(const Machine& machine, const Catalog& catalog);
// Whether no package would be an upgrade of it.
bool is_driver_newest(const Machine& machine, const Catalog& catalog);

// The branch for a request that names the driver. None, with the reasons in `plan`, when none fits.
std::optional<Piece> choose_driver(const Request& request, const Machine& machine,
                                   const Catalog& catalog, StackPlan& plan);

// Whether that branch is to be installed with the open kernel module.
bool takes_open_module(int branch, const Machine& machine, const Catalog& catalog);

}  // namespace cudamedic
