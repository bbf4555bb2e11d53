#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_toolkit_too_old(const Case& c, Report& report) {
  if (c.toolkit == nullptr || !(c.toolkit->version < c.goal.min_cuda)) return;
  const auto* best = resolve::best_toolkit(c);
  const auto& link = c.machine.default_link_target;
  const bool can_relink = best != nullptr && c.build.home.path == "/usr/local/cuda" &&
                          !link.empty() && !contains(link, "alternatives");
  report.add(
      about_toolkit(), Severity::error,
      {"{goal} needs CUDA {needed} or later, but nvcc is CUDA {nvcc}", c.goal.title,
       c.goal.min_cuda, c.toolkit->version},
      {c.toolkit_reason(c.build), {"that is {path}", c.toolkit->path}},
      meet(suitable_toolkit(), "",
           can_relink ? "; or, for every user, point /usr/local/cuda at " + best->path : ""));
}

}  // namespace cudamedic::diagnose
