#pragma once

// The signatures that take more than a pattern to read.

#include "catalog/catalog.hpp"
#include "explain/symptom.hpp"

namespace cudamedic::explain {

void read_undefined_symbol(Symptom& symptom, const Catalog& catalog);
// False when the tables do not know the name.
bool read_changed_api(Symptom& symptom, const Catalog& catalog);
void read_memory_sizes(Symptom& symptom, std::string_view message);
// The name of the status whose number is among the facts; empty when it has none.
std::string status_name(const Facts& facts, const Catalog& catalog);

}  // namespace cudamedic::explain
