#include "resolve/toolkit_choice.hpp"

#include <tuple>

#include "resolve/search.hpp"

namespace cudamedic::resolve {
namespace {

bool has_compiler_for(Situation c, const Toolkit& toolkit) {
  c.toolkit = &toolkit;
  return c.machine.compilers.empty() || compiler_conflict(c, c.build.compiler).empty() ||
         best_compiler(c) != nullptr;
}

// How far the user's settings select a toolkit, in order of importance.
using Standing = std::array<bool, 6>;

Standing standing_of(const Situation& c, const Toolkit& toolkit, bool is_complete, bool is_torchs) {
  const auto* by_home = c.machine.build(BuildSystem::torch_extension);
  const auto picks_it = [&](const BuildPrediction* build) {
    return build != nullptr && build->has_nvcc && build->toolkit == toolkit.path;
  };
  const bool is_named = picks_it(by_home) && by_home->home.reason.starts_with("CUDA");
  return {is_complete || !c.builds_with_torch(),
          !toolkit.owner.is_store(),
          is_named,
          is_torchs,
          picks_it(by_home),
          picks_it(c.machine.build(BuildSystem::cmake_language))};
}

const Toolkit* rank_toolkits(const Situation& c, bool is_for_build) {
  const auto merit = [&](const Toolkit& toolkit) {
    const bool is_complete = !toolkit.lacks("cublas_v2.h");
    const bool is_torchs = c.torch != nullptr && toolkit.version == c.torch->cuda;
    return std::tuple(!c.breaks_goal(toolkit.version),
                      (is_for_build || c.goal.builds) && has_compiler_for(c, toolkit),
                      c.runs_here(toolkit.version),
                      is_for_build ? standing_of(c, toolkit, is_complete, is_torchs) : Standing(),
                      is_complete, toolkit.layout != "wheel", is_torchs);
  };
  const Toolkit* best = nullptr;
  // Toolkits are sorted by version, so the newest of equals wins.
  for (const auto& toolkit : c.machine.toolkits) {
    if (!toolkit.can_build() || !c.suits_goal(toolkit.version)) continue;
    if (best == nullptr || merit(toolkit) >= merit(*best)) best = &toolkit;
  }
  return best;
}

}  // namespace

const Toolkit* best_toolkit(const Situation& c) { return rank_toolkits(c, false); }

const Toolkit* toolkit_to_build_with(const Situation& c) { return rank_toolkits(c, true); }

Version cuda_to_install(const Situation& c) {
  if (c.torch != nullptr && c.torch->cuda.known() && c.suits_goal(c.torch->cuda) &&
      c.runs_here(c.torch->cuda))
    return c.torch->cuda;
  if (c.machine.platform.jetson) return c.machine.platform.jetson->cuda;
  Request request;
  add_goal(request, c.goal, c.catalog);
  const auto is_other = [](const Requirement& item) { return item.name != "cuda"; };
  std::erase_if(request.requirements, is_other);
  std::erase_if(request.preferences, is_other);
  if (c.torch != nullptr && c.torch->cuda.known() && (c.builds_with_torch() || !c.goal.builds))
    request.preferences.insert(request.preferences.begin(),
                               {"cuda", series_range(c.torch->cuda.first(1))});

  Search search(c.catalog);
  Constraints constraints{.requirements = request.requirements,
                          .target = target_of(c.machine, c.driver, c.catalog)};
  // Where nothing that the goal accepts runs here, another finding says so.
  if (!search.solve(constraints)) constraints.target = {};
  for (const auto& preferred : request.preferences) search.narrow(constraints, {preferred});
  const auto chosen = search.solve(constraints);
  return chosen ? find_candidate(*chosen, "cuda")->version : c.goal.min_cuda;
}

std::vector<int> common_architectures(const std::function<bool(int)>& is_usable) {
  auto sms = is_usable(80) ? std::vector{75, 80, 86, 90} : std::vector{60, 70, 75};
  std::erase_if(sms, std::not_fn(is_usable));
  return sms;
}

}  // namespace cudamedic::resolve
