#include "verify/layers.hpp"

#include <fmt/format.h>

#include "catalog/library_names.hpp"
#include "resolve/toolkit_choice.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"
#include "verify/programs.hpp"

namespace cudamedic {
namespace {

// The one that a build would take. Where CUDA_HOME names none, a build takes none.
const Toolkit* toolkit_to_check(const Case& c) {
  if (c.toolkit != nullptr && c.toolkit->can_build()) return c.toolkit;
  if (c.build.home.reason.starts_with("CUDA")) return nullptr;
  const auto* active = c.machine.active_toolkit();
  return active != nullptr && active->can_build() ? active : best_toolkit(c);
}

bool is_needed_by_goal(const Case& c, const Layer& layer) {
  const auto names_it = [&](const Requirement& rule) { return rule.name == layer.component; };
  if (layer.kind == Layer::Kind::framework && layer.name != layer.component) return false;
  return (layer.kind == Layer::Kind::toolkit && c.goal.builds) || c.goal.name == layer.name ||
         has(c.goal.libraries, layer.name) || any(c.goal.requirements, names_it) ||
         (c.machine.project && any(c.machine.project->requirements, names_it) &&
          layer.kind != Layer::Kind::toolkit);
}

void find_toolkit_layer(const Case& c, Layer& layer) {
  if (layer.toolkit != nullptr) return;
  const auto& home = c.build.home;
  const bool is_misnamed =
      home.reason.starts_with("CUDA") && any(c.machine.toolkits, &Toolkit::can_build);
  layer.is_needed = layer.is_needed || is_misnamed;
  layer.absence = is_misnamed
                      ? fmt::format("{} is {}, which holds no toolkit", home.reason, home.path)
                      : "there is no nvcc";
}

void find_library_layer(const Case& c, Layer& layer, const Environment& environment,
                        Reader& reader) {
  if (const auto* family = library_named(c.catalog, layer.name))
    layer.library = find_library_copy(c, layer.toolkit, *family, environment, reader);
  auto libraries = layer.library.companions;
  libraries.push_back(layer.library.path);
  layer.command = built_in_command(layer.name, libraries);
  if (!layer.library.path.empty()) return;
  const auto* unused = first_where(c.machine.libraries, [&](const Library& library) {
    return library.name == layer.name && !library.soname.empty();
  });
  layer.absence = unused == nullptr ? "it is not installed"
                                    : "nothing in this environment leads to " + unused->path;
}

void find_framework_layer(const Case& c, Layer& layer, Reader& reader, const std::string& folder) {
  layer.package = c.machine.framework(layer.component);
  if (layer.package == nullptr) {
    layer.absence = "it is not installed";
  } else if (layer.name == "cutorch") {
    const auto& prefix = layer.package->path;
    const auto interpreters = reader.glob(prefix, "bin/lua*");
    const auto* lua = first_where(interpreters, [](const std::string& path) {
      return matches_any(file_name(path), {"luajit", "lua"});
    });
    layer.command = {lua == nullptr ? "luajit" : *lua, folder + "/lua/check_cutorch.lua"};
    if (c.machine.framework("cunn") == nullptr) layer.command.emplace_back("--no-cunn");
  } else {
    layer.command = {c.machine.python->path, "-B",
                     fmt::format("{}/python/check_{}.py", folder, layer.component)};
  }
}

}  // namespace

std::vector<Layer> known_layers(const Catalog& catalog) {
  std::vector<Layer> layers;
  for (const auto& component : catalog.components()) {
    for (const auto& check : component.checks)
      layers.push_back({check.name, check.title, check.kind, check.steps, component.name});
  }
  std::ranges::stable_sort(layers, {}, &Layer::kind);
  return layers;
}

std::vector<Layer> find_layers(const Case& c, const Environment& environment, Reader& reader,
                               const std::string& folder) {
  auto layers = known_layers(c.catalog);
  for (auto& layer : layers) {
    layer.toolkit = toolkit_to_check(c);
    layer.is_needed = is_needed_by_goal(c, layer);
    switch (layer.kind) {
      case Layer::Kind::driver:
        layer.command = built_in_command(layer.name, {"libcuda.so.1"});
        break;
      case Layer::Kind::toolkit:
        find_toolkit_layer(c, layer);
        break;
      case Layer::Kind::library:
        find_library_layer(c, layer, environment, reader);
        break;
      case Layer::Kind::framework:
        find_framework_layer(c, layer, reader, folder);
        break;
    }
  }
  return layers;
}

Result<void> check_layer_names(const Strings& only, const Catalog& catalog) {
  Strings layers;
  Strings names;
  for (const auto& layer : known_layers(catalog)) {
    layers.push_back(layer.name);
    for (const auto& rung : layer.rungs) names.push_back(layer.name + "." + rung);
  }
  append(names, layers);
  for (const auto& name : only) {
    if (has(names, name)) continue;
    const auto meant = nearest(lower_case(name), names);
    return fail(fmt::format(
        "--only {}: {}", name,
        meant.empty() ? "expected one of " + join(layers, ", ") : "did you mean " + meant + "?"));
  }
  return {};
}

}  // namespace cudamedic
