#pragma once

#include <optional>

#include "resolve/request.hpp"

namespace cudamedic {

// The gcc for a toolkit of this version: the machine's where one suits, else conda-forge's. None,
// with a note in `plan`, when neither does.
std::optional<Piece> choose_host_compiler(const Version& cuda, const Version& torch,
                                          const Request& request, const Machine& machine,
                                          const Catalog& catalog, StackPlan& plan);

}  // namespace cudamedic
