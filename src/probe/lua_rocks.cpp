// Lua Torch and its CUDA rocks.

#include "probe/binaries.hpp"
#include "probe/probes.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

Strings lua_prefixes(SurveyState& survey) {
  Strings prefixes;
  for (const auto* program : {"th", "luajit"}) {
    for (const auto& path : survey.programs(program))
      add_once(prefixes, parent_path(parent_path(path)));
  }
  if (survey.environment.has("HOME"))
    add_once(prefixes, survey.environment.get("HOME") + "/torch/install");
  return prefixes;
}

std::optional<Package> describe_rock(SurveyState& survey, const std::string& prefix,
                                     const std::string& name, const Strings& files) {
  const auto record = survey.first_existing({prefix}, {"lib/luarocks/rocks*/" + name + "/*"});
  const auto file = survey.first_existing({prefix}, files);
  if (record.empty() && file.empty()) return std::nullopt;
  Package package{.name = name,
                  .version = file_name(record),
                  .framework = name,
                  .path = prefix,
                  .installer = "luarocks"};
  if (files.empty()) {
    package.name = package.framework = "torch7";
    return package;
  }
  package.accelerator = "cuda";
  if (survey.files.get(file) != nullptr) {
    const auto lua =
        survey.start_process(survey.first_existing({prefix}, {"bin/luajit", "bin/lua"}));
    package.binaries =
        BinaryLoader(survey, survey.reader.glob(prefix, "lib/libTH*.so*")).describe(lua, {{file}});
    infer_build(survey.catalog, package);
  }
  return package;
}

}  // namespace

void probe_lua_torch(SurveyState& survey) {
  // cutorch's kernels are in libTHC, which its Lua module needs.
  const std::vector<std::pair<std::string, Strings>> rocks = {
      {"torch", {}},
      {"cutorch", {"lib/libTHC.so", "lib/lua/5.*/libcutorch.so"}},
      {"cunn", {"lib/lua/5.*/libTHCUNN.so", "lib/libTHCUNN.so"}}};
  for (const auto& prefix : lua_prefixes(survey)) {
    const auto count = survey.machine.packages.size();
    for (const auto& [name, files] : rocks) {
      if (auto package = describe_rock(survey, prefix, name, files))
        survey.machine.packages.push_back(std::move(*package));
    }
    if (survey.machine.packages.size() > count) return;
  }
}

}  // namespace cudamedic::probe
