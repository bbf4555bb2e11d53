#include "resolve/needs.hpp"

#include "catalog/compatibility.hpp"
#include "resolve/search.hpp"
#include "resolve/toolkit_choice.hpp"

namespace cudamedic::resolve {
namespace {

ResolvedComponent resolved_package(const Candidate& candidate) {
  return {.name = candidate.name,
          .version = candidate.version,
          .cuda = candidate.built_with(),
          .provider = ResolvedComponent::Provider::python};
}

// Finds the CUDA build of a framework that runs here and changes the least. Each preference holds
// only if a build remains, so they are listed in order of importance.
struct BuildChooser {
  const Situation& c;
  std::string name;
  bool is_incomplete = false;  // The installed build is fine, but lacks its libraries.
  const Package* installed = c.machine.framework(name);
  Search search{c.catalog};
  Constraints constraints;

  std::optional<ResolvedComponent> run() {
    constraints = {.requirements = {{name}}, .target = target_of(c.machine, c.driver, c.catalog)};
    Request goal;
    if (name == "torch" && c.builds_with_torch()) add_goal(goal, c.goal, c.catalog);
    if (!search.solve(constraints)) return std::nullopt;
    // It is replaced for lack of code, so more PTX would change nothing.
    constraints.target.needs_machine_code = installed != nullptr && installed->uses_cuda() &&
                                            !is_incomplete &&
                                            !c.catalog.component(name)->is_program();
    if (!search.solve(constraints)) constraints.target.needs_machine_code = false;
    for (const auto& required : goal.requirements) {
      if (required.name == name || required.name == "cuda") prefer(required);
    }
    if (!fit_torch() || (!keep_version() && !fit_python())) return std::nullopt;
    keep_neighbours();
    for (const auto& preferred : goal.preferences) {
      if (preferred.name == "cuda" || installed == nullptr) prefer(preferred);
    }
    const bool follows_toolkit =
        c.toolkit != nullptr &&
        (name == "torch" ? c.builds_with_torch() : !chosen().release->brings_cudnn);
    if (follows_toolkit) prefer({name, "", "", c.toolkit->version.first(1)});
    stay_near();
    prefer({name, "==" + chosen().version.text()});
    if (follows_toolkit) prefer({name, "", "", c.toolkit->version});
    prefer_default_build();
    return is_incomplete || is_change() ? std::optional(resolved_package(chosen())) : std::nullopt;
  }

  bool prefer(const Requirement& requirement) {
    return search.narrow(constraints, {requirement}).has_value();
  }

  // The constraints always leave one.
  Candidate chosen() {
    const auto stack = search.solve(constraints).value_or(Candidates());
    return *find_candidate(stack, name);
  }

  // False if every build would replace the cuDNN wheel that torch pins.
  bool fit_torch() {
    const bool is_built_on_it = c.catalog.component(name)->built_on == "torch";
    if (name == "torch" || c.torch == nullptr || !c.torch->uses_cuda() ||
        (!chosen().release->brings_cudnn && !is_built_on_it))
      return true;
    const auto torch = search.source().installed(*c.torch);
    if ((!torch.release->pins_cudnn && !is_built_on_it) ||
        find_conflict(torch, constraints.target, c.catalog))
      return true;
    constraints.installed = {torch};
    if (search.solve(constraints)) return true;
    // A program that has no build for this torch takes another with it.
    if (is_built_on_it) constraints.installed.clear();
    return is_built_on_it;
  }

  // The torch that has to be installed with a program that is built on it.
  std::optional<ResolvedComponent> new_torch() {
    const auto stack = search.solve(constraints).value_or(Candidates());
    const auto* torch = name == "torch" ? nullptr : find_candidate(stack, "torch");
    if (torch == nullptr || torch->is_installed) return std::nullopt;
    return resolved_package(*torch);
  }

  // Its being installed proves that this version exists for this Python.
  bool keep_version() {
    if (installed == nullptr) return false;
    const Version version(installed->version);
    return find_release(c.catalog, name, version) != nullptr &&
           prefer({name, "==" + version.text()});
  }

  bool fit_python() {
    const auto& python = c.machine.python;
    return !python || !python->version.known() ||
           prefer({.name = "python",
                   .versions = series_range(python->version.first(2)),
                   .is_real = true});
  }

  // What other packages pin, the companions that are installed, and the other frameworks' CUDA.
  void keep_neighbours() {
    for (const auto& package : c.machine.packages) {
      const auto* component = c.catalog.planned_component(package.framework);
      if (package.is_hidden || &package == installed) continue;
      if (component != nullptr && component->follows == name) {
        prefer({component->name});
        continue;
      }
      for (const auto& pin : package.dependencies) {
        if (pin.name == name) prefer({name, pin.specifiers});
      }
      const auto& cuda = package.framework == "torch" ? c.torch->cuda : package.cuda;
      const bool is_framework = component != nullptr && !component->is_program();
      if (cuda.known() && (is_framework || any(package.binaries, &Binary::uses_torch)))
        prefer({name, "", "", cuda.first(1)});
    }
  }

  // The last patch of the series that is nearest to the installed one.
  void stay_near() {
    if (installed == nullptr) return;
    const auto from = Version(installed->version).first(2);
    std::vector<Version> series;
    for (const auto& candidate : search.allowed(constraints, name))
      add_once(series, candidate.version.first(2));
    std::ranges::stable_sort(series, {}, [&](const Version& version) {
      return std::abs((version[0] - from[0]) * 1000 + version[1] - from[1]);
    });
    for (const auto& version : series) {
      if (prefer({name, series_range(version)})) return;
    }
  }

  // PyPI's own build needs no other index.
  void prefer_default_build() {
    for (const auto& candidate : search.allowed(constraints, name)) {
      if (candidate.release->is_default) prefer({name, "", "", candidate.built_with()});
    }
  }

  // The official build of the installed version is a change only from a CPU build or a custom one.
  bool is_change() {
    const auto candidate = chosen();
    return installed == nullptr || !installed->uses_cuda() || new_torch() ||
           constraints.target.needs_machine_code ||
           candidate.version != Version(installed->version) ||
           candidate.built_with().differs(installed->cuda, 2);
  }
};

void add_companion(Answers& answers, const std::string& name, const ResolvedComponent& leader) {
  const auto& c = answers.after;
  const auto* installed = c.machine.framework(name);
  const auto* build = find_release(c.catalog, leader.name, leader.version, leader.cuda);
  if (build == nullptr || has(build->without, name)) return;
  const auto best = companion_version(c.catalog, name, leader,
                                      Version(installed == nullptr ? "" : installed->version));
  if (best.known())
    answers.packages.push_back({.name = name,
                                .version = best,
                                .cuda = leader.cuda,
                                .provider = ResolvedComponent::Provider::python});
}

void adopt(Answers& answers, const ResolvedComponent& choice) {
  auto& c = answers.after;
  answers.packages.push_back(choice);
  for (const auto& component : c.catalog.components()) {
    if (component.is_framework() && component.follows == choice.name &&
        c.machine.framework(component.name) != nullptr)
      add_companion(answers, component.name, choice);
  }
  if (choice.name != "torch") return;
  answers.new_torch = std::make_shared<const Package>(Package{.name = choice.name,
                                                              .version = choice.version.text(),
                                                              .framework = choice.name,
                                                              .accelerator = "cuda",
                                                              .cuda = choice.cuda});
  c.torch = answers.new_torch.get();
}

bool replace_framework(Answers& answers, const std::string& name, bool is_incomplete = false) {
  const auto& c = answers.after;
  if (answers.package(name) != nullptr) return true;
  // NVIDIA builds a Jetson's frameworks itself, and generic wheels do not use its GPU.
  if (c.machine.platform.jetson || !is_framework(c.catalog, name) ||
      is_nvidias_image_build(c.machine, name) || c.catalog.component(name)->is_from_source)
    return false;
  BuildChooser chooser{c, name, is_incomplete};
  const auto choice = chooser.run();
  if (!choice) return false;
  if (const auto torch = chooser.new_torch(); torch && answers.package("torch") == nullptr)
    adopt(answers, *torch);
  adopt(answers, *choice);
  return true;
}

// The installed program that pins one torch, and so decides which; else torch itself.
std::string decider_of_torch(const Situation& c) {
  const auto* program = first_where(c.machine.packages, [&](const Package& package) {
    const auto* component = c.catalog.component(package.framework);
    const auto* pin = find_named(package.dependencies, "torch");
    return component != nullptr && component->is_program() && !package.is_hidden &&
           pin != nullptr && names_one_version(pin->specifiers) && is_from_index(package);
  });
  return program == nullptr ? "torch" : program->framework;
}

std::string leader_of(const Catalog& catalog, const std::string& name) {
  return is_framework(catalog, name) ? catalog.planned_component(name)->follows : "";
}

// Replaces each framework that the driver is too old for. Whether all that uses CUDA then runs.
bool replace_outdated(Answers& answers) {
  const auto& c = answers.after;
  bool runs = true;
  for (const auto& package : c.machine.packages) {
    if (!package.uses_cuda() || !is_driver_too_old(c.catalog, c.driver, package.cuda) ||
        !leader_of(c.catalog, package.framework).empty())
      continue;
    const auto name = package.framework == "torch" ? decider_of_torch(c) : package.framework;
    const bool is_replaced = replace_framework(answers, name);
    if (is_replaced) add_once(answers.outdated, name);
    runs = runs && is_replaced;
  }
  return runs;
}

// The oldest driver that runs everything that is installed.
Version driver_for_installed(const Situation& c) {
  auto floor = c.toolkit == nullptr || (c.goal.builds && !c.keeps_toolkit())
                   ? Version()
                   : driver_floor(c.catalog, c.toolkit->version);
  for (const auto& package : c.machine.packages) {
    if (package.uses_cuda())
      floor = std::max(floor, driver_floor(c.catalog, package.cuda), sorts_before);
  }
  return floor;
}

// Older builds need no root and no reboot. So they come first, unless they would break compiled
// extensions or a pin, or need another toolkit to be installed.
std::optional<Answers> keep_driver(const Situation& c, const Need& need) {
  const bool can_update = (c.manages_kernel_module() || c.machine.platform.is_wsl) &&
                          !(last_driver_for(c.machine.gpus, c.catalog) < need.version.first(1));
  Answers answers{c};
  const bool runs = replace_outdated(answers) && !need.users.empty();
  const auto* toolkit = best_toolkit(answers.after);
  const bool lacks_toolkit =
      has(need.users, "cuda") && (toolkit == nullptr || !c.runs_here(toolkit->version));
  const bool breaks_extensions = answers.new_torch != nullptr && !torch_extension_names(c).empty();
  const bool is_easy =
      runs && !lacks_toolkit && !breaks_extensions && broken_pins(c, answers.packages).empty();
  const bool is_only_way = !can_update && (runs || !answers.outdated.empty());
  return is_easy || is_only_way ? std::optional(answers) : std::nullopt;
}

Answers settle_driver(const Situation& c, const std::vector<Need>& needs) {
  const auto of_kind = [&](Need::Kind kind) { return find_by(needs, &Need::kind, kind); };
  const auto* broken = of_kind(Need::Kind::driver);
  const auto* old = of_kind(Need::Kind::newer_driver);
  if (broken == nullptr && old == nullptr) return {c};
  if (auto kept = broken == nullptr ? keep_driver(c, *old) : std::nullopt) return *kept;
  const auto least =
      std::max(driver_for_installed(c), old == nullptr ? Version() : old->version, sorts_before);
  Answers answers{
      c, choose_driver(c.machine, c.catalog, old == nullptr ? broken->version : Version(), least)};
  // Elsewhere, another machine's owner chooses the driver.
  const bool is_ours = c.manages_kernel_module() && answers.driver->branch != 0;
  answers.after.driver = is_ours ? Version::of({answers.driver->branch}) : Version();
  replace_outdated(answers);
  return answers;
}

}  // namespace

Answers resolve_needs(const Situation& c, const std::vector<Need>& needs) {
  auto answers = settle_driver(c, needs);
  Strings names;
  for (const auto& need : needs) {
    if (need.kind == Need::Kind::framework) add_once(names, need.name);
  }
  // In the catalog's order, so that torch comes before what has to go with it.
  for (const auto& component : c.catalog.components()) {
    if (!has(names, component.name) || answers.package(component.name) != nullptr) continue;
    const auto* leader = c.machine.framework(leader_of(c.catalog, component.name));
    if (component.follows.empty()) {
      replace_framework(answers, component.name);
    } else if (leader != nullptr && is_from_index(*leader) && !c.machine.platform.jetson) {
      add_companion(answers, component.name,
                    {leader->framework, Version(leader->version), leader->cuda});
    }
  }
  for (const auto& need : needs) {
    if (const auto* user = user_with_own_libraries(c, need))
      replace_framework(answers, user->framework, true);
  }
  return answers;
}

const Package* user_with_own_libraries(const Situation& c, const Need& need) {
  const auto* user = need.kind != Need::Kind::library || need.users.empty()
                         ? nullptr
                         : find_named(c.machine.packages, need.users[0]);
  if (user == nullptr || user->installer == "conda" || !is_from_index(*user)) return nullptr;
  const auto* release =
      find_release(c.catalog, user->framework, Version(user->version), user->cuda.first(1));
  return release != nullptr && release->brings_cudnn && !release->pip.empty() ? user : nullptr;
}

Strings broken_pins(const Situation& c, const std::vector<ResolvedComponent>& frameworks) {
  Strings pins;
  for (const auto& package : c.machine.packages) {
    for (const auto& pin : package.dependencies) {
      const auto* moved = find_named(frameworks, pin.name);
      if (moved != nullptr && !has_named(frameworks, package.framework) &&
          !satisfies(moved->version, pin.specifiers))
        pins.push_back(
            fmt::format("{} requires {}{}", package_text(package), pin.name, pin.specifiers));
    }
  }
  return pins;
}

bool is_nvidias_image_build(const Machine& machine, const std::string& name) {
  const auto* installed = machine.framework(name);
  return installed != nullptr && !machine.platform.container.empty() &&
         matches(installed->version, "*+*nv[0-9][0-9].*");
}

Version companion_version(const Catalog& catalog, const std::string& name,
                          const ResolvedComponent& leader, const Version& installed) {
  Version best;
  for (const auto& release : catalog.releases(name)) {
    if (release.needs.contains(leader.name) &&
        satisfies(leader.version, release.needs.at(leader.name)) && !(best == installed))
      best = release.versions.back();
  }
  return best;
}

Version cuda_for_library(const Situation& c, const std::string& name, const Version& version) {
  auto usual = cuda_to_install(c);
  if (!version.known() || !c.catalog.component(name)->stands_alone()) return usual;
  const auto newest = Search(c.catalog).solve({.requirements = {{name, series_range(version)}}});
  const auto* cuda = newest ? find_candidate(*newest, "cuda") : nullptr;
  return cuda != nullptr && cuda->version[0] < usual[0] ? cuda->version.first(2) : usual;
}

LibraryChoice choose_library(const Situation& c, const std::string& name, const Version& version,
                             const Version& cuda) {
  if (version.size() > 1) return {version.first(3), true};
  Search search(c.catalog);
  Constraints constraints{
      .requirements = {{name, series_range(version)}, {"cuda", series_range(cuda.first(2))}}};
  const auto newest = search.solve(constraints);
  constraints.target = target_of(c.machine, c.driver, c.catalog);
  // The GPU may need a later toolkit of the series than the one that the user was built with.
  constraints.requirements[1].versions = series_range(cuda_series(cuda));
  const auto running = search.solve(constraints);
  if (!newest || !running) return {version};
  const auto found = find_candidate(*running, name)->version.first(2);
  return {found, found != find_candidate(*newest, name)->version.first(2)};
}

Strings torch_extension_names(const Situation& c) {
  Strings names;
  for (const auto& package : c.machine.packages) {
    if (any(package.binaries, &Binary::uses_torch) && package.framework != "torch" &&
        leader_of(c.catalog, package.framework).empty())
      names.push_back(package.name);
  }
  return names;
}

}  // namespace cudamedic::resolve
