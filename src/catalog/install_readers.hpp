#pragma once

#include "catalog/component.hpp"
#include "catalog/install_tables.hpp"
#include "catalog/toml_row.hpp"

namespace cudamedic::inline catalog {

CudaTable::BrokenCompiler read_broken_compiler(const Row& row);
Component read_component(const Row& file);
std::vector<Release> read_releases(const Row& file);
SourceTable read_sources(const Row& file);
std::vector<SourceTable::Direct> read_direct_archives(const Row& file);
SystemTable read_systems(const Row& file);
std::vector<Recipe> read_recipes(const Row& file);
std::vector<Requirement> read_requirements_table(const Row& row);

}  // namespace cudamedic::inline catalog
