#include "resolve/fit.hpp"

#include <fmt/format.h>

#include "catalog/compatibility.hpp"

namespace cudamedic {
namespace {

// A release whose targets are not in the tables keeps those of the one before.
const CudaTable::Release* last_described(const Catalog& catalog, const Version& cuda) {
  const auto& releases = catalog.cuda().releases;
  const auto found =
      std::ranges::find_if(releases.rbegin(), releases.rend(), [&](const auto& release) {
        return !(release.version > cuda) && release.targets.highest != 0;
      });
  return found == releases.rend() ? &releases.front() : &*found;
}

std::string gpu_objection(const Option& option, const Gpu& gpu, const Catalog& catalog) {
  const auto* newest = last_described(catalog, {});
  const bool is_new_gpu = gpu.sm > newest->targets.highest;
  if (option.name == "cuda") {
    const auto* described = last_described(catalog, option.version);
    const auto support = toolkit_support(catalog, described->version, gpu.sm);
    if (support == TargetSupport::dropped) return "no longer supports " + gpu_text(gpu);
    const bool may_know_it = is_new_gpu && described == newest;
    return support == TargetSupport::too_new && !may_know_it ? "is older than " + gpu_text(gpu)
                                                             : "";
  }
  const auto& targets = option.release->targets;
  if (targets.highest == 0) return "";
  if (gpu.sm < targets.lowest)
    return fmt::format("needs sm_{} or newer, and so not {}", targets.lowest, gpu_text(gpu));
  // Machine code runs on the later GPUs of its own major version.
  const bool reaches = gpu.sm / 10 <= targets.highest / 10 || option.release->has_ptx ||
                       (is_new_gpu && targets.highest >= 120);
  return reaches ? "" : fmt::format("ends at sm_{}, before {}", targets.highest, gpu_text(gpu));
}

bool accepts(const Option& one, const Option& other) {
  const auto need = one.release->needs.find(other.name);
  return (need == one.release->needs.end() || satisfies(other.version, need->second)) &&
         !has(one.release->without, other.name);
}

}  // namespace

std::string objection(const Option& option, const Target& target, const Catalog& catalog) {
  if (target.jetpack != nullptr && option.name != "cuda") return "";
  const auto& release = *option.release;
  const auto named = [&](const std::string& why) {
    return option_text(option, catalog) + " " + why;
  };
  for (const auto& gpu : target.gpus) {
    if (const auto why = gpu_objection(option, gpu, catalog); !why.empty()) return named(why);
  }
  const auto* component = catalog.sources().component(option.name);
  const auto cuda = option.name == "cuda" ? option.version : option.built_with();
  auto floor = release.driver;
  if (option.name == "cuda" || component->is_framework)
    floor = std::max(floor, driver_floor(catalog, cuda), sorts_before);
  if (target.driver < floor.first(target.driver.size()))
    return named(fmt::format("needs driver {} or newer, not {}", floor, target.driver));
  if (target.glibc < release.glibc)
    return named(fmt::format("needs glibc {} or newer, not {}", release.glibc, target.glibc));
  if (!target.is_arm || target.jetpack != nullptr) return "";
  const bool has_build = component->is_framework
                             ? release.has_arm_build || !component->follows.empty()
                             : option.name != "cuda" || cuda >= Version("11");
  return has_build ? "" : named("has no CUDA build for Arm servers");
}

bool agree(const Option& one, const Option& other) {
  return accepts(one, other) && accepts(other, one);
}

std::string disagreement(const Option& one, const Option& other, const Catalog& catalog) {
  const bool is_first = !accepts(one, other);
  const auto& needing = is_first ? one : other;
  const auto& needed = is_first ? other : one;
  const auto title = component_title(catalog, needed.name);
  if (has(needing.release->without, needed.name))
    return fmt::format("{} has no {}", option_text(needing, catalog), title);
  return fmt::format("{} needs {} {}", option_text(needing, catalog), title,
                     clauses_text(needing.release->needs.at(needed.name)));
}

std::string option_text(const Option& option, const Catalog& catalog) {
  const auto* component = catalog.sources().component(option.name);
  const bool has_builds = component->is_framework && option.built_with().known();
  return fmt::format("{}{} {}{}", option.is_installed ? "the installed " : "", component->title,
                     option.version, has_builds ? " for CUDA " + option.built_with().text() : "");
}

std::string clauses_text(const std::string& clauses) {
  Strings texts;
  for (const auto clause : words(clauses, ", ")) {
    const auto bound = find_version(clause, 1).text();
    if (clause.starts_with("==")) {
      texts.push_back(bound);
    } else if (clause.starts_with(">=")) {
      texts.push_back(bound + " or later");
    } else if (clause.starts_with("<")) {
      texts.push_back((clause.starts_with("<=") ? "up to " : "before ") + bound);
    } else {
      texts.emplace_back(clause);
    }
  }
  return join(texts, " but ");
}

}  // namespace cudamedic
