// The choice of each framework's build.

#include "setup/frameworks.hpp"

#include "catalog/compatibility.hpp"
#include "catalog/library_names.hpp"
#include "resolve/needs.hpp"

namespace cudamedic::setup {

Frameworks::Frameworks(const project::Dependencies& project, Version python, PackageIndex& index,
                       const Context& context)
    : project_(project),
      index_(index),
      context_(context),
      target_(resolve::target_of(context.machine, context.machine.driver.effective_version(),
                                 context.catalog)),
      python_(std::move(python)) {
  if (context.sources.is_confined()) torch_index_fault_ = "which --source leaves out";
}

// Null unless it is a framework's build for CUDA.
const Component* Frameworks::component_of(const std::string& package) const {
  const auto* component = context_.catalog.base_component(package);
  const bool is_leader =
      component != nullptr && component->is_framework() && component->follows.empty();
  return is_leader && !matches_any(package, {"onnxruntime", "tf", "pytorch*"}) ? component
                                                                               : nullptr;
}

bool Frameworks::needs_torch_index(const Release& release) const {
  return !release.is_default || (target_.is_arm && release.preferred("cuda")[0] < 13);
}

std::string Frameworks::objection(const std::string& name, const Release& release,
                                  bool compiles) const {
  const bool uses_pypi = context_.sources.allows(part_source::kPypi);
  if (name == "torch" && uses_pypi && needs_torch_index(release) && !torch_index_fault_.empty())
    return "is only on PyTorch's own index, " + torch_index_fault_;
  if (contains(release.pip, " -f ") && context_.sources.is_confined() && uses_pypi)
    return "is only on its makers' own index, which --source leaves out";
  const auto cuda = release.preferred("cuda");
  const bool has_toolkit = any(context_.machine.toolkits, [&](const Toolkit& toolkit) {
    return toolkit.can_build() && cuda_series(toolkit.version) == cuda_series(cuda);
  });
  const bool is_served = context_.sources.allows(part_source::kNvidia) ||
                         cuda[0] >= (context_.sources.allows(part_source::kCondaForge) ? 12 : 13);
  if (name == "torch" && compiles && !has_toolkit && !is_served)
    return fmt::format("needs nvcc {} for the extensions, which --source does not have",
                       cuda_series(cuda));
  return "";
}

std::optional<resolve::FrameworkWish> Frameworks::wish_for(const Component& component,
                                                           const FileRequirements& pins,
                                                           const Packages& solved) const {
  resolve::FrameworkWish wish{.name = component.name};
  const auto is_it = [&](const auto& item) { return component_of(item.name) == &component; };
  Strings clauses;
  bool is_direct = false;
  for (const auto& pin : pins) {
    if (component.name == "jax" && pin.name == "jaxlib") wish.cuda = wish.cuda.or_else(pin.cuda);
    if (!is_it(pin)) continue;
    is_direct |= !pin.is_constraint;
    add_once(clauses, pin.specifiers);
    wish.cuda = wish.cuda.or_else(pin.cuda).or_else(cuda_in_tag(pin.name));
    if (names_one_version(pin.specifiers) && !pin.specifiers.ends_with('*'))
      wish.version = find_version(pin.specifiers, 1);
  }
  std::erase(clauses, "");
  wish.specifiers = join(clauses, ",");
  const auto* found = first_where(solved, is_it);
  const auto* earlier = find_named(chosen_, component.name);
  // Many packages bring JAX along only to run it on the CPU.
  if (!is_direct && earlier == nullptr && (found == nullptr || component.name == "jax"))
    return std::nullopt;
  for (const auto& locked : project_.all.locked) {
    if (!is_it(locked) || locked.is_without_cuda) continue;
    wish.version = wish.version.or_else(find_version(locked.specifiers, 1));
    wish.cuda = wish.cuda.or_else(locked.cuda);
  }
  if (found != nullptr) wish.cuda = wish.cuda.or_else(cuda_in_tag(found->name));
  wish.version = wish.version.or_else(earlier == nullptr ? Version() : earlier->wanted)
                     .or_else(Version(found == nullptr ? "" : found->version));
  if (component.name == "torch") {
    const auto* cuda = first_where(project_.all.pins, [&](const FileRequirement& pin) {
      return pin.is_conda() &&
             context_.catalog.base_component(pin.name) == context_.catalog.component("cuda") &&
             names_one_version(pin.specifiers);
    });
    wish.cuda =
        wish.cuda.or_else(project_.all.torch_cuda)
            .or_else(cuda == nullptr ? Version() : find_version(cuda->specifiers, 1).first(2));
  } else if (const auto* torch = find_named(chosen_, "torch")) {
    wish.cuda = wish.cuda.or_else(torch->cuda.first(1));
  }
  return wish;
}

// The environment's own, if it will do and no index would give it again.
std::optional<Framework> Frameworks::installed_build(const resolve::FrameworkWish& wish) const {
  const auto* installed = context_.machine.framework(wish.name);
  if (installed == nullptr || !installed->uses_cuda() ||
      !satisfies(Version(installed->version), wish.specifiers) ||
      (is_from_index(*installed) && !contains(installed->version, "+") &&
       installed->installer != "conda"))
    return std::nullopt;
  const Version version(installed->version);
  const auto own = resolve::choose_framework({wish.name, version, "", installed->cuda}, {target_},
                                             context_.catalog);
  const bool runs = own && own->version == version && !own->cuda.differs(installed->cuda, 2);
  if (!runs && !context_.machine.platform.jetson) return std::nullopt;
  return Framework{{wish.name, version, installed->cuda}, version, {}, true};
}

// torch takes the CUDA of a framework that shares its libraries, if its range allows that.
Result<resolve::FrameworkChoice> Frameworks::choose_one(const resolve::FrameworkWish& wish,
                                                        bool compiles) const {
  const auto* other = first_where(chosen_, [&](const Framework& framework) {
    return wish.name == "torch" && framework.name != "torch" &&
           framework.release.needs.contains("cudnn");
  });
  const auto choose = [&](bool shares) {
    const auto objects = [&](const std::string& name, const Release& release) {
      return shares && release.preferred("cuda").differs(other->cuda, 1)
                 ? "has another CUDA than " + other->name
                 : objection(name, release, compiles);
    };
    return resolve::choose_framework(wish, {target_, python_, objects}, context_.catalog);
  };
  auto shared = choose(other != nullptr);
  const bool is_kept_to = shared && satisfies(shared->version, wish.specifiers) &&
                          !has_named(project_.all.locked, wish.name);
  return other == nullptr || is_kept_to ? shared : choose(false);
}

Result<void> Frameworks::choose(const FileRequirements& pins, const Packages& solved,
                                bool compiles) {
  // The second round knows of the frameworks that come after torch.
  for (int round = 0; round < 2; ++round) {
    for (const auto& component : context_.catalog.components()) {
      const auto wish = component.kind == Component::Kind::framework
                            ? wish_for(component, pins, solved)
                            : std::nullopt;
      if (!wish) continue;
      auto framework = installed_build(*wish);
      if (!framework && context_.machine.platform.jetson)
        return fail(Error::Kind::refused,
                    "no index has a build of {} for a Jetson; install NVIDIA's into an "
                    "environment, and name that with --env",
                    component.title);
      if (!framework) {
        auto choice = TRY(choose_one(*wish, compiles));
        const bool is_within = satisfies(choice.version, wish->specifiers);
        // The solver has yet to say which release of a range the authors had.
        if (!wish->version.known() && is_within && !names_one_version(wish->specifiers)) continue;
        const auto wanted =
            wish->version.or_else(is_within ? choice.version : find_version(wish->specifiers, 1));
        framework = Framework{std::move(choice), wanted, wish->cuda};
      }
      std::erase_if(chosen_, [&](const Framework& other) { return other.name == component.name; });
      chosen_.push_back(*std::move(framework));
    }
    if (chosen_.size() < 2) break;
  }
  return {};
}

const Framework* Frameworks::lacking(const Version& python) const {
  return first_where(chosen_, [&](const Framework& framework) {
    const auto& needs = framework.release.needs;
    return !framework.is_unlisted && needs.contains("python") &&
           !satisfies(python.first(2), needs.at("python"));
  });
}

std::string Frameworks::moved_text() const {
  Strings names;
  for (const auto& framework : chosen_) {
    if (framework.is_moved())
      names.push_back(fmt::format("{} {}", framework.name, framework.version));
  }
  return join_as_prose(names);
}

void Frameworks::describe(SetupPlan& plan) const {
  plan.needs_library_path = adds_libraries_;
  plan.toolkit = runtime_;
  for (const auto& framework : chosen_) {
    const auto* why = framework.is_kept ? "the environment has it" : "it runs here";
    if (framework.is_moved()) why = "the nearest that runs here";
    plan.stack.push_back({framework.name, framework.version, framework.cuda, "",
                          ResolvedComponent::Provider::python, why});
    const bool is_rebuilt =
        framework.cuda.differs(framework.wanted_cuda, 2) && framework.name == "torch";
    if (!is_rebuilt || framework.is_moved()) continue;
    plan.changed_pins.push_back(
        {framework.name, fmt::format("{}+{}", framework.version, cuda_tag(framework.wanted_cuda)),
         fmt::format("{}+{}", framework.version, cuda_tag(framework.cuda)),
         framework.reason.empty() ? "that release has no such build" : framework.reason});
  }
}

}  // namespace cudamedic::setup
