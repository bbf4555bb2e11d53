#pragma once

#include "resolve/request.hpp"

namespace cudamedic::resolve {

// Fails unless the lock holds what `needs` asks for, in versions that meet it, and nothing else.
Result<void> hold_to_needs(const Lock& lock, const Request& needs, const Platform& platform,
                           const Catalog& catalog);

}  // namespace cudamedic::resolve
