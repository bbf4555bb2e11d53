#pragma once

#include "model/machine.hpp"
#include "util/result.hpp"

namespace cudamedic::records {

inline constexpr std::size_t kLargestSnapshot = 8U << 20U;

// The start of the line in which `snapshot` says which personal details it holds.
inline constexpr std::string_view kSnapshotNotice = "cudamedic: this snapshot holds ";

// On one line, so that it can be told apart from whatever else a node prints.
std::string snapshot_json(const Snapshot& snapshot);
// Text before the JSON, such as a login banner, is ignored.
Result<Snapshot> read_snapshot(std::string_view text);
// docs/snapshot.schema.json
std::string snapshot_schema();

// Puts each text in it through `rewrite`, with the name of the field that holds it.
void rewrite_texts(Machine& machine,
                   const std::function<std::string(const std::string&, std::string_view)>& rewrite);

}  // namespace cudamedic::records
