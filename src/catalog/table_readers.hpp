#pragma once

#include "catalog/tables.hpp"
#include "model/finding.hpp"

namespace cudamedic::inline catalog {

class Row;

CudaTable read_cuda(const Row& file);
DriverTable read_drivers(const Row& file);
GpuTable read_gpus(const Row& file);
GoalTable read_goals(const Row& file);
std::vector<FindingPage> read_pages(const Row& file);
std::vector<ApiChange> read_apis(const Row& file);
StatusTable read_statuses(const Row& file);

}  // namespace cudamedic::inline catalog
