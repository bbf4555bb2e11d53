#pragma once

#include "catalog/install_tables.hpp"
#include "catalog/toml_row.hpp"

namespace cudamedic {

std::vector<Release> read_releases(const Row& file, const std::string& name);
SourceTable read_sources(const Row& file);
std::vector<SourceTable::Direct> read_direct_archives(const Row& file);
SystemTable read_systems(const Row& file);
std::vector<Recipe> read_recipes(const Row& file);
std::vector<VersionRule> read_version_rules(const Row& row);

}  // namespace cudamedic
