#pragma once

#include "util/text.hpp"

namespace cudamedic::inline util {

// With numbers in numerical order: gpu9 before gpu10.
void sort_hosts(Strings& hosts);
// Sorted hosts as Slurm and ClusterShell write them: "gpu[001-004,007],login".
std::string fold_hosts(const Strings& hosts);
// At most how many hosts such a list names, without expanding it. A group counts as one.
std::size_t count_hosts(std::string_view list);

}  // namespace cudamedic::inline util
