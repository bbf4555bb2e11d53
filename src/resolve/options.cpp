#include "resolve/options.hpp"

#include <fmt/format.h>

#include "catalog/compatibility.hpp"

namespace cudamedic {
namespace {

// The toolkits that go with something that was built with `cuda`.
std::string toolkits_for(const Version& cuda) { return fmt::format("=={}.*", cuda_series(cuda)); }

}  // namespace

bool meets(const Option& option, const Wish& wish) {
  // A toolkit is known by its release, and its patch level is left to the source.
  if (option.name == "cuda" && names_one_version(wish.versions))
    return !option.version.differs(find_version(wish.versions, 1), 2);
  return satisfies(option.version, wish.versions) && !option.built_with().differs(wish.cuda, 2);
}

std::vector<Option> Catalogue::listed(const std::string& name) {
  std::vector<Option> found;
  if (name == "python") {
    const auto* plain = keep({});
    for (const auto& version : catalog_->sources().pythons) found.push_back({name, version, plain});
  } else if (name == "cuda") {
    for (const auto& release : catalog_->cuda().releases) {
      // Without a compiler limit, it is a driver's version that never had a toolkit.
      if (release.gcc.known())
        found.push_back({name, release.version, keep({.glibc = release.glibc})});
    }
  } else {
    for (const auto& release : catalog_->releases(name)) {
      for (const auto& version : release.versions) found.push_back({name, version, &release});
    }
  }
  return found;
}

void Catalogue::add_unlisted(std::vector<Option>& options, const Wish& wish) const {
  const auto named = find_version(wish.versions, 1);
  const auto is_named = [&](const Option& option) {
    return meets(option, {wish.name, wish.versions});
  };
  if (!wish.versions.starts_with("==") || options.empty() || any(options, is_named)) return;
  // It takes after the release before it, or failing that the first.
  Version model = options.front().version;
  Version newest;
  for (const auto& option : options) {
    newest = std::max(newest, option.version, sorts_before);
    if (option.version.first(2) <= named.first(2))
      model = std::max(model, option.version, sorts_before);
  }
  // A framework's patch release may need other versions than a later patch of its series.
  const bool is_of_framework = is_framework(*catalog_, wish.name);
  if (is_of_framework && named.size() > 2) {
    std::optional<Version> earlier;
    for (const auto& option : options) {
      if (!option.version.differs(named, 2) && option.version < named)
        earlier = std::max(earlier.value_or(option.version), option.version, sorts_before);
    }
    model = earlier.value_or(model);
  }
  const bool is_patch = named.size() > 2 && !model.differs(named, 2);
  const bool is_next = named > newest && named[0] <= newest[0] + 1 && named[1] <= newest[1] + 5;
  const bool is_between = named[0] == model[0] || named > newest || named < model;
  if (!is_patch && !is_next && !(wish.is_real && is_between)) return;
  for (auto option : std::vector(options)) {
    if (option.version != model) continue;
    option.version = named;
    option.is_beyond_tables = !is_patch || is_of_framework;
    options.push_back(option);
  }
}

std::vector<Option> Catalogue::options(const std::string& name, const std::vector<Wish>& wishes) {
  auto found = listed(name);
  for (const auto& wish : wishes) {
    if (wish.name != name) continue;
    add_unlisted(found, wish);
    if (!wish.is_real || !wish.cuda.known() || name == "cuda" || is_framework(*catalog_, name))
      continue;
    // A file that the user has is for its CUDA, whatever the tables know of.
    const auto* model = first_where(
        found, [&](const Option& option) { return meets(option, {name, wish.versions}); });
    auto release = model == nullptr ? Release() : *model->release;
    for (const auto& option : found) {
      const auto& needs = option.release->needs;
      if (meets(option, {name, wish.versions}) && needs.contains("cuda") &&
          satisfies(wish.cuda, needs.at("cuda")))
        release = *option.release;
    }
    release.needs["cuda"] = toolkits_for(wish.cuda);
    release.prefers["cuda"] = wish.cuda;
    found = {{name, find_version(wish.versions, 1), keep(release)}};
  }
  return found;
}

std::vector<Option> Catalogue::jetson_options(const std::string& name,
                                              const DriverTable::JetPack& jetpack,
                                              const std::vector<Wish>& wishes) {
  if (name == "python") return options(name, wishes);
  const auto* plain = keep({});
  if (name == "cudnn" || name == "tensorrt")
    return {{name, name == "cudnn" ? jetpack.cudnn : jetpack.tensorrt, plain}};
  if (name != "cuda") return {};
  auto found = listed(name);
  std::erase_if(found, [&](const Option& option) {
    return option.version < jetpack.cuda || !build_serves(option.version, jetpack.cuda);
  });
  for (auto& option : found) option.release = plain;
  return found;
}

Option Catalogue::installed(const Package& package) {
  const Version version(package.version);
  Release release;
  for (const auto& option : listed(package.framework)) {
    if (!option.version.differs(version, 2) && !option.built_with().differs(package.cuda, 2))
      release = *option.release;
  }
  // It is there, so it loads, and its own files say what it needs.
  release.glibc = {};
  release.has_arm_build = true;
  release.needs.erase("python");
  if (!release.needs.contains("cuda")) release.needs["cuda"] = toolkits_for(package.cuda);
  if (package.cuda.size() > 1 || !release.prefers.contains("cuda"))
    release.prefers["cuda"] = package.cuda.first(2);
  if (package.cudnn.size() > 1) release.prefers["cudnn"] = package.cudnn.first(2);
  if (package.cudnn.known() && !satisfies(package.cudnn, release.needs["cudnn"]) &&
      package.cudnn.size() > 1)
    release.needs["cudnn"] = fmt::format(">={},<{}", package.cudnn.first(2), package.cudnn[0] + 1);
  if (release.needs.contains("cudnn") && release.needs.at("cudnn").empty())
    release.needs.erase("cudnn");
  return {package.framework, version, keep(release), true};
}

}  // namespace cudamedic
