#pragma once

// Where a variable's value comes from.

#include "model/machine.hpp"

namespace cudamedic::inline model {

// The entries of a list, as written, that lead to `path`.
Strings entries_for(const Machine& machine, const std::string& name, const std::string& path);

// The start-up file and line behind a variable, or behind one entry of a list; else empty.
std::string origin_of(const Machine& machine, const std::string& name,
                      const std::string& entry = "");

// ", and correct ~/.bashrc:12", where that line is known.
std::string and_correct(const Machine& machine, const std::string& name,
                        const std::string& entry = "");

}  // namespace cudamedic::inline model
