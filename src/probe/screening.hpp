#pragma once

// A first look at every distribution. It needs nothing from later probes, and so runs beside them.

#include <set>

#include "probe/binaries.hpp"

namespace cudamedic::probe {

struct Screening {
  // By the distribution's index. A framework's own distributions are left out.
  std::map<std::size_t, std::vector<EntryPoint>> entry_points;
  // The names that other distributions require. Read only if there is an entry point.
  std::set<std::string> required;
};

Screening screen_distributions(SurveyState& survey);

// Whether it is one of the framework's own, or a folder of that name without metadata.
bool is_part_of(const Distribution& distribution, const Component& framework);
// Whether it holds only libraries and plug-ins that a framework loads.
bool holds_only_libraries(const Distribution& distribution);
// The component that lists this distribution among its parts; null if none does.
const Component* lister_of(const Catalog& catalog, const Distribution& distribution);
// The files of a distribution that lead to GPU code of its own.
std::vector<EntryPoint> own_entry_points(SurveyState& survey, const Distribution& distribution);

}  // namespace cudamedic::probe
