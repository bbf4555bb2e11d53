#pragma once

// The model's values as --json shows them. The library is slow to compile, so keep this out of
// headers.

#include <nlohmann/json.hpp>

#include "model/machine.hpp"

namespace cudamedic::records {

using Json = nlohmann::ordered_json;

// What is unknown or absent is null, never an empty string or a zero.
Json or_null(const std::string& text);
Json or_null(const Version& version);

Json gpu_code_json(const GpuCode& code);
// Adds `libraries`, `opened`, `missing`, `undefined` and `missing_versions` to `object`.
void add_trace_json(Json& object, const LoadTrace& trace);
Json machine_json(const Machine& machine);
Json part_json(const Part& part);
Json store_json(const Store& store);

template <typename Items, typename Convert>
Json array_of(const Items& items, Convert convert) {
  auto array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

}  // namespace cudamedic::records
