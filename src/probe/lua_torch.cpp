// Lua Torch's CUDA rocks.

#include "probe/packages.hpp"
#include "probe/probes.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::probe {
namespace {

Strings lua_prefixes(SurveyState& context) {
  Strings prefixes;
  for (const auto* program : {"th", "luajit"}) {
    for (const auto& path : context.programs(program))
      add_once(prefixes, parent_path(parent_path(path)));
  }
  if (context.environment.has("HOME"))
    add_once(prefixes, context.environment.get("HOME") + "/torch/install");
  return prefixes;
}

std::optional<Package> describe_rock(SurveyState& context, const std::string& prefix,
                                     const std::string& name, const Strings& files) {
  const auto record = context.first_existing({prefix}, {"lib/luarocks/rocks*/" + name + "/*"});
  const auto file = context.first_existing({prefix}, files);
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
  if (const auto* object = context.files.get(file)) {
    auto process =
        context.start_process(context.first_existing({prefix}, {"bin/luajit", "bin/lua"}));
    process.clear_trace();
    package.binaries.push_back(describe_binary(context, process, *object, file,
                                               context.reader.glob(prefix, "lib/libTH*.so*")));
    infer_build(context.catalog, package);
  }
  return package;
}

}  // namespace

void probe_lua_torch(SurveyState& context) {
  // cutorch's kernels are in libTHC, which its Lua module needs.
  const std::vector<std::pair<std::string, Strings>> rocks = {
      {"torch", {}},
      {"cutorch", {"lib/libTHC.so", "lib/lua/5.*/libcutorch.so"}},
      {"cunn", {"lib/lua/5.*/libTHCUNN.so", "lib/libTHCUNN.so"}}};
  for (const auto& prefix : lua_prefixes(context)) {
    const auto count = context.machine.packages.size();
    for (const auto& [name, files] : rocks) {
      if (auto package = describe_rock(context, prefix, name, files)) {
        context.machine.packages.push_back(std::move(*package));
      }
    }
    if (context.machine.packages.size() > count) return;
  }
}

}  // namespace cudamedic::probe
