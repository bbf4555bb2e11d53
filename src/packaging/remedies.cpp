#include "packaging/remedies.hpp"

#include "catalog/compatibility.hpp"
#include "packaging/python_packages.hpp"
#include "packaging/shell_lines.hpp"

namespace cudamedic::packaging {
namespace {

std::string unavailable_text(const resolve::Situation& c, const std::string& name) {
  const auto title = component_title(c.catalog, name);
  if (const auto& jetson = c.machine.platform.jetson)
    return fmt::format(
        "install the {} that NVIDIA builds for JetPack {}, since generic wheels do not use a "
        "Jetson's GPU; see https://docs.nvidia.com/deeplearning/frameworks/",
        title, jetson->jetpack);
  if (resolve::is_nvidias_image_build(c.machine, name))
    return fmt::format(
        "use another release of this NVIDIA image, since its other packages are built against its "
        "own {}",
        title);
  if (name != "torch" && c.torch != nullptr && c.torch->uses_cuda() &&
      c.catalog.base_component(name) != nullptr)
    return fmt::format(
        "no published {} suits this machine beside torch {}, so give it an environment of its own: "
        "`cudamedic install --env DIR {}`",
        title, c.torch->version, name);
  return fmt::format(
      "no published {0} suits this GPU, driver and Python; `cudamedic plan {1}` says why, or build "
      "{0} from source",
      title, name);
}

std::string replacement_text(const resolve::Situation& c,
                             const std::vector<ResolvedComponent>& frameworks) {
  Strings replaced;
  bool moves_torch = false;
  for (const auto& framework : frameworks) {
    const auto* installed = c.machine.framework(framework.name);
    if (installed != nullptr) replaced.push_back(package_text(*installed));
    moves_torch = moves_torch || (framework.name == "torch" && installed != nullptr &&
                                  (framework.version.differs(Version(installed->version), 2) ||
                                   framework.cuda.differs(installed->cuda, 1)));
  }
  if (replaced.empty()) return "";
  const auto extensions = moves_torch ? resolve::torch_extension_names(c) : Strings();
  auto text = "this replaces " + join_as_prose(replaced);
  const auto pins = resolve::broken_pins(c, frameworks);
  if (!extensions.empty())
    text += ", and what is compiled against it has to be built again: " + join(extensions, ", ");
  if (!pins.empty()) text += "; " + join_as_prose(pins) + ", so that needs another version too";
  if (extensions.empty() && pins.empty())
    text += "; other packages change only where the new requirements demand it";
  return text;
}

Remedy newer_driver_remedy(const resolve::Answers& answers, const Need& need) {
  const auto& c = answers.after;
  Remedy remedy;
  if (answers.driver) {
    const bool is_enough = !(c.driver < need.version.first(1));
    if (is_enough && need.version.known())
      remedy.summary = fmt::format("update the driver to {} or later: ", need.version);
    if (is_enough) add_part(remedy, "", driver_remedy(answers));
    if (!is_enough)
      remedy.summary = fmt::format(
          "use builds for an older CUDA, since driver {} is the last for this GPU", c.driver);
    return remedy;
  }
  for (const auto& name : answers.outdated)
    add_part(remedy, ", and ", framework_remedy(answers, name));
  if (has(need.users, "cuda")) add_part(remedy, ", and ", toolkit_remedy(c, {}));
  if (!(resolve::last_driver_for(c.machine.gpus, c.catalog) < need.version.first(1)))
    remedy.summary += fmt::format("; or update the driver to {} or later", need.version);
  return remedy;
}

Remedy remedy_for(const resolve::Answers& answers, const std::vector<Need>& needs) {
  Remedy remedy;
  std::vector<Need> libraries;
  Strings users;
  for (const auto& need : needs) {
    // A framework that is being replaced brings its own libraries.
    const auto* user = first_where(answers.after.machine.packages, [&](const Package& package) {
      return has(need.users, package.name);
    });
    const bool is_superseded = need.kind == Need::Kind::library && user != nullptr &&
                               (answers.package(user->framework) != nullptr ||
                                (resolve::user_with_own_libraries(answers.after, need) != nullptr &&
                                 !answers.after.machine.platform.jetson));
    Remedy part;
    if (is_superseded && !has(users, user->name)) part = framework_remedy(answers, user->framework);
    if (is_superseded) users.push_back(user->name);
    if (need.kind == Need::Kind::driver) part = driver_remedy(answers);
    if (need.kind == Need::Kind::newer_driver) part = newer_driver_remedy(answers, need);
    if (need.kind == Need::Kind::framework) part = framework_remedy(answers, need.name);
    // A rule that names a release has taken it from the torch that is being replaced.
    if (need.kind == Need::Kind::toolkit)
      part = toolkit_remedy(answers.after, answers.new_torch ? Version() : need.version);
    if (need.kind == Need::Kind::compiler) part = compiler_remedy(answers.after);
    if (need.kind >= Need::Kind::library && !is_superseded) libraries.push_back(need);
    add_part(remedy, ", and ", part);
  }
  if (!libraries.empty()) add_part(remedy, ", and ", library_remedy(answers.after, libraries));
  return remedy;
}

void complete(Remedy& remedy, const resolve::Answers& answers) {
  if (remedy.needs.empty()) return;
  auto met = remedy_for(answers, remedy.needs);
  remedy.summary += met.summary + std::exchange(remedy.afterword, "");
  // A shortcut would skip the rule's own commands.
  if (remedy.commands.empty()) remedy.shortcut = met.shortcut;
  append(met.commands, remedy.commands);
  std::erase(met.commands, "");
  remedy.commands = met.commands;
  remedy.specs = met.specs;
  remedy.needs.clear();
}

}  // namespace

void add_part(Remedy& remedy, const std::string& conjunction, const Remedy& part) {
  const auto is_there = [&](const ShellLine& line) { return has(remedy.commands, line); };
  if (part.summary.empty() || (!part.shortcut.empty() && is_there(part.shortcut)) ||
      (!part.commands.empty() && std::ranges::all_of(part.commands, is_there)))
    return;
  const bool is_first = remedy.commands.empty() && remedy.shortcut.empty();
  remedy.summary += (remedy.summary.empty() ? "" : conjunction) + part.summary;
  // Several parts are a sequence of each one's shortest route, unless `fix` can run its commands.
  const auto route = [](const Remedy& one) {
    return one.shortcut.empty() || !one.actions().empty() ? one.commands : ShellLines{one.shortcut};
  };
  if (!is_first) remedy.commands = route(remedy);
  for (const auto& line : is_first ? part.commands : route(part)) add_once(remedy.commands, line);
  remedy.shortcut = is_first ? part.shortcut : "";
  for (const auto& spec : part.specs) add_once(remedy.specs, spec);
}

Remedy framework_remedy(const resolve::Answers& answers, const std::string& name) {
  const auto& c = answers.after;
  const auto* component = c.catalog.component(name);
  const auto follows = component == nullptr ? "" : component->follows;
  const auto& leader = answers.package(follows) != nullptr ? follows : name;
  const auto base =
      component == nullptr || answers.package(name) == nullptr ? "" : component->built_on;
  std::vector<ResolvedComponent> frameworks;
  Strings specs;
  for (const auto& item : answers.packages) {
    const auto& its_leader = c.catalog.component(item.name)->follows;
    const bool is_under_it = !base.empty() && (item.name == base || its_leader == base);
    if (item.name != leader && its_leader != leader && !is_under_it) continue;
    frameworks.insert(item.name == leader ? frameworks.begin() : frameworks.end(), item);
    specs.push_back(
        spec_text({.name = item.name, .versions = "==" + item.version.text(), .cuda = item.cuda}));
  }
  const auto* installed = c.machine.framework(name);
  const bool can_compile =
      component != nullptr && (!follows.empty() || !component->built_on.empty());
  if (frameworks.empty())
    return !can_compile || installed == nullptr ? Remedy{unavailable_text(c, name)}
                                                : rebuild(c.machine, *installed);

  const auto& first = frameworks[0];
  const auto title =
      fmt::format("install {} {}", component_title(c.catalog, first.name), first.version);
  const bool is_companion =
      first.name != "torch" && can_compile && answers.package(base) == nullptr;
  Remedy remedy{
      .summary = is_companion
                     ? title + ", which goes with this torch"
                     : title + (first.cuda.known() ? " for CUDA " + first.cuda.text() : ""),
      .commands =
          replace_frameworks(frameworks, c.machine, c.catalog, replacement_text(c, frameworks)),
      .specs = specs};
  const auto* release = find_release(c.catalog, first.name, first.version, first.cuda);
  const bool only_adds_libraries =
      installed != nullptr && installed->uses_cuda() && release != nullptr &&
      !release->pip.empty() && release->brings_cudnn &&
      Version(installed->version) == first.version && !installed->cuda.differs(first.cuda, 1);
  if (only_adds_libraries)
    remedy.summary =
        fmt::format("install {}'s own CUDA libraries", component_title(c.catalog, name));
  if (release != nullptr && !release->brings_cudnn && release->needs.contains("cudnn") &&
      !any(c.machine.libraries, [&](const Library& library) {
        return library.name == "cudnn" && satisfies(library.version(), release->needs.at("cudnn"));
      }))
    add_part(remedy, ", then ",
             library_remedy(
                 c, {{Need::Kind::library, "cudnn", release->preferred("cudnn"), first.cuda}}));
  // Builds against the new torch need a toolkit of its major version.
  if (first.name == "torch" && c.builds_with_torch() && c.toolkit != nullptr &&
      !c.suits_goal(c.toolkit->version))
    add_part(remedy, ", then ", toolkit_remedy(c, {}));
  return remedy;
}

void resolve_remedies(std::vector<Finding>& findings, const resolve::Situation& c) {
  std::vector<Need> needs;
  for (const auto& finding : findings) {
    // A note asks for nothing, so it must not steer the other remedies.
    if (finding.is_problem()) append(needs, finding.remedy.needs);
  }
  const auto answers = resolve::resolve_needs(c, needs);
  for (auto& finding : findings) {
    if (finding.severity == Severity::note) finding.remedy = resolve_remedy(finding.remedy, c);
    complete(finding.remedy, answers);
  }
}

Remedy resolve_remedy(Remedy remedy, const resolve::Situation& c) {
  complete(remedy, resolve::resolve_needs(c, remedy.needs));
  return remedy;
}

std::optional<Remedy> refuse_to_install(const resolve::Situation& c, const Version& cuda) {
  if (c.runs_here(cuda)) return std::nullopt;
  const bool is_goals = c.goal.requirement("cuda") != nullptr && !c.goal.folder;
  return Remedy{
      .summary = fmt::format("this needs CUDA {}, which does not support this GPU and driver; see "
                             "the nearest stack that does",
                             cuda),
      .shortcut = cudamedic_line(
          c.machine, {"plan", is_goals ? c.goal.name : spec_text({"cuda", series_range(cuda)})})};
}

}  // namespace cudamedic::packaging
