#pragma once

// The formats of the store and of cudamedic.lock. Every later release has to read them.

#include "model/store.hpp"
#include "util/result.hpp"

namespace cudamedic::records {

std::string write_part(const Part& part);
Result<Part> read_part(std::string_view text);

std::string write_stack(const Stack& stack);
Result<Stack> read_stack(std::string_view text);

std::string write_lock(const Lock& lock);
// A lock comes with other people's code, so a name that could act as a path or an option is
// refused.
Result<Lock> read_lock(std::string_view text);

}  // namespace cudamedic::records
